"""What is known about the use of a member that its class does not define."""

from dataclasses import dataclass
from functools import cached_property

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.compiled_docs import own_python_has
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.api.run_time_names import Supply, supply_of
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.setters import Setters
from agentcli.languages.python.check.vocabulary import Vocabulary
from agentcli.languages.python.inference.classes import (
    ancestors,
    class_views,
    metaclass_of,
)
from agentcli.languages.python.inference.facts import ANY_NAME, COMPUTED_NAME
from agentcli.languages.python.inference.values import Certainty, Class, Instance


@dataclass(frozen=True)
class MissingMember:
    owner: Instance | Class
    library: Symbol  # the owner's class, or its nearest ancestor that is a library's
    name: str
    is_called: bool
    evidence: Evidence
    own: OwnNames

    @property
    def is_exact(self) -> bool:
        return self.owner.certainty is Certainty.EXACT

    @property
    def is_built_in(self) -> bool:
        return self.library.name.startswith("builtins.")

    @property
    def is_sealed(self) -> bool:
        """Whether it is surely of a built-in class, to which nothing can be added."""
        is_sure = self.owner.certainty >= Certainty.RETURNED
        return is_sure and self.owner.symbol.name.startswith("builtins.")

    @cached_property
    def supply(self) -> Supply:
        return supply_of(self.owner.symbol, self.name, self.evidence.getters)

    @cached_property
    def setters(self) -> Setters:
        return Setters(self.owner, self.evidence, self.own)

    @cached_property
    def vocabularies(self) -> list[Vocabulary]:
        return list(map(self.evidence.vocabulary, self.setters.library_classes))

    @cached_property
    def getter(self) -> Node | None:
        """Return the `__getattr__` in force, unless the library hides it from type checkers."""
        classes = list(ancestors(self.owner.symbol))
        if isinstance(self.owner, Class):
            metaclass = metaclass_of(self.owner.symbol)
            classes = metaclass.lineage if metaclass else []
        for node in (node for node in classes if node.module.path != "builtins"):
            for name in ("__getattr__", "__getattribute__"):
                if name in node.definition.members and not node.definition.members[name].is_hidden:
                    return node.member(name)
        return None

    @property
    def may_be_any_field(self) -> bool:
        """Fields get their names from data, which need not be spelt anywhere. Methods do not."""
        return not (self.is_called or self.setters.on_self.isdisjoint((ANY_NAME, COMPUTED_NAME)))

    @cached_property
    def may_be_hidden(self) -> bool:
        """Whether the class may compute the name, or has it behind a stub."""
        behind_stubs = (_stub_may_omit(self, node) for node in ancestors(self.owner.symbol))
        return COMPUTED_NAME in self.setters.on_class or any(behind_stubs)


def _stub_may_omit(use: MissingMember, node: Node) -> bool:
    """Return whether only a stub describes a class, and the name is found behind it."""
    symbol = use.owner.symbol
    sources = (other for other in class_views(symbol)[0].lineage if not other.module.file.is_stub)
    if any(other.name == node.name for other in sources):
        return False
    if use.evidence.is_stdlib(node):
        return own_python_has(node, use.name)
    is_made_by_call = bool(symbol.nodes[0].definition.type)  # Its source is out of sight.
    return is_made_by_call or use.evidence.is_in_binaries(node, use.name)
