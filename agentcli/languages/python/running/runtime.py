"""Python's implementation of `Runtime`."""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from agentcli.base.messages import Attachment
from agentcli.check.documents import Document
from agentcli.languages.common.trials import trial_of
from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.editing.editor import PythonEditor
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.running import crashes, harness
from agentcli.languages.python.running.calls import example_call
from agentcli.languages.python.running.failures import in_brief, places_in
from agentcli.languages.python.running.suspects import suspects
from agentcli.languages.python.running.toolchain import PythonToolchain, interpreter_of
from agentcli.languages.python.running.type_mistakes import type_mistakes
from agentcli.languages.python.syntax import dotted
from agentcli.languages.trial import AnswerCode, Trial
from agentcli.project.environments.python import PythonEnvironment
from agentcli.project.files.walk import walk
from agentcli.project.project import Project
from agentcli.project.sandbox.empty import REPORT, EmptySandbox
from agentcli.project.sandbox.sandbox import Job, Sandbox, in_shell
from agentcli.project.sandbox.watch import Finished

MAX_SIGNATURES = 2
MAX_SEARCHED_FILES = 2000
_FUNCTION = re.compile(r"^\s*(?:async )?def ", re.MULTILINE)
_IMPORTS_ANSWER = re.compile(r"^\s*(?:from|import) answer\b", re.MULTILINE)
_LOADER = """
import sys, types
exec({1!r}, vars(sys.modules.setdefault({0!r}, types.ModuleType("crashes"))))
exec({2!r})
"""
_MARKER = "answer-was-imported"
_LEAVE_MARKER = f"\nopen(__import__('tempfile').gettempdir() + '/{_MARKER}', 'w').close()\n"


class PythonRuntime:
    def __init__(
        self, project: Project, environment: PythonEnvironment, libraries: PythonLibraries
    ) -> None:
        self.toolchain = PythonToolchain(environment, project.root)
        self._files = project.files
        self._environment = environment
        self._libraries = libraries

    def empty_sandbox(self) -> EmptySandbox:
        return EmptySandbox(self._files.root, self.toolchain)

    def code_of(self, answer: str) -> AnswerCode:
        return PythonEditor().code_of(answer)

    def call_opening(self, remark: str, variable: str) -> str:
        return f"# {remark}\n{variable and f'{variable} ='}"

    def file_opening(self, name: str) -> str:
        return f"from pathlib import Path\nPath({name!r}).write_text("

    def example_call(self, text: str, code: AnswerCode) -> str:
        return example_call(text, set(code.uncalled))

    def run_script(
        self, sandbox: Sandbox | EmptySandbox, answer: AnswerCode, example: str
    ) -> Trial:
        command = [str(interpreter_of(self._environment)), "-c", _harness_script()]
        texts = {harness.SET_UP: "", crashes.ANSWER: answer.text, harness.EXAMPLE: ""}
        texts[harness.EXAMPLE if answer.uncalled else harness.SET_UP] = example
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        shown = f"{answer.text}\n{example}".rstrip()
        finished = sandbox.run(Job(command, shown, sandbox.settings.code_timeout, files, REPORT))
        return trial_of(finished, answer, example, bool(_FUNCTION.search(answer.text)))

    def type_mistakes(self, code: str) -> list[tuple[int, str]]:
        return type_mistakes(code, self._environment.prefix)

    def run_tests(self, sandbox: Sandbox, command: str, code: str) -> Finished:
        files = {crashes.ANSWER: (code + _LEAVE_MARKER).encode()} if code else {}
        shown, seconds = f"{code}\n\n{command}".lstrip(), sandbox.settings.test_timeout
        return sandbox.run(Job(in_shell(command), shown, seconds, files, _MARKER))

    def names_answer(self, command: str) -> bool:
        return bool(re.search(r"\banswer\b", command))

    def tests_can_use_answer(self, command: str) -> bool:
        modules = (path for path in walk(self._files.root) if path.suffix == ".py")
        return self.names_answer(command) or any(
            _IMPORTS_ANSWER.search(self._files.text_or_empty(str(path)))
            for path in islice(modules, MAX_SEARCHED_FILES)
        )

    def explain_failure(self, finished: Finished, code: str) -> str:
        brief = in_brief(finished.output)
        if finished.stopped:
            return f"{brief}\nStopped: {finished.stopped}.".lstrip()
        signatures = []
        if places := list(places_in(brief)):
            name, line = places[-1]
            text = code if code and name == crashes.ANSWER else self._files.text_or_empty(name)
            signatures = list(islice(self._signatures_on(line, text), MAX_SIGNATURES))
        return "\n".join([brief or f"Exit code {finished.code}.", *signatures])

    def suspects(self, failure: str, question: str) -> list[Attachment]:
        return suspects(failure, question, self._files)

    def _signatures_on(self, line: int, text: str) -> Iterator[str]:
        """Yield the signatures of the library functions that a line of a program calls."""
        tree = Program(Document("", text, "source", "python")).tree
        imports = imported_names(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and node.lineno <= line <= (node.end_lineno or 0):
                first, dot, rest = dotted(node.func).partition(".")
                name = imports[first] + dot + rest if first in imports else ""
                package = self._libraries.owner_of(name) if name else None
                symbol = package.api.find(name) if package else None
                if package and symbol and (signature := package.entry(symbol).brief_signature()):
                    yield f"The real signature: {signature}"


def _harness_script() -> str:
    """The user's interpreter does not have our package, so the script brings both its modules."""
    texts = (Path(str(module.__file__)).read_text("utf-8") for module in (crashes, harness))
    return _LOADER.format(crashes.__name__, *texts)
