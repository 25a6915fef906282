"""Has the compiler find the uses of the project's own names that edits have broken."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from agentcli.check.findings import Finding, error_on_line
from agentcli.languages.typescript.check.analyzer import ScriptAnalyzer
from agentcli.languages.typescript.compiler.configs import Config, Configs
from agentcli.languages.typescript.compiler.program import Diagnostic, Program
from agentcli.languages.typescript.compiler.server import Server
from agentcli.project.code.names import declared_in
from agentcli.project.code.versions import Version, Versions

_NO_SUCH_EXPORT = {1192, 2305, 2459, 2460, 2613, 2614, 2694, 2724}
_NO_SUCH_NAME = {2304, 2339, 2353, 2551, 2552, 2561, 18004}
_CALL_DOES_NOT_FIT = {2554, 2555, 2739, 2741}
_NO_SUCH_KEY = {2322, 2344, 2345, 2820, 7053}  # as in `user["name"]` or `Pick<User, "name">`
_CODES = _NO_SUCH_EXPORT | _NO_SUCH_NAME | _NO_SUCH_KEY | _CALL_DOES_NOT_FIT


def is_script(path: Path) -> bool:
    return path.suffix.lower() in ScriptAnalyzer.suffixes


def broken_uses(server: Server, versions: Versions) -> Iterator[Finding]:
    """Compare the compiler's errors before and after, in the edited files and their importers."""
    changed = list(filter(is_script, versions.changed))
    words = {it.parent.name if it.stem == "index" else it.name.partition(".")[0] for it in changed}
    words |= {word for path in changed for word in _lost_words(versions, path)}
    configs, groups = Configs(server), defaultdict[Config, list[Path]](list)
    for path in versions.holding(words, is_script):
        groups[configs.of(versions.origin(path))].append(path)
    for config, files in groups.items():
        origins = [it for it in map(versions.origin, files) if it in versions.before.files]
        old = _errors(server, config, versions.before, origins)
        # Only the counts are compared, since a message may spell out a type that has changed.
        known = Counter((path, _gist(error)) for path, error in old)
        edited = [path for path in changed if path in versions.after.files]
        for path, error in _errors(server, config, versions.after, [*files, *edited]):
            known[key := (versions.origin(path), _gist(error))] -= 1
            if known[key] < 0 and path in files and _is_proof(error, path, versions):
                start = versions.after.text(path).encode("utf-16-le")[: 2 * error.pos]
                line = start.decode("utf-16-le", "replace").count("\n") + 1
                yield error_on_line(versions.name_of(path), line, "", "missing-name", error.text)


def _lost_words(versions: Versions, path: Path) -> set[str]:
    old, new = (declared_in(path.name, it.text(path)) for it in (versions.before, versions.after))
    return {each.name for each in old - new}


def _errors(
    server: Server, config: Config, version: Version, files: list[Path]
) -> Iterator[tuple[Path, Diagnostic]]:
    texts = {path: version.text(path) for path in files}
    program = Program(server, texts, sorted(config.files), config.options, {})
    for path in texts:
        yield from ((path, it) for it in program.diagnostics(path, "Semantic") if it.code in _CODES)


def _gist(error: Diagnostic) -> tuple[str, ...]:
    """Return the name that an error is about. That of an export comes after the module's."""
    quoted = error.text.split("'")[1::2]
    if error.code in _NO_SUCH_KEY:
        return tuple(re.findall(r"""'"(\w+)"'""", error.text)[:1])
    return tuple(quoted[: 2 if error.code in _NO_SUCH_EXPORT else 1])


def _is_proof(error: Diagnostic, path: Path, versions: Versions) -> bool:
    """New code may use what the compiler has no types for. Lines that were fine before do not."""
    if error.code in _NO_SUCH_EXPORT:
        return True
    if "ts" not in path.suffix and error.code in _CALL_DOES_NOT_FIT | _NO_SUCH_KEY:
        return False
    names = _gist(error)
    return path not in versions.changed or any(
        name in _lost_words(versions, it)
        for it in filter(is_script, versions.changed)
        for name in names
    )
