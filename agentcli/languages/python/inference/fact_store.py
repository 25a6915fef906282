"""Reading bodies is slow, so it is done only for the modules that a check needs, and cached."""

from collections.abc import Callable

from agentcli.base.cache import Cache
from agentcli.languages.python.api.modules import ModuleFile
from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.inference.facts import ClassFacts, FunctionFacts, ModuleFacts

_NO_FUNCTION_FACTS, _NO_CLASS_FACTS = FunctionFacts(), ClassFacts()


class Facts:
    """The facts of each module, read when they are first needed."""

    def __init__(self) -> None:
        self.given: dict[ModuleFile, Callable[[], ModuleFacts]] = {}  # for text that is not saved
        self._loaded: dict[ModuleFile, ModuleFacts] = {}
        self._cache = Cache("outlines-facts-12")

    def of_module(self, module: ModuleNode) -> ModuleFacts:
        file = module.file
        if (facts := self._loaded.get(file)) is None:
            facts = self._loaded[file] = self._load(module.path, file)
        return facts

    def of_function(self, node: Node) -> FunctionFacts:
        return self.of_module(node.module).functions.get(node.definition.line, _NO_FUNCTION_FACTS)

    def of_class(self, node: Node) -> ClassFacts:
        return self.of_module(node.module).classes.get(node.definition.line, _NO_CLASS_FACTS)

    def _load(self, name: str, file: ModuleFile) -> ModuleFacts:
        if file in self.given:
            return self.given.pop(file)()
        if file.is_stub or not file.is_text:
            return ModuleFacts()
        key, stamp = (name, file.location), file.tree.stamp(file.path)
        cached = self._cache.load(key, tuple[str, ModuleFacts])
        if not cached or cached[0] != stamp:
            from agentcli.languages.python.inference.bodies import facts_of_source

            self._cache.store(key, cached := (stamp, facts_of_source(file.tree.read(file.path))))
        return cached[1]
