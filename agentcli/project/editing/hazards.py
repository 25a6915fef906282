"""Finds the edits that make code run later, without anyone starting it."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.project.editing.saved import FileEdit
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.files.secret_names import plain_parts
from agentcli.project.git.repository import Repository

MAX_FOLDERS = 100  # of one tool's settings
MAX_SETTINGS_BYTES = 100_000
_COMMAND = re.compile(rb"""(?:command|entry|run)["']?\s*[:=](.*)""")
# Each pattern may match at any depth, and takes in all that is under it.
_AGENTS_AND_EDITORS = """
    .claude .claude.json .codex .gemini .cursor .windsurf .continue .cline .roo .kiro .qwen .amazonq
    .opencode opencode.json* .aider* .mcp.json mcp.json .vscode *.code-workspace .idea .zed .helix
    .devcontainer .devcontainer.json .exrc .nvimrc .nvim.lua .vimrc .dir-locals.el
    .factory .crush.json .goose .kilocode .junie .trae .augment .amp .copilot .pdbrc .gdbinit
"""
_HOOKS = """
    .husky .huskyrc* .githooks githooks git-hooks .hooks .pre-commit-config.y*ml *lefthook*
    .lintstagedrc* lint-staged.config.* .gitconfig .gitmodules .github/workflows .github/actions
    .github/hooks .gitlab-ci.yml .circleci .forgejo .gitea .buildkite .travis.yml jenkinsfile
    azure-pipelines.yml bitbucket-pipelines.yml .gitlab/ci .drone.yml .woodpecker* *appveyor.yml
    .cirrus.yml .semaphore cloudbuild.y*ml buildspec.yml prek.toml .simple-git-hooks*
"""
_ENVIRONMENTS = """
    site-packages dist-packages node_modules __pypackages__ __pycache__ *.pth sitecustomize*
    usercustomize* pyvenv.cfg .direnv .mise* mise.toml .yarnrc* .yarn .pnp.* .pnpmfile.*
    bunfig.toml .cargo .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile
    .config .local/bin library/launchagents
"""
_NAMES = re.compile(
    "|".join(
        re.escape(pattern).replace(r"\*", "[^/]*")
        for pattern in f"{_AGENTS_AND_EDITORS} {_HOOKS} {_ENVIRONMENTS}".split()
    )
)
_MARKS_OF_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_INSTALL_SCRIPTS = "preinstall install postinstall prepublish preprepare prepare postprepare"
_HOOK_TABLES = ("husky", "simple-git-hooks", "lint-staged")


def running_later(edits: Iterable[FileEdit], root: Path) -> list[str]:
    """Return the names of the edited settings of agents, hooks, and files of an environment."""
    settings = list(_settings_in(root))
    places = [*(real_path(path) for path in settings if path.is_symlink()), *_hooks_folder(root)]
    named = set(re.findall(r"[\w./-]+", " ".join(map(_commands_in, settings))))

    def runs_later(edit: FileEdit) -> bool:
        path, name = edit.before.path, edit.before.path.relative_to(root)
        return (
            _has_such_a_name(name)
            or _is_in_environment(path, root)
            or any(path.is_relative_to(it) and not root.is_relative_to(it) for it in places)
            or any(f"/{word}".endswith(f"/{name.as_posix()}") for word in named)
            or (path.name == "package.json" and _scripts_differ(edit))
        )

    return [edit.name for edit in edits if runs_later(edit)]


def _has_such_a_name(name: Path) -> bool:
    parts = plain_parts(name)
    return any(map(_NAMES.fullmatch, [*parts, *map("/".join, pairwise(parts))]))


def _is_in_environment(path: Path, root: Path) -> bool:
    folders = (folder for folder in path.parents if folder.is_relative_to(root))
    return any(os.path.lexists(it / mark) for it in folders for mark in _MARKS_OF_ENVIRONMENT)


def _settings_in(root: Path) -> Iterator[Path]:
    """Yield the settings and hooks at the top of the project, and its `package.json`."""
    tops = [it for it in root.iterdir() if _has_such_a_name(Path(it.name))]
    yield from (*tops, root / "package.json")
    for top in (
        *(it for it in tops if it.name.startswith(".") or "hooks" in it.name),
        root / ".git/hooks",
    ):
        for folder, folders, files in islice(os.walk(top), MAX_FOLDERS):
            yield from (Path(folder, name) for name in (*folders, *files))


def _hooks_folder(root: Path) -> list[Path]:
    try:
        return [Repository(Gate(root)).hooks_folder()]
    except UsageError:  # There is no git, or no repository.
        return []


def _commands_in(file: Path) -> str:
    """Return the commands that a hook, or the settings of one, would run."""
    with suppress(OSError):
        if file.suffix != ".sample" and file.is_file() and file.stat().st_size < MAX_SETTINGS_BYTES:
            data = file.read_bytes()
            if file.name == "package.json":
                return str(_automatic_scripts(data))
            is_hook = file.parent.name.endswith(("hooks", "husky"))
            return os.fsdecode(data if is_hook else b" ".join(_COMMAND.findall(data)))
    return ""


def _scripts_differ(edit: FileEdit) -> bool:
    return _automatic_scripts(edit.before.content.data) != _automatic_scripts(
        edit.after.content.data
    )


def _automatic_scripts(package_json: bytes) -> dict[str, object]:
    """Return what npm or git would run unasked, with the scripts that those name."""
    try:
        manifest = json.loads(package_json)
        scripts = dict(manifest.get("scripts", {}))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return {}
    found = {name: manifest[name] for name in _HOOK_TABLES if name in manifest}
    waiting = [*_INSTALL_SCRIPTS.split(), *re.findall(r"[\w:-]+", str(found))]
    for name in waiting:
        if name in scripts and name not in found:
            found[name] = scripts[name]
            waiting += re.findall(r"[\w:-]+", str(scripts[name]))
    return found
