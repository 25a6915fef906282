"""The function that a call runs, with the signatures that it must fit."""

from functools import cached_property

from msgspec import Struct

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.inference.values import Certainty, Class, Instance
from agentcli.languages.python.package import PythonPackage


class Target(Struct, frozen=True, dict=True):
    symbol: Symbol  # under the name that users call it by
    package: PythonPackage | None  # `None` for the project's own
    functions: list[Node]  # from the source first, then from the stub
    signatures: list[Signature]
    receiver: Instance | Class | None
    certainty: Certainty
    is_wrapped: bool = False  # A metaclass or a class decorator may take other arguments.

    @cached_property
    def keywords(self) -> set[str]:
        return {name for signature in self.signatures for name in signature.keywords}

    def keyword_note(self, keyword: str) -> str:
        notes = (
            node.definition.keyword_notes.get(keyword)
            for node in (*self.functions, *self.symbol.nodes)
        )
        return next(filter(None, notes), "")
