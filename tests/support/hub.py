"""Files served in the way of Hugging Face's Hub."""

import hashlib

from tests.support.server import Reply

COMMIT = "c" * 40
LARGE_SUFFIXES = (".safetensors", ".gguf", ".onnx")


def publish_model(server, repository, files):
    """Serve a repository's listing and its files, given by path."""
    listing = [{"path": "../evil.json"}]
    for path, content in files.items():
        data = content if isinstance(content, bytes) else content.encode()
        large = {"lfs": {"oid": hashlib.sha256(data).hexdigest()}}
        listing.append(
            {"path": path, "size": len(data)} | (large if path.endswith(LARGE_SUFFIXES) else {})
        )
        serve(server, repository, path, data)
    server.routes[listing_path(repository)] = Reply(listing)


def listing_path(repository):
    return f"/api/models/{repository}/tree/main?recursive=true"


def serve(server, repository, path, data, download=None):
    """Describe `data` in answer to HEAD, and answer GET with it, or with `download`."""
    headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"', "X-Repo-Commit": COMMIT}

    def route(request):
        if request.method == "HEAD" or download is None:
            return Reply(data, headers=headers)
        return download(request)

    for revision in ("main", COMMIT):
        server.routes[f"/{repository}/resolve/{revision}/{path}"] = route
