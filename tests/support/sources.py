"""Source distributions for a loopback registry."""

import hashlib
import io
import tarfile

from tests.support.environments import wheel_of
from tests.support.server import Reply


def tarball_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tarball:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text.encode())
            tarball.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def publish_sources(registry, name, releases, suffix=".tar.gz", **fields):
    """Adds releases that have no wheel. `fields` replace those of each file on the index's page."""
    page = registry.routes.setdefault(f"/simple/{name}/", Reply({"files": []})).body
    for version, files in releases.items():
        pack = wheel_of if suffix == ".zip" else tarball_of
        data = pack({f"{name}-{version}/{path}": text for path, text in files.items()})
        filename = f"{name}-{version}{suffix}"
        registry.routes[f"/files/{filename}"] = Reply(data)
        file = {"filename": filename, "url": f"/files/{filename}", "size": len(data)}
        page["files"].append(
            file | {"hashes": {"sha256": hashlib.sha256(data).hexdigest()}} | fields
        )
