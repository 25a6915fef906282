import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from agentcli.sources.documents import store
from agentcli.sources.documents.embedder import Embedder
from tests.support.documents import MEANINGS, embedding_model
from tests.support.files import write
from tests.support.hub import publish_model

NOTES = {
    "docs/garage.md": "# Garage\n\nWe repair each car on Mondays.\n",
    "docs/staff.md": "# Staff\n\nHoliday is 25 days. Use form HR7.\n",
}


@pytest.fixture
def notes(project):
    write(project, NOTES)


@pytest.fixture
def embedded(monkeypatch):
    """Every text that is embedded from now on."""
    texts, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda it, new: texts.extend(new) or embed(it, new))
    return texts


def test_passages_are_found_by_meaning_and_by_keyword(agent, notes, model, places):
    assert "2 added" in agent("index", "docs").out
    assert places("mend an automobile") == ["docs/garage.md:3"]
    assert places("hr7") == ["docs/staff.md:3"]
    run = agent("docs", "--local", "zebras")
    assert (run.code, run.out) == (1, "")


@pytest.mark.parametrize("query", ['"car', "car AND (", "car* NEAR/2 -x", "heading:car", "^car'"])
def test_a_query_is_never_search_syntax(agent, notes, keywords_only, places, query):
    agent("index", "docs")
    assert places(query) == ["docs/garage.md:3"]


def test_a_second_run_handles_only_what_changed(agent, project, notes, model, places, embedded):
    write(project, {"docs/old.md": "Zebras."})
    agent("index", "docs")
    embedded.clear()
    (project / "docs/old.md").unlink()
    os.utime(project / "docs/staff.md", (1, 1))
    write(project, {"docs/garage.md": "Fix it on Fridays.", "docs/new.md": "Lions."})
    done = agent("index", "--json").json
    assert [done[it] for it in ("added", "changed", "removed", "unchanged")] == [1, 1, 1, 1]
    assert sorted(embedded) == ["Fix it on Fridays.", "Lions."]
    assert places("zebras") == places("mondays") == []


def test_an_interrupted_run_is_searchable_and_goes_on(agent, notes, model, places, monkeypatch):
    def once_then_interrupt(index, vectors, add=store.Store.add_vectors):
        if index.summary().embedded:
            raise KeyboardInterrupt
        add(index, vectors)

    with monkeypatch.context() as patch:
        patch.setattr("agentcli.sources.documents.indexer.CHUNKS_AT_ONCE", 1)
        patch.setattr(store.Store, "add_vectors", once_then_interrupt)
        assert agent("index", "docs").code == 130
    run = agent("docs", "--local", "hr7")
    assert "docs/staff.md:3" in run.out and "1 passage yet to embed" in run.err
    assert agent("index", "--json").json["embedded"] == 2
    assert places("vacation") == ["docs/staff.md:3"]


def test_ignored_files_secrets_and_links_out_are_left(agent, project, keywords_only, places):
    names = "a.md build/a.md .git/a.md .aws/credentials.txt ../outside.md".split()
    write(project, dict.fromkeys(names, "zebra") | {".gitignore": "build/", ".env": "zebra"})
    (project / "link.md").symlink_to(project / "../outside.md")
    assert "may hold secrets" in agent("index", ".", ".env").err
    assert places("zebra") == ["a.md:1"]


def test_a_change_of_model_is_noticed(agent, notes, model, places):
    agent("index", "docs")
    model(MEANINGS[::-1])
    assert "made with another model" in agent("docs", "--local", "car").err
    assert "embedded anew" in agent("index").err
    assert places("automobile") == ["docs/garage.md:3"]


def test_without_the_extra_keywords_work_and_it_says_so(agent, notes, ollama, monkeypatch):
    monkeypatch.setattr("agentcli.base.extras.find_spec", lambda _: None)
    run = agent("index", "docs")
    assert run.code == 0 and "documents extra" in run.err
    run = agent("docs", "--local", "repairing cars")
    assert "docs/garage.md:3" in run.out and "keyword only" in run.err
    assert "documents extra" in agent("doctor", "--offline").out


