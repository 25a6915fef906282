"""Makes search entries of the texts that a release ships."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from agentcli.apis.entry import Entry
from agentcli.apis.examples.dialect import Dialect
from agentcli.apis.guides.includes import with_includes
from agentcli.apis.guides.passages import passages
from agentcli.apis.guides.roles import role_of
from agentcli.apis.search.index import File, Item
from agentcli.base.regex import lazy_regex
from agentcli.base.text import MEGABYTE

IMPORTS = "imports"  # the name and role of a file of ours, with the imports that the guides use
CALLS = "calls"  # another, with how often they call each name
MAX_IMPORTS = 500
MAX_CALLED_NAMES = 2000
CALL_WORTH = {"readme": 15, "guide": 5, "example": 5, "test": 1}  # in fifths of a call
CALL = lazy_regex(r"(?<!def )(?<!console\.)(?<![\w$])([\w$]++)\(")
MAX_LENGTH = 15 * MEGABYTE  # of the files of one role
AMPLE_GUIDES = 1 * MEGABYTE  # Beside so much, tests add nothing.
MAX_EXAMPLE_LENGTH = 8000
USUAL_TEST_LENGTH = 400
WEIGHTS = {"readme": 1.1, "guide": 1.2, "example": 0.8, "migration": 0.6, "test": 0.6}
WITHOUT_CODE = 0.8
_IMPORT = lazy_regex(
    r"^[ >]*+((?:from \S+ )?import [^\n(]{1,200}|(?:const|var|let) [^\n=]{1,200}= require\(.*)$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Catalogue:
    package: str
    version: str
    dialect: Dialect
    locate: Callable[[str], str]  # gives the location that is shown for a path

    def files(self, texts: Mapping[str, str]) -> list[File]:
        files, lengths = [], Counter[str]()
        for path in sorted(texts, key=lambda path: (path.count("/"), path)):
            if (role := role_of(path)) and lengths[role] < MAX_LENGTH:
                text = texts[path] if role in ("test", "example") else with_includes(path, texts)
                files.append(File(self.locate(path), role, text))
                lengths[role] += len(text)
        files = [it for it in files if it.role != "test" or lengths["guide"] < AMPLE_GUIDES]
        teaching = (it.text for it in files if it.role not in ("changelog", "migration"))
        imports = Counter(line for text in teaching for line in _IMPORT.findall(text))
        usual = "\n".join(line for line, _ in imports.most_common(MAX_IMPORTS))
        return [*files, File(IMPORTS, IMPORTS, usual), File(CALLS, CALLS, _calls_in(files))]

    def items(self, file: File) -> Iterator[Item]:
        stem = file.location.replace("\\", "/").rpartition("/")[2].partition(".")[0]
        topic = " ".join(re.split(r"[\W_]+", file.location)[-3:-1])
        for entry in self.entries(file, stem) if file.role in WEIGHTS else ():
            weight = WEIGHTS[file.role] * (1 if entry.has_code else WITHOUT_CODE)
            if file.role == "test" and len(entry.text) > USUAL_TEST_LENGTH:  # It is of a rare case.
                weight *= (USUAL_TEST_LENGTH / len(entry.text)) ** 0.3
            yield Item(entry, weight, topic)

    def entries(self, file: File, stem: str = "") -> Iterator[Entry]:
        base = Entry(stem, self.package, self.version, kind="example")
        if file.role == "test":
            for name, line, text in self.dialect.tests_in(file.text):
                yield replace(base, name=name, text=text, location=f"{file.location}:{line}")
        elif file.role == "example":
            is_short = len(file.text) <= MAX_EXAMPLE_LENGTH
            yield from [replace(base, text=file.text, location=f"{file.location}:1")] * is_short
        else:
            base = replace(base, kind="readme" if file.role == "readme" else "guide")
            for headings, line, text in passages(file.location, file.text):
                name = " > ".join(filter(None, headings[-3:])) or stem
                yield replace(base, name=name, text=text, location=f"{file.location}:{line}")


def _calls_in(files: list[File]) -> str:
    fifths = Counter[str]()
    for file in (file for file in files if file.role in CALL_WORTH):
        for name, count in Counter(CALL.findall(file.text)).items():
            fifths[name] += count * CALL_WORTH[file.role]
    return json.dumps({name: round(it / 5) for name, it in fifths.most_common(MAX_CALLED_NAMES)})
