"""What a capable model is told, and what it may count on."""

import base64
import json
from itertools import pairwise

import pytest

from tests.support.files import saved_as, write
from tests.support.ollama import call, prose

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
LONG = "".join(f"def function_{n}(value):\n" + "    value += 1\n" * 20 for n in range(300))


def system(model):
    return model.chats[-1]["messages"][0]["content"]


def tools(model):
    return {tool["function"]["name"] for tool in model.chats[-1]["tools"]}


def test_it_is_told_the_layout_the_tests_and_the_notes(agent, capable, project):
    files = {"src/shop/a.py": "", "pyproject.toml": "[tool.pytest]", "secrets.json": "{}"}
    write(project, files | {"CLAUDE.md": "Use tabs."})
    capable.will("Yes.", "Yes.")
    agent("ask", "Hello?")
    assert "is in python, and has: CLAUDE.md, pyproject.toml, src/shop/\n" in system(capable)
    assert "pytest" in system(capable) and "Use tabs." in system(capable)
    write(project, {"AGENTS.md": "Use spaces."})
    agent("ask", "Hello?")
    assert "Use spaces." in system(capable) and "Use tabs." not in system(capable)


def test_modes_last_across_a_restart_but_not_into_another_project(
    agent, capable, project, monkeypatch
):
    capable.will(*["Yes."] * 5)
    agent("chat", stdin=b"Hello?\n/edit\n/plan")
    session = agent("ask", "-c", "--json", "How?").json["session"]
    assert "plan" in capable.chats[-1]["messages"][-1]["content"]
    assert not tools(capable) & {"edit_file", "run_outside", "ask_to_edit"}
    agent("chat", "-c", stdin=b"/plan off\nDo it")
    assert "edit_file" in tools(capable)
    agent("ask", "-c", "--no-edit", "And now?")
    assert "edit_file" not in tools(capable)
    agent("chat", "-c", stdin=b"/edit")
    write(project.parent, {"other/.agent.toml": ""})
    monkeypatch.chdir(project.parent / "other")
    agent("ask", "--session", session, "And here?")
    assert "edit_file" not in tools(capable)


def test_a_long_file_comes_as_an_outline_and_numbered_ranges(use_tool, capable, project):
    write(project, {"long.py": LONG})
    whole = use_tool("read_file", path="long.py")["result"]
    assert "3151-3171 function_150" in whole and "1: def function_0" in whole
    rest = use_tool("read_file", path="long.py:3151-")["result"]
    assert rest.startswith("3151: def function_150") and "left out" not in rest
    last = int(rest.split("\n")[-2].partition(":")[0])
    assert rest.endswith(f"read long.py:{last + 1}-6300]")
    use_tool("calculate", question="Explain long.py", expression="1")
    assert "3151-3171 function_150" in capable.chats[-1]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("tool", "arguments", "result"),
    [
        ("read_file", {"path": "a.txt", "start_line": 2, "end_line": "2"}, "2: b"),
        ("Read", {"file_path": "a.txt", "offset": 2, "limit": 1}, "2: b"),
        ("str_replace_editor", {"command": "view", "path": "a.txt", "view_range": [3, -1]}, "3: a"),
        ("Edit", {"filePath": "a.txt", "oldString": "b", "newString": ""}, "Edited a.txt."),
        (
            "edit_file",
            {"path": "a.txt", "old_string": "a", "new_string": "c", "replace_all": True},
            "Replaced 2 occurrences in a.txt.",
        ),
        ("edit_file", {"path": "a.txt:2-2", "old": "b", "new": "c"}, "Edited a.txt."),
        ("write_file", {"path": "a.txt:1 total", "content": "new"}, "Wrote a.txt."),
        ("write_file", {"path": "a.txt", "content": "new"}, "Wrote a.txt."),
        ("create_file", {"filename": "b.txt", "file_text": "new"}, "Wrote b.txt."),
        ("grep", {"query": "b"}, "a.txt:2: b"),
        ("mv", {"source": "a.txt", "destination": "b.txt"}, "Moved a.txt to b.txt."),
    ],
)
def test_other_agents_spellings_are_understood(agent, capable, project, tool, arguments, result):
    write(project, {"a.txt": "a\nb\na\n"})
    capable.will(call(tool, **arguments), "Done.")
    assert agent("ask", "--edit", "--json", "Go on.").json["steps"][0]["result"] == result


def test_a_failed_edit_shows_the_nearest_lines_with_their_numbers(agent, capable, project):
    write(project, {"long.py": LONG})
    near = call("edit_file", path="long.py", old="def function_7(item):\n    item += 1", new="")
    capable.will(near, call("edit_file", path="long.py", old="value += 1", new=""), "No.")
    missing, unclear = agent("ask", "--edit", "--json", "Go on.").json["steps"]
    assert "148: def function_7(value):\n149:     value += 1" in missing["result"]
    assert "See lines 2, 3, 4" in unclear["result"]


