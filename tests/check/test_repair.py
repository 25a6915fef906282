import pytest

from tests.support.environments import install, publish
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
    run = agent("ask", "--json", "--strict", "What changes a Table in acme?")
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
        ("acme.error(1, squared=False)", "acme.root_error"),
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
    assert (run.code, len(ollama.chats), "in1d" in run.out) == (0, 6, False)


def test_no_verify(agent, ollama):
    ollama.will(f"{START}acme.in1d(1, 2)\n```")
    run = agent("ask", "--no-verify", "Go")
    assert ("in1d" in run.out, "checked" in run.err) == (True, False)


@pytest.mark.parametrize(
    ("wrong", "hidden"),
    [
        ("acme.vanished()", "try:\n    acme.vanished()\nexcept AttributeError:\n    pass"),
        ("acme.vanished()", "if hasattr(acme, 'vanished'):\n    acme.vanished()"),
        ("acme.isin(1, 2, odd=3)", "try:\n    acme.isin(1, 2, odd=3)\nexcept TypeError:\n    pass"),
        ("import invented_kit", "try:\n    import invented_kit\nexcept ImportError:\n    pass"),
    ],
)
def test_hiding_a_wrong_name_is_no_repair(agent, ollama, wrong, hidden):
    ollama.will(f"{START}{wrong}\n```", f"import acme\n{hidden}\n```")
    run = agent("ask", "--json", "--strict", "Go")
    assert (run.code, len(run.json["findings"]), run.json["repairs"]) == (1, 1, [])


def test_an_attempt_that_cannot_be_checked_does_not_win(agent, ollama, registry):
    registry.routes["/simple/maybe/"] = Reply(status=403)
    ollama.will(first := f"{START}acme.vanished()\n```", "import maybe\nmaybe.vanished()\n```")
    assert agent("ask", "--json", "Go").json["answer"] == first


def test_a_warning_is_repaired_only_if_it_has_a_fix(agent, ollama):
    rest = "(str)\nacme.load(1).invented()\n```"
    ollama.will(f"{START}acme.load(1).maped{rest}", rest)
    run = agent("ask", "--json", "Go")
    assert ("acme.load(1).mapped(str)" in run.json["answer"], len(ollama.chats)) == (True, 2)
    assert [finding["name"] for finding in run.json["findings"]] == ["acme.Table.invented"]


def test_new_arguments_are_put_in_and_not_left_to_the_model(agent, ollama, site, registry):
    today = "def find(by, value=None): ...\n"
    install(site, "web", "2.0", {"web.py": today})
    publish(registry, "web", {"1.0": {"web.py": f"{today}def by_id(a): return find('id', a)"}})
    ollama.will("```python\nimport web\nweb.by_id('user')\n```")
    assert agent("ask", "-x", "Go").out == "import web\nweb.find('id', 'user')\n"
