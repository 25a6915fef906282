"""The records that describe what one module defines. Imports and aliases are not followed."""

from typing import Literal

from msgspec import Struct

from agentcli.languages.python.api.signature import Signature

Kind = Literal["module", "class", "function", "property", "value", "import"]


class Definition(Struct, omit_defaults=True):
    """What the text of a module says about one name.

    A check loads very many. Each would get its own empty lists, while empty tuples are shared.
    """

    kind: Kind
    line: int = 0
    doc: str = ""
    doc_from: str = ""  # a name whose docstring a decorator may copy to this definition
    parameter_docs: str = ""  # from `Annotated[..., Doc(...)]`
    deprecated: str = ""  # the library's deprecation note
    signatures: tuple[Signature, ...] = ()  # several if it is overloaded
    decorators: tuple[str, ...] = ()
    keyword_notes: dict[str, str] = {}  # deprecation notes, by parameter
    members: dict[str, "Definition"] = {}
    bases: tuple[str, ...] = ()
    metaclass: str = ""
    target: str = ""  # `module:name` or `module` of an import; the other name of an alias
    type: str = ""  # of a value: its annotation, or what was called to make it
    argument: str = ""  # the last name passed to that call
    is_reexport: bool = False
    fallback: str = ""  # the target of the import that is tried if this one fails
    rival_targets: tuple[str, ...] = ()  # those of the imports in the other branches of an `if`
    is_async: bool = False
    is_annotated: bool = False  # `type` is an annotation
    alias: str = ""  # the type expression that a value is, such as `list[int]`
    generic_bases: tuple[str, ...] = ()  # the bases that have type arguments, as written
    lenders: tuple[str, ...] = ()  # the objects whose members a module or a class copies
    possible_lenders: tuple[str, ...] = ()  # those that are only at hand where it sets names
    has_rival: bool = False  # Another branch defines it too, and only running tells which.
    is_hidden: bool = False  # It stands under `if not TYPE_CHECKING`.
    is_only_declared: bool = False  # It stands under `if TYPE_CHECKING`, and so never runs.


class Outline(Struct):
    """The definitions, exports and star imports of one module."""

    top: Definition
    stars: list[str] = []  # modules imported with `*`
    conditional_stars: list[str] = []  # those of them that only some runs import
    exports: list[str] | None = None  # `__all__`
    exports_more: bool = False  # Part of `__all__` is computed at run time.
    is_dynamic: bool = False  # The module may create more names at run time.
    sets_globals: bool = False  # It may do so in another way than by `__getattr__`.
    removed: dict[str, str] = {}  # the module's notes on names that it has removed
    attached_docs: dict[str, str] = {}  # for compiled objects, from NumPy's `add_newdoc`
