"""Builds a module's outline from its source text."""

import ast
import inspect
import re

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.api import deprecations, lenders
from agentcli.languages.python.api.branches import add_rival, branches_of, is_for_type_checkers
from agentcli.languages.python.api.other_docs import of_parameters, of_variable
from agentcli.languages.python.api.outline import Definition, Outline
from agentcli.languages.python.bindings import bound_names, names_bound_by
from agentcli.languages.python.marked_lines import MarkedLines
from agentcli.languages.python.syntax import (
    Function,
    callee,
    dotted,
    nodes_in,
    parse,
    signature,
    source_of,
    strings,
)

Scope = dict[str, Definition]
_NAMESPACES = (
    b"globals()",
    b"locals()",
    b"vars()",
    b"modules[",
    b"__path__",
    b"meta_path",
    b"exec(",
)
_MAKES_NAMES = lazy_regex(
    rb"(?:globals|^ {0,4}(?:locals|vars))\(\)(?:\.update|\.setdefault|\[.*\] ?= )|globals\(\)$"
    rb"|sys\.modules\[__name__\]|^ *(?:\w+ = )?[\w.]+\(.*globals\(\)|^ *sys\.modules\[.*\] ?= "
    rb"|^ *__path__(?: \+?= |\.\w+\()|^ {0,4}sys\.meta_path\.|^ {0,8}exec\("
)
_EXPORTS_A_VARIABLE = lazy_regex(rb"__all__\.(?:append|extend)\([A-Za-z_]")  # also in a function
_DEPRECATION_WORDS = (b"deprecat", b"renam", b"futurewarning", b"be removed")


def outline_of(source: bytes, package: str, version: tuple[int, int]) -> Outline:
    """Return the outline of a module's source. Relative imports start from `package`."""
    if isinstance(tree := parse(source), SyntaxError):
        return opaque_outline()
    return outline_of_tree(tree, source, package, version)


def outline_of_tree(
    tree: ast.Module, source: bytes, package: str, version: tuple[int, int]
) -> Outline:
    try:
        return _Outliner(source, package, version).read(tree)
    except (ValueError, RecursionError):
        return opaque_outline()


def outline_of_class(node: ast.ClassDef, package: str, version: tuple[int, int]) -> Definition:
    """Return the definition of one class, such as one inside a function."""
    return _Outliner(b"", package, version).read_class(node)


def opaque_outline() -> Outline:
    """Return the outline for a module that cannot be read, and so may have any name."""
    return Outline(Definition("module"), is_dynamic=True)


