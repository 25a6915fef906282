"""Every answer is tried in the sandbox that sees no project, and blamed only for its own faults."""

import venv
from pathlib import Path

import pytest

from tests.agent.test_code_requests import END, HEAD, QUESTION, SOURCE
from tests.support.environments import install
from tests.support.files import write
from tests.support.ollama import say


def fenced(code):
    return f"```python\n{code}\n```"


@pytest.fixture
def ask(agent, ollama):
    """The model gives this code, and then these calls. It is not asked to mend anything."""

    def run(code, *calls, flags=(), question="Help."):
        ollama.script[:], ollama.calls = [], list(calls)
        ollama.will(*[code if "```" in code else fenced(code)] * 2)
        return agent("ask", "--json", "--offline", "--effort=quick", *flags, question)

    return run


def test_the_call_and_its_real_result_are_shown(ask):
    run = ask("def double(n):\n    return n * 3", " 4\nprint(double(n))  # Output: 8")
    assert run.json["run"] == {
        "status": "ran",
        "command": "",
        "output": "12",
        "example": "n = 4\ndouble(n)",
    }
    assert "  >>> n = 4\n  >>> double(n)\n  12\n" in run.err and run.code == 0


def test_a_right_answer_costs_one_more_request_which_extends_the_first(ask, ollama):
    ask("def double(n):\n    return n * 2", " 4\ndouble(n)")
    (first,), (call,) = ollama.chats, ollama.asides
    assert call["messages"][:-1] == first["messages"]


@pytest.mark.parametrize(
    "said", ["double(21) should give 42.", "  File 'a', line 1\n    double(21)"]
)
def test_a_call_in_the_question_needs_no_model(ask, ollama, said):
    run = ask("def double(n):\n    return n * 2", flags=["--mode=agent"], question=said)
    assert (run.json["run"]["output"], ollama.asides) == ("42", [])


def test_the_trial_sees_nothing_of_the_project(ask, project):
    write(project, {"notes.txt": "private", "own.py": ""})
    listing = f"import glob\nprint(glob.glob('*.txt'), glob.glob({str(project / '*')!r}))"
    assert ask(listing).json["run"]["output"] == "[] []"
    assert ask("import own").json["run"]["status"] == "unfinished"


@pytest.mark.parametrize("folder", ["/tmp", "/usr", "/etc", "/dev", "/"])
def test_a_trial_works_from_a_folder_that_the_sandbox_needs(ask, monkeypatch, folder):
    if not Path(folder).is_dir():
        pytest.skip("This system has no such folder.")
    monkeypatch.chdir(folder)
    assert ask("print(6 * 7)").json["run"]["output"] == "42"


def test_a_secret_of_the_project_is_hidden_in_an_error_and_in_values(ask, ollama, project):
    token = "ghp_" + "R4nd0mT0k3nV4lu3xYz9QwErTyUiOpAsDfGh"
    write(project, {"notes.txt": f"{'word ' * 14}{token}"})
    code = "text = open('notes.txt').read()\nint(text), 'notes.txt'"
    run = ask(code, flags=["--run"])
    assert run.json["run"]["status"] == "failed"
    assert token[:12] not in run.out + run.err + str(ollama.chats)


def test_finished_code_is_tried_though_the_model_was_stopped_after_it(agent, ollama):
    ollama.will(*[say(fenced("1 / 0"), *["\nAnd so on. "] * 500)] * 2)
    run = agent("ask", "--json", "--offline", "--effort=quick", "Help.")
    assert (run.code, run.json["run"]["status"], "circles" in run.err) == (1, "failed", True)


def test_it_can_be_switched_off(ask, settings, project, agent):
    assert ask("1 / 0", flags=["--no-run"]).json["run"] is None
    assert ask("1 / 0", flags=["--no-verify"]).json["run"] is None
    assert ask("1 / 0").code == 1
    assert agent("ask", "--no-run", "--run", "Go").code == 2
    settings("[run]\ntrial = false")
    assert ask("1 / 0").json["run"] is None
    write(project, {".agent.toml": "[run]\ntrial = true"})
    assert ask("1 / 0").code == 2