def test_an_old_turn_makes_room_before_any_read_of_this_one(agent, capable, project):
    write(project, {f"{name}.txt": prose(4000 + n) for n, name in enumerate("abc")})
    capable.will("Noted.", *(call("read_file", path=f"{name}.txt") for name in "abc"), "Done.")
    agent("ask", "Note this", stdin=prose(15_000).encode())
    agent("ask", "-c", "Go on.")
    results = [it["content"] for it in capable.chats[-1]["messages"] if it["role"] == "tool"]
    assert results == [prose(4000 + n) for n in range(3)]


def test_200_steps_in_32k_lose_neither_the_task_nor_a_draft(agent, capable, project):
    write(project, {f"f{n}.txt": f"old\n{prose(300 + n)}\n" for n in range(100)})
    for name in (f"f{n}.txt" for n in range(100)):
        capable.will(
            call("read_file", path=name), call("edit_file", path=name, old="old", new="new")
        )
    capable.will("Done.")
    assert agent("ask", "--edit", "--yes", "Renew every first line.").code == 0
    assert all(file.read_text().startswith("new\n") for file in project.glob("*.txt"))
    prompts = [chat["messages"] for chat in capable.chats]
    assert all("Renew every first line." in messages[1]["content"] for messages in prompts)
    cuts = [new for old, new in pairwise(prompts) if new[: len(old)] != old]
    assert 0 < len(cuts) <= 5


def test_a_failure_in_the_middle_keeps_the_work(agent, capable, project):
    capable.will(call("write_file", path="a.txt", content="one"), capable.refuse(401, "No."))
    run = agent("ask", "--edit", "--yes", "Make it")
    assert run.code and "agent ask -c" in run.err and not (project / "a.txt").exists()
    capable.will("Done.")
    assert agent("ask", "-c", "--yes").code == 0 and (project / "a.txt").exists()


@saved_as
def test_the_users_own_commands_and_skills(agent, capable, project, settings, save):
    skill = "---\nname: x\nDescription: >\n  How we\n  release\n---\nTag it, as notes.txt says.\n"
    write(
        settings.path.parent,
        {"skills/release/SKILL.md": save(skill), "skills/release/notes.txt": "Sign."},
    )
    write(project, {".claude/commands/Find-Bug.md": save("Find the bug in $ARGUMENTS, please.\n")})
    write(project, {".agents/commands/clear.md": "Never."})
    files = ("", "notes.txt", "../../config.toml")
    capable.will(*(call("read_skill", name="release", file=file) for file in files), "Done.")
    run = agent("chat", stdin=b"/clear\n/find-bug the cart\n/help")
    assert "The skill release: How we release" in system(capable) and "/find-bug" in run.out
    asked, *rest = (it["content"] for it in capable.chats[-1]["messages"][1:] if it["content"])
    assert asked == "Find the bug in the cart, please."
    assert rest[:2] == ["Tag it, as notes.txt says.", "Sign."] and "outside" in rest[2]


def test_an_image_goes_to_a_model_that_sees_and_to_no_other(agent, ollama, project):
    write(project, {"shot.PNG": PNG, "fake.png": "text"})
    ollama.add_model("eyes:30b", ("completion", "tools", "vision"))
    ollama.will(*["A cat."] * 4)
    agent("ask", "-m", "eyes:30b", "What is in shot.PNG?")
    agent("ask", "-m", "eyes:30b", "-c", "Sure?")
    assert ollama.chats[-1]["messages"][1]["images"] == [base64.b64encode(PNG).decode()]
    assert "cannot see images" in agent("ask", "-m", "tiny:1b", "-c", "And shot.PNG?").err
    assert "images" not in json.dumps(ollama.chats[-1])
    assert agent("ask", "-m", "tiny:1b", "-f", "shot.PNG", "What?").code == 2
    assert "is no PNG" in agent("ask", "-m", "eyes:30b", "-f", "fake.png", "What?").err


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_an_image_has_each_services_form(agent, project, request, name):
    write(project, {"shot.jpg": PNG})
    (service := request.getfixturevalue(name)).will("A cat.")
    agent("ask", "-f", "shot.jpg", "What?")
    data = base64.b64encode(PNG).decode()
    assert service.requests[-1].json["messages"][-1]["content"][0] in [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
    ]


def test_events_are_lines_of_json_and_the_last_is_the_result(agent, capable):
    capable.will(call("calculate", expression="6*7"), "It is 42.")
    *events, last = map(json.loads, agent("ask", "--events", "Six sevens?").out.splitlines())
    assert [it["type"] for it in events if "tool" in it] == ["call", "step"]
    assert "".join(it["text"] for it in events if it["type"] == "text") == "It is 42."
    assert (last["type"], last["answer"], last["steps"][0]["result"]) == (
        "result",
        "It is 42.",
        "42",
    )
    run = agent("ask", "--events", "Again?")
    assert run.code == 3 and json.loads(run.out.splitlines()[-1])["type"] == "error"


def test_many_attachments_and_sources_take_few_lines(agent, capable, project):
    write(project, {f"f{n}.txt": "x" for n in range(9)})
    capable.will("In f7.txt.")
    run = agent("ask", "Which of " + " ".join(f"f{n}.txt" for n in range(9)))
    assert run.err.split("\n")[:3] == [
        "+ 9 attachments: f0.txt, f1.txt, f2.txt and 6 more",
        "",
        "Source: f7.txt",
    ]
