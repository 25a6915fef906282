"""Spots the files that a project holds but does not write itself."""

import re
from pathlib import Path

from agentcli.registries.spec import Ecosystem

HEADER_LENGTH = 2_000  # characters
_FOLDER = re.compile(
    r"_*(?:vendor(?:ed|s)?|(?:third|3rd)[_-]?party|extern(?:als)?|site-packages|node_modules)",
    re.IGNORECASE,
)
_HEADER = re.compile(r'''(?:\s+|(?:#|//).*|(?s:""".*?"""|\'\'\'.*?\'\'\'|<!--.*?-->|/\*.*?\*/))*''')
_GENERATED = re.compile(
    r"@generated|\b(?:do not|don't) (?:edit|modify)\b"
    r"|^(?:#|//|<!--)\W*(?:code |file )?generated (?:by|from|with)\b"
    r"|^\W*(?:auto-?|automatically )generated\b"
    r"|\bthis (?:file|module|code) (?:is|was|has been) (?:auto-?|automatically )?generated\b",
    re.IGNORECASE | re.MULTILINE,
)
_OWN_VERSION = re.compile(
    r"""^(?:__version__(?:: str)? *= *["']|# *version:? *v?)\d+\.\d""", re.IGNORECASE | re.MULTILINE
)


def origin_of(path: Path, root: Path, text: str) -> str:
    """Return "vendored" or "generated" for such a file, and "" for one of the project's own."""
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    if any(map(_FOLDER.fullmatch, folders)) or _is_copy_of_package(path, root, text):
        return "vendored"
    header = _HEADER.match(text[:HEADER_LENGTH])
    return "generated" if header and _GENERATED.search(header[0]) else ""


def _is_copy_of_package(path: Path, root: Path, text: str) -> bool:
    """Return whether a file is named after a popular package, and states a version of its own."""
    from agentcli.registries.popular import popular_names

    name = Ecosystem.PYPI.normalise(path.stem)
    if path.suffix != ".py" or name == Ecosystem.PYPI.normalise(root.name):
        return False
    return bool(_OWN_VERSION.search(text)) and name in popular_names(Ecosystem.PYPI)
