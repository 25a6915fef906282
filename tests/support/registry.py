"""Package registries in their wire formats, for made-up names."""

import json

from tests.support.server import Reply, Server

_SIMPLE_JSON = {"Content-Type": "application/vnd.pypi.simple.v1+json"}
LONG_AGO = "2019-05-01T10:00:00Z"


class FakeRegistry(Server):
    """PyPI under /simple and /pypi, npm under /npm, and a crates index under /crates."""

    @property
    def settings(self):
        return (
            f'[packages]\npypi_index = "{self.url}/simple"\nnpm_registry = "{self.url}/npm"\n'
            f'crates_index = "{self.url}/crates"\nadvisories = false\n'
        )

    def add_pypi(self, name, *versions, **options):
        for path, document in pypi_pages(name, *versions, **options).items():
            is_page = path.startswith("/simple/")
            self.routes[path] = Reply(document, headers=_SIMPLE_JSON if is_page else {})

    def add_npm(self, name, *versions, **options):
        path = "/npm/" + name.replace("/", "%2f")
        self.routes[path] = Reply(npm_document(name, *versions, **options))


def pypi_pages(name, *versions, yanked=None, date=LONG_AGO, size=50_000, status="active", **info):
    versions = versions or ("1.0",)
    requires = info.pop("requires", {})
    files = [
        {
            "filename": (filename := f"{name.replace('-', '_')}-{version}-py3-none-any.whl"),
            "url": f"../../files/{filename}",
            "hashes": {},
            "requires-python": requires.get(version, ">=3.9"),
            "size": size,
            "upload-time": date,
            "yanked": (yanked or {}).get(version, False),
        }
        for version in versions
        if status != "quarantined"
    ]
    vulnerabilities = info.pop("vulnerabilities", [])
    info = {"name": name, "version": versions[-1], "summary": f"About {name}"} | info
    return {
        f"/simple/{name}/": {
            "meta": {"api-version": "1.4"},
            "files": files,
            "project-status": {"status": status},
        },
        f"/pypi/{name}/json": {"info": info, "vulnerabilities": vulnerabilities},
    }


def npm_document(name, *versions, tags=None, date=LONG_AGO, **fields):
    versions = versions or ("1.0.0",)
    return {
        "name": name,
        "dist-tags": {"latest": versions[-1]} | (tags or {}),
        "versions": {
            it: {"version": it, "description": f"About {name}"} | fields for it in versions
        },
        "time": dict.fromkeys(versions, date),
    }


def crate_lines(name, *versions, yanked=()):
    lines = [{"name": name, "vers": it, "deps": [], "yanked": it in yanked} for it in versions]
    return "\n".join(map(json.dumps, lines)).encode()
