"""Answers a model's git command. Only known options are passed on, and only allowed files shown."""

import re
import shlex
from dataclasses import dataclass, field

from agentcli.base.errors import UsageError
from agentcli.project.git.repository import Repository

MAX_COMMITS = 30
MAX_FILES = 200  # of one diff
_PLAIN = "--no-ext-diff --no-textconv --no-color --no-renames --ignore-submodules".split()
_SUMMARIES = "--stat|--numstat|--name-only|--name-status"
_OPTIONS = {  # with any value joined to its option
    "status": r"-s|--short|--porcelain|-sb|-b|--branch",
    "diff": rf"{_SUMMARIES}|--cached|--staged|-w|-U\d+",
    "show": rf"{_SUMMARIES}|-w|-U\d+",
    "log": rf"{_SUMMARIES}|--oneline|--all|--follow|--reverse|--no-merges|-n?\d+|-S.+"
    r"|--(?:max-count|since|until|author|grep)=.+",
    "blame": r"-w|-L\d+(?:,\+?\d*)?",
}
_TAKES_VALUE = re.compile(r"-[nLSU]|--(?:max-count|since|until|author|grep)")
_RANGE = re.compile(r"(\.{2,3})")


@dataclass
class _Command:
    options: list[str] = field(default_factory=list)
    revisions: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    is_one_file: bool = False  # as in `show HEAD:a.py`


def read_git(repository: Repository, line: str, path: str = "") -> str:
    name, words = _split(line)
    command = _parsed(repository, name, [*words, *(["--", path] if path else [])])
    options, revisions, paths = command.options, command.revisions, command.paths
    if name == "status":
        return repository.read("status", "--short", "--branch", "--ignore-submodules", "--", *paths)
    if name == "log":
        _require_files_to_search(repository, command)
        form = f"-{MAX_COMMITS}", "--format=%h %as %an: %s", "--no-color", "--no-patch"
        return repository.read("log", *form, *options, *revisions, "--", *paths)
    if name == "blame":
        form = "--no-textconv", "--no-ignore-revs-file", "--no-color-lines", "--date=short"
        return repository.read("blame", *form, *options, *revisions[:1], "--", *paths[:1])
    if name == "diff":
        is_against_head = not (revisions or {"--cached", "--staged"} & set(options))
        return _changes(repository, ["diff", *revisions, *["HEAD"] * is_against_head], command)
    return _show(repository, command)


def _require_files_to_search(repository: Repository, command: _Command) -> None:
    """A search of a folder would confirm a guess at one of its files of secrets."""
    is_search = any(option.startswith("-S") for option in command.options)
    paths = [repository.gate.root / path for path in command.paths]
    are_files = paths and all(path.is_file() for path in paths)
    if is_search and (not are_files or "--follow" in command.options):
        raise UsageError("-S searches only files that are named.", "Name them, without --follow.")


def _split(line: str) -> tuple[str, list[str]]:
    try:
        words = [word for word in shlex.split(line) if word != "--no-pager"]
    except ValueError:
        raise UsageError("A quote is not closed.") from None
    name, *rest = (words[1:] if words[:1] == ["git"] else words) or [""]
    if name.lower() not in _OPTIONS:
        raise UsageError(f"The command must be one of {', '.join(_OPTIONS)}. They only read.")
    return name.lower(), rest


def _parsed(repository: Repository, name: str, words: list[str]) -> _Command:
    command, rest, has_only_paths = _Command(), iter(words), False
    for word in rest:
        revision, colon, file = word.partition(":")
        if word == "--":
            has_only_paths = True
        elif word.startswith("-") and not has_only_paths:
            if _TAKES_VALUE.fullmatch(word):
                word += "=" * word.startswith("--") + next(rest, "")
            if not re.fullmatch(_OPTIONS[name], word):
                raise UsageError(f"{name} does not take {word} here.", "Leave it out.")
            command.options.append(word)
        elif not has_only_paths and (ids := _commit_ids(repository, word)):
            command.revisions.append(ids)
        elif name == "show" and colon and (commit := repository.commit_id(revision or "HEAD")):
            return _Command([], [commit], [_allowed(repository, file)], is_one_file=True)
        else:
            command.paths.append(_allowed(repository, word, must_be_known=not has_only_paths))
    return command


def _commit_ids(repository: Repository, word: str) -> str:
    """Return a revision or a range by its ids, or "". The id of a blob could name a secret."""
    first, dots, last = [*_RANGE.split(word, maxsplit=1), "", ""][:3]
    ends = (first or "HEAD", last or "HEAD") if dots else (first,)
    ids = [repository.commit_id(end) for end in ends]
    return dots.join(ids) if all(ids) and ":" not in word and word.strip(".") else ""


def _allowed(repository: Repository, name: str, must_be_known: bool = False) -> str:
    gate = repository.gate
    path = gate.resolve(name)
    if must_be_known and not (path.exists() or repository.read("log", "-1", "--", str(path))):
        raise UsageError(f"{name} is neither a revision nor a file.")
    return gate.name_of(path)


def _show(repository: Repository, command: _Command) -> str:
    commit = command.revisions[0] if command.revisions else "HEAD"
    if command.is_one_file:
        return repository.read("cat-file", "-p", f"{commit}:{command.paths[0]}")
    head = repository.read("log", "-1", "--no-patch", "--format=%h %as %an%n%n%B", commit, "--")
    start = ["show", "--format=", "--diff-merges=first-parent", commit]
    return head + _changes(repository, start, command)


def _changes(repository: Repository, start: list[str], command: _Command) -> str:
    """Return a diff, without the files of secrets."""
    gate, staged = repository.gate, {"--cached", "--staged"} & set(command.options)
    names = repository.names(*start, *_PLAIN, *staged, "--name-only", "-z", "--", *command.paths)
    if not (readable := [name for name in names if gate.allows(gate.root / name)]):
        return ""
    more = f"[{len(readable) - MAX_FILES} more files]" if readable[MAX_FILES:] else ""
    return repository.read(*start, *_PLAIN, *command.options, "--", *readable[:MAX_FILES]) + more
