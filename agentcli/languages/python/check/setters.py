"""Finds the names that `setattr`, a metaclass or a decorator may add to a class."""

import re
from fnmatch import fnmatchcase
from functools import cached_property

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.inference.classes import ancestors, class_views, metaclass_of
from agentcli.languages.python.inference.decorators import decorators_of
from agentcli.languages.python.inference.facts import ANY_NAME, BUILT_NAME, COMPUTED_NAME
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import Class, Instance

_QUOTED_NAME = "'*'"  # the pattern for what a metaclass may put in a class's namespace


class Setters:
    def __init__(self, owner: Instance | Class, evidence: Evidence, own: OwnNames) -> None:
        self._owner = owner
        self._evidence = evidence
        self._facts = evidence.members.facts
        self._own = own

    @cached_property
    def library_classes(self) -> list[Node]:
        """Return the owner's class and its ancestors, as far as they are a library's."""
        return [
            node
            for node in ancestors(self._owner.symbol)
            if not is_own(node.module.path) and node.module.path != "builtins"
        ]

    @cached_property
    def on_self(self) -> set[str]:
        """Return the patterns of the names that may be set on an instance."""
        lineage = class_views(self._owner.symbol)[0].lineage
        classes = lineage if isinstance(self._owner, Instance) else ()
        return {pattern for node in classes for pattern in self._facts.of_class(node).sets_on_self}

    @cached_property
    def on_class(self) -> set[str]:
        """Return the patterns of the names that may be set on the class."""
        patterns: set[str] = set()
        metaclass = metaclass_of(self._owner.symbol)
        for node in metaclass.lineage if metaclass else ():
            facts = self._facts.of_class(node)
            patterns |= facts.sets_on_self | facts.sets_on_class
            if "__new__" in node.definition.members and not node.module.file.is_stub:
                patterns.add(_QUOTED_NAME)
        for node in class_views(self._owner.symbol)[0].lineage:
            patterns |= self._facts.of_class(node).sets_on_class
            patterns |= self._facts.of_module(node.module).sets_on_class
            for decorator in () if node.module.file.is_stub else decorators_of(node, self._facts):
                patterns |= self._set_by_decorator(decorator.node)
        return patterns

    def may_give_class(self, name: str) -> bool:
        return any(self._may_give(pattern, name) for pattern in self.on_class)

    def _set_by_decorator(self, decorator: Node | None) -> set[str]:
        """One that calls no `setattr` itself may have other code of its module do so."""
        if decorator is None:
            return {ANY_NAME}
        if self._evidence.is_stdlib(decorator):
            return set()
        module = self._facts.of_module(decorator.module)
        in_module = module.sets_on_class.union(
            *(facts.sets_on_class for facts in module.classes.values())
        )
        return self._facts.of_function(decorator).sets_by_name or in_module

    def _may_give(self, pattern: str, name: str) -> bool:
        libraries = self.library_classes
        if pattern == COMPUTED_NAME:  # Its words stand in the class's files, in some spelling.
            words = re.compile(r"\b" + name.replace("_", r"[\W_]?") + r"\b", re.IGNORECASE)
            return any(
                words.search(text_of(module)) for module in {node.module for node in libraries}
            )
        if pattern not in (ANY_NAME, BUILT_NAME, _QUOTED_NAME):
            return fnmatchcase(name, pattern)
        for vocabulary in map(self._evidence.vocabulary, libraries):
            is_quoted = pattern != BUILT_NAME and name in vocabulary.quoted
            is_copied = pattern == ANY_NAME and name in vocabulary.members
            if is_quoted or is_copied or vocabulary.can_build(name):
                return True
        return pattern != BUILT_NAME and self._own.quotes(name)
