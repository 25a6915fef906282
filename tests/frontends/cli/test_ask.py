from unittest import mock

import pytest

from tests.support.files import saved_as, write
from tests.support.ollama import call, delta, done, lines


def test_a_pipe_gets_only_the_answer(agent, ollama):
    ollama.will(lines(delta(content="Let me see."), done(tool_calls=[])), "unused")
    run = agent("ask", "what", "now")
    assert (run.code, run.out) == (0, "Let me see.\n")
    assert ollama.chats[0]["messages"][-1] == {"role": "user", "content": "what now"}
    assert "tiny:1b" in run.err


def test_json_holds_the_whole_run(agent, ollama, project):
    write(project, {"a.txt": "hello"})
    ollama.will(
        call("read_file", path="a.txt"), lines(done(content="Hi") | {"prompt_eval_count": 9})
    )
    assert agent("ask", "--json", "Go").json == {
        "run": None,
        "example": None,
        "edits": [],
        "answer": "Hi",
        "model": "tiny:1b",
        "session": mock.ANY,
        "steps": [
            {"tool": "read_file", "arguments": {"path": "a.txt"}, "result": "hello", "ok": True}
        ],
        "findings": [],
        "unchecked": [],
        "omissions": [],
        "complete": True,
        "repairs": [],
        "sources": [{"title": "a.txt", "location": "a.txt"}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 14},
    }
    assert all("format" not in chat for chat in ollama.chats)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("Run:\n```bash\necho a very long line\n```\n```python\nx = 1\n```\nDone", "x = 1\n"),
        ("```python\nx = 1\n```\nthen\n```python\ny = 2\n```\n```\n3\n```", "x = 1\n\ny = 2\n"),
        ("1. Do:\n   ```sh\n   ls\n   ```", "ls\n"),
        ("no code here", "no code here\n"),
    ],
)
def test_code_only(agent, ollama, answer, code):
    ollama.will(answer)
    assert agent("ask", "-x", "Go").out == code


def test_quiet_and_verbose(agent, ollama, project):
    write(project, {"a.txt": "one\ntwo\n"})
    ollama.will(*[step for _ in range(3) for step in (call("read_file", path="a.txt"), "Ok")])
    assert agent("ask", "-q", "Go").err == ""
    assert '✓ read_file("a.txt") → 2 lines' in agent("ask", "Go").err
    assert "  two" in agent("ask", "-v", "Go").err


def test_terminal_codes_never_reach_the_output(agent, ollama):
    ollama.will(call("calculate", expression="\x1b[2J1"), "a\x1b]0;title\x07b\x1b[31mc\x9b")
    run = agent("ask", "-v", "Go")
    assert run.out == "abc\n"
    assert "\x1b" not in run.err


@saved_as
@pytest.mark.parametrize("how", ["named", "flag", "piped"])
def test_files_are_attached_however_they_were_saved(agent, ollama, project, save, how):
    data = save("# Café notes\nThe naïve port is 8123.\n")
    write(project, {"docs/Notes.md": data})
    ollama.will("Ok")
    if how == "named":
        agent("ask", "What's in `docs/notes.md`?")
    elif how == "flag":
        agent("ask", "-f", "docs/Notes.md", "Which port?")
    else:
        agent("ask", "Which port?", stdin=data)
    assert "# Café notes\nThe naïve port is 8123.\n" in ollama.chats[0]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "question",
    [
        "See app.py.",
        "(app.py:12)",
        "app.py's job?",
        "@app.py",
        'Is "app.py" ok',
        "./app.py, app.py",
    ],
)
def test_a_named_file_is_attached_once(agent, ollama, project, question):
    write(project, {"app.py": "# MARK"})
    ollama.will("Ok")
    agent("ask", question)
    assert ollama.chats[0]["messages"][-1]["content"].count("MARK") == 1


def test_only_the_flag_attaches_secrets_or_outside_files(agent, ollama, project):
    write(project, {".env": "KEY=hidden", "../outside.txt": "hidden"})
    ollama.will("Ok", "Ok")
    run = agent("ask", "Compare .env and ../outside.txt")
    assert "hidden" not in str(ollama.chats[0])
    assert run.err.count("Not attached") == 2
    agent("ask", "-f", ".env", "-f", "../outside.txt", "Compare")
    assert str(ollama.chats[1]).count("hidden") == 2


def test_project_notes_join_the_system_prompt_within_a_budget(agent, ollama, project):
    write(project, {"AGENTS.md": "Use tabs.\n" + "Filler line.\n" * 5000})
    ollama.will("Ok")
    run = agent("ask", "Go")
    system = ollama.chats[0]["messages"][0]["content"]
    assert "Use tabs." in system
    assert len(system) < 4000
    assert "AGENTS.md was cut" in run.err


def test_project_notes_cannot_link_to_a_secret(agent, ollama, project):
    write(project, {"../key.txt": "hidden"})
    (project / "AGENTS.md").symlink_to("../key.txt")
    ollama.will("Ok")
    agent("ask", "Go")
    assert "hidden" not in str(ollama.chats)


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_the_question_can_be_piped(agent, ollama, arguments):
    ollama.will("Ok")
    agent("ask", *arguments, stdin=b"Why?\n")
    assert ollama.chats[0]["messages"][-1]["content"] == "Why?"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "no question"),
        (["-f", "absent.txt", "Go"], "absent.txt"),
        (["-f", ".git", "Go"], ".git"),
        (["-f", "image.bin", "Go"], "binary"),
        (["-f", "huge.txt", "Go"], "10 MB"),
        (["--max-steps", "-1", "Go"], "--max-steps"),
        (["--nonsense"], "--nonsense"),
        (["-p", "nobody", "Go"], "nobody"),
        (["word " * 20_000], "does not fit"),
    ],
)
def test_bad_usage_is_exit_2_and_reaches_no_model(agent, ollama, project, arguments, cause):
    write(project, {"image.bin": b"\x89PNG\r\n" + bytes(range(256)), "huge.txt": b"a" * 11_000_000})
    run = agent("ask", "--json", *arguments)
    assert run.code == 2
    assert cause in run.json["error"]["message"]
    assert run.json["error"]["hint"]
    assert not ollama.chats
