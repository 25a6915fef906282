"""Follows advice that is a piece of code, such as "use `table[key] = value`"."""

import ast
import builtins
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from agentcli.check.spans import TextEdit
from agentcli.languages.python.api.api import Api
from agentcli.languages.python.repair.code import Site
from agentcli.languages.python.repair.renames import without_import
from agentcli.languages.python.syntax import parse, source_of
from agentcli.languages.repairs import Case

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant)
_PART = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])[A-Za-z_][\w.]*(?![\w.]|=[^=])|(?:, )?\.\.\.""")


@dataclass(frozen=True)
class Recipe:
    """Its `holes` stand for the object before the dot and for the arguments, in that order."""

    code: str
    holes: Sequence[str]
    names: Mapping[str, str]  # the full name of each of the library's that it writes
    is_statement: bool = False
    is_atom: bool = True

    @classmethod
    def read(cls, code: str, resolve: Callable[[str], str]) -> "Recipe | None":
        """`resolve` gives the full name of one of the library's, or ""."""
        tree = parse(code)
        if isinstance(tree, SyntaxError) or len(tree.body) != 1:
            return None
        if not isinstance(line := tree.body[0], ast.Expr | ast.Assign):
            return None
        if isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Name):
            return None
        code, holes, names = source_of(line), dict[str, None](), {}
        called = {source_of(it.func) for it in ast.walk(line) if isinstance(it, ast.Call)}
        for part in _PART.findall(code):
            first = part.partition(".")[0]
            if not first.isidentifier() or first in ("True", "False", "None", "in", "is", "not"):
                continue
            if part in called and hasattr(builtins, part):
                continue
            if (part in called or "." in part or first[0].isupper()) and (name := resolve(part)):
                names[part] = name
            elif part == first and part in called:
                return None
            else:
                holes[first] = None
        is_atom = isinstance(line.value, _ATOMS)
        return cls(code, list(holes), names, isinstance(line, ast.Assign), is_atom)

    def edits(self, site: Site, is_of_object: bool, api: Api, case: Case) -> list[TextEdit]:
        """Return none if it does not fit every use."""
        edits = without_import(site, case)
        if isinstance(site.node, ast.Constant) or (isinstance(site.node, ast.alias) and not edits):
            return []
        for use in site.uses:
            if not (own := self._at(use, is_of_object, api)):
                return []
            edits += own
        return edits

    def _at(self, use: Site, is_of_object: bool, api: Api) -> list[TextEdit]:
        call, has_rest = use.call, "..." in self.code
        whole = use.at(call) if call and (self.holes or has_rest or not call.args) else use
        values = [use.at(use.node.value)] if is_of_object and hasattr(use.node, "value") else []
        keywords = {each.arg: use.at(each) for each in call.keywords} if call else {}
        values += map(use.at, call.args if call and whole is not use else ())
        filled = {}
        for hole in self.holes:
            if isinstance(given := hole in keywords and keywords.pop(hole).node, ast.keyword):
                filled[hole] = use.at(given.value)
            elif values:
                filled[hole] = values.pop(0)
        rest = [each.text for each in (*values, *keywords.values())]
        is_in_place = isinstance(whole.parent, ast.Expr) or not self.is_statement
        is_starred = any(isinstance(each.node, ast.Starred) for each in filled.values())
        if (
            len(filled) < len(self.holes)
            or (rest and not has_rest)
            or is_starred
            or not is_in_place
        ):
            return []
        spellings = {part: use.spelling(name, api) for part, name in self.names.items()}

        def written(match: re.Match[str]) -> str:
            part, (first, dot, members) = match[0], match[0].partition(".")
            if part.endswith("..."):
                return ", ".join([""] * (part != "...") + rest)
            if part in spellings or first not in filled:
                return spellings[part][0] if part in spellings else part
            before, after = self.code[: match.start()][-2:], self.code[match.end() :][:1]
            is_free = not dot and re.search(r"(?:[(\[=]|[,=] )$", before) and after in ",)]"
            if (
                is_free
                and re.fullmatch(r"\w\[", before)
                and re.fullmatch(r"\([^()]+,[^()]+\)", filled[first].text)
            ):
                return filled[first].text[1:-1]  # An index needs no brackets of its own.
            return (filled[first].text if is_free else filled[first].operand) + dot + members

        text = _PART.sub(written, self.code)
        needs_brackets = isinstance(whole.parent, ast.expr) and not self.is_atom
        imports = [edit for _, edits in spellings.values() for edit in edits]
        return [*imports, whole.replaced(f"({text})" if needs_brackets else text)]