def test_with_no_sandbox_nothing_runs_and_nobody_is_asked(ask, monkeypatch):
    monkeypatch.setattr("agentcli.project.sandbox.isolation._probe_error", lambda *_: "no rights")
    run = ask("1 / 0")
    assert (run.code, run.json["run"]["status"]) == (0, "not-run") and "no rights" in run.err


@pytest.mark.parametrize(
    ("body", "call", "status"),
    [
        # No other values could have helped.
        ("return (lambda a, b: a)(x)", "1", "failed"),
        ("return [json][0].parse(x)", "1", "failed"),
        ("return list(map(lambda a, b: a, x))", "[1]", "failed"),
        ("y += 1", "1", "failed"),
        # The values may be at fault.
        ("return x['id']", "{'a': 1}", "raised"),
        ("return x.upper()", "1", "raised"),
        ("raise ValueError(x)", "1", "raised"),
        ("yield 1 / x", "0", "raised"),
        ("return 1 / x", "0\nf(x)\nx = 1", "ran"),
        ("return [it.price for it in x]", "[types.SimpleNamespace(cost=1)]", "raised"),
        ("return x(1)", "lambda a, b: a", "raised"),
        ("return open('out.csv', 'w').write(x + 1)", "'a'", "raised"),
        # The call is at fault.
        ("return x", "Missing()", "loaded"),
        ("return x", "1\nf(x, x)\n```", "loaded"),
        ("return x", "(", "loaded"),
        # It hides an error.
        (
            "try:\n        return [json][0].parse(x)\n    except Exception:\n        return 0",
            "1",
            "failed",
        ),
        ("try:\n        return 1 / x\n    except:\n        return 0", "0", "ran"),
        ("try:\n        return 1 / x\n    except ZeroDivisionError:\n        return 0", "0", "ran"),
        # The sandbox lacks something.
        ("return urllib.request.urlopen(x)", "'http://127.0.0.1:9'", "unfinished"),
        ("return os.environ['TOKEN']", "1", "unfinished"),
        ("return 'Bearer ' + os.getenv('TOKEN')", "1", "unfinished"),
        ("raise RuntimeError('Set your API key.')", "1", "unfinished"),
        ("return sqlite3.connect('shop.db').execute('select * from a')", "1", "unfinished"),
        ("return open(x).read()", "'/data/in.txt'", "unfinished"),
        ("return input(x)", "'?'", "unfinished"),
        ("return settings[x]", "1", "unfinished"),
    ],
)
def test_whose_fault_an_error_is(ask, body, call, status):
    code = f"import json, os, sqlite3, urllib.request\ndef f(x):\n    {body}"
    run = ask(code, f" {call}\nf(x)")
    assert (run.json["run"]["status"], run.code) == (status, status == "failed")
    assert ("may be at fault" in run.err) == (status == "raised")


def test_strict_counts_an_error_on_made_up_values(ask):
    assert ask("def f(x):\n    return 1 / x", " 0\nf(x)", flags=["--strict"]).code == 1


@pytest.mark.parametrize(
    ("code", "call", "output"),
    [
        ("async def f(x):\n    return x + 1", "1", "2"),
        ("def f(x):\n    while True:\n        yield x", "0", str([0] * 20)),
        ("def f(x):\n    return x.year", "datetime(2020, 1, 1)", "2020"),
        ("from __future__ import annotations\ndef f(x: Later):\n    return x", "1", "1"),
        ("def g(x):\n    return 2\ndef f(x):\n    return g(x)\n", "1", "2"),
        ("def f(x):\n    return x", "'\\ud800'", "'\\ud800'"),
    ],
)
def test_a_result_is_shown_whatever_kind_of_function_gives_it(ask, code, call, output):
    assert ask(code, f" {call}\nf(x)\nif (").json["run"]["output"] == output


@pytest.mark.parametrize("is_function", [True, False])
def test_a_file_that_the_code_needs_is_made(ask, is_function):
    make = "'a,b')"  # The line that writes it is begun for the model.
    if is_function:
        run = ask("def f(path):\n    return open(path).read()", " 'rows.csv'\nf(path)", make)
    else:
        run = ask("print(repr(open('rows.csv').read()))", make)
    assert (run.json["run"]["status"], run.json["run"]["output"]) == ("ran", "'a,b'")


