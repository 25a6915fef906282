"""Checking each name and call of a program, by ty's diagnostics and the libraries' own files."""

import ast
import re
from itertools import product

from agentcli.apis.entry import plain
from agentcli.base.text import one_line
from agentcli.check.findings import Finding, Report, Severity
from agentcli.languages.python.check.missing import Missing, judge_missing
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.check.symbols import Known, Symbols
from agentcli.languages.python.check.ty import Diagnostic
from agentcli.languages.python.check.undefined import judge_undefined
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB

_SURPLUS_RULES = ("too-many-positional-arguments", "parameter-already-assigned")
_MAY_ADD_KEYWORDS = re.compile(r"kw|arg|param|renam|deprecat|dispatch|alias|compat", re.IGNORECASE)
_AT_RUN_TIME = "It may be provided at run time."
_GUARDED = "The code is ready for it to be missing."
_UNKNOWN_TYPE = "The type before the dot is not known."


class NameCheck:
    def __init__(
        self,
        library: PythonLibraries,
        program: Program,
        symbols: Symbols,
        diagnostics: list[Diagnostic],
        report: Report,
    ) -> None:
        self._library = library
        self._program = program
        self._symbols = symbols
        self._diagnostics = diagnostics
        self._report = report
        self._by_start = {(it.rule, it.start): it for it in diagnostics}
        self._by_end = {(it.rule, it.end): it for it in diagnostics}

    def run(self) -> None:
        for statement, alias, _, target in self._program.imported():
            self._import(alias, alias.name if isinstance(statement, ast.Import) else target)
        for node in self._program.nodes:
            match node:
                case ast.Attribute(ctx=ast.Load()) if not node.attr.startswith("_"):
                    self._attribute(node)
                case ast.Name(ctx=ast.Load()) if self._flagged("unresolved-reference", node):
                    self._undefined(node)
                case ast.Call():
                    self._call(node)

    def _import(self, alias: ast.alias, name: str) -> None:
        package = self._symbols.package_of(name := name.removesuffix(".*"))
        symbol, missing = package.api.walk(name) if package else (None, [])
        if not (package and symbol) or self._program.is_guarded(alias):
            return
        if not missing:
            self._found(alias, Known(package, symbol))
            return
        rules = ("missing-module-member", "import-not-found")
        statement = self._program.parents[alias]
        lines = range(getattr(statement, "lineno", 0), alias.lineno + 1)
        is_flagged = any(
            it.rule in rules and it.start[0] in lines and missing[0] in it.message
            for it in self._diagnostics
        )
        is_module = len(missing) > 1 or isinstance(statement, ast.Import)
        is_proven = is_flagged and (is_module or not symbol.nodes[-1].is_open)
        self._missing(
            Missing(alias, Known(package, symbol), ".".join(missing), is_proven, is_flagged)
        )

    def _attribute(self, node: ast.Attribute) -> None:
        program, owner = self._program, self._symbols.owner(node)
        is_flagged = ("missing-attribute", program.end(node)) in self._by_end
        is_own = node.attr in program.own_attributes
        if owner and (member := owner.member(node.attr)):
            self._found(node, member)
        elif program.is_guarded(node):
            self._report.unchecked[one_line(program.source(node), 60)] = _GUARDED
        elif is_own and not program.is_called(node):
            return
        elif owner:
            self._missing_attribute(node, owner, is_flagged and not is_own)
        elif not program.full_name(node):
            self._attribute_of_unknown(node, is_flagged and not is_own)

    def _missing_attribute(self, node: ast.Attribute, owner: Known, is_flagged: bool) -> None:
        symbol, is_called = owner.symbol, self._program.is_called(node)
        is_open = symbol.nodes[-1].is_open
        if symbol.kind == "module":
            self._missing(Missing(node, owner, node.attr, is_flagged and not is_open, is_flagged))
            return
        has_metaclass = any(it.definition.metaclass for it in symbol.main.lineage)
        is_open |= has_metaclass and self._symbols.is_from_class(node)
        is_open |= self._program.is_parameter(node.value)  # Its caller may have added to it.
        # ty also sees what methods assign. It overlooks a `__getattr__` only if told to.
        if is_called or is_flagged or is_open:
            is_proven = is_flagged and (is_called or not is_open)
            may_be_data = is_open and not is_called
            self._missing(Missing(node, owner, node.attr, is_proven, may_be_data=may_be_data))
        else:
            self._report.unchecked[f"{symbol.name}.{node.attr}"] = _AT_RUN_TIME

    def _attribute_of_unknown(self, node: ast.Attribute, is_flagged: bool) -> None:
        """Of the program's own class, or of one that only ty could find."""
        owner = self._symbols.type_before(node)
        if not owner or (is_flagged and not self._is_plain_class(owner)):
            self._report.unchecked[one_line(self._program.source(node), 60)] = _UNKNOWN_TYPE
        elif is_flagged:
            name = f"{owner}.{node.attr}"
            self._add(node, name, "missing-name", "error", f"{owner} has no attribute {node.attr}.")
        elif owner not in self._program.defined:
            self._report.unchecked[f"{owner}.{node.attr}"] = "Its class could not be located."

    def _is_plain_class(self, name: str) -> bool:
        classes = self._program.classes.get(name, [])
        return not self._program.sets_attributes_by_name and any(not it.bases for it in classes)

    def _call(self, node: ast.Call) -> None:
        callee = self._symbols.of(node.func)
        if self._program.is_guarded(node):
            return
        for keyword in node.keywords:
            self._keyword(keyword, callee, node)
        if any(
            keyword.arg and self._flagged("unknown-argument", keyword) for keyword in node.keywords
        ):
            return  # A misspelt keyword also leaves its parameter without a value.
        fault = self._flagged_count(node) or self._surplus_arguments(node, callee)
        if fault and self._is_surely_known(node.func, callee):
            name = callee.symbol.name if callee else self._program.source(node.func)
            origin = f" ({callee.package.origin})" if callee else ""
            self._add(node, name, "argument-count", "error", f"{fault}{origin}.", callee)

    def _flagged_count(self, call: ast.Call) -> str:
        arguments: list[Located] = [*call.args, *call.keywords]
        for rule, argument in product(_SURPLUS_RULES, arguments):
            if found := self._flagged(rule, argument):
                return found.message
        found = self._flagged("missing-argument", call)
        return found.message if found and found.end == self._program.end(call) else ""

    def _surplus_arguments(self, call: ast.Call, callee: Known | None) -> str:
        """ty loses sight of a signature behind a decorator that has no annotations."""
        if not (callee and self._is_plain_function(call.func, callee)):
            return ""
        owner = self._symbols.owner(call.func) if isinstance(call.func, ast.Attribute) else None
        count = sum(not isinstance(it, ast.Starred) for it in call.args)
        if owner and owner.symbol.kind == "class":
            count -= 1  # The first may be `self`, which signatures leave out.
        signatures = callee.symbol.signatures
        if not signatures or any(it.takes_positional(max(count, 0)) for it in signatures):
            return ""
        return f"Too many positional arguments to {callee.symbol.name}"

    def _is_plain_function(self, function: ast.expr, callee: Known) -> bool:
        return callee.symbol.kind == "function" and bool(self._program.full_name(function))

    def _is_surely_known(self, function: ast.expr, callee: Known | None) -> bool:
        if callee:
            return not _is_wrapped(callee)
        return isinstance(function, ast.Name) or (
            isinstance(function, ast.Attribute)
            and self._is_plain_class(self._symbols.type_before(function))
        )

    def _keyword(self, node: ast.keyword, callee: Known | None, call: ast.Call) -> None:
        name, flagged = node.arg, self._flagged("unknown-argument", node)
        if not name:
            return
        signatures = callee.symbol.signatures if callee else []
        if not (callee and signatures):
            if flagged and self._is_surely_known(call.func, callee):
                self._add(node, name, "unknown-keyword", "error", f"{flagged.message}.")
        elif callee.symbol.has_keyword(name):
            self._report.checked[f"{callee.symbol.name}({name}=)"] = callee.package.origin
            if note := callee.symbol.keyword_note(name):
                self._deprecated(node, f"{callee.symbol.name}({name}=)", note, callee)
        elif flagged or not signatures[0].takes_any_keyword:
            is_plain = self._is_plain_function(call.func, callee)
            is_closed = not any(it.takes_any_keyword for it in signatures)
            is_proven = (bool(flagged) or (is_plain and is_closed)) and not _is_wrapped(callee)
            is_proven |= (
                is_closed and ("no-matching-overload", self._program.end(call)) in self._by_end
            )
            self._missing(Missing(node, callee, name, is_proven, is_keyword=True))
        else:
            self._report.unchecked[f"{callee.symbol.name}({name}=)"] = "It takes any keyword."

    def _undefined(self, node: ast.Name) -> None:
        if self._program.is_guarded(node):
            return
        if finding := judge_undefined(self._program, self._symbols, node):
            self._report.findings.append(finding)
        else:
            self._report.unchecked[node.id] = "It is not defined here."

    def _found(self, node: Located, known: Known) -> None:
        self._report.checked[known.symbol.name] = known.package.origin
        if note := known.symbol.deprecated:
            self._deprecated(node, known.symbol.name, note, known)

    def _deprecated(self, node: Located, name: str, note: str, known: Known) -> None:
        words = one_line(plain(note).removeprefix("Deprecated."), 240)
        # The standard library's stubs also mark what only a later Python deprecates.
        where = "" if known.package.name == STDLIB else f" in {known.package.origin}"
        message = f"{name} is deprecated{where}. {words}".strip()
        self._add(node, name, "deprecated", "warning", message)

    def _missing(self, missing: Missing) -> None:
        name = str(missing.sought)
        if finding := judge_missing(self._library, self._program, missing):
            self._report.checked[name] = missing.owner.package.origin
            self._report.findings.append(finding)
        else:
            self._report.unchecked[name] = _AT_RUN_TIME

    def _flagged(self, rule: str, node: Located) -> Diagnostic | None:
        return self._by_start.get((rule, self._program.start(node)))

    def _add(
        self,
        node: Located,
        name: str,
        kind: str,
        severity: Severity,
        message: str,
        known: Known | None = None,
    ) -> None:
        path = self._program.document.name
        help = known.package.entry(known.symbol).brief_signature(160) if known else ""
        self._report.findings.append(
            Finding(path, node.lineno, name, kind, severity, message, help=help)
        )


def _is_wrapped(callee: Known) -> bool:
    """Whether a decorator may let it take what its signature does not."""
    nodes = [it for node in callee.symbol.nodes for it in (node, node.member("__init__")) if it]
    return any(_MAY_ADD_KEYWORDS.search(" ".join(node.definition.decorators)) for node in nodes)
