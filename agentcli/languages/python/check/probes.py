"""A twin of a program in which ty is asked for the type before each dot.

The twin also annotates bare parameters whose class is a fair guess. So a type that only the twin
shows proves nothing by itself.
"""

import ast
import re
from collections.abc import Mapping

from agentcli.languages.python.check.program import Program, column
from agentcli.languages.python.check.ty import Diagnostic, Position
from agentcli.languages.python.syntax import parse

_PROBE = "_probe_"
_CUSTOMARY = {
    r"(?:\w+_)?(?:df|dataframe)\d?(?:_\w+)?": "pandas.DataFrame",
    r"(?:\w+_)?series\d?|ser": "pandas.Series",
    r"ax\d?": "matplotlib.axes.Axes",
}
_OTHER_FRAMES = frozenset({"polars", "pyspark", "dask", "modin", "cudf", "geopandas"})


class ProbedProgram:
    """`subjects` are the classes that a question names, by their names in lower case."""

    def __init__(self, program: Program, subjects: Mapping[str, str]) -> None:
        self.text = ""
        self._asked: dict[Position, ast.Attribute] = {}
        try:
            tree = _parsed(program.text)
            originals = dict(zip(ast.walk(tree), program.nodes, strict=False))
            prober = _Prober(program, originals)
            prober.visit(tree)
            guessed = _annotate(tree, program, subjects)
            header = [f"from typing_extensions import reveal_type as {_PROBE}"]
            header += [f"import {name.rpartition('.')[0]}" for name in guessed]
            self.text = "\n".join([*header, ast.unparse(tree), ""])
            self._asked = dict(zip(_probe_positions(self.text), prober.asked, strict=True))
        except (SyntaxError, ValueError, RecursionError):  # Its attributes then stay unchecked.
            self.text = ""
            guessed = set()
        self.guessed = guessed

    def types(self, diagnostics: list[Diagnostic]) -> dict[ast.Attribute, str]:
        """For each attribute, the type of what it is taken from."""
        return {
            self._asked[it.start]: it.message.partition("`")[2].removesuffix("`")
            for it in diagnostics
            if it.rule == "revealed-type" and it.start in self._asked
        }


class _Prober(ast.NodeVisitor):
    def __init__(self, program: Program, originals: Mapping[ast.AST, ast.AST]) -> None:
        self.asked: list[ast.Attribute] = []
        self._program = program
        self._originals = originals

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.generic_visit(node)
        original = self._originals[node]
        assert isinstance(original, ast.Attribute)
        if isinstance(node.ctx, ast.Load) and not self._program.full_name(original):
            node.value = ast.Call(ast.Name(_PROBE), [node.value], [])
            self.asked.append(original)

    def visit_match_case(self, node: ast.match_case) -> None:
        for statement in node.body:  # A pattern cannot hold a call.
            self.visit(statement)


def _parsed(text: str) -> ast.Module:
    if isinstance(tree := parse(text), SyntaxError):
        raise tree
    return tree


def _probe_positions(text: str) -> list[Position]:
    """In the order in which the probes were made: the innermost first."""
    lines, found = text.split("\n"), []

    def visit(node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            visit(child)
        match node:
            case ast.Call(ast.Name(name), [value]) if name == _PROBE:
                found.append((value.lineno, column(lines[value.lineno - 1], value.col_offset)))

    visit(_parsed(text))
    return found


def _annotate(tree: ast.Module, program: Program, subjects: Mapping[str, str]) -> set[str]:
    known = {it.partition(".")[0] for it in (*program.imports.values(), *subjects.values())}
    if known & _OTHER_FRAMES:
        known.discard("pandas")
    only_subject = next(iter(subjects.values())) if len(subjects) == 1 else ""
    used = set()
    for function in (it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef)):
        for position, parameter in enumerate(function.args.args):
            name = parameter.arg.lower()
            customary = (it for pattern, it in _CUSTOMARY.items() if re.fullmatch(pattern, name))
            guess = subjects.get(name) or next(customary, "" if position else only_subject)
            is_bare = not parameter.annotation and name not in ("self", "cls")
            if is_bare and guess.partition(".")[0] in known:
                parameter.annotation = ast.Constant(guess)
                used.add(guess)
    return used
