import json
import os
import threading
import time

import pytest

from tests.support.files import write
from tests.support.ollama import call, delta
from tests.support.server import Reply

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")
CTRL_C, CTRL_R, UP, ALT_ENTER = "\x03", "\x12", "\x1b[A", "\x1b\r"


def without_end(hung_up):
    def body():
        try:
            for n in range(3000):
                yield json.dumps(delta(content=f"Rambling {n**2}. ")).encode() + b"\n"
                time.sleep(0.02)
        finally:
            hung_up.set()

    return Reply(body())


def said(ollama):
    return [message["content"] for message in ollama.chats[-1]["messages"][1:]]


def test_a_tool_call_an_interruption_a_failure_and_a_resume(start, ollama):
    terminal, hung_up = start(), threading.Event()
    assert terminal.status.startswith("tiny:1b · ") and terminal.status.endswith("% of 8k")
    ollama.will(call("calculate", expression="6*7"), "It is 42.")
    terminal.enter("Six sevens?", until="It is 42.")
    assert '✓ calculate("6*7") → 42' in terminal.text
    (warm_up,) = ollama.warm_ups
    assert warm_up["messages"][:-1] == ollama.chats[0]["messages"][:-1]
    assert warm_up["tools"] == ollama.chats[0]["tools"]

    ollama.will(call("calculate", expression="1+1"), without_end(hung_up))
    terminal.type("Go on for ever\r", until="Rambling 4.")
    terminal.type(CTRL_C, until="Stopped.")
    terminal.wait_for_prompt()
    assert hung_up.wait(10)

    terminal.enter("/undo", until="1 turn left")

    ollama.will(Reply({"error": "out of system memory"}, 500), "It is 43.")
    terminal.enter("Plus one?", until="/retry")
    terminal.enter("/retry", until="It is 43.")
    history = ["Six sevens?", "", "42", "It is 42.", "Plus one?"]
    assert said(ollama) == history
    assert (terminal.leave(), "agent --session" in terminal.text) == (0, True)

    terminal = start("-c")
    assert "2 turns" in terminal.text and "It is 43." in terminal.text
    ollama.will("It is 44.")
    terminal.type(UP, until="> Plus one?")
    terminal.enter("", until="It is 44.")
    assert said(ollama) == [*history, "It is 43.", "Plus one?"]
    assert "Traceback" not in terminal.text


def test_typing(start, agent, ollama, project):
    write(project, {"src/my report.py": "secret = 7", "src/report.pem": "key"})
    ollama.will("Ok")
    agent("ask", "An old question about walruses")
    terminal = start(columns=40)

    def sent(keys):
        ollama.will("Noted.")
        terminal.enter(keys, until="Noted.")
        return said(ollama)[-1]

    assert sent(f"one{ALT_ENTER}two\\\rthree") == "one\ntwo\nthree"
    assert sent("Fix\\\r```\r  a\r\r```") == "Fix\n```\n  a\n\n```"
    assert sent("\x1b[200~pasted\r\n/exit\r\x1b[31mred\x1b[201~") == "pasted\n/exit\nred"
    assert sent("Is ``` a fence?") == "Is ``` a fence?"
    assert sent(f"{CTRL_R}walr\r") == "An old question about walruses"
    terminal.type(f"dropped{CTRL_C}", until="dropped")
    terminal.wait_for_prompt()
    terminal.type("Read @REP", until="src/my report.py")
    assert "report.pem" not in terminal.text
    assert "secret = 7" in sent("\t\rnow")
    terminal.type("/too", until="/tools")
    terminal.enter("\t", until="calculate")
    terminal.enter("/nonsense", until="no command")
    assert terminal.leave() == 0
