"""Finds each place in a manifest's text that limits a package's version."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from agentcli.apis.moves import Move
from agentcli.registries import requires_python, semver
from agentcli.registries.manifests.pyproject import standard_range
from agentcli.registries.spec import MAX_LENGTH, Ecosystem, PackageSpec
from agentcli.upgrade.pins.manifests import Manifest

Python = tuple[int, int]

_NAME = r"(?<![\w./@$-])(?P<name>[A-Za-z0-9][\w.-]*+)(?:[ \t]*+\[[\w, .-]*+\])?(?:[ \t]|\\\n)*+"
_SIGN, _VERSION = r"(?:===?|~=|!=|[<>]=?)", r"[ \t]*+v?\d(?:[\w.*+-]|!(?!=))*+"
_REQUIREMENT, _CONDA_REQUIREMENT = (
    re.compile(
        rf"{_NAME}(?:\(?[ \t]*(?P<range>{sign}{_VERSION}(?:[ \t]*,[ \t]*{sign}{_VERSION})*)\)?"
        rf"""|{_SIGN}[ \t]*["']?[ +]*[${{%A-Za-z]|@[ \t]*\w+[+:])"""
    )
    for sign in (_SIGN, rf"(?:{_SIGN}|=)")
)
_EGG = re.compile(r"[#&]egg=(?P<name>[\w.-]+)")
_STARTS_ENTRY = re.compile(r"""(?:^(?:\s*-)?|["'=:;,\[])\s*$""")
_ENDS_ENTRY = re.compile(r"""\s*(?:$|["';,#\]\\=]|--)""")
_INSTALLS = re.compile(
    r"(?i)\b(?:pip[\d.x]*|uv|poetry|pdm|pipenv|conda|\w*mamba|p?npm|yarn|bun)\b"
    r""".*[ "'](?:install|add|i)[ "']|--with\b"""
)
# Conda's `a=1.0` and `a 1.0`, and Poetry's `a@1.0`
_SHORT_FORM = re.compile(rf"{_NAME}(?:@|(?==\d)|(?<= ))(?P<range>[=^~]?(?=\d){_VERSION})")
_MORE_WORDS = re.compile(r"""[ ]++(?:["']?[\w-][\w.=<>~!,\[\]"'-]*+)?""")
_CONTINUATION = re.compile(r"\\\n(?:[ \t]*#.*\n)*")  # A Dockerfile may have comments in it.
_SCRIPT_BLOCK = re.compile(r"^# /// script *\n(?:#(?! ///).*\n)*+# /// *$", re.MULTILINE)
_INLINE_TABLE = r"\{[^{}]*+\}"
_TOML_ENTRY = re.compile(
    rf"""^[ \t]*+["']?(?P<name>[\w.-]{{1,200}}?)["']?(?:\.version)?[ \t]*+=[ \t]*"""
    rf"""(?P<value>"[^"\n]*"|'[^'\n]*'|{_INLINE_TABLE}|\[(?:[\s,]|#.*+|{_INLINE_TABLE})++\])""",
    re.MULTILINE,
)
_TOML_SECTION = re.compile(
    r"""^\[.*(?:dependencies|packages)\.["']?(?P<name>[\w.-]+)["']?\](?P<value>(?:.|\n(?!\[))*+)""",
    re.MULTILINE,
)
_TOML_FIELD = re.compile(r"""(?<![\w-])([\w-]++)[ \t]*=[ \t]*("(?:[^"\\\n]|\\.)*"|'[^'\n]*')""")
_PLAIN_RANGE = re.compile(r"[\^~=<>!]{0,3} *v?\d[\w.*+!, <>=|^~-]*")
_NPM_NAME = r"(?P<name>(?:@[\w.~-]++/)?[\w.~-]++)"
_NPM_ENTRIES = {
    "json": re.compile(rf'"(?:\*\*/)?{_NPM_NAME}"\s*:\s*"(?P<range>[^"\n]*)"'),
    "yaml": re.compile(rf"""(?m)^ +["']?{_NPM_NAME}["']?: +["']?(?P<range>[^"'#\n]*[^"'#\s])"""),
    "commands": re.compile(rf"""(?<=[ "']){_NPM_NAME}@(?P<range>[\^~]?\d[\w.-]*)"""),
}
_NPM_ELSEWHERE = re.compile(r"(?:git|https?|file|link)\b[+:]|github:")
_PYTHON_IN_NAME = re.compile(r"(?:py(?:thon)?-?([23])\.?|(?<![a-z\d.])(3)\.)(\d{1,2})(?!\d)")
_GROUP = re.compile(r"(\w*+)\{([\w., ]*+)\}")  # as in py{311,312}
_OTHER_CONDITION = re.compile(
    r"""\b(?!python_)[a-z_]+\s*(?:[=!~<>]=*|not\s+in|in)\s*(?:"[^"]*"|'[^']*')"""
)
_OTHER_PYTHON = "it is for another Python"


