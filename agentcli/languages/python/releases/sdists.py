"""Repacks the modules of a source distribution as a wheel would hold them. Nothing is built."""

import io
import re
import zipfile

from agentcli.apis.archives import NoUsableArchiveError, read_files, unsound
from agentcli.languages.python.releases.sdist_layout import installed_files

_NEEDED = re.compile(r".*\.pyi?|(?:.*/)?(?:top_level\.txt|pyproject\.toml|setup\.cfg)")


def repack(filename: str, data: bytes) -> bytes:
    """Return a zip of the distribution's modules, under the paths that they are installed at."""
    try:
        files = installed_files(filename, read_files(filename, data, _NEEDED.fullmatch))
    except ValueError as error:
        raise unsound(filename) from error
    if not files:
        raise NoUsableArchiveError(
            f"{filename} shows no modules, and a build would run its code.",
            "Choose another version, or install it yourself.",
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return packed.getvalue()
