import pytest

from tests.support.files import write
from tests.support.ollama import call

BUG = "def double(number):\n    return number + 2\n"
FIX = BUG.replace("+", "*")
TEST = "from maths import double\n\n\ndef test_double():\n    assert double(5) == 10\n"
PYTEST = "pytest -q -p no:hypothesispytest -p no:xdist -p no:anyio -p no:respx"
PLAIN = "python -c 'import test_maths as it; it.test_double()'"


def fenced(code):
    return f"```python\n{code}\n```"


def last_said(ollama):
    return ollama.chats[-1]["messages"][-1]["content"]


@pytest.fixture
def ask(agent, ollama):
    ollama.goal = "change"

    def run(flags, *replies, question="Help."):
        ollama.will(*replies)
        done = agent("ask", "--json", *flags, question)
        assert not ollama.script
        return done

    return run


@pytest.fixture
def bug(project):
    write(project, {"maths.py": BUG, "test_maths.py": TEST})
    return project / "maths.py"


def test_no_tool_that_runs_or_edits_is_offered_unless_asked(ask, ollama):
    ask([], "Fine.")
    assert not {"run_command", "edit_file"} & {
        tool["function"]["name"] for tool in ollama.chats[0]["tools"]
    }


def test_a_failure_goes_back_short_and_with_the_real_signature(ask, ollama, agent):
    wrong, right = (f"import textwrap\nprint(textwrap.indent({it}, '>'))" for it in ("7", "'a'"))
    answer = ask(["--run"], fenced(wrong), fenced(right)).json
    assert (answer["answer"], answer["run"]["output"]) == (fenced(right), ">a")
    assert "line 3: print(textwrap.indent(7, '>'))\nAttributeError: 'int'" in last_said(ollama)
    assert "signature: textwrap.indent(text, prefix, predicate=None)" in last_said(ollama)
    assert "textwrap.py" not in last_said(ollama)
    ollama.will("Ok.")
    agent("ask", "-c", "Thanks.")
    kept = [it["content"] for it in ollama.chats[-1]["messages"][1:]]
    assert kept == ["Help.", fenced(right), "Thanks."]


def test_repairs_are_bounded_and_what_fails_is_shown_as_failing(ask):
    run = ask(["--run", "--strict"], *(fenced(f"{number} / 0") for number in range(4)))
    assert (run.code, run.json["run"]["status"]) == (1, "failed")
    assert run.json["answer"] == fenced("0 / 0") and "✗ The code fails" in run.err


@pytest.mark.parametrize(
    ("example", "status"),
    [
        ("print(double(4))", "ran"),
        ("from maths import double\ndef double(x): 1 / 0\ndouble(4)", "ran"),
        ("double()", "loaded"),
        ("del x\nprint(8)", "loaded"),
    ],
)
def test_a_function_has_run_only_if_it_was_called(ask, ollama, example, status):
    ollama.calls = [f" 1\n{example}\n```"]
    answer = ask(["--run"], fenced(FIX)).json
    assert (answer["answer"], answer["run"]["status"]) == (fenced(FIX), status)


@pytest.mark.parametrize("code", ["open('absent.csv')", "input()", "print(rows)", "while 1: pass"])
def test_what_no_repair_could_give_is_not_sent_back(ask, settings, code):
    settings("[run]\ntimeout = 0.5" * code.startswith("while"))
    run = ask(["--run", "--strict"], fenced(code))
    assert (run.code, run.json["run"]["status"]) == (0, "unfinished")


def test_the_users_tests_can_import_the_answer(ask, project):
    write(project, {"test_maths.py": TEST.replace("maths", "answer")})
    run = ask(["--test", PLAIN], fenced(BUG), fenced(FIX))
    assert run.json["run"]["status"] == "passed" and "Passed your tests" in run.err
    assert not (project / "answer.py").exists()


def test_tests_that_never_meet_the_answer_are_not_said_to_pass(ask):
    run = ask(["--test", "true"], fenced("print(1)"))
    assert run.json["run"]["status"] == "ran" and "Your tests do not apply" in run.err


def test_without_edit_an_answer_is_tested_in_place_but_never_written(ask, bug):
    answer = ask(["--test", PLAIN, "--yes", "-f", "maths.py"], fenced(FIX)).json
    assert (answer["run"]["status"], answer["edits"], bug.read_text()) == ("passed", [], BUG)


