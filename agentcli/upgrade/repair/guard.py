"""Keeps a repair from changing what the tests demand."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agentcli.check.documents import Document
from agentcli.check.spans import Span
from agentcli.languages.protocol import Repairer
from agentcli.languages.repairs import Repair

_TEST = re.compile(
    r"(?:^|/)(?:_*tests?_*|testing|specs?|conftest)[./_-]|[._-](?:tests?|spec)\.\w+$", re.IGNORECASE
)


@dataclass(frozen=True)
class Guard:
    repairer: Repairer
    command: str

    def is_test(self, document: Document) -> bool:
        """A file that the command names is a test, whatever it is called."""
        module = document.name.rpartition(".")[0].replace("/", ".")
        named = re.findall(r"[\w./-]+", self.command.replace("\\", "/"))
        is_named = any(word.removeprefix("./") in (document.name, module) for word in named)
        return is_named or bool(_TEST.search(document.name))

    def assertions(self, document: Document) -> Sequence[Span]:
        return self.repairer.assertions(document) if self.is_test(document) else ()

    def allows(self, repair: Repair, texts: Mapping[str, str], old: Mapping[str, Document]) -> bool:
        """A model must also keep the assertions that lie outside the tests."""
        guarded = (
            old[name] for name in texts if repair.basis == "model" or self.is_test(old[name])
        )
        return all(self._of(it) == self._of(replace(it, text=texts[it.name])) for it in guarded)

    def _of(self, document: Document) -> Counter[str]:
        texts = map(document.text_in, self.repairer.assertions(document))
        return Counter("".join(text.split()) for text in texts)
