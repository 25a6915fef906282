"""Finds what a moved library reads from a program without an attribute or a call that names it.

These are the settings of classes, the functions that it calls back, and names in strings. What the
new version no longer spells gets a warning. The rest is listed as unchecked.
"""

import ast
import re

from agentcli.languages.python.bindings import imported_names, names_bound_by
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.program import Located
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.vocabulary import Vocabulary
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.syntax import Function, callee, dotted, nodes_in

_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.\w+){1,12}")


class IndirectUses:
    def __init__(self, evidence: Evidence, earlier: Evidence, recorder: Recorder) -> None:
        self._evidence = evidence
        self._earlier = earlier
        self._recorder = recorder
        self._names = imported_names(recorder.program.tree)

    def check(self) -> None:
        nodes = nodes_in(self._recorder.program.tree)
        classes = (node for node in nodes if isinstance(node, ast.ClassDef))
        for definition in sorted(classes, key=lambda node: node.lineno):
            self._check_class(definition)
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._check_string(node, node.value)
            elif isinstance(node, ast.Attribute) and node.attr.startswith("__"):
                self._check_special(node)

    def _check_class(self, node: ast.ClassDef) -> None:
        base = next(filter(self._moved, map(self._full_name, node.bases)), "")
        if not (package := self._moved(base)):
            return
        self._names[node.name] = base  # So that its own subclasses count too.
        root, reason = base.partition(".")[0], f"{package.name} reads it from your class."
        for line in node.body:
            if isinstance(line, ast.ClassDef):
                for setting in line.body:
                    self._check_setting(setting, f"{node.name}.{line.name}", root, reason)
            elif isinstance(line, Function):
                if any(self._moved(self._full_name(each)) for each in line.decorator_list):
                    calls = f"{package.name} calls it, and may now pass other arguments."
                    self._recorder.unknown(
                        line.decorator_list[0], f"{node.name}.{line.name}", calls
                    )
            else:
                is_field = isinstance(line, ast.AnnAssign) and not line.value
                is_special = any(it.startswith("__") for it in names_bound_by(line))
                self._check_setting(line, node.name, root, reason * (is_field or is_special))

    def _check_setting(self, line: ast.stmt, owner: str, root: str, reason: str) -> None:
        """Without a `reason`, only a lost one is recorded."""
        package = self._moved(root)
        for word in names_bound_by(line) if isinstance(line, ast.Assign | ast.AnnAssign) else ():
            old, new = (
                _knows(it.vocabulary_of(root), word) for it in (self._earlier, self._evidence)
            )
            is_setting = "." in owner or word.startswith("__")
            if package and old and not new and is_setting:
                self._warn(line, f"{owner}.{word}", f"{word} was known to", package)
            elif reason:
                self._recorder.unknown(line, f"{owner}.{word}", reason)

    def _check_string(self, node: ast.Constant, text: str) -> None:
        package = self._moved(text) if _DOTTED.fullmatch(text) else None
        if package and self._earlier.api.find(text) and not self._evidence.api.find(text):
            self._warn(node, text, f"{text} was in", package)

    def _check_special(self, node: ast.Attribute) -> None:
        """Such a name of a module, as `__version__`, is often served at run time."""
        name = self._full_name(node.value)
        old, new = (
            each.api.module(name) if name else None for each in (self._earlier, self._evidence)
        )
        if old and new and (package := self._moved(name)) and not hasattr(ast, node.attr):
            word = re.compile(rf"\b{node.attr}\b")
            if word.search(text_of(old.nodes[0])) and not word.search(text_of(new.nodes[0])):
                self._warn(node, f"{name}.{node.attr}", f"{name}.{node.attr} was in", package)

    def _warn(self, node: Located, name: str, start: str, package: PythonPackage) -> None:
        old = self._earlier.package_of(package.roots[0]) or package
        message = f"{start} {old.origin}, but {package.version} lacks it."
        self._recorder.finding(node, name, "missing-name", "warning", message, package)

    def _full_name(self, node: ast.expr) -> str:
        first, dot, rest = (callee(node) or dotted(node)).partition(".")
        return self._names[first] + dot + rest if first in self._names else ""

    def _moved(self, name: str) -> PythonPackage | None:
        return next((package for package in self._evidence.pinned if package.owns(name)), None)


def _knows(vocabulary: Vocabulary, word: str) -> bool:
    return any(word in it for it in (vocabulary.quoted, vocabulary.members, vocabulary.keywords))
