"""Steering and stopping a run, in a real terminal."""

import signal

import pytest

from tests.support.files import write
from tests.support.ollama import Held, call, say

ESCAPE, CTRL_C = "\x1b", "\x03"


def messages(model):
    return [(it["role"], it["content"]) for it in model.chats[-1]["messages"][1:]]


def test_a_typed_line_reaches_the_next_step_and_a_command_waits(start, capable):
    terminal, held = start(), Held(call("calculate", expression="6*7"))
    capable.will(held, "It is forty-two.")
    terminal.process.send("Six sevens?\r")
    terminal.wait(held.is_asked.is_set)
    terminal.type("In wörx\x7fds\x1b[A, please\r/mode\rhalf typed", until="> half typed")
    held.let_go()
    terminal.wait(lambda: "The mode is auto" in terminal.text and "% of" in terminal.status)
    assert messages(capable)[-2:] == [("tool", "42"), ("user", "In wörds, please")]
    assert terminal.text.count("> half typed") == 1


def test_a_line_that_comes_during_the_answer_is_answered_too(start, capable):
    terminal, held = start(), Held(say("It is 42."))
    capable.will(held, "Forty-two.", "Yes.")
    terminal.process.send("Six sevens?\r")
    terminal.wait(held.is_asked.is_set)
    terminal.type("In words\r", until="> In words")
    held.let_go()
    terminal.wait_for_prompt()
    terminal.enter("Sure?", until="Yes.")
    said = ["Six sevens?", "It is 42.", "In words", "Forty-two.", "Sure?"]
    assert [text for _, text in messages(capable)] == said


@pytest.mark.parametrize("key", [ESCAPE, CTRL_C])
def test_a_stop_keeps_the_question_the_steps_and_the_drafts(start, capable, project, key):
    terminal = start("--edit")
    capable.will(call("write_file", path="a.txt", content="one"), held := Held(say("Never.")))
    terminal.process.send("Make two files\r")
    terminal.wait(held.is_asked.is_set)
    terminal.type(key, until="Stopped.")
    terminal.wait_for_prompt()
    assert not (project / "a.txt").exists()
    capable.will(call("write_file", path="b.txt", content="two"), "Both are made.")
    terminal.type("/retry\r", until="Write 2 files?")
    terminal.enter("y", until="Wrote 2 files")
    assert messages(capable)[0] == ("user", "Make two files")
    assert ("tool", "Wrote a.txt.") in messages(capable)
    assert [(project / name).read_text() for name in ("a.txt", "b.txt")] == ["one\n", "two\n"]


@pytest.mark.parametrize("stop", [ESCAPE, CTRL_C, signal.SIGKILL, signal.SIGHUP])
def test_ask_goes_on_after_any_stop(start, capable, project, agent, stop):
    write(project, {"a.txt": "1\n2\n3\n4\n5\n6\n"})
    capable.will(call("edit_file", path="a.txt", old="1", new="one"), held := Held(say("Never.")))
    terminal = start("ask", "--edit", "Spell out the first number")
    terminal.wait(held.is_asked.is_set)
    (terminal.process.send if isinstance(stop, str) else terminal.process.kill)(stop)
    terminal.process.read()
    terminal.process.wait()
    assert terminal.process.exitstatus == (130 if isinstance(stop, str) else None)
    write(project, {"a.txt": "1\n2\n3\n4\n5\nsix\n"})
    capable.will("Done.")
    run = agent("ask", "-c", "--yes")
    assert run.code == 0 and "As you left it: Editing is on" in run.err
    assert (project / "a.txt").read_text() == "one\n2\n3\n4\n5\nsix\n"
    assert "Spell out the first number" in messages(capable)[0][1]


def test_a_question_that_is_stopped_before_its_first_step_is_asked_again(start, capable, agent):
    capable.will(held := Held(say("Never.")), "It is 42.")
    terminal = start("ask", "Six sevens?")
    terminal.wait(held.is_asked.is_set)
    terminal.type(ESCAPE, until="agent ask -c")
    assert agent("ask", "-c").out == "It is 42.\n"
    assert messages(capable) == [("user", "Six sevens?")]
    assert len(agent("sessions", "show", "--json").json["turns"]) == 1
    assert agent("ask", "-c").code == 2


def test_editing_is_offered_when_the_request_needs_it(start, capable, project):
    terminal = start()
    capable.will(call("ask_to_edit"), "I would add it.")
    terminal.type("Add a file\r", until="Turn it on, and go on? [y/N]")
    capable.will(call("write_file", path="a.txt", content="one"), "Added.")
    terminal.type("y\r", until="Write a.txt?")
    terminal.enter("y", until="Wrote a.txt")
    assert messages(capable)[0] == ("user", "Add a file") and "edit" in terminal.status


def test_nothing_that_is_pasted_during_a_run_is_a_command(start, capable, project):
    terminal, held = start(), Held(call("calculate", expression="6*7"))
    capable.will(held, "I see.")
    terminal.process.send("Six sevens?\r")
    terminal.wait(held.is_asked.is_set)
    terminal.type("\x1b[200~/clear\r!touch made\r  x\x1b[201~\r!touch made\r", until=">   x")
    held.let_go()
    terminal.wait(lambda: "I see." in terminal.text and "% of" in terminal.status)
    assert messages(capable)[-1] == ("user", "/clear\n!touch made\n  x")
    assert not (project / "made").exists()


def test_a_line_that_is_being_typed_answers_no_question(start, capable, project):
    terminal, held = start("--edit"), Held(call("run_outside", command="touch made; sleep 60"))
    capable.will(held)
    terminal.process.send("Go\r")
    terminal.wait(held.is_asked.is_set)
    terminal.type("use the cop", until="> use the cop")
    held.let_go()
    terminal.wait(lambda: "touch made" in terminal.text)
    terminal.type("y\r", until="outside the sandbox?")
    assert not (project / "made").exists()
    terminal.process.send("y\r")
    terminal.wait((project / "made").exists)
    terminal.type(ESCAPE, until="Stopped.")
    capable.will("I see.")
    terminal.wait(lambda: "% of" in terminal.status)
    terminal.enter("", until="I see.")
    assert "may have done a part" in messages(capable)[2][1]
    assert messages(capable)[-1] == ("user", "use the copy")