class _Outliner:
    def __init__(self, source: bytes, package: str, version: tuple[int, int]) -> None:
        self._package = package
        self._version = version
        self._consulted: set[str] = set()  # the names that the module's `__getattr__` reads
        self._outline = Outline(Definition("module", 1))
        self._source = source
        self._outline.sets_globals = _makes_names(source)
        self._has_doc_calls = b"Doc(" in source
        self._commented_lines = source.splitlines() if b"#: " in source else []
        self._outline.exports_more = bool(_EXPORTS_A_VARIABLE.search(source))
        # Few functions are deprecated, and walking the bodies of the rest would triple the time.
        self._deprecation_lines = MarkedLines.having(_DEPRECATION_WORDS, source.lower())

    def read(self, tree: ast.Module) -> Outline:
        top = self._outline.top
        top.doc = _doc(tree)
        if self._deprecation_lines:
            top.deprecated = deprecations.of_definition(tree, top.doc)
        self._consulted = _consulted_by_getters(tree)
        self._block(tree.body, top.members)
        lenders.add_lenders(tree, self._source, top)
        self._outline.sets_globals |= bool(top.lenders)
        self._outline.is_dynamic = self._outline.sets_globals or "__getattr__" in top.members
        return self._outline

    def _block(self, body: list[ast.stmt], scope: Scope) -> None:
        for position, statement in enumerate(body):
            match statement:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self._function(statement, scope)
                case ast.ClassDef():
                    scope[statement.name] = self.read_class(statement)
                case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                    self._assignment(statement, scope)
                    self._document(statement, body[position + 1 : position + 2], scope)
                case ast.Import() | ast.ImportFrom():
                    self._import(statement, scope)
                case ast.If() | ast.Try() | ast.With():
                    self._branches(statement, scope)
                case ast.Expr(ast.Call() as call):
                    self._call(call)
                case _:
                    self._rare_statement(statement, scope)

    def _rare_statement(self, statement: ast.stmt, scope: Scope) -> None:
        if isinstance(statement, ast.Delete):
            for target in statement.targets:
                if isinstance(target, ast.Name):
                    scope.pop(target.id, None)
        elif type(statement).__name__ == "TypeAlias":  # Python 3.11 has no such class.
            name, value = vars(statement)["name"].id, vars(statement)["value"]
            scope[name] = Definition("value", statement.lineno, alias=source_of(value))
        elif not isinstance(statement, ast.Expr | ast.Pass):  # a loop or a `match`
            for name in bound_names([statement]):
                scope.setdefault(name, Definition("value", statement.lineno))

    def _branches(self, statement: ast.If | ast.Try | ast.With, scope: Scope) -> None:
        """Add the definitions in the branches of an `if`, `try` or `with` to `scope`."""
        main, others, is_decided = branches_of(statement, self._version)
        is_open = isinstance(statement, ast.If) and not is_decided
        is_open &= not is_for_type_checkers(statement)
        earlier = (
            {name: scope[name] for name in bound_names(main) if name in scope} if is_open else {}
        )
        stars, known_stars = self._outline.stars, len(self._outline.stars)
        self._block(main, scope)
        main_stars = stars[known_stars:]
        for body in others:
            alternative: Scope = {}
            self._block(body, alternative)
            for name, definition in alternative.items():
                first = scope.setdefault(name, definition)
                earlier.pop(name, None)
                if not is_decided:
                    add_rival(first, definition, statement)
        for name in earlier.keys() & scope.keys():
            add_rival(scope[name], earlier[name], statement)
        if is_open:
            self._outline.conditional_stars += stars[known_stars:]
        # The last `*` import wins, so those of the likeliest branch go last.
        stars[known_stars:] = [*stars[known_stars + len(main_stars) :], *main_stars]
        if isinstance(statement, ast.If):
            _mark_type_checking(statement, scope)
            self._prefer_real_classes(statement, scope)

    def _prefer_real_classes(self, statement: ast.If, scope: Scope) -> None:
        """A type checker may be given an alias in place of the class that the program gets."""
        is_for_checkers = dotted(statement.test).endswith("TYPE_CHECKING")
        for node in statement.orelse if is_for_checkers else ():
            shown = scope.get(node.name) if isinstance(node, ast.ClassDef) else None
            if isinstance(node, ast.ClassDef) and shown and shown.kind == "value":
                scope[node.name] = self.read_class(node)

    def _function(self, node: Function, scope: Scope) -> None:
        decorators = _decorator_names(node)
        earlier = scope.get(node.name)
        if earlier and {"setter", "deleter", "register"}.intersection(decorators):
            return
        is_property = any(re.search("property|readonly", name, re.I) for name in decorators)
        new = Definition("property" if is_property else "function", node.lineno, _doc(node))
        new.signatures, new.decorators = (signature(node),), decorators
        new.is_async = isinstance(node, ast.AsyncFunctionDef)
        new.doc_from = "" if new.doc else _doc_source(node)
        new.parameter_docs = _clean_doc(of_parameters(node)) if self._has_doc_calls else ""
        if self._deprecation_lines.are_in(node):
            new.deprecated = deprecations.of_definition(node, new.doc)
            new.keyword_notes = deprecations.of_keywords(node, new.doc)
        if earlier and "overload" in earlier.decorators:
            new.doc = new.doc or earlier.doc
            if "overload" in decorators:
                new.signatures = earlier.signatures + new.signatures
                new.deprecated = earlier.deprecated and new.deprecated
            else:  # The implementation's signature comes first, as the most useful to read.
                new.signatures += earlier.signatures
        scope[node.name] = new
        if "getattr_" in node.name and scope is self._outline.top.members:
            self._module_getattr(node, scope)

    def _module_getattr(self, node: Function, scope: Scope) -> None:
        """Record the names that a module's `__getattr__` deprecates, rejects or imports lazily."""
        for name, note, is_served in deprecations.of_getattr(node):
            self._add_note(name, note, node.lineno, is_served)
        imported: Scope = {}
        for statement in nodes_in(node):
            if isinstance(statement, ast.ImportFrom):
                self._import(statement, imported)
        for name in imported.keys() & strings(node):
            scope.setdefault(name, imported[name])

    def read_class(self, node: ast.ClassDef) -> Definition:
        new = Definition("class", node.lineno, _doc(node), bases=tuple(map(dotted, node.bases)))
        new.decorators = _decorator_names(node)
        new.generic_bases = tuple(
            source_of(base) for base in node.bases if isinstance(base, ast.Subscript)
        )
        new.metaclass = _metaclass(node)
        self._block(node.body, new.members)
        if self._deprecation_lines.are_in(node):
            constructors = filter(None, map(new.members.get, ("__init__", "__new__")))
            notes = [deprecations.of_definition(node, new.doc)]
            notes += [constructor.deprecated for constructor in constructors]
            new.deprecated = max(notes, key=len)
            new.keyword_notes = deprecations.documented_keywords(new.doc)
        for method in node.body:
            if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                _add_attributes(method.body, new.members, self._commented_lines)
        return new

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, scope: Scope) -> None:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            match target:
                case ast.Name("__all__") if node.value:
                    self._export(node.value)
                case ast.Name(name) if not isinstance(node, ast.AugAssign):
                    self._bind(name, node, scope)
                case ast.Tuple(parts):
                    for name in filter(str.isidentifier, map(dotted, parts)):
                        scope[name] = Definition("value", node.lineno)
                case ast.Attribute(ast.Name(owner), name) if owner in scope:
                    if name == "__doc__" and isinstance(node.value, ast.Constant):
                        scope[owner].doc = _clean_doc(str(node.value.value))
                    elif scope[owner].kind == "class":
                        new = Definition("value", node.lineno)
                        known = scope[owner].members.setdefault(name, new)
                        known.has_rival |= known.kind == "function"

    def _document(self, node: ast.stmt, following: list[ast.stmt], scope: Scope) -> None:
        if doc := of_variable(node, following, self._commented_lines):
            for value in filter(None, map(scope.get, names_bound_by(node))):
                value.doc = value.doc or _clean_doc(doc)

    def _bind(self, name: str, node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
        """Define `name` in `scope` as the value or alias that an assignment gives it."""
        new, value = Definition("value", node.lineno), node.value
        is_global = scope is self._outline.top.members
        if isinstance(value, ast.Call):
            new.type = callee(value)
            new.argument = next(filter(None, map(dotted, reversed(value.args))), "")
            if deprecations.is_marker(value):
                new.deprecated = deprecations.of_call(value, name, is_assigned=True)
        elif isinstance(value, ast.Name | ast.Attribute):
            new.target = dotted(value)
        elif isinstance(value, ast.Subscript):  # `int8 = integer[_8Bit]` has that class's members.
            new.type, new.alias = dotted(value), source_of(value)
        elif isinstance(value, ast.BinOp) and isinstance(value.op, ast.BitOr):
            new.alias = source_of(value)
        elif isinstance(value, ast.Dict) and is_global and deprecations.SIGN.search(name):
            for old, note in deprecations.of_table(value, name in self._consulted):
                self._add_note(old, note, node.lineno, is_served=False)
        if isinstance(node, ast.AnnAssign) and not dotted(node.annotation).endswith("TypeAlias"):
            new.type, new.target, new.alias = source_of(node.annotation), "", ""
            new.is_annotated = True
        if name in scope and name == new.argument:  # `f = wrap(f)` is f with a decorator.
            scope[name].decorators += (new.type.rpartition(".")[2],)
            scope[name].has_rival |= scope[name].kind == "import"
        elif not (name in scope and name == new.target):
            scope[name] = new

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.partition(".")[0]
                target = alias.name if alias.asname else name
            else:
                above = self._package.rsplit(".", node.level - 1)[0] if node.level else ""
                module = ".".join(filter(None, [above, node.module]))
                name, target = alias.asname or alias.name, f"{module}:{alias.name}"
                if name == "*":
                    self._outline.stars.append(module)
                    continue
            is_reexport = alias.asname == alias.name
            scope[name] = Definition("import", node.lineno, target=target, is_reexport=is_reexport)

    def _call(self, call: ast.Call) -> None:
        """Record a call that extends `__all__` or attaches a docstring to a compiled object."""
        name = callee(call)
        if name in ("__all__.extend", "__all__.append") and call.args:
            self._export(call.args[0])
        elif name == "add_newdoc" and len(texts := strings(call)) >= 3:
            is_member = isinstance(call.args[-1], ast.Tuple)
            key = ".".join(texts[1 : 2 + is_member])
            doc = _clean_doc(texts[2 + is_member] if len(texts) > 2 + is_member else "")
            self._outline.attached_docs.setdefault(key, doc)
        elif name == "_array_method_doc" and (texts := strings(call)):
            self._outline.attached_docs[f"ndarray.{texts[0]}"] = _clean_doc(texts[-1])

    def _export(self, value: ast.expr) -> None:
        outline = self._outline
        names = " ".join(strings(value)).replace(",", " ").split()  # It may be split as it runs.
        outline.exports = [*(outline.exports or []), *filter(str.isidentifier, names)]
        outline.exports_more |= any(isinstance(node, ast.Name) for node in nodes_in(value))

    def _add_note(self, name: str, note: str, line: int, is_served: bool) -> None:
        """Record a name as deprecated if it still works, or else as removed."""
        if is_served and name.isidentifier() and deprecations.SIGN.search(note):
            self._outline.top.members.setdefault(name, Definition("value", line, deprecated=note))
        elif note and not is_served:
            self._outline.removed[name] = note


def _makes_names(source: bytes) -> bool:
    """The pattern is slow, so it gets only the lines that have one of its words."""
    words = [word for word in _NAMESPACES if word in source]
    lines = source.splitlines() if words else ()
    return any(_MAKES_NAMES.search(line) for word in words for line in lines if word in line)


def _consulted_by_getters(tree: ast.Module) -> set[str]:
    """Return the names that a module's `__getattr__`, or a function that makes one, looks into."""
    getters = (part for part in tree.body if "getattr" in "".join(names_bound_by(part)))
    nodes = [node for getter in getters for node in nodes_in(getter)]
    served = {node.value for node in nodes if isinstance(node, ast.Return)}
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in served}


