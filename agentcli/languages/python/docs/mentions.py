"""Finds the packages and names that a question mentions."""

import re

from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.import_names import distribution_of

MAX_MENTIONS = 200
MAX_PACKAGES = 6  # searched for one question
_DOTTED = re.compile(r"(?<![\w./\\@-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+(?![\w/\\])", re.ASCII)
_WORD = re.compile(r"(?<![\w./\\-])[A-Za-z][\w-]*", re.ASCII)
_FILE_NAME = re.compile(r"[\w.]+\.(?:pyi?|js|ts|rs|md|txt|toml|ya?ml|cfg|ini|csv|html|com|org)")


def dotted_names(text: str) -> list[str]:
    """Return the dotted names in a text, with aliases such as `np` spelled out."""
    names = (
        name for name in dict.fromkeys(_DOTTED.findall(text)) if not _FILE_NAME.fullmatch(name)
    )
    return [spelt_out(name) for name in names][:MAX_MENTIONS]


def named_packages(libraries: PythonLibraries, text: str) -> list[PythonPackage]:
    """Return the installed packages that a text names, by distribution or by module."""
    words = [spelt_out(word).partition(".")[0] for word in dict.fromkeys(_WORD.findall(text))]
    names = (name for word in words for name in (word, distribution_of(word)) if name)
    return list(dict.fromkeys(filter(None, map(libraries.installed_package, names))))[:MAX_MENTIONS]


def subjects_of(question: str, libraries: PythonLibraries) -> dict[str, str]:
    """Return the library classes that a question mentions, as {lower-case name: full name}."""
    words = dict.fromkeys(re.findall(r"(?<=[a-z,] )[A-Z]\w+", question))
    packages = named_packages(libraries, question)[:MAX_PACKAGES]
    found = (
        package.api.find(f"{root}.{word}")
        for word in words
        for package in packages
        for root in package.roots
    )
    classes = (symbol.name for symbol in found if symbol and symbol.kind == "class")
    return {name.rpartition(".")[2].lower(): name for name in classes}
