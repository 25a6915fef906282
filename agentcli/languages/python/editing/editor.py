"""Python's implementation of `Editor`."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.messages import Attachment
from agentcli.check.documents import Document
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.editing.additions import with_additions
from agentcli.languages.python.editing.definitions import named_definitions
from agentcli.languages.python.editing.renaming import is_copy, is_plain_rename
from agentcli.languages.python.editing.splicing import Module, left_out, spliced
from agentcli.languages.python.running.calls import uncalled_in
from agentcli.languages.trial import AnswerCode


class PythonEditor:
    def named_definitions(self, file: Attachment, question: str) -> list[Attachment]:
        return named_definitions(file, question)

    def code_of(self, answer: str) -> AnswerCode:
        program = Program(Document("answer", answer, "markdown"))
        uncalled = uncalled_in(program.tree)
        return AnswerCode(program.text, not program.unparsed, not program.tree.body, uncalled)

    def splice(
        self, code: str, files: Mapping[Path, str], shown: Container[str], read: str
    ) -> Iterator[tuple[Path, str]]:
        try:
            answer = Module(code)
        except SyntaxError:
            return
        modules = _parsed(files)
        for module in modules.values():
            module.preferred = shown
        names_by_file: dict[Path, set[str]] = {}
        known = set(re.findall(r"\bdef (\w+)", read))
        for name, node in (each for each in answer.functions if each[1].name in known):
            places = [path for path, file in modules.items() for _ in file.namesakes(name, node)]
            if len(places) == 1:
                names_by_file.setdefault(places[0], set()).add(name)
            elif places and all(_differs(modules[path], answer, name) for path in places):
                raise UsageError(f"{name} is defined more than once.", "Use edit_file.")
        for path, names in names_by_file.items():
            if (text := spliced(modules[path], answer, names)) != files[path]:
                yield path, text

    def add(
        self, code: str, files: Mapping[Path, str], shown: Container[str], wanted: Container[str]
    ) -> Iterator[tuple[Path, str]]:
        try:
            answer = Module(code)
        except SyntaxError:
            return
        texts = {}
        for path, module in _parsed(files).items():
            module.preferred = shown
            texts[path] = with_additions(module, answer, wanted, len(files) == 1)
        if len(changed := [path for path in texts if texts[path] != files[path]]) > 1:
            raise UsageError("Several files have that class.", "Name the one to change.")
        yield from ((path, texts[path]) for path in changed)

    def is_plain_rename(self, texts: Iterable[str], old: str, new: str) -> bool:
        return is_plain_rename(texts, old, new)

    def is_renamed_copy(self, code: str, files: Mapping[Path, str], named: Container[str]) -> bool:
        try:
            answer = Module(code)
        except SyntaxError:
            return False
        nodes = [*answer.tree.body, *(node for _, node in answer.functions)]
        trees = [module.tree for module in _parsed(files).values()]
        return any(is_copy(tree, node, named) for tree in trees for node in nodes)

    def left_out(self, code: str, files: Mapping[Path, str]) -> list[str]:
        try:
            return left_out(Module(code), list(_parsed(files).values()))
        except SyntaxError:
            return []


def _differs(file: Module, answer: Module, name: str) -> bool:
    return spliced(file, answer, {name}) != "\n".join(file.lines)


def _parsed(files: Mapping[Path, str]) -> dict[Path, Module]:
    """Parse the files, and leave out those that are not valid Python."""
    modules = {}
    for path, text in files.items():
        with suppress(SyntaxError):
            modules[path] = Module(text)
    return modules