def _mark_type_checking(statement: ast.If, scope: Scope) -> None:
    """Mark the functions that only a type checker sees, and those that it does not see."""
    test = statement.test
    if is_for_type_checkers(statement):
        for node in statement.body:
            if isinstance(node, Function) and node.name in scope:
                scope[node.name].is_hidden = isinstance(test, ast.UnaryOp)
                scope[node.name].is_only_declared = not isinstance(test, ast.UnaryOp)


def _add_attributes(body: list[ast.stmt], members: Scope, lines: list[bytes]) -> None:
    """Add the attributes that `body` assigns on `self` to `members`."""
    for statement in body:
        for target in getattr(statement, "targets", [getattr(statement, "target", None)]):
            match target:
                case ast.Attribute(ast.Name("self"), name):
                    doc = _clean_doc(of_variable(statement, [], lines))
                    members.setdefault(name, Definition("value", statement.lineno, doc))
        if isinstance(statement, ast.If | ast.Try | ast.With):
            _add_attributes([*statement.body, *getattr(statement, "orelse", [])], members, lines)


def _metaclass(node: ast.ClassDef) -> str:
    """Code that also ran on Python 2 names it in a decorator."""
    named = [keyword.value for keyword in node.keywords if keyword.arg == "metaclass"]
    for decorator in node.decorator_list:
        if isinstance(decorator, ast.Call) and callee(decorator).endswith("metaclass"):
            named += decorator.args
    return dotted(named[0]) if named else ""


def _decorator_names(node: Function | ast.ClassDef) -> tuple[str, ...]:
    return tuple(callee(decorator).rpartition(".")[2] for decorator in node.decorator_list)


def _doc(node: Function | ast.ClassDef | ast.Module) -> str:
    return _clean_doc(ast.get_docstring(node, clean=False) or "")


def _doc_source(node: Function) -> str:
    """Return the name whose docstring a decorator such as `@wraps(name)` copies, or ""."""
    for decorator in node.decorator_list:
        match decorator:
            case ast.Call(_, [first, *_]) if re.search("doc|wraps", callee(decorator), re.I):
                return dotted(first)
    return ""


def _clean_doc(doc: str) -> str:
    return inspect.cleandoc(doc).encode(errors="replace").decode() if doc else ""
