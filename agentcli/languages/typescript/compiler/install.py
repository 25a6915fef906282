"""Gets the compiler into our data folder. A project's own copy is never run."""

import io
import os
import platform
from pathlib import Path

from msgspec import structs

from agentcli.apis.downloads import fetch_archive
from agentcli.apis.releases import Releases
from agentcli.apis.tarballs import unpack
from agentcli.base.errors import ServiceError
from agentcli.base.feedback import Feedback
from agentcli.base.paths import data_dir
from agentcli.registries.spec import Ecosystem, PackageSpec

VERSION = "7.1.2"  # Its API is not yet stable, so a new version needs the live tests.
HOW_TO_INSTALL = "Run `agent check --yes` on a TypeScript or JavaScript file once, to fetch it."
# The hashes are ours to give, since a cloned project can name its own registry.
_SHA512 = {
    "darwin-arm64": "44e56087c76d8a9a1910f17ff624f42978e649862a12f264134959d38842397b"
    "8933b69a664fdcaa8ae48d34f14e0e5f94d3668139229c830a2eca3bc6ca9000",
    "darwin-x64": "33a958a8ffd1464fd1eea842d7fd70e76f536bd8fec4f98f0b4ed556a25f7cf4"
    "43712795ea06a916edf3ea4a63bfca6de43dee9238e89c6ece67eea569ae00f5",
    "linux-arm64": "cead246047890b6dc37e01aa87c9aec4e2440213716d6a6c1e98f3d6249ec7bb"
    "0eee65f9b4666c2cf9881903bb22424f41834bc524115f8147a6f1f4f78b93d7",
    "linux-x64": "2d2bff26d3793961426e9b51381525aa019a605d5fee817c8c30afad98862144"
    "0965911f09623a40f5735772ffa3c6add0f6af3d2ceb8d585f50f76926f83472",
    "win32-arm64": "ad7d38ca087227f8fe307793678b45f94106c49779a2edef37cfcc8443f51f28"
    "86c310f1f9d8ba016bfb8df429a415b92f7d5df5e22b68882423ae120f062214",
    "win32-x64": "48d55d19a20eab526edc3c206c5a7a6603b798b8d1d8695abfc55991355c7e5d"
    "f2ad55675395d72872c7cd236eb90ce1fde07bd80ffe7a4a9e277bebf287ef81",
}


def compiler_path() -> Path:
    """Return where the compiler is, once it is installed."""
    return data_dir() / f"typescript-{VERSION}" / "lib" / ("tsc.exe" if os.name == "nt" else "tsc")


def install(releases: Releases, feedback: Feedback) -> None:
    """Ask for consent, and fetch the compiler for this machine."""
    system = platform.system().lower().replace("windows", "win32")
    processors = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
    machine = f"{system}-{processors.get(name := platform.machine().lower(), name)}"
    if machine not in _SHA512:
        raise ServiceError(f"We know no TypeScript compiler for {machine}.")
    folder = compiler_path().parent.parent
    feedback.require_consent(f"Download TypeScript's compiler (10 MB) into {folder}?", "")
    spec = PackageSpec(Ecosystem.NPM, f"@typescript/typescript-{machine}", VERSION)
    found, release = releases.choose(spec)
    if not release.archives:
        raise ServiceError(f"The registry lists no tarball of {spec}.")
    archive = structs.replace(release.archives[0], digest=f"sha512={_SHA512[machine]}")
    feedback.status("Downloading TypeScript's compiler")
    data = fetch_archive(releases.fetcher, found.index, archive)
    unpack(io.BytesIO(data), archive.filename, folder, lambda _: True)
