"""What a release ships is fetched once, searched, and shown without its markup."""

from typing import ClassVar

import pytest

from agentcli.apis.guides import repository
from agentcli.apis.guides.roles import role_of
from tests.apis.conftest import KILN, tarball
from tests.support.environments import install
from tests.support.files import write
from tests.support.server import Reply

GUIDE = (
    "Settings\n========\n\nCooling\n-------\n\nSet ``COOL_HOURS`` to keep a pot from cracking.\n"
)
QUESTION = "kiln keep a pot from cracking"


@pytest.mark.parametrize(
    "saved", [GUIDE.encode(), b"\xef\xbb\xbf" + GUIDE.replace("\n", "\r\n").encode()]
)
def test_a_guide_is_fetched_once_and_then_serves_offline(ship, best, registry, saved):
    ship({"Docs/ref/Settings.TXT": saved})
    found = best(QUESTION)
    assert (found["name"], found["kind"]) == ("Settings > Cooling", "guide")
    assert found["excerpt"] == "Set `COOL_HOURS` to keep a pot from cracking."
    assert found["location"] == "kiln-1.0/Docs/ref/Settings.TXT:4"
    assert best(QUESTION) == best("--offline", QUESTION) == found
    assert registry.paths().count("/files/kiln-1.0.tar.gz") == 1


def test_offline_it_gives_what_it_has_and_fetches_the_rest_later(ship, agent, best, registry):
    ship({"docs/a.rst": GUIDE})
    run = agent("docs", "--offline", "kiln harden a pot")
    assert "Oven.fire" in run.out and "Guides of kiln 1.0 may be missing" in run.err
    assert not registry.requests and best(QUESTION)["kind"] == "guide"


@pytest.mark.parametrize(
    ("archive", "limit", "cause"),
    [
        (b"<html>", "", "not a sound archive"),
        (tarball(dict.fromkeys("abc", "")), "archives.MAX_MEMBERS", "holds too much"),
        (tarball({"docs/a.md": "words"}), "archives.MAX_KEPT_BYTES", "holds too much"),
        (tarball({}), "guides.shipped.MAX_ARCHIVE_BYTES", "is over"),
    ],
    ids=range(4),
)
def test_a_bad_archive_costs_only_the_guides(ship, agent, monkeypatch, archive, limit, cause):
    ship({}, archive=archive)
    if limit:
        monkeypatch.setattr(f"agentcli.apis.{limit}", 2)
    run = agent("docs", "kiln harden a pot")
    assert run.code == 0 and "Oven.fire" in run.out and cause in run.err


def test_a_guide_includes_only_files_of_its_release(ship, best, tmp_path):
    write(tmp_path, {"key.rst": "secret"})
    includes = "".join(
        f"\n.. {each}\n"
        for each in [
            f"include:: {tmp_path}/key.rst",
            f"raw:: html\n   :file: {tmp_path}/key.rst",
            "include:: b.rst",
        ]
    )
    ship({"docs/a.rst": GUIDE + includes, "docs/b.rst": "Be patient.\n\n.. include:: a.rst"})
    assert best(QUESTION)["text"] == "Set `COOL_HOURS` to keep a pot from cracking.\n\nBe patient."


