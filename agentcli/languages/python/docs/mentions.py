"""Finds the packages and names that a question mentions."""

import re
from functools import lru_cache

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.docs.questions import requested_function
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.import_names import distribution_of

MAX_MENTIONS = 200
MAX_PACKAGES = 6  # searched for one question
_DOTTED = lazy_regex(r"(?<![\w./\\@-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+(?![\w/\\])", re.ASCII)
_WORD = lazy_regex(r"(?<![\w./\\-])[A-Za-z][\w-]*", re.ASCII)
_COMPOUND = lazy_regex(r"\w+-[A-Z][a-z]")  # as in German, which writes "jmespath-Ausdruck"
_IMPORTED = lazy_regex(r"\b(?:import (\w+)|from (\w+)[\w.]* import\b)", re.ASCII)
# Popular packages whose names are also everyday words of programming.
ORDINARY_WORDS = frozenset(
    """
    arrow backoff black build click coverage decorator deprecated executing future identify
    markdown notebook overrides packaging parse path pip py regex requests responses retry rich
    schedule schema six tables toml wheel
    """.split()
)
_FILE_NAME = lazy_regex(r"[\w.]+\.(?:pyi?|js|ts|rs|md|txt|toml|ya?ml|cfg|ini|csv|html|com|org)")


def dotted_names(text: str) -> list[str]:
    """Return the dotted names in a text, with aliases such as `np` spelled out."""
    names = (
        name for name in dict.fromkeys(_DOTTED.findall(text)) if not _FILE_NAME.fullmatch(name)
    )
    return [spelt_out(name) for name in names][:MAX_MENTIONS]


def named_packages(libraries: PythonLibraries, text: str) -> list[PythonPackage]:
    """Return the installed packages that a text names, by distribution or by module."""
    written = _WORD.findall(text)
    written += (word.partition("-")[0] for word in written[:] if _COMPOUND.match(word))
    words = [spelt_out(word).partition(".")[0] for word in dict.fromkeys(written)]
    names = (name for word in words for name in (word, distribution_of(word)) if name)
    packages = list(map(libraries.installed_package, [*_DOTTED.findall(text), *names]))
    # Any word may be a module's name. It counts if it is imported, or is in its package's name.
    imported = list(map("".join, _IMPORTED.findall(text)[:MAX_PACKAGES]))
    all_names = " ".join(libraries.distributions).replace("-", "_")
    for module in [*imported, *(word for word in words if word[2:] and word in all_names)]:
        owner = libraries.owner_of(module)
        is_meant = owner and (module in imported or module in owner.name.replace("-", "_"))
        packages.append(owner if owner and owner.metadata and is_meant else None)
    return list(dict.fromkeys(filter(None, packages)))[:MAX_MENTIONS]


def meant_packages(libraries: PythonLibraries, text: str) -> list[PythonPackage]:
    """Return the named packages. One whose name is also a word, as "regex" is, needs more.

    It must be written as code, or be a dependency of the project itself.
    """

    def is_meant(package: PythonPackage) -> bool:
        name = re.escape(package.name)
        return (
            package.name not in ORDINARY_WORDS
            or bool(re.search(rf"(?:import |`){name}\b|\b{name}(?::|\.\w| import\b)", text))
            or any(spec.key == package.name for spec in libraries.declared())
        )

    return list(filter(is_meant, named_packages(libraries, text)))


def asked_packages(libraries: PythonLibraries, text: str) -> list[PythonPackage]:
    """Return the packages to stay within. In "retry requests with httpx", that is httpx alone."""
    named, meant = named_packages(libraries, text)[:MAX_PACKAGES], meant_packages(libraries, text)
    chosen = [
        it for it in named if it in meant or (it.metadata and (it.metadata / "REQUESTED").exists())
    ]
    return [package for package in chosen if package.name not in ORDINARY_WORDS] or chosen


@lru_cache(maxsize=1)  # Each check of an answer asks again.
def subjects_of(question: str, libraries: PythonLibraries) -> dict[str, str]:
    """Return the library classes that a question mentions, by the name that a value may have.

    That is the class's name in lower case, or a parameter of the function asked for that shortens
    it: `con` for "a duckdb connection".
    """
    capitalised = dict.fromkeys(re.findall(r"(?<=[a-z,] )[A-Z]\w+", question))
    parameters = re.findall(r"\b[a-z]{2,}\b", requested_function(question)[1])
    subjects: dict[str, str] = {}
    for package in named_packages(libraries, question)[:MAX_PACKAGES]:
        for root in package.roots:
            names = {word.lower(): f"{root}.{word}" for word in capitalised}
            for noun in re.findall(
                rf"\b{re.escape(root.lower())} ([a-z]{{3,}}?)s?\b", question.lower()
            ):
                shorts = [short for short in parameters if re.match(".*?".join(short), noun)]
                names |= {short: _class_called(noun, root, package, libraries) for short in shorts}
            names |= _by_initials(parameters, root, package)
            found = ((key, package.api.find(name)) for key, name in names.items() if name)
            subjects |= {
                key: symbol.name for key, symbol in found if symbol and symbol.kind == "class"
            }
    return subjects


def _by_initials(parameters: list[str], root: str, package: PythonPackage) -> dict[str, str]:
    """Return the one class at a package's top that each parameter is the initials of, like `df`."""
    module = package.api.module(root)
    names = [name for name in (module.names() if module else ()) if not name.isupper()]
    found: dict[str, str] = {}
    for short in parameters:
        if len(short) > 2 or not set(short).isdisjoint("aeiou"):  # It is a word, as `id` is.
            continue
        fitting = [name for name in names if re.sub("[a-z]", "", name) == short.upper()]
        if len(fitting) == 1:
            found[short] = f"{root}.{fitting[0]}"
    return found


def _class_called(noun: str, root: str, package: PythonPackage, libraries: PythonLibraries) -> str:
    """Return the class at the package's top whose name ends in the noun, or else one called so."""
    module = package.api.module(root)
    endings = (name for name in (module.names() if module else ()) if name.lower().endswith(noun))
    if shortest := min((name for name in endings if name[0].isupper()), key=len, default=""):
        return f"{root}.{shortest}"
    names = (entry.name for _, entry in libraries.index_of(package).named(noun))
    return next((name for name in names if name.rpartition(".")[2][0].isupper()), "")