def test_the_model_is_downloaded_only_with_consent(agent, notes, hub, places):
    publish_model(hub, "Xenova/all-MiniLM-L6-v2", embedding_model())
    assert "--yes" in agent("index", "docs").err
    assert "Only keywords" in agent("index", "--yes", "--offline").err
    assert hub.requests == []
    assert agent("index", "--yes").code == 0
    assert places("automobile") == ["docs/garage.md:3"]


def test_the_embedder_keeps_no_telemetry(notes, model, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    (tmp_path / "user").mkdir()
    subprocess.run([sys.executable, "-m", "agentcli", "index", "docs"], check=True)
    assert list((tmp_path / "user").iterdir()) == []


def test_a_stale_passage_says_so(agent, project, notes, keywords_only, places):
    agent("index", "docs")
    write(project, {"docs/garage.md": "Closed."})
    (project / "docs/staff.md").unlink()
    assert "docs/garage.md has changed" in agent("docs", "--local", "car").err
    assert places("holiday") == []


def test_indexes_are_private_and_can_be_listed_and_removed(agent, project, keywords_only, places):
    write(project, NOTES | {"more.md": "A car."})
    agent("index", "docs", "more.md")
    assert stat.S_IMODE(store.path_for(project).stat().st_mode) == 0o600
    [listed] = agent("index", "--list", "--json").json
    assert (listed["project"], listed["files"]) == (str(project), 3)
    agent("index", "--remove", "docs")
    assert places("car") == ["more.md:1"]
    assert agent("index", "--remove").code == 0
    assert agent("index", "--list", "--json").json == []
    assert "agent index PATH" in agent("docs", "--local", "car").err


@pytest.mark.parametrize("paths", [[], ["nowhere"], ["empty"]])
def test_nothing_to_index_is_bad_usage_and_leaves_no_index(agent, project, paths):
    (project / "empty").mkdir()
    assert agent("index", *paths).code == 2
    assert not store.exists(project)


def test_a_damaged_or_later_index_names_the_fix(agent, project, notes, keywords_only):
    agent("index", "docs")
    with closing(sqlite3.connect(store.path_for(project))) as db:
        db.execute("PRAGMA user_version = 99")
    assert "Upgrade agentcli" in agent("index").err
    store.path_for(project).write_bytes(b"nonsense" * 999)
    assert "agent index --remove" in agent("docs", "--local", "car").err
    assert agent("index", "--remove").code == 0


def test_an_index_of_format_1_opens(agent, project, notes, model, places):
    store.path_for(project).parent.mkdir(parents=True)
    store.path_for(project).write_bytes(Path(__file__).with_name("format_1.sqlite").read_bytes())
    with closing(sqlite3.connect(store.path_for(project))) as db, db:
        for name in NOTES:
            moved = bytes(project / name), f"/project/{name}".encode()
            db.execute("UPDATE files SET path = ? WHERE path = ?", moved)
    assert places("mend an automobile") == ["docs/garage.md:3"]
    assert places("hr7") == ["docs/staff.md:3"]


def test_a_question_gets_the_passage_that_surely_fits(agent, notes, model, ollama):
    agent("index", "docs")
    ollama.will("25 days.", "Paris.")
    answer = agent("ask", "--json", "How much vacation do I have?").json
    assert [it["location"] for it in answer["sources"]] == ["docs/staff.md:3"]
    agent("ask", "What is the capital of France?")
    first, second = (chat["messages"][-1]["content"] for chat in ollama.chats)
    assert "25 days" in first and "Mondays" not in first
    assert second == "What is the capital of France?"


def test_the_tool_is_offered_only_with_an_index(agent, notes, model, use_tool):
    assert "no tool search_local_docs" in use_tool("search_local_docs", query="car")["result"]
    agent("index", "docs")
    result = use_tool("search_local_docs", query="automobile")["result"]
    assert result == "docs/garage.md:3: Garage\nWe repair each car on Mondays."