@pytest.mark.parametrize(
    "code",
    [
        "from .models import Book",
        "import sys\nname = sys.argv[1]",
        "import json, sys\njson.load(sys.stdin)",
        "import glob\nprint(max(glob.glob('data/*.csv')))",
        "import subprocess\nsubprocess.run(['false'], check=True)",
        "if not len('a'):\n    return None",
        "rows = list(...)",
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0))",
        "import socketserver\nsocketserver.TCPServer(('127.0.0.1', 0), None).serve_forever()",
    ],
)
def test_a_part_of_a_larger_whole_is_not_blamed(ask, code):
    run = ask(code)
    assert (run.code, run.json["run"]["status"]) == (0, "unfinished") and "Stopped" not in run.err


def test_a_call_that_fits_the_new_file_replaces_the_one_made_up_before_it(ask):
    code = "def f(path, at):\n    return open(path).read()[at]"
    run = ask(code, " 'a.txt'\nf(path, 99)", "'ab')\nf('a.txt', 1)")
    assert (run.json["run"]["output"], "99" in run.json["run"]["example"]) == ("'b'", False)


def test_a_method_that_works_does_not_excuse_one_that_never_does(ask):
    code = "class Stack:\n    def push(self): ...\n    def pop(self):\n        return self.item"
    assert ask(code, "s = Stack()\ns.push()\ns.pop()").json["run"]["status"] == "raised"


def test_a_call_that_the_question_wants_refused_is_not_the_only_one(ask):
    code = "def age(text):\n    if text == 'a':\n        raise ValueError\n    return int(text)"
    run = ask(code, " '3'\nage(text)", flags=["--mode=agent"], question="age('a') must raise.")
    assert run.json["run"]["output"] == "3"


@pytest.mark.parametrize(
    "answer",
    [
        fenced("int('a')  # This raises."),
        fenced("def pay(n):\n    raise ValueError(n)\n\npay(1)"),
        f"Wrong:\n{fenced('int(chr(97))')}\nRight:\n{fenced('int(1)')}",
    ],
)
def test_an_error_that_is_shown_on_purpose_is_no_fault(ask, answer):
    run = ask(answer)
    assert (run.code, run.json["run"]["status"]) == (0, "unfinished")


@pytest.mark.parametrize(
    ("line", "is_flagged"),
    [
        ("return sorted(names).sort()[0]", True),
        ("return asyncio.sleep(1, 'a').upper()", True),
        ("return open('a', errors=3)", True),
        ("return re.match('a', 'a').group()", False),  # It may be `None`, and seldom is.
    ],
)
def test_code_that_cannot_be_run_has_its_types_checked(ask, line, is_flagged):
    run = ask(f"import asyncio, re\ndef f(names):\n    {line}", flags=["--no-run"])
    found = [(each["kind"], each["severity"], each["line"]) for each in run.json["findings"]]
    assert (found, run.code) == ([("type", "warning", 4)] * is_flagged, 0)


@pytest.fixture
def bake(agent, ollama, tmp_path, registry):
    venv.create(real := tmp_path / "real", symlinks=True)
    install(next(real.glob("lib/*/site-packages")), "kiln", "2.0", {"kiln.py": SOURCE})

    def run(*replies):
        ollama.will(*replies)
        ollama.calls = [" 'cup'\nbake(pot)"]
        return agent("ask", "--json", "--python", real, QUESTION)

    return run


def test_a_crash_is_mended_from_its_line_and_tried_with_the_same_call(bake, ollama):
    run = bake(HEAD + "    return Oven().fire(pot) / 0", " Oven().fire(pot)")
    told = ollama.chats[1]["messages"][-1]["content"]
    assert "/ 0" not in str(ollama.chats[1]) and "pot is a str: 'cup'" in told
    assert run.json["answer"].endswith(HEAD + "    return Oven().fire(pot)" + END)
    assert (run.json["run"]["output"], run.json["example"]) == ("'fired cup'", None)


def test_a_member_that_only_the_run_finds_missing_is_chosen_anew(bake, ollama):
    run = bake(
        HEAD + "    return locals().get('a', eval('Oven') or Oven)().fire_pot(pot)",
        '"fire"',
        "pot)",
    )
    assert (
        run.json["run"]["output"] == "'fired cup'" and "fire" in ollama.chats[1]["format"]["enum"]
    )


