import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.agent.research.citations import Citations
from agentcli.base.messages import Reading, Source
from tests.support.environments import install
from tests.support.files import write
from tests.support.ollama import call

BACKUPS = "Backups run nightly and are kept thirty days."
DEPLOYS = "Deploys happen on Tuesdays through the staging cluster."


@pytest.fixture
def research(agent, ollama, project, site):
    write(project, {"backups.md": BACKUPS, "deploys.md": DEPLOYS})

    def run(report, *flags):
        reads = (call("read_file", path=name) for name in ("backups.md", "deploys.md"))
        ollama.script[:0] = [*reads, ollama.say("Some notes."), ollama.say(report)]
        return agent("research", *flags, "How do we operate?")

    return run


def test_a_writer_without_tools_cites_what_the_researcher_read(research, ollama, project):
    run = research(f"{DEPLOYS} [2]\n\n{BACKUPS} [1]", "-o", "out/report.md")
    report = f"{DEPLOYS} [1]\n\n{BACKUPS} [2]\n\n## Sources\n\n1. deploys.md\n2. backups.md\n"
    assert run.out == (project / "out/report.md").read_text() == report
    researcher, writer = ollama.chats[0], ollama.chats[-1]
    assert researcher["tools"] and not writer.get("tools")
    assert f"[1] backups.md:\n```\n{BACKUPS}" in writer["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("written", "settled"),
    [
        (f"{BACKUPS} [7]", f"{BACKUPS} [1]"),
        (f"{BACKUPS} [2]", f"{BACKUPS} [1]"),
        (BACKUPS, f"{BACKUPS} [1]"),
        (f"{BACKUPS} [1]\n\nReferences:\n[1] Smith, 2019\n- https://x.example", f"{BACKUPS} [1]"),
        (f"See [it](https://x.example). {BACKUPS}", f"See it. {BACKUPS} [1]"),
        (f"{BACKUPS} `days[2]`\n\n```\nx [2]\n```", f"{BACKUPS} `days[2]` [1]\n\n```\nx [2]\n```"),
        (f"{BACKUPS} See sys.argv[2].", f"{BACKUPS} See sys.argv[2]. [1]"),
    ],
    ids=["unread", "wrong", "none", "own-list", "unread-link", "code", "subscript"],
)
def test_only_what_was_read_is_cited(research, written, settled):
    report = research(written, "--json").json
    assert report["answer"] == f"{settled}\n\n## Sources\n\n1. backups.md"
    assert [it["location"] for it in report["sources"]] == ["backups.md"]


def test_a_report_from_memory_says_so(research):
    run = research("Penguins cannot fly over mountains. [1]")
    assert "[1]" not in run.out and "may come from memory" in run.err


def test_code_in_the_report_is_checked(research, ollama, site, registry):
    install(site, "boats", "1.0", {"boats.py": "def sail(): ..."})
    wrong = "```python\nimport boats\nboats.fly()\n```"
    ollama.will("import boats\nboats.fly()\n```")
    run = research(wrong, "--strict", "--json")
    assert (run.code, run.json["findings"][0]["name"]) == (1, "boats.fly")


def test_each_role_may_have_its_own_model(research, ollama, settings):
    ollama.add_model("reader:1b")
    ollama.add_model("scribe:9b")
    settings('[research.writer]\nmodel = "scribe:9b"')
    research(BACKUPS, "--researcher-model", "reader:1b")
    assert [chat["model"] for chat in ollama.chats] == ["reader:1b"] * 3 + ["scribe:9b"]


def test_with_nothing_gathered_there_is_no_report(agent, ollama, project, site):
    ollama.will("I remember that penguins cannot fly.")
    run = agent("research", "-o", "report.md", "Can penguins fly?")
    assert (run.code, run.out, len(ollama.chats)) == (1, "", 1)
    assert "Nothing could be gathered" in run.err and not (project / "report.md").exists()


def test_a_failed_search_is_not_taken_for_an_empty_one(agent, ollama, server, settings):
    settings(f'[search]\nbackend = "searxng"\nbase_url = "{server.url}"')
    ollama.will("No idea.")
    run = agent("research", "Can penguins fly?")
    assert run.code == 3 and "web_search failed" in run.err


def test_an_existing_file_is_refused_before_any_work(research, ollama, project):
    assert research(BACKUPS, "-o", "backups.md").code == 2
    assert (project / "backups.md").read_text() == BACKUPS and not ollama.chats


PIECES = [BACKUPS, DEPLOYS, " [1]", " [2]", " [3]", " [1-9]", " [2, 5]", " [^2]", "\n", "\n\n- "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_citations_count_from_1_and_each_has_a_source(text):
    cited = Citations([Reading(Source(it, it[:3]), it) for it in (BACKUPS, DEPLOYS)]).settle(text)
    numbers = dict.fromkeys(map(int, re.findall(r"\d+", cited.text)))
    assert list(numbers) == list(range(1, len(cited.sources) + 1))