def test_a_bug_is_fixed_from_the_failing_tests_alone(ask, ollama, bug):
    flags = ["--edit", "--run", "--test", PYTEST, "--yes"]
    answer = ask(flags, fenced(BUG.replace("+", "-")), fenced(FIX)).json
    assert (answer["run"]["status"], bug.read_text()) == ("passed", FIX)
    first = ollama.chats[0]["messages"][-1]["content"]
    assert f"maths.py:\n```\n{BUG}" in first and "assert 7 == 10" in first
    assert "assert 3 == 10" in last_said(ollama) and "=====" not in last_said(ollama)


def test_yes_does_not_write_what_fails_the_tests(ask, bug):
    run = ask(["--edit", "--test", PLAIN, "--yes"], *[fenced(BUG.replace("+", "-"))] * 4)
    assert bug.read_text() == BUG and "Your tests fail" in run.err
    assert [it["written"] for it in run.json["edits"]] == [False]


def test_of_a_long_file_the_model_gets_the_function_at_fault(ask, ollama, bug):
    others = "".join(f"def other_{number}():\n    pass\n\n\n" for number in range(50))
    bug.write_text(others + BUG)
    ask(["--edit", "--test", PLAIN, "--yes"], fenced(FIX))
    assert BUG in last_said(ollama) and "other_" not in last_said(ollama)
    assert bug.read_text() == others + FIX


def test_a_failing_call_of_a_library_comes_with_its_signature(ask, ollama, bug):
    bug.write_text("import textwrap\ndef double(number):\n    return textwrap.indent(number)\n")
    ask(["--edit", "--test", PLAIN], fenced(FIX))
    assert "The real signature: textwrap.indent(text" in last_said(ollama)


def test_commands_see_the_drafts_and_may_be_repeated_after_an_edit(ask, bug):
    look, edit = {"command": "cat maths.py"}, {"path": "maths.py", "old": "+", "new": "*"}
    calls = call("run_command", **look), call("edit_file", **edit), call("run_command", **look)
    answer = ask(["--edit", "--run"], *calls, "Done.").json
    assert [it["result"] for it in answer["steps"][::2]] == [BUG.strip(), FIX.strip()]
    assert (answer["run"]["status"], bug.read_text()) == ("not-run", BUG)


def test_passing_by_changing_the_tests_is_pointed_out(ask, ollama, bug):
    ollama.goal = "other"
    edit = call("edit_file", path="test_maths.py", old="== 10", new="== 7")
    assert "change the tests themselves" in ask(["--edit", "--test", PLAIN], edit, "Done.").err


SKIPPED = "import pytest\n\n\n@pytest.mark.skip\ndef test_more():\n    assert 0\n"


@pytest.mark.parametrize("flags", ["", " -qq"])
def test_a_new_test_that_is_skipped_has_not_passed(ask, bug, flags):
    bug.write_text(FIX)
    edit = call("edit_file", path="test_more.py", new=SKIPPED)
    run = ask(["--edit", "--test", PYTEST + flags, "--strict"], edit, "Done.")
    assert (run.json["run"]["status"], run.code) == ("skipped", 1) and "Passed" not in run.err


def test_skipping_the_failing_test_is_no_fix(ask, ollama, bug):
    ollama.goal = "other"
    skip = "import pytest\n@pytest.mark.skip\ndef"
    edit = call("edit_file", path="test_maths.py", old="def", new=skip)
    run = ask(["--edit", "--test", PYTEST, "--yes", "--effort", "quick"], edit, "Done.", "Done.")
    assert (run.json["run"]["status"], run.json["edits"][0]["written"], run.code) == (
        "failed",
        False,
        1,
    )


def test_nor_is_deselecting_it(ask, bug):
    bug.with_name("test_other.py").write_text("def test_other(): ...")
    edit = call("edit_file", path="pytest.ini", new="[pytest]\naddopts = -k other")
    run = ask(["--edit", "--test", PYTEST, "--effort", "quick"], edit, "Done.", "Done.")
    assert run.json["run"]["status"] == "failed"


@pytest.mark.parametrize(("command", "status"), [(PYTEST, "failed"), (PLAIN, "skipped")])
def test_a_pipe_does_not_hide_a_failure(agent, ollama, bug, command, status):
    ollama.will(call("edit_file", path="maths.py", old="+", new="-"), "Done.", "Done.")
    flags = ["--edit", "--json", "--effort", "quick", "--test", f"{command} | cat"]
    assert agent("ask", *flags, "Help.").json["run"]["status"] == status


