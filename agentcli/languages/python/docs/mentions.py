"""The packages and names that a question mentions."""

import re

from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.import_names import distribution_of

MAX_MENTIONS = 200
MAX_PACKAGES = 6  # that are looked into for one question
_DOTTED = re.compile(r"(?<![\w./\\@-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+(?![\w/\\])", re.ASCII)
_WORD = re.compile(r"(?<![\w./\\-])[A-Za-z][\w-]*", re.ASCII)
_FILE_NAME = re.compile(r"[\w.]+\.(?:pyi?|js|ts|rs|md|txt|toml|ya?ml|cfg|ini|csv|html|com|org)")


def dotted_names(text: str) -> list[str]:
    names = (
        name for name in dict.fromkeys(_DOTTED.findall(text)) if not _FILE_NAME.fullmatch(name)
    )
    return [spelt_out(name) for name in names][:MAX_MENTIONS]


def named_packages(library: PythonLibraries, text: str) -> list[PythonPackage]:
    """Installed ones, by the name of the distribution or of its module."""
    words = [spelt_out(word).partition(".")[0] for word in dict.fromkeys(_WORD.findall(text))]
    names = (name for word in words for name in (word, distribution_of(word)) if name)
    return list(dict.fromkeys(filter(None, map(library.installed_package, names))))[:MAX_MENTIONS]


def subjects_of(question: str, library: PythonLibraries) -> dict[str, str]:
    """The classes of the named packages that a question speaks of, by their names in lower case."""
    words = dict.fromkeys(re.findall(r"(?<=[a-z,] )[A-Z]\w+", question))
    packages = named_packages(library, question)[:MAX_PACKAGES]
    found = (
        it.api.find(f"{root}.{word}") for word in words for it in packages for root in it.roots
    )
    return {
        it.name.rpartition(".")[2].lower(): it.name for it in found if it and it.kind == "class"
    }
