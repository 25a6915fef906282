"""TypeScript's implementation of `Tutor`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from agentcli.apis.entry import Entry
from agentcli.apis.search.meaning import Meaning
from agentcli.base.errors import AgentError
from agentcli.base.markdown import code_blocks, prose_of
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.languages.common.files import readme_in, source_text
from agentcli.languages.protocol import Function
from agentcli.languages.typescript.docs.lookup import Search
from agentcli.languages.typescript.libraries import NodeLibraries

MAX_APIS = 12
MAX_ALTERNATIVES = 4
MAX_READ = 500  # search results, when only some can be used
MAX_EXAMPLE_LINES = 20
_FUNCTION = re.compile(
    r"\b(?:function|helper|write|export|implement)(?: called| named)? "
    r"`?([A-Za-z_$][\w$]*)(\([^()]*\))",
    re.IGNORECASE,
)


class NodeTutor:
    def __init__(self, libraries: NodeLibraries, meaning: Meaning) -> None:
        self._libraries = libraries
        self._meaning = meaning

    def function_in(self, question: str) -> Function | None:
        return (
            Function(*found.groups()) if (found := _FUNCTION.search(prose_of(question))) else None
        )

    def apis_for(self, question: str) -> list[Entry]:
        return self._search(prose_of(question), MAX_APIS)

    def lesson(self, apis: Sequence[Entry], question: str) -> str:
        """The README's first program comes first, since it shows how the package is imported."""
        parts = [self._first_program(name) for name in dict.fromkeys(api.package for api in apis)]
        parts += (
            "\n".join(filter(None, [self.comment("", [api], ""), api.example])) for api in apis
        )
        return "\n\n".join(filter(None, parts))

    def start_of_import(self, api: Entry) -> str:
        return "import"

    def alternatives(self, finding: Finding, question: str) -> list[Entry]:
        words = " ".join([finding.name.rpartition(".")[2], *finding.suggestions])
        return self._search(f"{words} {prose_of(question)}", MAX_ALTERNATIVES)

    def comment(self, text: str, apis: Sequence[Entry], question: str) -> str:
        lines = [
            *text.splitlines(),
            *(f"{_call_of(api)} {one_line(api.summary, 90)}" for api in apis),
        ]
        return "".join(f"// {line.rstrip()}\n" for line in lines)

    def with_needed_imports(self, answer: str, apis: Sequence[Entry], question: str) -> str:
        """Export the function, if the question asks for that and the answer forgot."""
        function = self.function_in(question)
        if not function or "export" not in question.lower() or re.search(r"\bexports?\b", answer):
            return answer
        start = rf"^(?=(?:async )?(?:function|const) {re.escape(function.name)}\b)"
        return re.sub(start, "export ", answer, count=1, flags=re.MULTILINE)

    def _search(self, words: str, count: int) -> list[Entry]:
        with suppress(AgentError):
            if self._libraries.named_in(words):
                return _usable(Search(self._libraries, words, None).matches(self._meaning), count)
        return []

    def _first_program(self, name: str) -> str:
        package = self._libraries.installed(name)
        readme = readme_in(package.folder) if package else None
        imports = re.compile(rf"""(?:from |require\()['"]{re.escape(name)}['"]""")
        blocks = code_blocks(source_text(readme)) if readme else []
        programs = [
            block.code.strip().split("\n") for block in blocks if imports.search(block.code)
        ]
        best = next((lines for lines in programs if lines[2:]), programs[0] if programs else [])
        return "\n".join(best[:MAX_EXAMPLE_LINES])


def _call_of(api: Entry) -> str:
    """Leave out keywords and type parameters, which a small model would copy."""
    start = api.signature.find("(")
    return api.name.removeprefix(f"{api.package}.") + one_line(api.signature[start:], 140) * (
        start >= 0
    )


def _usable(entries: Iterable[Entry], count: int) -> list[Entry]:
    usable: dict[str, Entry] = {}
    for entry in islice(entries, MAX_READ):
        leaf = entry.name.rpartition(".")[2]
        is_callable = "(" in entry.signature or "class " in entry.signature
        if is_callable and not (entry.deprecated or leaf.startswith(("_", "$"))):
            usable.setdefault(leaf, entry)
    return list(usable.values())[:count]
