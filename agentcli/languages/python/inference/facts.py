"""What the bodies of a module's functions and classes do. An outline has only their heads."""

from enum import IntEnum, auto

from msgspec import Struct

# Patterns for a name that `setattr` is given, besides those with fixed parts such as `get_*`.
ANY_NAME = "*"  # a variable, so a name that the library has somewhere
BUILT_NAME = "**"  # a sum of variables
COMPUTED_NAME = "?*"  # the result of a call, which may be any name at all


class Effect(IntEnum):
    """What a decorator does to the arguments that a function accepts, the mildest first."""

    KEEPS = auto()  # It gives back the function, or a wrapper that passes everything on.
    WRAPS = auto()  # Its wrapper has other parameters, or alters what it passes on.
    REPLACES = auto()  # It gives back something else, such as an object or a factory.
    SWALLOWS = auto()  # Its wrapper takes any keyword, and passes none on.


class ExtraKeywords(Struct, omit_defaults=True):
    """What a function does with its `**kwargs`."""

    spelt: list[str] = []  # every name that the body has as a string
    taken: list[str] = []  # those that it looks up in the keywords
    refused: dict[str, str] = {}  # those that make it raise, with the message
    forwarded_to: list[tuple[str, ...]] = []  # terms for the functions that get them
    is_only_forwarded: bool = False


class FunctionFacts(Struct, omit_defaults=True):
    returns: list[tuple[str, ...]] = []  # terms, if it has no return annotation
    decorators: list[str] = []  # dotted names, with `()` after one that is called
    extra_keywords: ExtraKeywords | None = None
    effect: Effect = Effect.REPLACES  # of `@function`
    effect_if_called: Effect = Effect.REPLACES  # of `@function(...)`
    warns: bool = False  # It is a `__getattr__` that warns of a name as unknown.
    sets_by_name: set[str] = set()  # patterns of the names that it gives to `setattr`


class ClassFacts(Struct, omit_defaults=True):
    variables: dict[str, list[tuple[str, ...]]] = {}  # terms, from its body and from `self.x =`
    decorators: list[str] = []
    sets_on_self: set[str] = set()  # patterns of the names that methods give to `setattr`
    sets_on_class: set[str] = set()


class ModuleFacts(Struct, omit_defaults=True):
    variables: dict[str, list[tuple[str, ...]]] = {}
    functions: dict[int, FunctionFacts] = {}  # by line
    classes: dict[int, ClassFacts] = {}
    sets_on_class: set[str] = set()  # likewise, for the code outside its classes
