"""Reads the words of one command, by the tables of `installers`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from agentcli.base.language_names import LanguageName
from agentcli.base.regex import lazy_regex
from agentcli.registries.commands.arguments import UNKNOWN, Arguments, program_name
from agentcli.registries.commands.installers import INSTALLERS, SUBCOMMAND_VALUES, Action, Installer

_ARCHIVE = lazy_regex(r"\.(?:txt|whl|gz|bz2|xz|tar|zip|tgz)$")
_PYTHON_ITSELF = lazy_regex(r"c?python[\d.]*(?:@.*)?|pypy[\d.]*(?:@.*)?")
_NAMES_SOURCE = lazy_regex(r"index|registry|find-links", re.IGNORECASE)


class Install(Struct):
    """What a command takes from an index."""

    language: LanguageName
    action: Action
    packages: list[str] = []  # in the syntax of `parse_spec`
    requirements: list[str] = []
    constraints: list[str] = []
    folder: str = "."
    indexes: list[str] = []  # what it names as its own sources
    program: str = ""  # the one that it runs, if it takes that for a package's name
    runs: list[str] = []  # the command that it starts


def read_install(words: Sequence[str], environment: Mapping[str, str]) -> Install | None:
    """Return `None` for any command but an installer's that may fetch a package."""
    name = program_name(words[0])
    if not (installer := INSTALLERS.get(name)):
        return None
    arguments = Arguments(word for word in words[1:] if not word.startswith("+"))  # cargo +nightly
    subcommand = _subcommand(installer, arguments)
    if not (action := installer.actions.get(subcommand)):
        return None
    with_value = installer.with_value | SUBCOMMAND_VALUES.get((name, subcommand), set())
    if action in ("install", "inject", "sync") or name == "npm":  # npm has options anywhere.
        operands = arguments.operands(with_value)
    else:
        arguments.read_options(with_value)
        operands = list(arguments.rest)
    if arguments.has("-h", "--help"):
        return None

    def given(options: str) -> list[str]:
        return arguments.values(*options.split())

    install = Install(installer.language, action, folder=[".", *given(installer.folders)][-1])
    install.runs = operands if action in ("run", "exec") else []
    if name in ("npm", "npx") and (scripts := given("-c --call")):
        install.runs = ["sh", "-c", scripts[-1]]
    if arguments.has(*installer.switches_off.split()) or "false" in given("--yes"):
        return install
    install.requirements = given(installer.requirements) + operands * (action == "sync")
    install.constraints = given(installer.constraints)
    install.indexes = given(installer.indexes)
    values = (environment.get(variable, "") for variable in installer.variables.split())
    install.indexes += (value for value in values if value.lower() not in ("", "0", "false", "no"))
    install.indexes += filter(_NAMES_SOURCE.search, given("--pip-args --extra-pip-args"))
    install.indexes += (value for name, value in arguments.options if name.endswith(":registry"))
    providers = given(installer.providers + " -p" * (subcommand == "x" and name == "bun"))
    if action == "run" and operands and not providers:
        install.program = operands[0]
    names = [*(providers or _named_by(action, operands, installer.language))]
    names += (name for value in given(installer.packages) for name in _listed(value))
    install.packages = [spec for name in names if (spec := _as_spec(name, installer.language))]
    return install


def changes_index(words: Sequence[str]) -> LanguageName | None:
    """Return the language whose index a command such as `npm config set registry` changes."""
    installer, rest = INSTALLERS.get(program_name(words[0])), set(words[1:])
    is_setting = "set" in rest and any(map(_NAMES_SOURCE.search, rest))
    return installer.language if installer and (is_setting or {"source", "add"} <= rest) else None


def may_name_index(settings: str) -> bool:
    return UNKNOWN in settings or bool(_NAMES_SOURCE.search(settings))


def _subcommand(installer: Installer, arguments: Arguments) -> str:
    """Read the subcommand, which may have two words, and the options before each."""
    if "" in installer.actions:
        return ""
    with_value = installer.with_value
    word = arguments.operand(with_value)
    if (action := installer.actions.get(word)) == "workspace":
        arguments.operand(with_value)
    if action in ("prefix", "workspace"):
        word = arguments.operand(with_value)
        return word if installer.actions.get(word) not in ("prefix", "workspace") else "none"
    if any(known.startswith(f"{word} ") for known in installer.actions):
        return f"{word} {arguments.operand(with_value)}"
    return word


def _named_by(action: Action, operands: list[str], language: LanguageName) -> Iterator[str]:
    if action in ("install", "inject"):
        yield from operands[action == "inject" :]
    elif action == "run" and operands:
        is_script = _PYTHON_ITSELF.fullmatch(operands[0]) or operands[0].endswith(".py")
        yield from () if language == "python" and is_script else operands[:1]
    elif action == "create" and operands:
        if scoped := re.fullmatch(r"(@[^/@]+)(?:/([^@]+))?(@.*)?", operands[0]):
            yield f"{scoped[1]}/create{f'-{scoped[2]}' if scoped[2] else ''}{scoped[3] or ''}"
        else:
            yield f"create-{operands[0]}"


def _listed(value: str) -> list[str]:
    """Split `a,b>=1,<2` into its two requirements."""
    return re.split(r",(?=\s*[A-Za-z])(?![^\[\]]{0,200}\])", value)


def _as_spec(word: str, language: LanguageName) -> str:
    """Return "" for a file, or for a name that is not known."""
    if UNKNOWN in word:  # If only its version is, the name can still be checked.
        named = re.match(r"@?[^=<>~!@\0]+(?=[=<>~!@])", word)
        word = named[0] if named else ""
    if _ARCHIVE.search(word):
        return ""
    if language == "python":
        return re.sub(r"@(?=[<>=!])", "", re.sub(r"@?\^|@~(?!=)", ">=", word))  # Poetry's ranges
    return word.rpartition("@npm:")[2].removeprefix("npm:")  # an alias