def test_the_models_own_runs_are_not_denied(ask, bug):
    edit = call("edit_file", path="maths.py", old="+", new="*")
    run = ask(["--edit", "--run"], call("run_command", command="false"), edit, "Done.")
    assert "The model ran 1 command" in run.err and "Nothing was run" not in run.err


@pytest.mark.parametrize("goal", ["explain", "other"])
def test_a_question_about_failing_tests_changes_nothing(agent, ollama, bug, goal):
    ollama.goal = goal
    ollama.will(fenced(FIX), "double(1)")
    agent("ask", "--edit", "--yes", "--test", PLAIN, "Why do my tests fail?")
    assert bug.read_text() == BUG


def test_a_broken_off_repair_keeps_the_answer(ask, ollama):
    run = ask(["--run"], fenced("1 / 0"), ollama.refuse(400, "no"))
    assert (run.json["answer"], run.json["run"]["status"]) == (fenced("1 / 0"), "failed")


@pytest.mark.parametrize("status", [400, 503])
def test_a_failed_request_for_an_example_keeps_the_answer(ask, ollama, status):
    ollama.calls = [ollama.refuse(status, "no")] * 2
    run = ask(["--run"], fenced(FIX))
    assert (run.json["answer"], run.json["run"]["status"]) == (fenced(FIX), "loaded")


def test_a_test_command_that_cannot_start_is_bad_usage(ask):
    run = ask(["--edit", "--test", "no-such-runner"])
    assert run.code == 2 and "no-such-runner: not found" in run.err


def test_another_file_that_imports_answer_proves_nothing(ask, project):
    write(project, {"old.py": "import answer"})
    assert ask(["--test", "true"], fenced("print(1)")).json["run"]["status"] == "ran"


def test_a_refused_edit_has_not_passed(ask, bug):
    bug.write_text(FIX)
    wrong = fenced("def double(number):\n    number += 1\n    ...")
    run = ask(["--edit", "--test", PLAIN, "-f", "maths.py"], *[wrong] * 2, question="Fix it.")
    assert (run.json["run"]["status"], run.json["edits"]) == ("not-run", [])


def test_tests_see_an_edit_by_every_way_or_are_not_run(ask, project, settings):
    write(project, {"data/a.txt": "good"})
    (project / "link.txt").symlink_to("data/a.txt")
    edit = {"path": "data/a.txt", "old": "good", "new": "bad"}
    flags = ["--edit", "--test", "grep good link.txt"]
    assert ask(flags, call("edit_file", **edit), *["Done."] * 4).json["run"]["status"] == "failed"
    settings("[run]\nreadable = ['data']")
    assert ask(flags, call("edit_file", **edit), "Done.").json["run"]["status"] == "not-run"


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("def f():\n    yield 1 / 0\nf()", "loaded"),
        ("def f():\n    yield 1\nnext(f())", "ran"),
        ("import asyncio\nasync def f():\n    return 1\nasyncio.run(f())", "ran"),
        ("def f():\n    1 / 0\nhandlers = [f]", "loaded"),
        ("import sys\nsys.exit('usage: x FILE')", "unfinished"),
        ("import threading\nt = threading.Thread(target=input)\nt.start(); t.join()", "unfinished"),
    ],
)
def test_ran_means_that_it_ran(ask, project, code, status):
    write(project, {"src/__init__.py": "", "src/types.py": ""})
    assert ask(["--run", "--no-verify"], fenced(code)).json["run"]["status"] == status


def test_a_mere_copy_of_the_faulty_code_is_asked_for_anew(ask, ollama, bug):
    ask(["--edit", "--test", PLAIN], fenced(BUG), fenced(FIX))
    first, second = ollama.chats
    assert first["messages"] == second["messages"] and second["options"]["temperature"] > 0


def test_the_examples_imports_do_not_hide_a_fault(ask, ollama):
    answer = fenced("import glob\ndef files(): return glob('*')")
    ollama.calls = ["from glob import glob\nprint(files(), glob('*'))\n```"]
    run = ask(["--run", "--effort", "quick"], answer, answer)
    assert run.json["run"]["status"] == "failed"
