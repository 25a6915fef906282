"""Work that gives the same result in every test, and so is done once in a run."""

import os
import sys
from functools import cache

import httpx
import pytest

from agentcli.base.cache import Cache
from agentcli.languages.python.docs import catalogue

_OF_LIBRARIES = ("api-", "outlines-", "vocabularies-")


def share_work(monkeypatch: pytest.MonkeyPatch, folder):
    """Shares what is read from Python's own library and ours, in a folder that tests lie under."""
    own_path, own_load, loaded = Cache.path, Cache.load, {}

    def is_shared(store, key):
        if not store._folder.name.startswith(_OF_LIBRARIES):
            return False
        places = repr(key).replace("\\\\", "\\")
        return str(folder) not in places and (sys.prefix in places or sys.base_prefix in places)

    def path(store, key):
        own = own_path(store, key)
        if not is_shared(store, key):
            return own
        left_out = len(catalogue._INTERNAL_STDLIB) if own.parent.name.startswith("api") else 0
        return folder / "shared" / f"{own.parent.name}-{left_out}" / own.name

    def load(store, key, shape):
        if not is_shared(store, key):
            return own_load(store, key, shape)
        if loaded.get(file := path(store, key)) is None:
            loaded[file] = own_load(store, key, shape)
        return loaded[file]

    monkeypatch.setattr(Cache, "path", path)
    monkeypatch.setattr(Cache, "load", load)
    monkeypatch.setattr(httpx, "create_ssl_context", _ssl_context)


def _ssl_context():
    return _ssl_context_for(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _ssl_context_for(*_, create=httpx.create_ssl_context):
    return create()