@pytest.mark.parametrize("dodge", [" None", " pot", " hide(pot)"])
def test_a_repair_that_only_stops_the_crash_is_not_taken(bake, dodge):
    wrong = HEAD + "    return Oven().fire(pot) / 0"
    hiding = "try:\n        return Oven().fire(pot) / 0\n    except Exception:\n        return pot"
    dodge += f"\n\ndef hide(pot):\n    {hiding}" * ("hide" in dodge)
    run = bake(wrong, dodge, wrong, wrong)
    assert (run.json["run"]["status"], run.json["answer"]) == ("raised", fenced(wrong))


def test_the_librarys_own_example_follows_an_answer_that_fails(bake):
    run = bake(*[HEAD + "    return Oven().fire(pot) / 0"] * 4)
    assert "runs on kiln 2.0:" in run.err and "  # 'fired cup'" in run.err
    assert run.json["example"]["example"]["ran"] and "✓" not in run.err


def test_a_line_that_is_not_reached_is_named_and_has_its_types_judged(ask, ollama):
    code = "def sign(n: int):\n    if n < 0:\n        return n[0]\n    return 'plus'"
    run = ask(code, " 4\nsign(n)")
    assert "without reaching line 4" in run.err and run.json["run"]["output"] == "'plus'"
    assert [(it["kind"], it["line"]) for it in run.json["findings"]] == [("type", 4)]


def test_a_file_that_the_call_itself_has_made_is_no_excuse(ask):
    code = "def count(db):\n    return db.execute('SELEKT 1')"
    run = ask(code, " __import__('sqlite3').connect('shop.db')\ncount(db)")
    assert run.json["run"]["status"] == "raised"


def test_a_class_that_the_users_own_call_needs_is_made(ask):
    code, question = "def load(data, cls):\n    return cls(**data).at", "load({'at': 3}, Login)"
    made = "class Login:\n    def __init__(self, at):\n        self.at = at"
    run = ask(code, made, flags=["--mode=agent"], question=question)
    assert (run.json["run"]["status"], run.json["run"]["output"]) == ("ran", "3")


@pytest.mark.parametrize("rest", ["", "\nrows.total()", "\nfor it in rows:\n    print(it.total())"])
def test_values_with_no_call_of_the_function_are_followed_by_one(ask, ollama, rest):
    run = ask("def total(rows):\n    return rows['total']", f" {{'total': 3}}{rest}")
    assert (run.json["run"]["status"], run.json["run"]["output"]) == ("ran", "3")
    assert len(ollama.asides) == 1


def test_the_model_finishes_a_call_whose_values_are_not_all_there(ask, ollama):
    run = ask("def add(a, b):\n    return a + b", " 1", "a, 2)")
    assert ollama.asides[1]["messages"][-1]["content"].endswith("a = 1\nadd(")
    assert run.json["run"]["output"] == "3"


def test_a_call_gets_the_import_of_a_librarys_name(ask):
    code, question = "def width(version):\n    return len(version.release)", "Help with packaging."
    run = ask(
        code,
        " Version('1.2')\nwidth(version)",
        flags=["--mode=agent"],
        question=f"{question} Use `packaging`.",
    )
    assert (run.json["run"]["status"], run.json["run"]["output"]) == ("ran", "2")


def test_a_call_ends_before_the_model_goes_on_to_invalid_data(ask):
    run = ask("def f(x):\n    return 1 / x", " 1\nf(x)\n\n# Try f on invalid data\nf(0)")
    assert run.json["run"]["example"] == "x = 1\nf(x)"


@pytest.mark.parametrize(
    ("other", "line"), [("hooks", 3), ("sorted(hooks, key=lambda hook: 0)", 4)]
)
def test_a_lambda_that_takes_the_wrong_arguments_is_blamed_where_it_is_given(ask, other, line):
    code = f"def load(x, cls):\n    hooks = [lambda v: v]\n    return {other}[0](x, cls)"
    run = ask(code, " 1\nload(x, int)")
    assert run.json["run"]["status"] == "raised"
    assert run.json["run"]["output"].startswith(f"line {line}: ")
