"""Reads the facts of a module from its syntax tree."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from agentcli.languages.python.bindings import (
    names_bound_by,
    parameters_of,
    statements_in,
    targets_of,
)
from agentcli.languages.python.inference import terms
from agentcli.languages.python.inference.decorator_effects import DecoratorBody
from agentcli.languages.python.inference.facts import (
    ANY_NAME,
    COMPUTED_NAME,
    ClassFacts,
    FunctionFacts,
    ModuleFacts,
)
from agentcli.languages.python.inference.terms import Term, term_of
from agentcli.languages.python.inference.wrappers import extra_keywords, warns_of_unknown
from agentcli.languages.python.marked_lines import MarkedLines
from agentcli.languages.python.syntax import Function, callee, dotted, nodes_in, parse, source_of

Variables = dict[str, list[Term]]

_RARE_WORDS = (b"setattr", b"__dict__", b"vars(", b"locals(", b"yield", b":=")
_RESTORERS = ("__setstate__", "__setattr__", "__copy__", "__deepcopy__", "copy")
_NAMES_A_CLASS = re.compile(
    r"|\w*(?:cls|[ck]lass|owner|target|type)\w*|[ct]|[A-Z]\w*|\w+\.__class__"
)
_SETTERS = ("setattr", "object.__setattr__", "type.__setattr__")


def facts_of_source(source: bytes | None) -> ModuleFacts:
    if source is None or isinstance(tree := parse(source), SyntaxError):
        return ModuleFacts()
    return facts_of_tree(tree, source)


def facts_of_tree(tree: ast.Module, source: bytes) -> ModuleFacts:
    reader = _Reader(source)
    try:
        reader.read_module(tree)
    except RecursionError:
        return ModuleFacts(sets_on_class={ANY_NAME})
    return reader.facts


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.facts = ModuleFacts(defaultdict(list))
        # Few functions have these words, and walking every expression of the rest is slow.
        self._rare_lines = MarkedLines.having(_RARE_WORDS, source)

    def read_module(self, tree: ast.Module) -> None:
        self._read_scope(tree.body, self.facts.variables, None)
        classes = {
            node.name: node for node in statements_in(tree.body) if isinstance(node, ast.ClassDef)
        }
        for statement in (node for node in tree.body if not isinstance(node, ast.ClassDef)):
            for target, pattern in _set_by_name(self._nodes(statement)):
                if target in classes:
                    self.facts.classes[classes[target].lineno].sets_on_class.add(pattern)
                elif _NAMES_A_CLASS.fullmatch(target):
                    self.facts.sets_on_class.add(pattern)

    def _read_scope(
        self, body: list[ast.stmt], variables: Variables, owner: ClassFacts | None
    ) -> None:
        """Read the statements of a module or a class."""
        for statement in statements_in(body):
            if isinstance(statement, Function):
                self._read_function(statement, owner)
            elif isinstance(statement, ast.ClassDef):
                self._read_class(statement)
            elif isinstance(statement, ast.Try) and statement.handlers:
                _note_import_flags(statement, variables)
            for target in targets_of(statement):
                if isinstance(target, ast.Name) and not isinstance(statement, ast.Delete):
                    variables[target.id].append(_assigned(statement, target, {}))

    def _read_class(self, node: ast.ClassDef) -> None:
        facts = ClassFacts(defaultdict(list), _decorators(node))
        self.facts.classes[node.lineno] = facts
        self._read_scope(node.body, facts.variables, facts)
        for statement in (
            part for part in node.body if not isinstance(part, Function | ast.ClassDef)
        ):
            if any(callee(part) in ("vars", "locals") for part in self._nodes(statement)):
                facts.sets_on_class.add(ANY_NAME)
        for slots in (part for part in node.body if "__slots__" in names_bound_by(part)):
            for name in re.findall(r"\w+", source_of(slots))[1:]:
                facts.variables.setdefault(name, [])

    def _read_function(self, node: Function, owner: ClassFacts | None) -> None:
        statements, nodes = list(statements_in(node.body)), self._nodes(node)
        local_terms = _local_terms(node, statements, nodes, is_method=owner is not None)
        facts = FunctionFacts(decorators=_decorators(node))
        self.facts.functions[node.lineno] = facts
        returns = [part.value for part in statements if isinstance(part, ast.Return)]
        is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in nodes)
        if not (node.returns or is_generator):
            facts.returns = list(dict.fromkeys(term_of(value, local_terms) for value in returns))
        facts.extra_keywords = extra_keywords(node, local_terms)
        facts.warns = node.name == "__getattr__" and warns_of_unknown(statements)
        facts.effect, facts.effect_if_called = DecoratorBody(node, statements).effects()
        for target, pattern in _set_by_name(nodes):
            if node.name in _RESTORERS and not target.endswith(".__class__"):
                continue  # Copying and unpickling only put back the names that an object had.
            facts.sets_by_name.add(pattern)
            receiver = local_terms.get(target)
            if owner and receiver == (terms.SELF,):
                owner.sets_on_self.add(pattern)
            elif owner and (receiver == (terms.CLS,) or _NAMES_A_CLASS.fullmatch(target)):
                owner.sets_on_class.add(pattern)
                if target[:1].isupper():  # It may be another class of the module.
                    self.facts.sets_on_class.add(pattern)
        self._read_effects(statements, local_terms, owner)

    def _read_effects(
        self, statements: list[ast.stmt], local_terms: dict[str, Term], owner: ClassFacts | None
    ) -> None:
        """Record what a function assigns outside itself, and read the definitions inside it."""
        for statement in statements:
            if isinstance(statement, ast.Global):
                for name in statement.names:
                    self.facts.variables[name].append((terms.UNKNOWN,))
            elif isinstance(statement, ast.ClassDef):
                self._read_class(statement)
            elif isinstance(statement, Function):
                outer = {name: term for name, term in local_terms.items() if term == (terms.SELF,)}
                inner = list(statements_in(statement.body))
                bound = [*local_terms, *_local_terms(statement, inner, [], is_method=False)]
                self._read_effects(
                    inner, {name: outer.get(name, (terms.UNKNOWN,)) for name in bound}, owner
                )
            for target in targets_of(statement) if owner else ():
                match target:
                    case ast.Attribute(ast.Name(name), attribute) if owner and (
                        local_terms.get(name) in ((terms.SELF,), (terms.CLS,)) or name == "self"
                    ):
                        owner.variables[attribute].append(_assigned(statement, target, local_terms))

    def _nodes(self, node: ast.stmt) -> list[ast.AST]:
        """Return all nodes of a statement that has one of the rare words, and else none."""
        return nodes_in(node) if self._rare_lines.are_in(node) else []


def _decorators(node: Function | ast.ClassDef) -> list[str]:
    return [callee(each) + terms.CALL * isinstance(each, ast.Call) for each in node.decorator_list]


def _local_terms(
    node: Function, statements: list[ast.stmt], nodes: list[ast.AST], is_method: bool
) -> dict[str, Term]:
    """Describe each local variable. One that is bound twice is unknown."""
    found: dict[str, Term] = {}
    for parameter in parameters_of(node.args):
        is_plain = parameter not in (node.args.vararg, node.args.kwarg)
        annotation = parameter.annotation if is_plain else None
        found[parameter.arg] = (
            terms.ANNOTATED + source_of(annotation) if annotation else terms.UNKNOWN,
        )
    decorators = list(map(dotted, node.decorator_list))
    if is_method and "staticmethod" not in decorators and found:
        is_class = "classmethod" in decorators or node.name in ("__new__", "__init_subclass__")
        found[next(iter(found))] = (terms.CLS if is_class else terms.SELF,)
    names = [name for statement in statements for name in names_bound_by(statement)]
    names += [dotted(part.target) for part in nodes if isinstance(part, ast.NamedExpr)]
    rebound, parameters = set(), set(found)
    for name in names:
        if name in found:
            rebound.add(name)
        found[name] = (terms.UNKNOWN,)
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name) as target]) | ast.AnnAssign(ast.Name(name) as target):
                if name not in rebound and name not in parameters:
                    found[name] = _assigned(statement, target, found)
            case ast.With([ast.withitem(manager, ast.Name(name))]):
                if name not in rebound and name not in parameters:
                    found[name] = (*term_of(manager, found), "__enter__", terms.CALL)
    return found


def _assigned(statement: ast.stmt, target: ast.expr, local_terms: dict[str, Term]) -> Term:
    """Describe the value that a statement gives to one of its targets."""
    if isinstance(statement, ast.AnnAssign):
        return (terms.ANNOTATED + source_of(statement.annotation),)
    if isinstance(statement, ast.Assign) and target in statement.targets:
        return term_of(statement.value, local_terms)
    return (terms.UNKNOWN,)


def _note_import_flags(statement: ast.Try, variables: Variables) -> None:
    """Mark the constants that say whether an import worked, such as `HAS_LXML = False`."""
    if not any(isinstance(part, ast.Import | ast.ImportFrom) for part in statement.body):
        return
    for part in (part for handler in statement.handlers for part in handler.body):
        match part:
            case ast.Assign([ast.Name(name)], ast.Constant(bool())):
                variables[name].append((terms.FLAG,))


def _set_by_name(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    """Yield each object that gets an attribute whose name is computed, with the name's pattern."""
    for node in nodes:
        match node:
            case ast.Call(function, [target, name, _]) if dotted(function) in _SETTERS:
                yield dotted(target), _pattern(name, nodes)
            case (
                ast.Call(ast.Attribute(ast.Attribute(target, "__dict__"), "update" | "setdefault"))
                | ast.Call(ast.Attribute(ast.Call(ast.Name("vars"), [target]), "update"))
                | ast.Subscript(ast.Attribute(target, "__dict__"), _, ast.Store())
                | ast.Attribute(target, "__dict__", ast.Store())
            ):
                yield dotted(target), ANY_NAME


def _pattern(name: ast.expr, nodes: list[ast.AST]) -> str:
    """Return a pattern such as `get_*` for the names that an expression may give."""
    match name:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(_pattern(part, []) for part in parts)
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left, []) + _pattern(right, [])
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(
            ast.Attribute(ast.Constant(str(text)), "format")
        ):
            return re.sub(r"%\w|\{.*?\}", ANY_NAME, text)
        case ast.Call() | ast.Attribute(_, "__name__"):
            return COMPUTED_NAME
        case ast.Name(variable):
            assignments = (node for node in nodes if isinstance(node, ast.Assign))
            values = [node.value for node in assignments if dotted(node.targets[0]) == variable]
            return _pattern(values[0], []) if len(values) == 1 else ANY_NAME
    return ANY_NAME
