"""Turns what a command did to the project's copy into drafts: all of it, or none."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from agentcli.base.errors import UsageError
from agentcli.project.editing.content import NOTHING, Content, content_at
from agentcli.project.editing.drafts import Drafts, check_amount
from agentcli.project.editing.saved import FileEdit
from agentcli.project.files.gate import real_path
from agentcli.project.files.walk import IgnoreRules

_ARCHIVES = ".7z .bz2 .gz .tar .tgz .xz .zip .zst".split()

MAX_NAMESAKES = 20  # that a moved file is compared with


class Stamp(NamedTuple):
    """It changes whenever the path does. A folder's does not change with its files."""

    mode: int
    size: int = 0
    identity: tuple[int, ...] = ()


class CopyState(Struct):
    """What is known of the copy before a command. Paths are relative to its root."""

    listed: set[Path] = set()  # the project's files that git does not ignore
    saved: dict[Path, Stamp | None] = {}  # the user's, when copied
    stamps: dict[Path, Stamp] = {}  # the copy's
    mounts: list[Path] = []  # where the sandbox shows read-only folders
    outputs: set[Path] = set()  # ignored files that earlier commands made


class Outcome(NamedTuple):
    drafted: list[str]
    outputs: list[str]  # files that git ignores, which stay in the copy


class Changes:
    """The changes of one command.

    Ignored files, such as a build's, join the drafts only with a change of the project's own
    files, since they may then be what those have become.
    """

    def __init__(self, drafts: Drafts, scratch: Path, state: CopyState) -> None:
        self._drafts = drafts
        self._scratch = scratch
        self._copy = scratch / "project"
        self._state = state
        self._stamps = stamps_in(self._copy)

    def draft(self, has_failed: bool) -> Outcome:
        state = self._state
        differing = {name for name, _ in self._stamps.items() ^ state.stamps.items()}
        names = {name for name in differing if not any(map(name.is_relative_to, state.mounts))}
        own = set(self._not_ignored(names))
        if not (contents := self._contents(own)):
            state.outputs |= (outputs := names - own)
            return Outcome([], [n.as_posix() for n in sorted(outputs) if self._is_file(n)])
        if has_failed:
            raise UsageError("It failed, and so may have done only a part of its work.")
        contents |= self._contents(names - own)
        sources = self._moves(contents)
        self._require_nothing_left_behind(contents, sources)
        self._drafts.change(contents, sources)
        state.outputs -= names
        return Outcome(sorted(map(self._drafts.name_of, contents)), [])

    def draft_copies(self) -> None:
        lost = [edit for edit in self._drafts.edits if edit.before.data]
        outputs = filter(self._is_file, self._state.outputs)
        names = {name for name in outputs if any(_may_hold(self._copy / name, it) for it in lost)}
        if contents := self._contents(names):
            self._drafts.change(contents)
        self._state.outputs -= names

    def _not_ignored(self, names: set[Path]) -> Iterator[Path]:
        rules, drafted = IgnoreRules(self._copy), self._drafts.contents()
        for name in names:
            is_folder = stat.S_ISDIR((self._stamps.get(name) or self._state.stamps[name]).mode)
            is_known = name in self._state.listed or self._drafts.root / name in drafted
            if is_known or not rules.ignores(self._copy / name, is_folder):
                yield name

    def _is_file(self, name: Path) -> bool:
        return name in self._stamps and not stat.S_ISDIR(self._stamps[name].mode)

    def _contents(self, names: set[Path]) -> dict[Path, Content]:
        """Return the new content of each of these paths that really differs."""
        files = list(filter(self._is_file, names))
        check_amount(len(files), sum(self._stamps[name].size for name in files))
        parents = {parent for name in self._stamps for parent in name.parents}
        contents = {}
        for name in sorted(names):
            path, shown = self._drafts.root / name, name.as_posix()
            if self._is_plain_folder(name) and (path.is_dir() or name in parents):
                continue
            self._drafts.check(path, shown)
            old = self._drafts.current(path).content
            if (new := self._new_content(name, old)) != old:
                self._require_allowed(name, old, new)
                contents[path] = new
        return contents

    def _is_plain_folder(self, name: Path) -> bool:
        """Return whether this is a new folder that needs no edit of its own to be made."""
        path, stamp = self._drafts.root / name, self._stamps.get(name)
        is_free = name not in self._state.stamps and not (path.is_file() or path.is_symlink())
        is_mount = any(mount.is_relative_to(name) for mount in self._state.mounts)
        is_usual = is_mount or stamp == stamp_of(self._copy)
        return is_free and is_usual and path not in self._drafts.contents()

    def _new_content(self, name: Path, old: Content) -> Content:
        new = content_at(self._copy / name, name.as_posix())
        before, after = self._state.stamps.get(name), self._stamps.get(name)
        if before and after and before.mode == after.mode and new.kind == old.kind:
            return structs.replace(new, mode=old.mode)  # The copy's are all writable.
        return structs.replace(new, mode=new.mode and new.mode & 0o777)  # never setuid

    def _require_allowed(self, name: Path, old: Content, new: Content) -> None:
        drafts, shown = self._drafts, name.as_posix()
        drafts.check_write(path := drafts.root / name, shown)
        now = stamp_of(path)
        if name not in self._state.saved and now:
            raise UsageError(f"The project has a {shown} that commands cannot see.")
        if self._state.saved.get(name) != now:
            raise UsageError(f"The user has changed {shown} in the meantime.")
        before = self._state.stamps.get(name)
        if old.kind == "link" and before and not stat.S_ISLNK(before.mode):
            raise UsageError(f"{shown} is a link, of which commands have only a copy.")
        if new.kind == "link" and not self._leads_into_project(name, new):
            raise UsageError(f"The link {shown} leads out of the project, or to a secret.")
        if new.mode is not None and ~new.mode & (0o700 if new.kind == "folder" else 0o400):
            raise UsageError(f"The new mode of {shown} would lock its owner out.")

    def _leads_into_project(self, name: Path, link: Content) -> bool:
        root = self._drafts.root
        target = real_path(self._copy / name)
        if target.is_relative_to(self._copy):
            target = root / target.relative_to(self._copy)
        written = Path(os.path.normpath(root / name.parent / os.fsdecode(link.data)))
        return all(it.is_relative_to(root) and self._drafts.allows(it) for it in (target, written))

    def _moves(self, contents: Mapping[Path, Content]) -> dict[Path, Path]:
        """Pair each new file with a removed one: of the same bytes, or else a similar namesake."""
        removed: defaultdict[bytes, list[Path]] = defaultdict(list)
        for path, content in contents.items():
            if content == NOTHING and (data := self._drafts.current(path).data) is not None:
                removed[data].append(path)
        sources = {}
        for path, content in contents.items():
            if content.kind == "file" and (alike := removed.get(content.data)):
                sources[path] = next((it for it in alike if it.name == path.name), alike[0])
                alike.remove(sources[path])
        namesakes: defaultdict[str, list[tuple[Path, bytes]]] = defaultdict(list)
        for data, paths in removed.items():
            for path in paths:
                namesakes[path.name].append((path, data))
        for path, content in contents.items():
            is_new = content.kind == "file" and not self._drafts.exists(path)
            others = namesakes[path.name][:MAX_NAMESAKES] if is_new and path not in sources else []
            best = max(others, key=lambda other: _likeness(other[1], content.data), default=None)
            if best and _likeness(best[1], content.data) >= 0.5:
                sources[path] = best[0]
                namesakes[path.name].remove(best)
        return sources

    def _require_nothing_left_behind(
        self, contents: Mapping[Path, Content], sources: Mapping[Path, Path]
    ) -> None:
        """Refuse a move of which the project would get only a part."""
        drafts, moved = self._drafts, set(sources.values())
        changed, deleted = {*contents, *drafts.contents()}, []
        for path, new in contents.items():
            old = drafts.current(path)
            if old.data and new == NOTHING and path not in moved:
                deleted.append(old.replaced(new))
            elif old.content.kind == "folder" != new.kind and path.is_dir():
                left = (it for it in path.iterdir() if it not in changed and not _is_cache(it))
                if unseen := next(left, None):
                    name = drafts.name_of(unseen)
                    raise UsageError(f"{old.name} also holds {name}, which commands cannot see.")
        for path in self._strays() if deleted else ():
            if edit := next((edit for edit in deleted if _may_hold(path, edit)), None):
                raise UsageError(f"It moves {edit.name} to a place that is not kept.")

    def _strays(self) -> Iterator[Path]:
        """Yield the files in the temporary folder, and in caches."""
        known = {self._copy / name for name in self._stamps}
        for folder, _, names in os.walk(self._scratch):
            yield from {Path(folder, name) for name in names} - known


