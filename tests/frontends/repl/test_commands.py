"""The slash commands, through piped lines."""

import pytest

from tests.support.files import write
from tests.support.ollama import prose, say
from tests.support.services import FakeOpenAI


@pytest.fixture
def chat(agent, ollama):
    return lambda *lines, flags=(): agent("chat", *flags, stdin="\n".join(lines).encode())


def said(service):
    return [message["content"] for message in service.chats[-1]["messages"][1:]]


def saved(agent):
    return [turn["answer"] for turn in agent("sessions", "show", "--json").json["turns"]]


def test_help_and_tools(chat):
    listed = chat("/HELP").out
    names = "help model tools clear compact undo retry save code docs pkg exit"
    assert all(f"/{name}" in listed for name in names.split())
    assert "web_search" in chat("/tools").out
    assert "web_search" not in chat("/tools", flags=["--offline"]).out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_as_people_save_it(agent, ollama, encoding):
    ollama.will("A", "B")
    run = agent("chat", stdin="café\r\n\r\n/etc/hosts is what?\r\n/exit\r\nnever".encode(encoding))
    assert (run.code, said(ollama)) == (0, ["café", "A", "/etc/hosts is what?"])


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("/udno", "/undo?"),
        ("/undo", "Ask something"),
        ("/retry", "Ask something"),
        ("/save", "Ask something"),
        ("/code", "Ask for some code"),
        ("/clear all", "/clear alone"),
        ("/docs", "/docs --help"),
        ("/model a b", "[PROVIDER]"),
        ("", "agent ask"),
    ],
)
def test_a_slip_names_its_fix(chat, line, fix):
    run = chat(line)
    assert (run.code, fix in run.err) == (2, True)


def test_undo_takes_the_turn_from_the_model_and_from_the_disk(agent, chat, ollama, tmp_path):
    ollama.will("A", "B", "C")
    chat("a", "my password", "/undo", "c")
    assert (said(ollama), saved(agent)) == (["a", "A", "c"], ["A", "C"])
    assert not any("password" in it.read_text() for it in (tmp_path / "home").rglob("*.json"))


def test_undo_reaches_into_what_was_compacted(chat, ollama):
    ollama.will(*[prose(300)] * 4)
    chat("first", "second", "third", "/compact", "/undo", "fourth")
    assert "second" in str(said(ollama)) and "third" not in str(said(ollama))


def test_retry_replaces_the_answer_with_a_different_one(agent, chat, ollama):
    ollama.will("A", "B", "C")
    agent("ask", "q", stdin=b"piped fact")
    chat("/retry", "next", flags=["-c"])
    assert ollama.chats[1]["messages"] == ollama.chats[0]["messages"]
    assert [it["options"]["temperature"] for it in ollama.chats] == [0, 0.7, 0]
    assert saved(agent) == ["B", "C"]


def test_a_retry_that_fails_keeps_the_old_answer(agent, chat, ollama):
    ollama.will("A")
    assert (chat("q", "/retry").code, saved(agent)) == (3, ["A"])


def test_clear_starts_anew_and_keeps_the_old(agent, chat, ollama):
    ollama.will("A", "B")
    chat("a", "/clear", "b")
    assert (said(ollama), len(agent("sessions", "--json").json)) == (["b"], 2)


def test_model_changes_the_model_or_the_provider(chat, ollama, provider, monkeypatch):
    other = provider(FakeOpenAI, "theirs")
    monkeypatch.delenv("AGENTCLI_PROVIDER")
    ollama.add_model("small:1b", size=1)
    ollama.will("A", "B")
    other.will("C")
    run = chat("/model", "a", "/model small:1b", "b", "/model my-openai", "c")
    assert "tiny:1b, small:1b" in run.out
    assert [it["model"] for it in ollama.chats + other.chats] == ["tiny:1b", "small:1b", "theirs"]
    assert said(other) == ["a", "A", "b", "B", "c"]


def test_code_and_save_write_files_but_replace_none(chat, ollama, project):
    ollama.will("So:\n```python\nx = 'é'\n```", "No code here.")
    run = chat("a", "b", "/code", '/code "new dir/x.py"', "/save talk.md", "/code talk.md")
    assert (project / "new dir/x.py").read_text(encoding="utf-8") == "x = 'é'\n"
    assert run.out.endswith("No code here.\nx = 'é'\n")
    assert "No code here." in (project / "talk.md").read_text(encoding="utf-8")
    assert (run.code, "exists" in run.err) == (2, True)


def test_docs_and_pkg_use_the_runs_environment_and_no_model(
    chat, ollama, site, registry, monkeypatch
):
    write(site, {"widgets.py": 'def spin():\n    """Turns it round."""'})
    environment = next(it for it in site.parents if (it / "pyvenv.cfg").exists())
    monkeypatch.delenv("VIRTUAL_ENV")
    run = chat("/docs widgets.spin", "/pkg -l javascript no-such", flags=["--python", environment])
    assert "Turns it round." in run.out and "missing" in run.out
    assert (run.code, ollama.chats) == (1, [])


def test_a_package_installed_between_two_questions_is_seen(chat, ollama, site):
    def install(_):
        write(site, {"widgets-2.0.dist-info/METADATA": "Name: widgets\nVersion: 2.0"})
        write(site, {"widgets-2.0.dist-info/RECORD": "widgets.py,,", "widgets.py": ""})
        return say("A")

    ollama.will(install, "B")
    chat("Use widgets", "Use widgets")
    assert ["widgets 2.0 is installed" in it for it in said(ollama)] == [False, False, True]


def test_plain_agent_takes_chats_options_and_without_a_terminal_gives_help(agent, ollama):
    ollama.will("A", "B")
    agent("ask", "a")
    assert agent("-c", stdin=b"b").out == "B\n"
    assert "Usage:" in agent().out
    assert "after the command" in agent("-v", "ask", "hi").err
