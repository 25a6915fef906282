"""Parses the syntax of Python 3.12 to 3.15 on a Python that does not know it.

Each newer construct is masked by older syntax of the same size, so nothing else moves. The
masked text is parsed, and the construct's own nodes are then grafted into the tree.
"""

import ast
import re
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from agentcli.languages.python import newer_nodes
from agentcli.languages.python.lexer import Field, Token, tokens_of

Node = TypeVar("Node", bound=ast.AST)
Graft = Callable[[Any], ast.AST]

_NO_TOKEN = Token("newline", b"\n", 0, 0)
_BEFORE_STATEMENT = (b"\n", b";", b":")
_COMPREHENSIONS = {b"(": ast.GeneratorExp, b"[": ast.ListComp, b"{": ast.SetComp}


class Feature(NamedTuple):
    """A use of newer syntax."""

    offset: int
    name: str
    version: tuple[int, int]


class _Mask(NamedTuple):
    start: int
    end: int
    text: bytes


class NewerSource:
    """Source code, with the newer syntax that it uses and a masked text that has none."""

    def __init__(self, text: str) -> None:
        self._source = re.sub(r"\r\n?", "\n", text).encode()
        self._line_starts = [0, *(end.end() for end in re.finditer(b"\n", self._source))]
        self._grafts: dict[tuple[type, int], Graft] = {}  # by a masked node's class and start
        self.features: list[Feature] = []
        self.masked_text = self._masked(self._statement_masks(), 0, len(self._source))

    def tree(self) -> ast.Module:
        """Build the tree, once. It adds nested uses to `features`, and may raise `SyntaxError`."""
        tree = ast.parse(self.masked_text)
        lines = [self._position(offset)[0] for _, offset in self._grafts]
        newer_nodes.replace_nodes(tree, self._graft, lines)
        for _, offset in self._grafts:  # The construct stood where it may not.
            raise self.error("invalid syntax", offset)
        return tree

    def error(self, message: str, offset: int) -> SyntaxError:
        line, column = self._position(offset)
        characters = len(self._source[offset - column : offset].decode(errors="replace"))
        return SyntaxError(message, ("<unknown>", line, characters + 1, None))

    def _statement_masks(self) -> list[_Mask]:
        masks: list[_Mask] = []
        for is_end, found in groupby(
            tokens_of(self._source), lambda token: token.kind == "newline"
        ):
            line = [] if is_end else list(found)
            if line and line[0].text == b"except":
                line = self._mask_handler(line, masks)
            for index, token in enumerate(line):
                before = line[index - 1] if index else _NO_TOKEN
                if token.text in (b"def", b"class"):
                    masks += self._definition(before, *line[index : index + 3])
                elif token.text in (b"type", b"lazy") and before.text in _BEFORE_STATEMENT:
                    read = self._alias if token.text == b"type" else self._lazy_import
                    masks += read(*line[index : index + 4])
            masks += self._expression_masks(line)
        return masks

    def _mask_handler(self, line: list[Token], masks: list[_Mask]) -> list[Token]:
        """Mask the classes of `except A, B:`. Return the tokens that are still to be read."""
        texts = [token.text for token in line]
        first = 2 if texts[1:2] == [b"*"] else 1
        colon = texts.index(b":") if b":" in texts else 0
        if b"," not in texts[first:colon] or b"as" in texts[first:colon]:
            return line
        classes = line[first:colon]
        self._note(classes[0], "`except A, B` without parentheses", (3, 14))
        masks.append(self._stand_in(classes, partial(self._expression, classes)))
        return line[colon:]

    def _definition(self, before: Token, keyword: Token, *rest: Token) -> list[_Mask]:
        if len(rest) < 2 or rest[1].text != b"[":
            return []
        brackets, is_async = rest[1], before.text == b"async"
        self._note(brackets, "a list of type parameters", (3, 12))
        function = ast.AsyncFunctionDef if is_async else ast.FunctionDef

        def graft(node: Any) -> Any:
            node.type_params = self._type_parameters(brackets)
            return node

        kind = ast.ClassDef if keyword.text == b"class" else function
        self._grafts[kind, (before if is_async else keyword).start] = graft
        return [self._mask(brackets.start, brackets.end)]

    def _alias(self, keyword: Token, *rest: Token) -> list[_Mask]:
        """Mask `type X[T] = Y` as `X = Y`."""
        texts = [token.text for token in rest[1:]]
        is_generic = texts == [b"[", b"="]
        if not (is_generic or texts[:1] == [b"="]) or rest[0].kind != "name":
            return []
        name, last = rest[0], rest[1 if is_generic else 0]
        self._note(keyword, "the `type` statement", (3, 12))

        def graft(node: ast.Assign) -> Any:
            if len(node.targets) > 1:
                raise self.error("invalid syntax", keyword.start)
            target = self._placed(node.targets[0], name.start, name.end)
            parameters = self._type_parameters(last) if is_generic else []
            return ast.copy_location(newer_nodes.TypeAlias(target, parameters, node.value), node)

        self._grafts[ast.Assign, keyword.start] = graft
        return [self._mask(keyword.start, last.end, name.text)]

    def _lazy_import(self, keyword: Token, *rest: Token) -> list[_Mask]:
        if not rest or rest[0].text not in (b"import", b"from"):
            return []
        self._note(keyword, "a lazy import", (3, 15))
        return [self._mask(keyword.start, rest[0].end, rest[0].text)]

    def _type_parameters(self, brackets: Token) -> list[ast.AST]:
        items = _split(brackets.inside, b",")
        if len(items) > 1 and not items[-1]:
            items.pop()
        return [self._type_parameter(item, brackets) for item in items]

    def _type_parameter(self, tokens: list[Token], brackets: Token) -> ast.AST:
        head, *defaults = _split(tokens, b"=")
        stars = head.pop(0).text if head and head[0].text in (b"*", b"**") else b""
        has_bound = len(head) > 2 and head[1].text == b":" and not stars
        is_valid = (len(head) == 1 or has_bound) and len(defaults) < 2 and all(defaults)
        if not is_valid or not isinstance(name := self._expression(head[:1]), ast.Name):
            raise self.error("invalid type parameter", brackets.start)
        bound = self._expression(head[2:]) if has_bound else None
        default = None
        if defaults:
            self._note(defaults[0][0], "a type parameter's default", (3, 13))
            default = self._expression(defaults[0], may_unpack=stars == b"*")
        node: ast.AST = newer_nodes.type_parameter(stars.decode(), name.id, bound, default)
        return self._placed(node, tokens[0].start, tokens[-1].end)

    def _expression_masks(self, tokens: Sequence[Token]) -> list[_Mask]:
        masks: list[_Mask] = []
        for is_text, found in groupby(tokens, lambda token: token.kind in ("string", "formatted")):
            run = list(found)
            if is_text and any(token.kind == "formatted" for token in run):
                masks.append(self._formatted_string(run))
            for token in run:
                if token.inside:
                    masks += self._unpacking(token) + self._expression_masks(token.inside)
        return masks

    def _unpacking(self, group: Token) -> list[_Mask]:
        """Mask the star of `[*a for a in b]`."""
        star = group.inside[0]
        is_starred = star.text == b"*" or group.text + star.text == b"{**"
        if not is_starred or all(token.text != b"for" for token in group.inside):
            return []
        self._note(star, "unpacking in a comprehension", (3, 15))
        graft = newer_nodes.unpack_items if star.text == b"*" else newer_nodes.unpack_mappings
        self._grafts[_COMPREHENSIONS[group.text], group.start] = graft
        return [self._mask(star.start, star.end)]

    def _formatted_string(self, run: list[Token]) -> _Mask:
        """Mask strings that are written side by side, of which at least one has fields."""
        start, end = run[0].start, run[-1].end
        templates = [token.kind == "formatted" and b"t" in token.text.lower() for token in run]
        if any(templates):
            self._note(run[0], "a t-string", (3, 14))
        elif not _is_expression(self._source[start:end]):
            self._note(run[0], "this form of f-string", (3, 12))

        def build() -> ast.AST:
            if any(templates) and not all(templates):
                raise self.error("cannot mix t-strings with other strings", start)
            values = [value for token in run for value in self._values(token)]
            return self._placed(newer_nodes.joined(values, any(templates)), start, end)

        return self._stand_in(run, build)

    def _values(self, token: Token) -> list[ast.expr]:
        if token.kind == "formatted":
            return self._parts(token.parts, token)
        constant = self._expression([token])
        if not isinstance(vars(constant)["value"], str):
            raise self.error("cannot mix bytes and nonbytes literals", token.start)
        return [constant]

    def _parts(self, parts: Sequence[bytes | Field], string: Token) -> list[ast.expr]:
        values: list[ast.expr] = []
        for part in parts:
            if isinstance(part, Field):
                values += self._field(part, string)
                continue
            try:
                constant = newer_nodes.text(part, is_raw=b"r" in string.text.lower())
            except UnicodeError as error:
                raise self.error(f"(unicode error) {error}", string.start) from None
            values.append(self._placed(constant, string.start, string.end))
        return values

    def _field(self, field: Field, string: Token) -> list[ast.expr]:
        place = partial(self._placed, start=field.start, end=field.end)
        format = None
        if field.format is not None:
            format = place(newer_nodes.joined(self._parts(field.format, string)))
        letter = field.conversion or (b"r" if field.label and not format else b"")
        value = self._expression(field.expression)
        formatted = ast.FormattedValue(value, ord(letter) if letter else -1, format)
        return [place(ast.Constant(field.label.decode())), place(formatted)]

    def _expression(self, tokens: Sequence[Token], may_unpack: bool = False) -> ast.expr:
        """Parse tokens that a mask has hidden."""
        start, end = tokens[0].start, tokens[-1].end
        text = self._masked(self._expression_masks(tokens), start, end)
        try:
            node = ast.parse(f"({text}{',' * may_unpack})", mode="eval").body
        except SyntaxError as error:
            raise self.error(error.msg, start) from None
        node = vars(node)["elts"][0] if may_unpack else node
        has_our_parentheses = (node.lineno, node.col_offset) == (1, 0)
        line, column = self._position(start)
        newer_nodes.move(node, line - 1, column - len("("))
        node = newer_nodes.replace_nodes(ast.Expression(node), self._graft).body
        return self._placed(node, start, end) if has_our_parentheses else node

    def _note(self, token: Token, name: str, version: tuple[int, int]) -> None:
        self.features.append(Feature(token.start, name, version))

    def _stand_in(self, tokens: Sequence[Token], build: Callable[[], ast.AST]) -> _Mask:
        """Mask an expression as a plain string, which `build`'s node will replace."""
        start, end = tokens[0].start, tokens[-1].end
        self._grafts[ast.Constant, start] = lambda _: build()
        return _Mask(start, end, self._mask(start, end - 1, b'"').text + b'"')

    def _mask(self, start: int, end: int, text: bytes = b"") -> _Mask:
        """Put `text` and blanks over a range. Its lines are joined by backslashes."""
        first, *others = (b" " * len(line) for line in self._source[start:end].split(b"\n"))
        return _Mask(start, end, b"\\\n".join([text.ljust(len(first)), *others]))

    def _masked(self, masks: list[_Mask], start: int, end: int) -> str:
        pieces = []
        for mask in sorted(masks):
            if mask.start >= start:  # Otherwise it is inside the last one.
                pieces += [self._source[start : mask.start], mask.text]
                start = mask.end
        return b"".join([*pieces, self._source[start:end]]).decode()

    def _graft(self, node: ast.expr | ast.stmt) -> ast.AST:
        offset = self._line_starts[node.lineno - 1] + node.col_offset
        graft = self._grafts.pop((type(node), offset), None)
        return graft(node) if graft else node

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def _placed(self, node: Node, start: int, end: int) -> Node:
        places = (*self._position(start), *self._position(end))
        vars(node).update(zip(ast.expr._attributes, places, strict=True))
        return node


def _split(tokens: Sequence[Token], separator: bytes) -> list[list[Token]]:
    items: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == separator:
            items.append([])
        else:
            items[-1].append(token)
    return items


def _is_expression(source: bytes) -> bool:
    try:
        ast.parse(b"(" + source + b")", mode="eval")
    except SyntaxError:
        return False
    return True