@dataclass(frozen=True)
class Pin:
    manifest: Manifest
    name: str  # normalised
    start: int  # of the range in the manifest's text
    range: str  # "" if a variable or a URL decides the version
    why_apart: str = ""  # why it does not go with the project's version

    @property
    def line(self) -> int:
        return bisect(self.manifest.line_starts, self.start)

    def spec(self, ecosystem: Ecosystem) -> PackageSpec:
        if ecosystem is Ecosystem.NPM:
            return PackageSpec(ecosystem, self.name, self.range)
        first, *others = map(standard_range, self.range.split("||"))
        return PackageSpec(ecosystem, self.name, first, tuple(others))

    @property
    def place(self) -> str:
        return f"{self.manifest.name}:{self.line}"


def pins_in(manifest: Manifest, ecosystem: Ecosystem, python: Python) -> Iterator[Pin]:
    if manifest.kind == "source":
        return
    if ecosystem is Ecosystem.NPM:
        yield from _npm_pins(manifest) if manifest.kind in _NPM_ENTRIES else ()
        return
    yield from _requirements(manifest, python)
    if manifest.kind in ("yaml", "commands"):
        yield from _short_forms(manifest)
    if manifest.kind == "toml":
        yield from _table_entries(manifest, python)
    for found in _EGG.finditer(manifest.text) if manifest.kind == "requirements" else ():
        if not _is_comment(_around(manifest.text, found)[0]):
            yield Pin(manifest, Ecosystem.PYPI.normalise(found["name"]), found.start(), "")


def mentions_in(manifest: Manifest, move: Move) -> Iterator[int]:
    """Yield each line that ties the package to its old version, in whatever form."""
    tie = r"""(?:\[[\w, .-]*+\])?["']?[ \t]*+(?:[=~]=|[=:@])[ \t"'=^~]*+"""
    pattern = rf"{name_pattern(move)}{tie}{re.escape(move.old)}(?!\w|\.\d)"
    for found in re.finditer(pattern, manifest.text):
        if not _is_comment(_around(manifest.text, found)[0]):
            yield bisect(manifest.line_starts, found.start())


def name_pattern(move: Move) -> str:
    spellings = "[-_.]".join(map(re.escape, re.split(r"[-_.]", move.name)))
    return rf"(?<![\w./@$-])(?i:{spellings})(?![\w-])"


def _short_forms(manifest: Manifest) -> Iterator[Pin]:
    for found in _SHORT_FORM.finditer(manifest.text):
        before, after = _around(manifest.text, found)
        if manifest.kind == "yaml":  # `_requirements` has those with a sign.
            is_pin = before.strip() == "-" and found["range"][0] != "=" and _ENDS_ENTRY.match(after)
        else:
            command = re.split(r"[;&|]", before)[-1]
            is_pin = " " not in found[0] and _INSTALLS.search(command) and not _is_comment(before)
        if is_pin:
            name = Ecosystem.PYPI.normalise(found["name"])
            yield Pin(manifest, name, found.start("range"), found["range"])


def _requirements(manifest: Manifest, python: Python) -> Iterator[Pin]:
    text, kind = manifest.text, manifest.kind
    block = _SCRIPT_BLOCK.search(text) if kind == "script" else None
    start, end = block.span() if block else (0, 0 if kind == "script" else len(text))
    pattern = _CONDA_REQUIREMENT if kind == "yaml" else _REQUIREMENT
    for found in pattern.finditer(text, start, end):
        before, after = _around(text, found)
        ends_entry = not found["range"] or _ENDS_ENTRY.match(after)
        is_entry = kind != "commands" and _STARTS_ENTRY.search(before) and ends_entry
        is_installed = kind not in ("code", "list") and _INSTALLS.search(before)
        if (is_entry or is_installed) and not _is_comment(before[1:] if block else before):
            name = Ecosystem.PYPI.normalise(found["name"])
            why_apart = _why_apart(manifest, before, after, python)
            position = found.start("range" if found["range"] else "name")
            yield Pin(manifest, name, position, found["range"] or "", why_apart)


