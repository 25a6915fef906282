"""TypeScript's implementation of `Tutor`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from agentcli.apis.entry import Entry
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.needed import TaskSearch
from agentcli.apis.search.words import without_names
from agentcli.base.errors import AgentError
from agentcli.base.markdown import main_code, prose_of
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.languages.common.signatures import signature_in, without_errors
from agentcli.languages.typescript.docs.lookup import Search
from agentcli.languages.typescript.docs.manual import manual_of
from agentcli.languages.typescript.examples.statements import joined, statements_in
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import package_name
from agentcli.languages.typescript.published import Overlay

MAX_PACKAGES = 2
MAX_APIS = 12
MAX_ALTERNATIVES = 4
MAX_READ = 500  # search results, when only some can be used
_BUILT_IN = frozenset(
    "if for while switch catch return function typeof import require fetch parseInt parseFloat "
    "setTimeout setInterval structuredClone".split()
)
_IMPORT = re.compile(
    r"""\b(?:import|const|let)\s([^;'"]{1,999}?)(?:from|=\s*require\()\s*['"]([^'"]+)"""
)
_NAMED_IMPORT = re.compile(
    r"""^import \{ ((?:[\w$]+, )*[\w$]+) \} (from ['"]([^'"]+)['"];?\n)""", re.MULTILINE
)


class NodeTutor:
    function_start = "\nfunction"
    function_ends = ("\n//", "\nconsole.log(")

    def __init__(self, libraries: NodeLibraries, meaning: Meaning) -> None:
        self._libraries = libraries
        self._meaning = meaning

    def libraries_in(self, question: str) -> list[str]:
        return [package.name for package in self._libraries.named_in(question)]

    def knows(self, name: str, question: str) -> bool:
        found = self._search(f"{' '.join(self.libraries_in(question))} {name}", MAX_APIS)
        return name in _BUILT_IN or any(api.leaf == name for api in found)

    def uses(self, library: str, code: str) -> bool:
        clauses = [it[0] for it in _IMPORT.findall(code) if f"{it[1]}/".startswith(f"{library}/")]
        names = set(re.findall(r"[\w$]+", " ".join(clauses))) - {"as", "type"}
        return not names.isdisjoint(_used_names(code))

    def search(self, question: str) -> TaskSearch | None:
        packages = self._libraries.named_in(question)[:MAX_PACKAGES]
        manuals = [manual_of(package, self._libraries, Overlay()) for package in packages]
        prose = without_errors(prose_of(question))
        topic = without_names(prose, [package.name for package in packages])
        return TaskSearch(topic, manuals, self._meaning, _is_usable) if manuals else None

    def imports_in(self, code: str, question: str) -> str:
        """A name may be imported only once."""
        names, lines = self.libraries_in(question), code.split("\n")
        own = (
            it for it in lines if (found := _IMPORT.match(it)) and package_name(found[2]) in names
        )
        imports = [each.text for each in statements_in("\n".join(own)) or ()]
        return "".join(f"{line}\n" for line in joined(imports, as_module=False))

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
        """Also export the function, if the question says so."""
        used, libraries = _used_names(answer), self.libraries_in(question)

        def narrowed(line: re.Match[str]) -> str:
            names = [name for name in line[1].split(", ") if name.split()[-1] in used]
            kept = f"import {{ {', '.join(names)} }} {line[2]}" if names else ""
            return kept if package_name(line[3]) in libraries else line[0]

        answer = re.sub(r"(?m)^(```\w+\n)\n+", r"\1", _NAMED_IMPORT.sub(narrowed, answer))
        examples = "\n".join(api.example.code for api in apis if api.example)
        answer = _with_imports(answer, self.imports_in(examples, question))
        function = signature_in(question)
        if not function or "export" not in question.lower() or re.search(r"\bexports?\b", answer):
            return answer
        start = rf"^(?=(?:async )?(?:function|const) {re.escape(function.name)}\b)"
        return re.sub(start, "export ", answer, count=1, flags=re.MULTILINE)

    def _search(self, words: str, count: int) -> list[Entry]:
        with suppress(AgentError):
            if self._libraries.named_in(words):
                return _usable(Search(self._libraries, words, None).matches(self._meaning), count)
        return []


def _with_imports(answer: str, imports: str) -> str:
    """The check adds a named import, but cannot know what a module's default is called."""
    code = re.sub(r"\A#!.*\n", "", main_code(answer))
    statements = statements_in(code) or ()
    bound = {name for each in statements for name in each.binds}
    lacking = {name for each in statements for name in each.needs} - bound
    defaults = re.findall(r"(?m)^(import (?:\* as )?([\w$]+) from .*\n)", imports)
    lines = "".join(line for line, name in defaults if name in lacking)
    return answer.replace(code, f"{lines}\n{code}", 1) if lines else answer


def _used_names(code: str) -> set[str]:
    """A member, as in `rows.filter`, is no use of an import of that name."""
    return set(re.findall(r"(?<![\w$])(?<![^.]\.)[\w$]+", _IMPORT.sub("", code)))


def _call_of(api: Entry) -> str:
    """Leave out keywords and type parameters, which a small model would copy."""
    start = api.signature.find("(")
    return api.name.removeprefix(f"{api.package}.") + one_line(api.signature[start:], 140) * (
        start >= 0
    )


def _usable(entries: Iterable[Entry], count: int) -> list[Entry]:
    usable: dict[str, Entry] = {}
    for entry in filter(_is_usable, islice(entries, MAX_READ)):
        usable.setdefault(entry.leaf, entry)
    return list(usable.values())[:count]


def _is_usable(api: Entry) -> bool:
    is_callable = "(" in api.signature or "class " in api.signature
    return is_callable and not (api.deprecated or api.leaf.startswith(("_", "$")))
