"""Releases that have only a source distribution."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.languages.python.releases import opened, sdists
from tests.support.environments import install, publish, wheel_of
from tests.support.sources import publish_sources, tarball_of

GO = "def go(far): ...\n"
CLUTTER = {"setup.py": "", "tests/__init__.py": "", "docs/conf.py": "", "versioneer.py": ""}
LAYOUTS = {
    "one file": {"acme.py": GO},
    "root": {"acme/__init__.py": GO, "src/helper.py": ""},
    "src": {"src/acme/__init__.py": GO, "tools/__init__.py": ""},
    "lib": {"lib/acme.py": GO},
    "egg-info": {"code/acme/__init__.py": GO, "code/acme.egg-info/top_level.txt": "acme\n"},
    "package_dir": {"lib/__init__.py": GO, "setup.py": "setup(package_dir={'acme': 'lib'})"},
}


@pytest.mark.parametrize("suffix", [".tar.gz", ".zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_modules_are_found(docs, registry, layout, suffix):
    publish_sources(registry, "acme", {"1.0": CLUTTER | LAYOUTS[layout]}, suffix)
    [entry] = docs("--package", "acme==1.0", "go")
    assert entry["signature"] == "acme.go(far)"
    assert docs("--offline", "--package", "acme==1.0", "go") == [entry]


def test_what_a_build_would_compile_is_not_called_missing(agent, site, registry):
    files = {"acme/__init__.py": GO, "acme/fast.pyx": "", "setup.py": "Extension('acme.core', [])"}
    publish_sources(registry, "acme", {"1.0": files})
    code = b"from acme.fast import run\nfrom acme.core import spin\nfrom acme import stop"
    run = agent("check", "--json", "--with", "acme==1.0", "-", stdin=code)
    assert [finding["name"] for finding in run.json["findings"]] == ["acme.stop"]


@pytest.mark.parametrize(
    "limit", ["MAX_MEMBERS", "MAX_KEPT_BYTES", "MAX_UNPACKED_BYTES", "MAX_SECONDS"]
)
def test_each_limit_gives_a_message(agent, site, registry, monkeypatch, limit):
    monkeypatch.setattr(f"agentcli.apis.archives.{limit}", -1)
    publish_sources(registry, "acme", {"1.0": {"acme.py": GO}})
    run = agent("docs", "--package", "acme==1.0", "go")
    assert (run.code, "holds too much" in run.err) == (3, True)


def test_history_has_the_releases_without_a_wheel(docs, site, registry):
    install(site, "acme", "0.5", {"acme.py": ""})
    publish(registry, "acme", {"0.8": {"acme.py": GO}})
    publish_sources(registry, "acme", {"0.6": {"acme.py": ""}, "0.7": {"acme.py": GO}})
    assert "it came in 0.7" in docs("acme.go")[0]["text"]


@pytest.mark.parametrize(
    "fields", [{"size": 10**9}, {"size": None}, {"size": 1, "upload-time": "2012-01-01"}]
)
def test_history_passes_over_large_and_ancient_source(docs, site, registry, monkeypatch, fields):
    monkeypatch.setattr(opened, "MAX_SOURCE_BYTES", 10)
    install(site, "acme", "3.0", {"acme.py": ""})
    publish(registry, "acme", {"1.0": {"acme.py": GO}})
    publish_sources(registry, "acme", {"2.0": {"acme.py": ""}}, **fields)
    assert "it left in 3.0" in docs("acme.go")[0]["text"]


@given(st.integers(0, 250), st.binary(max_size=8), st.sampled_from([".zip", ".tar.gz"]))
def test_damage_never_gives_a_traceback(place, noise, suffix):
    data = (wheel_of if suffix == ".zip" else tarball_of)({"a-1/a.py": GO, "a-1/setup.py": ""})
    with contextlib.suppress(NoUsableArchiveError):
        repacked = sdists.repack(f"a-1{suffix}", data[:place] + noise + data[place + 4 :])
        assert repacked.startswith(b"PK")