def _why_apart(manifest: Manifest, before: str, after: str, python: Python) -> str:
    if (quote := before.rstrip()[-1:]) in ('"', "'"):
        after = re.split(rf"(?<!\\){quote}", after)[0]
    marker = re.split(r"\s#|\s--", after)[0].partition(";")[2]
    factors = (
        re.fullmatch(r"(?:.*=)?\s*([\w{},.! -]+):\s+", before) if manifest.kind == "ini" else None
    )
    label = _GROUP.sub(_spelt_out, factors[1]) if factors else ""
    if not _may_apply(marker, python) or _names_other_python(label, python):
        return _OTHER_PYTHON
    if manifest.kind in ("requirements", "list") and _names_other_python(
        manifest.path.name, python
    ):
        return _OTHER_PYTHON
    is_matrix = re.search(r"\d", _PYTHON_IN_NAME.sub("", label))  # as in `django42: django~=4.2`
    return "it is one of several versions that are tested" if is_matrix else ""


def _spelt_out(group: re.Match[str]) -> str:
    return ",".join(group[1] + choice.strip() for choice in group[2].split(","))


def _table_entries(manifest: Manifest, python: Python) -> Iterator[Pin]:
    """Yield the pins that have the package's name as their key, as Poetry and Pipenv write them."""
    text = manifest.text
    for entry in (*_TOML_ENTRY.finditer(text), *_TOML_SECTION.finditer(text)):
        name, value = Ecosystem.PYPI.normalise(entry["name"]), entry["value"]
        if value.startswith(("'", '"')):
            if _PLAIN_RANGE.fullmatch(value[1:-1]):
                yield Pin(manifest, name, entry.start("value") + 1, value[1:-1])
            continue
        if name.endswith("dependencies"):  # a whole table on one line
            for each in _TOML_FIELD.finditer(text, *entry.span("value")):
                if _PLAIN_RANGE.fullmatch(wanted := each[2][1:-1]):
                    yield Pin(
                        manifest, Ecosystem.PYPI.normalise(each[1]), each.start(2) + 1, wanted
                    )
        for table in re.compile(r"[^{}]+").finditer(text, *entry.span("value")):
            fields = {each[1]: each for each in _TOML_FIELD.finditer(text, *table.span())}
            values = {key: each[2][1:-1] for key, each in fields.items()}
            pythons = [standard_range(each) for each in values.get("python", "").split("||")]
            markers = values.get("markers", ""), f"python_version {values.get('python_version')}"
            applies = all(_may_apply(marker, python) for marker in markers) and any(
                requires_python.allows(each, python) for each in pythons
            )
            why_apart = "" if applies else _OTHER_PYTHON
            if _PLAIN_RANGE.fullmatch(values.get("version", "")):
                yield Pin(
                    manifest, name, fields["version"].start(2) + 1, values["version"], why_apart
                )
            elif values.keys() & {"git", "url"}:
                yield Pin(manifest, name, table.start(), "", why_apart)


def _npm_pins(manifest: Manifest) -> Iterator[Pin]:
    for found in _NPM_ENTRIES[manifest.kind].finditer(manifest.text):
        before, wanted = _around(manifest.text, found)[0], found["range"]
        is_entry = manifest.kind != "commands" or _INSTALLS.search(before)
        if not is_entry or _is_comment(before):
            continue
        if _PLAIN_RANGE.fullmatch(wanted) and semver.parse_range(wanted):
            yield Pin(manifest, found["name"], found.start("range"), wanted)
        elif _NPM_ELSEWHERE.match(wanted):
            yield Pin(manifest, found["name"], found.start("range"), "")


def _around(text: str, found: re.Match[str]) -> tuple[str, str]:
    """Return the line before a match, with the lines that it continues, and the line after it."""
    before = _CONTINUATION.sub(" ", text[max(found.start() - MAX_LENGTH, 0) : found.start()])
    after = text[found.end() : found.end() + MAX_LENGTH].replace("\\\n", " ")
    return _folded(before.split("\n")), after.partition("\n")[0]


def _folded(lines: list[str]) -> str:
    """Return the last line. YAML may go on with an install in lines that hold only its words."""
    words = list(takewhile(_MORE_WORDS.fullmatch, reversed(lines)))
    first = lines[-len(words) - 1] if words and lines[len(words) :] else ""
    return " ".join([first, *reversed(words)]) if _INSTALLS.search(f"{first} ") else lines[-1]


def _is_comment(before: str) -> bool:
    return bool(re.search(r"(?:^|\s)#|^\s*;", before))


def _may_apply(marker: str, python: Python) -> bool:
    """Return whether a marker holds for this Python on some platform."""
    marker = _OTHER_CONDITION.sub('python_version > "0"', marker.replace("\\", "").strip())
    return requires_python.applies(marker, python)


def _names_other_python(label: str, python: Python) -> bool:
    named = {
        (int(one or other), int(minor)) for one, other, minor in _PYTHON_IN_NAME.findall(label)
    }
    return python in named if label.startswith("!") else bool(named) and python not in named
