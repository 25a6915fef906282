"""The commands of one turn work on one copy, in real bubblewrap."""

import json

import pytest

from agentcli.agent.tokens import count_tokens
from tests.support.files import write
from tests.support.ollama import call


def run(command):
    return call("run_command", command=command)


def test_a_later_command_sees_what_an_earlier_one_made(agent, ollama, project):
    ollama.will(run("echo 4711 > made.txt"), run("cat made.txt"), "Done.")
    assert "4711" in agent("ask", "--run", "--json", "Go on.").json["steps"][1]["result"]
    assert not (project / "made.txt").exists()


@pytest.mark.parametrize("window", [8_000, 128_000])
def test_a_change_of_25_steps_fits_any_window(agent, ollama, project, window):
    facts = {"general.architecture": "llama", "llama.context_length": window}
    ollama.add_model("big:70b", model_info=facts)
    names = [f"part{number}.py" for number in range(5)]
    filler = "".join(f"def helper_{at}(value):\n    return value + {at}\n\n\n" for at in range(150))
    write(project, dict.fromkeys(names, f"{filler}LIMIT = 1\nUNIT = 'g'\n"))
    write(project.parent, {"home/config.toml": f"[providers.ollama]\ncontext = {window}"})
    for name in names:
        test = f"python -c 'import {name[:-3]} as it; assert it.LIMIT == 2; print(it.UNIT)'"
        ollama.will(
            call("read_file", path=name),
            call("edit_file", path=name, old="LIMIT = 1", new="LIMIT = 2"),
            run(test),
            call("edit_file", path=name, old="'g'", new="'kg'"),
            run(test),
        )
    ollama.will("Done.")
    found = agent("ask", "-m", "big:70b", "--edit", "--run", "--yes", "--json", "Use kilos.").json
    assert [step["ok"] for step in found["steps"]] == [True] * 25
    assert all((project / name).read_text().endswith("2\nUNIT = 'kg'\n") for name in names)
    for chat in ollama.chats:
        sent = "".join(each["content"] for each in chat["messages"])
        assert "Use kilos." in sent and count_tokens(sent + json.dumps(chat["tools"])) < window
