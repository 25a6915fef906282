"""Folders of awkward files, and snapshots of them."""

import os
import stat


def snapshot(root):
    """Everything under the root but git's own folder: kinds, modes, bytes and link targets."""
    found = {}
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (os.path.join(parent, name) for name in (*folders, *files)):  # noqa: PTH118
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:  # noqa: PTH123 - pathlib triples the time
                    content = file.read()
            else:
                content = os.readlink(path) if stat.S_ISLNK(mode) else None  # noqa: PTH115
            found[os.path.relpath(path, root)] = (stat.filemode(mode), content)
    return found


def random_bytes(random):
    text = f"café {random.random()}\nline\n" * random.randint(1, 4)
    return random.choice(
        [
            b"",
            random.randbytes(random.randint(1, 300)),
            text.encode(),
            text.replace("\n", "\r\n").encode("cp1252"),
            text.encode("utf-16"),
            text.replace("\n", "\r", 1).rstrip().encode("utf-8-sig"),
        ]
    )


def change_at_random(root, random, times):
    """Do what shell commands do. The same seed does the same to two trees that are alike."""
    for _ in range(times):
        paths = [root / name for name in sorted(snapshot(root))]
        folders = [root, *(path for path in paths if path.is_dir() and not path.is_symlink())]
        others = [path for path in paths if path not in folders]
        files = [path for path in others if not path.is_symlink()]
        new = random.choice(folders) / f"{random.choice(['n', 'é ', '-'])}{random.random():.9f}"
        match random.choice("create write write chmod move delete link mkdir mvdir swap".split()):
            case "write" if files:
                random.choice(files).write_bytes(random_bytes(random))
            case "chmod" if files:
                random.choice(files).chmod(random.choice([0o600, 0o755, 0o664]))
            case "move" if files:
                random.choice(files).rename(new)
            case "delete" if others:
                random.choice(others).unlink()
            case "link":
                (root / new.name).symlink_to(
                    random.choice([*files, *folders[1:], root / "none"]).relative_to(root)
                )
            case "mkdir":
                new.mkdir(random.choice([0o777, 0o700]))
            case "mvdir" if folders[1:]:
                random.choice(folders[1:]).rename(root / new.name)
            case "swap" if others:
                (path := random.choice(others)).unlink()
                path.mkdir()
                (path / "inside").write_bytes(random_bytes(random))
            case _:
                new.write_bytes(random_bytes(random))