def _may_hold(file: Path, edit: FileEdit) -> bool:
    """Return whether a file may be a copy or an archive of what the edit takes away."""
    old, stamp = edit.before.content.data, stamp_of(file)
    if not (stamp and stat.S_ISREG(stamp.mode)):
        return False
    is_named_for_it = file.name.startswith(edit.before.path.name)
    is_archive = edit.is_deletion and file.suffix in _ARCHIVES
    return is_named_for_it or is_archive or (stamp.size == len(old) and file.read_bytes() == old)


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return Stamp(status.st_mode)
    identity = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
    return Stamp(status.st_mode, status.st_size, identity)


def stamps_in(copy: Path) -> dict[Path, Stamp]:
    """Return the stamp of everything in a copy, apart from caches."""
    stamps = {}
    for parent, folders, files in os.walk(copy):
        folders[:] = [name for name in folders if not _is_cache(Path(parent, name))]
        for path in (Path(parent, name) for name in (*folders, *files)):
            if stamp := stamp_of(path):
                stamps[path.relative_to(copy)] = stamp
    return stamps


def _is_cache(folder: Path) -> bool:
    return folder.name == "__pycache__" or os.path.lexists(folder / "CACHEDIR.TAG")


def _likeness(one: bytes, other: bytes) -> float:
    """Return the share of the lines that both have."""
    first, second = set(one.splitlines()), set(other.splitlines())
    return len(first & second) / max(len(first), len(second), 1)