class TestRepository:
    LINK: ClassVar = "Project-URL: Source, https://forge.test/potters/kiln.git"

    @pytest.fixture(autouse=True)
    def _forge(self, server, monkeypatch):
        address = f"{server.url}/{{owner}}/{{name}}/archive/refs/tags/{{tag}}.tar.gz"
        monkeypatch.setitem(repository.FORGES, "forge.test", address)
        moved = Reply(status=302, headers={"Location": "/codeload/kiln"})
        server.routes["/potters/kiln/archive/refs/tags/1.0.tar.gz"] = moved
        server.routes["/codeload/kiln"] = Reply(tarball({"docs/a.rst": GUIDE}))

    @pytest.fixture
    def _public(self, monkeypatch):
        monkeypatch.setattr("agentcli.sources.web.pages.public_address", str)

    @pytest.mark.usefixtures("_public")
    def test_it_has_the_guides_that_a_release_lacks(self, ship, best):
        ship({}, metadata=self.LINK)
        assert best(QUESTION)["location"] == "kiln-1.0/docs/a.rst:4"

    @pytest.mark.usefixtures("_public")
    def test_an_npm_package_names_it_in_its_manifest(self, best, project):
        manifest = (
            '{"version": "1.0", "repository": {"url": "git+ssh://git@forge.test/potters/kiln.git"}}'
        )
        write(project / "node_modules/kiln", {"package.json": manifest})
        write(project, {"package.json": '{"dependencies": {"kiln": "1"}}'})
        assert best(QUESTION)["location"] == "kiln-1.0/docs/a.rst:4"

    @pytest.mark.usefixtures("_public")
    def test_it_is_not_asked_if_the_release_has_guides(self, ship, best, server):
        ship({"docs/a.rst": GUIDE + "\nMore words.\n" * 1000}, metadata=self.LINK)
        assert best(QUESTION) and not server.requests

    @pytest.mark.usefixtures("_public")
    @pytest.mark.parametrize(
        ("setting", "cause"),
        [
            ('blocked_domains = ["127.0.0.1/codeload"]', "not an allowed address"),
            ('allowed_domains = ["example.org"]', "not an allowed address"),
            ('backend = "off"', "web search is off"),
        ],
    )
    def test_the_filters_hold_at_each_redirect(self, ship, agent, settings, server, setting, cause):
        ship({}, metadata=self.LINK)
        settings(f"[search]\n{setting}")
        assert cause in agent("docs", QUESTION).err and "/codeload/kiln" not in server.paths()

    def test_a_private_address_is_refused(self, ship, agent, server):
        ship({}, metadata=self.LINK)
        assert "private address" in agent("docs", QUESTION).err and not server.requests

    @pytest.mark.parametrize(
        ("link", "version"),
        [
            ("https://example.org/potters/kiln", "1.0"),
            ("https://github.com/sponsors/potters", "1.0"),
            ("https://github.com/potters/kiln", "1/../../x"),
            ("https://github.com/../kiln", "1.0"),
        ],
    )
    def test_metadata_cannot_choose_the_address(self, link, version):
        assert not repository.archive_urls([link], "kiln", version)


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("README.md", "readme"),
        ("README.zh.md", None),
        ("docs/en/docs/a.md", "guide"),
        ("docs/de/docs/a.md", None),
        ("doc/build/changelog/migration_20.rst", "migration"),
        ("docs/topics/migrations.txt", "guide"),
        ("docs/releases/5.0.txt", "changelog"),
        ("HISTORY.md", "changelog"),
        ("docs_src/a/tutorial001.py", "example"),
        ("src/a.test.ts", "test"),
        ("tests/data/a.md", None),
        ("kiln/oven.py", None),
    ],
)
def test_a_files_role(path, role):
    assert role_of(path) == role


@pytest.mark.parametrize(
    ("name", "changelog", "words"),
    [
        (
            "CHANGES.rst",
            "1.0\n---\n\n- Removed :meth:`Oven.bake`; use\n  ``fire``.",
            "Removed `Oven.bake`; use `fire`.",
        ),
        ("CHANGELOG.md", "## 1.0\n### Removed\n- `bake()` (#3)\n- `x`", "Removed: `bake()` (#3)"),
        ("CHANGELOG.md", "- Removed `Stove.bake`.\n- Removed the bake sale.\n- Added `bake`.", ""),
    ],
)
def test_a_removed_name_has_the_changelogs_words(ship, best, name, changelog, words):
    ship({name: changelog})
    verdict, _, quote = best("kiln.Oven.bake")["text"].partition("\n\n")
    assert "is not in kiln 1.0" in verdict and quote.partition(": ")[2].strip('"') == words


def test_docs_in_annotations_and_of_variables_are_found(ship, best):
    source = f'''{KILN}
class Wheel:
    speed: int
    """Turns in a minute."""
    #: Which hand throws.
    hand = "left"
    def __init__(self, bat: Annotated[str, Doc("A removable disc.")]):
        self.overrides: Annotated[dict, Doc("Swap a tool for a fake.")] = {{}}
'''
    ship({}, source)
    assert best("kiln swap a tool")["name"] == "kiln.Wheel.overrides"
    assert best("kiln turns in a minute")["name"] == "kiln.Wheel.speed"
    assert best("kiln which hand throws")["name"] == "kiln.Wheel.hand"
    assert best("kiln removable disc")["excerpt"] == "bat: A removable disc."


