"""Finds the edits that make code run later, without anyone starting it."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.files.secret_names import plain_parts
from agentcli.project.git import Repository

# Each pattern may match at any depth, and takes in all that is under it.
_AGENTS_AND_EDITORS = """
    .claude .claude.json .codex .gemini .cursor .windsurf .continue .cline .roo .kiro .qwen .amazonq
    .opencode opencode.json* .aider* .mcp.json mcp.json .vscode *.code-workspace .idea .zed .helix
    .devcontainer .devcontainer.json .exrc .nvimrc .nvim.lua .vimrc .dir-locals.el
"""
_HOOKS = """
    .husky .huskyrc* .githooks githooks git-hooks .hooks .pre-commit-config.y*ml *lefthook*
    .lintstagedrc* lint-staged.config.* .gitconfig .gitmodules .github/workflows .github/actions
    .github/hooks .gitlab-ci.yml .circleci .forgejo .gitea .buildkite .travis.yml jenkinsfile
    azure-pipelines.yml bitbucket-pipelines.yml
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
    elsewhere = _linked_places(root)
    return [
        edit.name
        for edit in edits
        if _has_such_a_name(edit.before.path.relative_to(root))
        or _is_in_environment(edit.before.path, root)
        or any(map(edit.before.path.is_relative_to, elsewhere))
        or _automatic_scripts(edit.before) != _automatic_scripts(edit.after)
    ]


def _has_such_a_name(name: Path) -> bool:
    parts = plain_parts(name)
    return any(map(_NAMES.fullmatch, [*parts, *map("/".join, pairwise(parts))]))


def _is_in_environment(path: Path, root: Path) -> bool:
    folders = (folder for folder in path.parents if folder.is_relative_to(root))
    return any(os.path.lexists(it / mark) for it in folders for mark in _MARKS_OF_ENVIRONMENT)


def _linked_places(root: Path) -> list[Path]:
    """Return where git takes its hooks from, and where links among the settings lead."""
    tops = [path for path in root.iterdir() if _has_such_a_name(Path(path.name))]
    folders = [top for top in (*tops, root / ".git/hooks") if top.name != "node_modules"]
    inner = (path for folder in folders if folder.is_dir() for path in folder.iterdir())
    places = [real_path(path) for path in (*folders, *inner) if path.is_symlink()]
    with suppress(UsageError):  # There is no git, or no repository.
        places.append(Repository(Gate(root)).hooks_folder())
    return [place for place in places if not root.is_relative_to(place)]


def _automatic_scripts(file: SavedFile) -> list[object]:
    """Return what a `package.json` has npm or git run unasked."""
    try:
        manifest = json.loads(file.content.data) if file.path.name == "package.json" else {}
        scripts = map(manifest.get("scripts", {}).get, _INSTALL_SCRIPTS.split())
        return list(filter(None, [*scripts, *map(manifest.get, _HOOK_TABLES)]))
    except (ValueError, AttributeError, RecursionError):
        return []
