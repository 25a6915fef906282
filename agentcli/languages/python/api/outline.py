"""What one module defines, before any name in it is followed elsewhere."""

import re
from typing import Literal

from msgspec import Struct

Kind = Literal["module", "class", "function", "property", "value", "import"]


class Signature(Struct, array_like=True):
    parameters: list[str]  # as written, with `/` and `*` among them
    returns: str = ""

    @property
    def keywords(self) -> list[str]:
        start = self.parameters.index("/") + 1 if "/" in self.parameters else 0
        return [name[0] for it in self.parameters[start:] if (name := re.match(r"\w+", it))]

    @property
    def takes_any_keyword(self) -> bool:
        return any(parameter.startswith("**") for parameter in self.parameters)

    def takes_positional(self, count: int) -> bool:
        parameters = [it for it in self.parameters if it != "/"]
        star = next((it for it in parameters[:count] if it.startswith("*")), None)
        return bool(re.match(r"\*\w", star)) if star else count <= len(parameters)


class Definition(Struct, omit_defaults=True):
    kind: Kind
    line: int = 0
    doc: str = ""
    doc_from: str = ""  # the name given to a decorator, which may copy that one's docstring
    deprecated: str = ""  # the library's own words
    signatures: list[Signature] = []  # several if it is overloaded
    decorators: list[str] = []
    keyword_notes: dict[str, str] = {}  # on deprecated parameters
    members: dict[str, "Definition"] = {}
    bases: list[str] = []
    metaclass: str = ""
    target: str = ""  # `module:name` or `module` of an import; the other name of an alias
    type: str = ""  # of a value: its annotation, or what was called to make it
    argument: str = ""  # the last name given to that call
    is_reexport: bool = False


class Outline(Struct):
    top: Definition
    stars: list[str] = []  # modules imported with `*`
    exports: list[str] | None = None  # `__all__`
    exports_more: bool = False  # `__all__` has parts that only running would show
    is_dynamic: bool = False  # it may have names that its text does not show
    removed: dict[str, str] = {}  # what it says about names that it no longer has
    attached_docs: dict[str, str] = {}  # for compiled objects, from NumPy's `add_newdoc`
