"""How a finding can be mended. The language's analyzer turns a fix into edits."""

from typing import Literal, get_args

from msgspec import Struct, structs

from agentcli.check.spans import Span, TextEdit

Safety = Literal["safe", "unsafe", "guess", "model"]


class Argument(Struct, frozen=True):
    """One argument of a rewritten call."""

    keyword: str = ""  # empty if it is passed by position
    constant: str = ""  # a literal or a full name; empty for the next argument of the old call
    module: str = ""  # to import, if the constant is a name


class NewCall(Struct, frozen=True):
    """The arguments that a call must have once its function is replaced."""

    span: Span  # of the function's name
    arguments: tuple[Argument, ...]


class _Action(Struct, frozen=True, tag=True):
    """The tag lets a saved result tell the actions apart."""


class Rename(_Action, frozen=True):
    """Puts the new name in place of the old one."""

    module: str = ""  # to import for the new name; empty if only its last part changes
    calls: tuple[NewCall, ...] = ()  # those whose arguments change
    keeps_name: bool = False  # Other code knows the imported name, so it must stay bound.


class RenameKeyword(_Action, frozen=True):
    """Gives an argument another keyword."""


class RenamePackage(_Action, frozen=True):
    """Puts another package into an install line."""


class AddImport(_Action, frozen=True):
    edits: tuple[TextEdit, ...] = ()  # If there are none, the analyzer finds the place.


class DropImport(_Action, frozen=True):
    """Removes the import of a name that nothing uses."""


class Inline(_Action, frozen=True):
    """Puts an expression in place of an attribute, or of its call."""

    template: str  # the new code, with holes
    modules: tuple[tuple[str, str], ...]  # each full name in it, and the module to import


class Copy(_Action, frozen=True):
    """Brings a removed definition into the file. Its fields are as for `Inline`."""

    template: str
    modules: tuple[tuple[str, str], ...]


class Rewrite(_Action, frozen=True):
    """Makes edits that are already worked out."""

    edits: tuple[TextEdit, ...] = ()


Action = Rename | RenameKeyword | RenamePackage | AddImport | DropImport | Inline | Copy | Rewrite


class Fix(Struct, frozen=True):
    """A repair, with how far it can be trusted.

    With a `safe` one, every caller behaves as before. An `unsafe` one follows the library's own
    advice and fits its use, but may change a result. Only these two are made in a project.

    The others serve a model's fresh answer, which has no behaviour to keep. A `guess` has less
    evidence, such as a like spelling. For `model`, the code after the new name must be written
    anew.
    """

    old: str
    new: str
    safety: Safety
    message: str
    action: Action
    is_different: bool = False  # The old name's code is seen to differ from the new one's.
    needs: str = ""  # a distribution that must be installed for the new name

    @property
    def has_evidence(self) -> bool:
        """Whether it may be made in a project."""
        return self.safety in ("safe", "unsafe")

    def at_most(self, safety: Safety) -> "Fix":
        return structs.replace(self, safety=least_safe(self.safety, safety))

    def keeping_name(self) -> "Fix":
        """Return a fix after which an imported name is still bound."""
        if not isinstance(self.action, Rename):
            return self
        return structs.replace(self, action=structs.replace(self.action, keeps_name=True))


def least_safe(*levels: Safety) -> Safety:
    return max(levels, key=get_args(Safety).index)
