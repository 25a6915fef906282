"""Works out which files of a source distribution would be installed, and under what paths."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping

from agentcli.languages.python.package import roots_among
from agentcli.languages.python.syntax import callee, parse, strings

Files = Mapping[str, bytes]

_SOURCE_FOLDERS = ("src/", "lib/", "Lib/", "python/", "")
_MODULE = re.compile(r"(?:\w[\w-]*/)*\w+\.pyi?")
_COMPILED = re.compile(r"((?:\w+/)+\w+)\.(?:pyx|c|cc|cpp|pyf|f|f90)(?:\.in|\.tp|\.src)?")
_TEMPLATE = re.compile(r"((?:\w+/)+\w+)\.py\.in")
_TOP_LEVEL = re.compile(r"((?:[^/]+/)?)[^/]+\.egg-info/top_level\.txt")
_EXTENSION_SETTING = re.compile(r"""^module-name *= *["']([\w.]+)["']""", re.MULTILINE)


def installed_files(filename: str, files: Files) -> dict[str, bytes]:
    """Return the modules by installed path. One that a build makes is an empty `.so` file."""
    setup = parse(files.get("setup.py", b""))
    nodes = [] if isinstance(setup, SyntaxError) else list(ast.walk(setup))
    listed_in, listed = _listed_modules(files)
    candidates = [
        *(_moved(files, folders) for folders in _package_dirs(nodes)),
        *(_moved(files, {"": folder}) for folder in dict.fromkeys([*listed_in, *_SOURCE_FOLDERS])),
    ]
    expected = listed or {re.sub(r"[-.]", "_", filename.rpartition("-")[0])}
    tree = max(candidates, key=lambda candidate: _fit(candidate, expected))
    tops = listed or _likely_modules(tree, expected)
    tree = {path: content for path, content in tree.items() if _top(path) in tops}
    modules = {path: content for path, content in tree.items() if _MODULE.fullmatch(path)}
    built = [*_built_modules(tree, files, nodes), *(tops - set(map(_top, modules)))]
    unwritten = (path for path in built if not {f"{path}.py", f"{path}/__init__.py"} & tree.keys())
    return modules | {f"{path}.so": b"" for path in unwritten}


def _listed_modules(files: Files) -> tuple[list[str], set[str]]:
    """Return the folder of setuptools' own list of top-level modules, and the names in it."""
    for path in sorted(files, key=len):
        if match := _TOP_LEVEL.fullmatch(path):
            names = map(_top, files[path].decode(errors="replace").split())
            return [match[1]], set(filter(str.isidentifier, names))
    return [], set()


def _package_dirs(setup: list[ast.AST]) -> Iterator[dict[str, str]]:
    """Yield each `package_dir` that setup.py spells out, as folders by installed folder."""
    for node in setup:
        if isinstance(node, ast.keyword) and node.arg == "package_dir":
            with contextlib.suppress(ValueError, TypeError, AttributeError):
                pairs = ast.literal_eval(node.value).items()
                moves = {_folder(name.replace(".", "/")): _folder(path) for name, path in pairs}
                yield {"": "", **moves}


def _folder(path: str) -> str:
    return "".join(f"{part}/" for part in path.split("/") if part not in ("", "."))


def _moved(files: Files, folders: Mapping[str, str]) -> dict[str, bytes]:
    return {
        target + path.removeprefix(source): content
        for target, source in folders.items()
        for path, content in files.items()
        if path.startswith(source)
    }


def _fit(tree: Files, expected: set[str]) -> tuple[int, bool, bool]:
    """Rank a layout: by the expected modules that it has, then by having a package or a module."""
    tops = _public_tops(tree)
    names = {top.lower() for top in tops} & {name.lower() for name in expected}
    return len(names), any(f"{top}/__init__.py" in tree for top in tops), bool(tops)


def _likely_modules(tree: Files, expected: set[str]) -> set[str]:
    """Return the top-level modules. Loose files beside a package are taken for build scripts."""
    tops, names = _public_tops(tree), {name.lower() for name in expected}
    likely = {
        top
        for top in set(map(_top, filter(_MODULE.fullmatch, tree)))
        if any(f"{name}_".startswith(f"{top.lower().lstrip('_')}_") for name in names)
    }
    return likely | {top for top in tops if f"{top}/__init__.py" in tree} or tops


def _public_tops(tree: Files) -> set[str]:
    return set(map(_top, roots_among(filter(_MODULE.fullmatch, tree))))


def _built_modules(tree: Files, files: Files, setup: list[ast.AST]) -> Iterator[str]:
    """Yield the path, without a suffix, of each module that a build compiles or generates."""
    for path in tree:
        if match := _COMPILED.fullmatch(path) or _TEMPLATE.fullmatch(path):
            yield match[1]
    names = _EXTENSION_SETTING.findall(files.get("pyproject.toml", b"").decode(errors="replace"))
    for node in setup:
        if isinstance(node, ast.Call) and callee(node).endswith("Extension"):
            named = [keyword.value for keyword in node.keywords if keyword.arg == "name"]
            names += (name for value in [*node.args, *named][:1] for name in strings(value))
    yield from (name.replace(".", "/") for name in names if re.fullmatch(r"\w+(?:\.\w+)*", name))


def _top(path: str) -> str:
    return re.split(r"[/.]", path, maxsplit=1)[0]
