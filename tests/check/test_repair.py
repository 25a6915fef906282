import pytest

from tests.support.ollama import say
from tests.support.server import Reply

START = "Like so:\n\n```python\nimport acme\n"
REWINDS = [
    ("x = acme.in1d(1, 2)", "x = acme.isin", "(1, 2)"),
    ("acme.load('a', sep=';')", "acme.load('a', separator", "=';')"),
    ("from acme import in1d", "from acme import isin", ""),
    ("acme.load('a').applymap(str)", "acme.load('a').mapped", "(str)"),
    ("t = acme.load('a')\nt.append(1)", "t = acme.load('a')\nacme.concat", "([t, 1])"),
    ("def f(table):\n    table.append(1)", "def f(table):\n    acme.concat", "([table])"),
    ("acme.load('a').fill(way='fill_down')", "acme.load('a').fill_down", "()"),
    ("acme.concatt([])", "acme.concat", "([])"),
]


@pytest.mark.parametrize(("wrong", "kept", "rest"), REWINDS)
def test_the_model_goes_on_from_the_right_name(agent, ollama, wrong, kept, rest):
    ollama.will(say(f"{START}{wrong}\n```\n", "Wrong words."), f"{rest}\n```\nDone.")
    run = agent("ask", "--json", "--strict", "In acme, change a Table.")
    first, second = ollama.chats
    assert second["messages"] == [
        *first["messages"],
        {"role": "assistant", "content": START + kept},
    ]
    assert second["tools"] == first["tools"]
    assert run.json["answer"] == f"{START}{kept}{rest}\n```\nDone."
    assert (run.code, run.json["findings"], len(run.json["repairs"])) == (0, [], 1)


@pytest.mark.parametrize(
    ("wrong", "offered"),
    [
        ("acme.load('a').fill(way='any')", "acme.Table.fill_up, acme.Table.fill_down"),
        ("acme.error(1, squared=True)", "acme.root_error"),
    ],
)
def test_no_rewind_where_the_advice_may_not_fit_the_value(agent, ollama, wrong, offered):
    ollama.will(f"{START}{wrong}\n```", "print(1)\n```")
    agent("ask", "Go")
    assert f"These exist: {offered}." in ollama.chats[1]["messages"][-2]["content"]


def test_a_pipe_gets_only_the_final_text(agent, ollama):
    ollama.will(f"{START}acme.in1d(1, 2)\n```", "(1, 2)\n```")
    run = agent("ask", "-x", "Go")
    assert run.out == "import acme\nacme.isin(1, 2)\n"
    assert "acme.in1d → acme.isin" in run.err
    assert "2 names checked against acme 2.0; 1 repaired" in run.err


def test_a_forgotten_import_needs_no_model(agent, ollama):
    ollama.will("```python\nprint(json.dumps(Path()))\n```")
    assert agent("ask", "-x", "Go").out.startswith("import json\nfrom pathlib import Path\nprint")


def test_without_evidence_the_model_is_asked_again_with_the_facts(agent, ollama):
    ollama.will(f"{START}acme.vanished()\n```", "print(1)\n```")
    assert agent("ask", "-x", "Go").out == "print(1)\n"
    assert "acme.vanished is not in acme 2.0" in ollama.chats[1]["messages"][-2]["content"]


@pytest.mark.parametrize(
    "again",
    [
        "import acme\nacme.vanished(), acme.no_such()\n```",
        "I am sorry.",
        Reply({"error": "x"}, 400),
    ],
)
def test_what_stays_wrong_is_said_and_the_best_attempt_kept(agent, ollama, again):
    first = f"{START}acme.vanished()\n```"
    ollama.will(first, again)
    run = agent("ask", "-q", "--strict", "Go")
    assert (run.code, run.out, len(ollama.chats)) == (1, first + "\n", 2)
    assert "line 5: error: acme.vanished" in run.err
    assert "still wrong" in run.err


def test_repairs_are_bounded(agent, ollama):
    ollama.will(f"{START}acme.in1d(1, 2)\n```", *["(1, 2)\nacme.in1d(1, 2)\n```"] * 20)
    run = agent("ask", "Go")
    assert (run.code, len(ollama.chats), "still wrong" in run.err) == (0, 6, True)


def test_no_verify(agent, ollama):
    ollama.will(f"{START}acme.in1d(1, 2)\n```")
    run = agent("ask", "--no-verify", "Go")
    assert ("in1d" in run.out, "checked" in run.err) == (True, False)