def test_a_signature_is_shown_as_callers_see_it(ship, best, agent):
    others = ", ".join(f"option_{number}: str = 'default'" for number in range(20))
    source = f"""
@contextlib.contextmanager
def heated() -> Iterator[int]: "Hold the heat."
def ramp({others}, retries: int = 0): "Raise the heat."
def __getattr__(name):
    if name == "Stove":
        warnings.warn("{{name!r}} is deprecated".format(name=name), DeprecationWarning)
        return int
"""
    ship({}, source)
    assert best("kiln.heated")["signature"] == "kiln.heated() -> ContextManager[int]"
    assert "retries: int = 0, ...)" in agent("docs", "kiln retry to raise the heat").out
    assert best("kiln.Stove")["deprecated"] == "Stove is deprecated"


def test_a_question_stays_within_its_library_and_may_have_no_answer(ship, agent):
    ship({})
    run = agent("docs", "--json", "kiln copy a directory tree")
    assert (run.code, run.json) == (1, []) and "Nothing relevant in kiln 1.0." in run.err
    assert agent("docs", "--json", "copy a directory tree").json[0]["package"] == "python"


def test_a_name_that_is_a_plain_word_does_not_shut_out_python(registry, site, agent, project):
    install(site, "regex", "1.0", {"regex.py": 'def purge():\n  "Clear the cache."'})
    next(site.glob("regex-*info")).joinpath("REQUESTED").touch()
    run = agent("docs", "--offline", "escape a text for a regex")
    assert "regex 1.0, python" in run.err
    (project / "requirements.txt").write_text("regex")
    assert "in regex 1.0." in agent("docs", "--offline", "escape a text for a regex").err


def test_a_library_that_is_not_installed_is_said_to_be_so(ship, agent, use_tool):
    ship({})
    run = agent("docs", "--json", "copy a file with polars")
    assert (run.code, run.json) == (1, []) and "polars is not installed" in run.err
    step = use_tool("search_docs", query="copy a file with polars")
    assert step["result"] == "polars is not installed."


def test_a_name_that_a_library_takes_from_one_it_requires_is_found(ship, best):
    site = ship({}, metadata="Requires-Dist: claycore>=1")
    install(site, "claycore", "2.0", {"claycore.py": "def make_signed_pot(name): 'Sign it.'"})
    assert best("kiln make_signed_pot")["name"] == "claycore.make_signed_pot"


def test_the_embedding_model_is_offered_once(ship, agent, hub):
    ship({})
    assert "--yes" in agent("docs", "kiln harden a pot").err
    assert "--yes" not in agent("docs", "kiln harden a pot").err and not hub.requests


@pytest.mark.usefixtures("sandboxed")
def test_the_model_gets_the_example_and_has_its_imports_written(ship, agent, ollama):
    ship({"docs/a.md": "# Hardening\n```python\nfrom kiln import Oven\nOven(5).fire('jug')\n```"})
    ollama.will("\ndef harden(pot): return Oven().fire(pot)")
    run = agent("ask", "-x", "With kiln, write harden(pot).")
    *_, question, prefill = ollama.chats[0]["messages"]
    assert "Oven(5).fire('jug')  # 'jug fired at 5'" in question["content"]
    assert prefill["content"].startswith("```python\nfrom kiln import Oven")
    assert run.out.startswith("from kiln import Oven\n") and len(ollama.chats) == 1


def test_the_written_imports_bind_no_name_twice(ship, agent, ollama):
    pages = {
        "docs/a.md": "# Hardening\n```python\nimport kiln\nkiln.Oven(5).fire('jug')\n```",
        "docs/b.md": "# Harden\n```python\nfrom kiln import glaze as kiln\nkiln('jug')\n```",
    }
    ship(pages)
    ollama.will("(pot): return kiln.Oven().fire(pot)")
    agent("ask", "--no-run", "With kiln, write harden(pot).")
    *_, question, prefill = (each["content"] for each in ollama.chats[0]["messages"])
    assert "as kiln" in question and "import kiln\n" in prefill and "as kiln" not in prefill


@pytest.mark.usefixtures("sandboxed")
def test_the_model_gets_only_the_first_line_of_a_long_result(ship, agent, ollama):
    code = "import kiln\nfor pot in 'jug', 'cup':\n    print(kiln.glaze(pot))"
    ship({"docs/a.md": f"# Coating\n```python\n{code}\n```"})
    assert "# blue jug\n# blue cup" in agent("docs", "kiln coating").out
    ollama.will("\ndef coat(pot): return kiln.glaze(pot)")
    agent("ask", "With kiln, write coat(pot).")
    question = ollama.chats[0]["messages"][-2]["content"]
    assert "# blue jug" in question and "blue cup" not in question
