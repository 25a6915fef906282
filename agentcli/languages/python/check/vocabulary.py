"""The names that a package's text spells. Code cannot add a name that it never spells or builds.

This is the second witness for an error. An outline says that a name is not defined in the usual
way, and the vocabulary says that nothing else in the package could supply it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

from msgspec import Struct

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.check.provided_names import provided_by
from agentcli.languages.python.syntax import PATCHED

_STORED = lazy_regex(r"(\w*+)[\])]?\.(\w++)(?=(?:, [\w.]++)* = )")
_ANNOTATION = lazy_regex(r"(?<=\w): [^=]*")
_ONE_LINE_BLOCK = lazy_regex(r"\s*(?:if|elif|else|try|except|finally|for|while|with)\b")
_MAX_TARGETS_LENGTH = 300
_MEMBER = lazy_regex(r"\n(?:[ \t]++(?:async def|def|class) |    |\t)(\w++)(?=[(:]| = )")
_QUOTED = lazy_regex(r"""["'.:]([A-Za-z_]\w*+)["']""")
_DECLARED = lazy_regex(r"""["'](\w++)(?:\(.*\))?: """)  # as in "slow: marks a test as slow"
_BASES = lazy_regex(r"class(?<!\wclass) \w++(?:\[.*\])?\(([^:]{0,500})\):")
_KEYWORD = lazy_regex(r"[(,*]\s*+(\w++)(?=: |=| = )")
_TEMPLATE = lazy_regex(r"""["']((?:\w|%s|\{[\w.]*\})+)["']""")
_OTHER_MODULE = lazy_regex(r"sys\.modules\[(?!__name__)")
_INSTALLER = lazy_regex(r"^ *(?:from (\w+)[\w.]* import .*\binstall\b|(\w+)\.install\()", re.M)
_HOLE = lazy_regex(r"%s|\{[\w.]*\}")
_SHORTEST_TEMPLATE = 4  # written characters; `_%s` would match anything private


class Vocabulary(Struct):
    stored: set[str]  # `name` and `owner.name`, for each `owner.name = ` but those on `self`
    members: dict[str, list[str]]  # methods and fields, each with the modules that have one
    quoted: set[str]
    injected: set[str]  # the strings of files that set attributes on other modules
    keywords: dict[str, int]  # parameters and keywords, each with the number of its files
    templates: set[str]  # such as `get_*_display`, from files that call `setattr`
    bases: set[str]  # the words in its classes' lists of bases
    built_ins: set[str]  # the names that it puts into `builtins`
    given_globals: set[str]  # those that it gives to the files that it runs
    installers: set[str]  # the modules whose `install` it uses, which may add built-ins

    def can_build(self, name: str) -> bool:
        """Return whether code that calls `setattr` has the parts of this name as strings."""
        for template in self.templates:
            if "*" in template:
                if fnmatchcase(name, template):
                    return True
            elif (
                rest := name.removeprefix(template).removesuffix(template)
            ) != name and rest in self.quoted:
                return True
        return False


def vocabulary_of(sources: Iterable[tuple[str, str]]) -> Vocabulary:
    """Read the vocabulary of some modules, given as names with their texts."""
    keywords: Counter[str] = Counter()
    members = defaultdict(list)
    found = Vocabulary(set(), {}, set(), set(), {}, set(), set(), set(), set(), set())
    for module, text in sources:
        own = set(_MEMBER.findall(text))
        for line in (line for line in text.split("\n") if " = " in line and "." in line):
            for owner, name in _STORED.findall(_targets_on(line)):
                if owner == "self":
                    own.add(name)
                else:
                    found.stored.update((name, f"{owner}.{name}"))
        for name in own:
            members[name].append(module)
        found.quoted.update(_QUOTED.findall(text), _DECLARED.findall(text))
        found.bases.update(re.findall(r"\w+", " ".join(_BASES.findall(text))))
        keywords.update(set(_KEYWORD.findall(text)))
        built_ins, given_globals = provided_by(text)
        found.built_ins |= built_ins
        found.given_globals |= given_globals
        if "install(" in text:
            found.installers.update(map("".join, _INSTALLER.findall(text)))
        if "setattr(" in text or "patch" in text:
            found.stored.update(
                f"{owner}{name}" for name in PATCHED.findall(text) for owner in ("", "*.")
            )
        if "setattr(" in text and _OTHER_MODULE.search(text):
            found.injected.update(_QUOTED.findall(text))
        if "setattr(" in text or "globals()" in text:
            found.templates.update(filter(None, map(_template, set(_TEMPLATE.findall(text)))))
    found.members, found.keywords = dict(members), dict(keywords)
    return found


def _targets_on(line: str) -> str:
    """Return a line up to its last `=`, without annotations, which would look like targets."""
    start = line[: line.rindex(" = ") + 3][:_MAX_TARGETS_LENGTH]
    return start if _ONE_LINE_BLOCK.match(start) else _ANNOTATION.sub(" ", start)


def _template(text: str) -> str:
    """Return the pattern for a string that is a part of a name, or "" for any other."""
    pattern = _HOLE.sub("*", text)
    is_part = "*" in pattern or pattern.startswith("_") != pattern.endswith("_")
    return pattern if is_part and len(pattern.replace("*", "")) >= _SHORTEST_TEMPLATE else ""
