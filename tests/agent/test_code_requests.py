"""A request for code: the examples before it, the begun answer, and the search for a better one."""

import itertools

import pytest

from tests.support.environments import install
from tests.support.ollama import call, say

KILN = (
    """
class Oven:
    "A kiln that fires pots."
    def fire(self, pot, degrees=900, hold=None, slowly=False):
        """
    + '"""'
    + """Fire a pot in the kiln.

        :param hold: The minutes to keep the heat.
        :param slowly: Whether to avoid cracks.

        >>> Oven().fire("cup", 1200)
        'fired cup'
        """
    + '"""'
    + """
        return f"fired {pot}"
    def cool(self, pot):
        "Let a pot cool."
        return f"cool {pot}"
    def _stoke(self):
        "Fire a pot harder."
def glaze(pot):
    "Glaze a pot."
    return f"glazed {pot}"
@deprecated("Use Oven.fire.")
def burn(pot):
    "Fire a pot."
"""
)
SOURCE = f"def deprecated(note): return lambda function: function\n{KILN}"
QUESTION = "Using kiln, write bake(pot) that fires a pot without cracks."
HEAD = "from kiln import Oven\n\n\ndef bake(pot):\n"
END = "\n```"


@pytest.fixture(autouse=True)
def _kiln(site, registry):
    install(site, "kiln", "2.0", {"kiln.py": SOURCE})


@pytest.fixture
def bake(agent, ollama):
    """Asks `QUESTION`, and the model gives these replies."""

    def ask(*replies, flags=()):
        ollama.will(*replies)
        return agent("ask", "--json", *flags, QUESTION)

    return ask


def last_words(chat):
    return chat["messages"][-1]["content"]


def test_the_answer_is_begun_and_ends_with_its_code(bake, ollama):
    run = bake("(pot):\n    return Oven().fire(pot, slowly=True)\n\n# Example\nbake(1)")
    asked = ollama.chats[0]
    assert last_words(asked) == "```python\nfrom kiln import Oven\n\n\ndef bake"
    assert "Use the signature bake(pot)." in asked["messages"][-2]["content"]
    assert "tools" not in asked and asked["options"]["stop"][0] == "\n```\n"
    assert run.json["answer"] == (
        "```python\nfrom kiln import Oven\n\n\n"
        "def bake(pot):\n    return Oven().fire(pot, slowly=True)\n```"
    )
    assert (run.json["findings"], run.json["repairs"]) == ([], [])


def test_an_example_has_the_parameters_that_bear_on_the_task(bake, ollama):
    run = bake(HEAD + "    return Oven().fire(pot)")
    lesson = ollama.chats[0]["messages"][-2]["content"]
    assert "# kiln.Oven.fire(pot, degrees=900, hold=None, slowly=False)" in lesson
    assert "slowly: Whether to avoid cracks." in lesson and "minutes" not in lesson
    assert 'Oven().fire("cup", 1200)' in lesson
    assert "kiln 2.0: kiln.Oven.fire" in [source["title"] for source in run.json["sources"]]


def test_the_names_that_pasted_code_calls_are_shown_first(agent, ollama):
    code = "import kiln\ndef bake(pot):\n    return kiln.Oven().cool(pot, 1)"
    ollama.will("It takes one.", "def bake(pot): return Oven().cool(pot)")
    run = agent("ask", f"Fire it.\n```python\n{code}\n```\nTypeError: too many arguments")
    assert "cool" in last_words(ollama.chats[0]).split("\n")[2]
    assert run.out.startswith("It takes one.\n\n```python\nfrom kiln import Oven\n")


def test_a_model_that_begins_again_is_not_doubled(bake):
    whole = f"```python\n{HEAD}    return Oven().fire(pot)\n```"
    assert bake(whole).json["answer"] == whole


def test_a_wrong_name_gives_way_to_a_real_one_that_the_model_chooses(bake, ollama):
    run = bake(
        HEAD + "    done = Oven().heat_pot(pot)\n    return done", '"fire"', "pot)\n    return done"
    )
    _, choosing, going_on = ollama.chats
    assert sorted(choosing["format"]["enum"]) == ["cool", "fire"]
    assert "heat_pot" not in str([choosing, going_on])
    assert '    # Oven().fire("cup", 1200)' in last_words(going_on)
    assert last_words(going_on).endswith("\n    done = Oven().fire(")
    assert run.json["answer"].endswith(":\n    done = Oven().fire(pot)\n    return done" + END)
    assert run.json["findings"] == [] and run.json["repairs"][0]["from"] == "kiln.Oven.heat_pot"


def test_no_name_is_forced_that_has_nothing_to_do_with_the_wrong_one(bake, ollama):
    run = bake(HEAD + "    return Oven().zap(pot)", "(pot):\n    return Oven().fire(pot)")
    assert run.code == 0 and not any("format" in chat for chat in ollama.chats)


def test_an_invented_name_finds_the_example_for_the_next_try(agent, ollama, site):
    others = "".join(f'def pot_{n}(pot):\n  "Bake a pot."\n' for n in range(9))
    install(site, "shed", "1.0", {"shed.py": f'{others}def stack_shelves(a):\n  "Pile up."'})
    ollama.will("(pot):\n    return stack(pot)", "(pot):\n    return shed.stack_shelves(pot)")
    agent("ask", "With shed, write bake(pot).")
    first, second = (chat["messages"][-2]["content"] for chat in ollama.chats)
    assert "stack_shelves" not in first and "stack_shelves" in second


def test_a_wrong_line_that_is_copied_from_the_question_is_hidden_from_then_on(agent, ollama):
    code = "from kiln import glaze\ndef shine(pot):\n    return glaze(pot, zz=1)"
    ollama.will("A typo.", code, " glaze(pot)")
    run = agent("ask", f"Why?\n```python\n{code}\n```\nTypeError: no keyword 'zz'")
    assert "zz=1" in str(ollama.chats[1]) and "zz=1" not in str(ollama.chats[2])
    assert run.code == 0 and "def shine(pot):\n    ..." in str(
        ollama.chats[2]["messages"][-2]["content"]
    )


@pytest.mark.parametrize("is_quoted", [True, False])
def test_a_varied_line_is_hidden_only_if_the_traceback_blames_it(agent, ollama, is_quoted):
    line = "    return glaze(pot[1:])"
    code = f"from kiln import glaze\ndef shine(pot):\n{line}"
    frame = f'  File "a.py", line 3, in shine\n{line}\n' * is_quoted
    ollama.will("It needs zz.", code.replace("[1:]", ", zz=2"), " glaze(pot)")
    run = agent("ask", f"Why?\n```python\n{code}\n```\n{frame}TypeError: no good")
    assert ("pot[1:]" not in str(ollama.chats[2])) == is_quoted and "glaze(pot)" in run.out
    assert "needs zz" not in str(ollama.chats[2]) + run.out  # The check has refuted that.


def test_a_follow_up_sees_the_question_whole_again(agent, ollama):
    code = "from kiln import glaze\ndef shine(pot):\n    return glaze(pot, zz=1)"
    ollama.will("A typo.", code, " glaze(pot)", "Yes.")
    agent("ask", f"Why?\n```python\n{code}\n```\nTypeError: no keyword 'zz'")
    agent("ask", "-c", "Sure?")
    assert "TypeError: no keyword" in str(ollama.chats[-1])


def test_a_function_that_is_hidden_in_a_class_is_missing(agent, ollama):
    ollama.goal = "function"
    ollama.will("class Maths:\n    def double(self, n):\n        return 2 * n")
    run = agent("ask", "--json", "--effort=quick", "Write double(n) in Python.")
    assert run.json["omissions"] == ["It does not define double."]


def test_a_model_that_fails_is_followed_by_a_stronger_ones_name(bake, monkeypatch):
    monkeypatch.setattr("agentcli.models.setup.stronger.room_for_weights", lambda: 6e9)
    wrong = bake(HEAD + "    return Oven().zap(pot)", flags=["--effort=quick"])
    assert "room for qwen3:8b" in wrong.err
    assert "stronger" not in bake(HEAD + "    return Oven().fire(pot)").err


def test_another_language_in_passing_does_not_take_the_question_over(agent, ollama):
    ollama.will("Use glaze.")
    agent("ask", "Our JS team wants pots glazed. Can you do shine(pot) with kiln?")
    assert "kiln 2.0 is installed" in str(ollama.chats[0]) and "```java" not in str(ollama.chats)


@pytest.mark.parametrize("nothing", ["", END])
def test_a_rewrite_that_guts_the_function_is_no_repair(bake, nothing):
    run = bake(HEAD + "    return Oven().roast(pot)", nothing, flags=["--strict"])
    assert (run.code, run.json["repairs"]) == (1, [])


def test_code_that_is_cut_off_is_not_passed(bake, ollama):
    run = bake(ollama.run_out(HEAD + "    oven = Oven()"), flags=["--strict", "--effort=quick"])
    assert (run.code, run.json["complete"]) == (3, False)


def test_a_name_that_the_function_never_defines_is_a_warning(bake):
    run = bake(HEAD + "    return Oven(), shelf.first", flags=["--effort", "quick"])
    assert [finding["name"] for finding in run.json["findings"]] == ["shelf"]


def test_quick_effort_reports_without_asking_again(bake, ollama):
    run = bake(HEAD + "    return Oven().roast(pot)", flags=["--effort", "Quick", "--strict"])
    assert (run.code, len(ollama.chats)) == (1, 1)


def test_an_unknown_effort_is_refused(agent):
    run = agent("ask", "--effort", "heroic", "Hi")
    assert run.code == 2 and "effort" in run.err and "thorough" in run.err


def test_a_right_answer_costs_one_request_at_any_effort(bake, ollama):
    run = bake(HEAD + "    return Oven().fire(pot)", flags=["--strict", "--effort=thorough"])
    assert (run.code, len(ollama.chats)) == (0, 1)


def test_a_library_that_is_ruled_out_is_not_imported_for_the_model(bake, ollama):
    ollama.goal = "avoid"
    bake("def bake(pot): return pot")
    assert last_words(ollama.chats[0]) == "```python\n"


def test_a_library_is_seen_in_a_compound_word(agent, ollama):
    ollama.will("def shine(pot): return kiln.glaze(pot)")
    assert "kiln 2.0 is installed" in agent(
        "ask", "Schreibe shine(pot) mit kiln-Glasur."
    ).err + str(ollama.chats)


def test_a_forgotten_import_is_taken_from_the_library_that_was_named(agent, ollama):
    ollama.will("def shine(pot):\n    return glaze(pot)")
    run = agent("ask", "-x", "Using kiln, write shine(pot) that glazes a pot.")
    assert run.out.startswith("from kiln import glaze\n") and len(ollama.chats) == 1


def test_thorough_effort_samples_until_an_answer_has_no_fault(bake, ollama):
    samples = itertools.count()
    wrong, right = (
        HEAD + "    return Oven().fire(pot, gently=1)",
        HEAD + "    return Oven().fire(pot)",
    )
    generate = ollama.routes["/api/generate"]

    def right_when_sampled(request):
        is_sample = request.json["options"]["temperature"] > 0 and next(samples) > 2
        ollama.script[:] = [say(right if is_sample else f"```python\n{wrong}\n```")]
        return generate(request)

    ollama.routes["/api/generate"] = right_when_sampled
    assert bake("").code == 1
    assert bake("", flags=["--effort=thorough"]).json["answer"] == f"```python\n{right}\n```"


def test_a_parameter_has_the_class_that_the_question_gives_it(agent, ollama):
    ollama.will("def heat(ov):\n    return ov.roast(1)")
    flags = ["--json", "--effort", "quick"]
    run = agent("ask", *flags, "Write heat(ov) that fires a pot in a kiln oven.")
    assert [finding["name"] for finding in run.json["findings"]] == ["kiln.Oven.roast"]


def test_a_question_on_how_gets_the_docs_and_may_answer_in_words(agent, ollama):
    ollama.goal = "how"
    ollama.will("Call glaze.")
    assert agent("ask", "How do I glaze a pot with kiln?").out == "Call glaze.\n"
    assert "kiln.glaze(pot)" in last_words(ollama.chats[0]) and "tools" not in ollama.chats[0]


def test_an_answer_without_the_function_is_asked_for_again(agent, ollama):
    ollama.goal = "function"
    ollama.will("```\ndef twice(n): return 2 * n  # double it\n```", "def double(n): return 2 * n")
    run = agent("ask", "-x", "Write double(n).")
    assert "twice" not in str(ollama.chats[1])
    assert run.out == "def double(n): return 2 * n\n"


def test_a_function_that_stays_missing_is_reported(agent, ollama):
    ollama.goal = "function"
    ollama.will("x = 1", "x = 2")
    run = agent("ask", "Write double(n).")
    assert run.code == 1 and "It does not define double." in run.err


def test_a_call_of_the_function_to_write_ends_the_tools(agent, ollama):
    ollama.will(call("double", n="2"), "```python\ndef double(n): return 2 * n\n```")
    run = agent("ask", "--json", "Write double(n) for this project.")
    assert "tools" in ollama.chats[0] and "tools" not in ollama.chats[1]
    assert run.json["steps"] == [] and "def double" in run.json["answer"]


@pytest.mark.parametrize("stray", ["Action: none", "Action:", "Thought: easy\nAction: answer"])
def test_a_bare_action_is_no_answer(agent, ollama, stray):
    ollama.will(stray, "Paris.")
    assert agent("ask", "What is the capital of France?").out == "Paris.\n"


@pytest.mark.parametrize(
    ("line", "is_flagged"),
    [
        ("pot.polish_up()", True),
        ("pot.cool()", False),  # Another class of the library has it.
        ("pot.removeprefix('a')", False),
        ("pot.cracks()", False),  # The question has the word.
        ("pot.polish_up", False),  # It may be data.
    ],
)
def test_a_method_that_no_library_spells_gets_a_warning_on_any_value(bake, line, is_flagged):
    code = f"from kiln import glaze\n\n\ndef bake(pot):\n    return glaze({line})"
    findings = bake(code, flags=["--effort", "quick"]).json["findings"]
    assert ["polish_up" in each["message"] for each in findings] == [True] * is_flagged


def test_a_draft_that_goes_round_in_circles_gives_way_to_another(bake):
    endless = say("def bake(pot):\n", *["    pot.heat = True\n", "    pot.cold = False\n"] * 500)
    run = bake(endless, HEAD + "    return Oven().fire(pot)")
    assert run.json["answer"].endswith("return Oven().fire(pot)" + END)
    assert run.code == 0 and "circles" not in run.err


def test_endless_code_is_shown_as_cut_off_and_never_as_an_empty_reply(agent, ollama):
    ollama.goal = "function"
    ollama.will(*(say("def f(a):\n", *["    a.heat = True\n"] * 500) for _ in range(3)))
    run = agent("ask", "--strict", "Write f(a) in Python that heats a.")
    assert (run.code, len(ollama.chats)) == (3, 2)
    assert "circles" in run.err and 100 < len(run.out) < 1000


def test_the_model_is_told_of_a_wrong_name_in_pasted_code(agent, ollama):
    ollama.will("Use fire.")
    agent("ask", "Why does this fail?\n```python\nfrom kiln import Oven\nOven().heat(pot)\n```")
    told = last_words(ollama.chats[-1])
    assert "kiln.Oven.heat is not in kiln 2.0" in told and "not defined" not in told


@pytest.mark.parametrize(
    ("question", "read", "name"),
    [
        ("Fire a pot with kiln. Call it bake_pot, pot in, text out.", "kiln", "bake_pot"),
        ("用kiln写一个函数bakePot来烧制", "none", "bakePot"),
        ("Die Funktion brennen soll mit kiln einen Topf brennen.", "brennen", "brennen"),
        ("A function that fires a pot with kiln, please.", "roast", "heat"),
        ("A function that fires a pot with kiln, please.", "kiln", "heat"),
        ("A function for kiln that fires a pot, as glaze would.", "glaze", "heat"),
        ('A function for kiln that fires a pot such as "tea_cup".', "none", "heat"),
        ("A function heat for kiln, which my_shop will call.", "none", "heat"),
    ],
)
def test_a_function_gets_the_name_that_the_prose_gives(agent, ollama, question, read, name):
    ollama.goal, ollama.new_name = "function", read
    ollama.will(
        "```python\nfrom kiln import Oven\n\ndef heat(pot):\n    return Oven().fire(pot)\n```"
    )
    assert f"def {name}(pot):" in agent("ask", question).out


@pytest.mark.parametrize(
    ("body", "omissions"),
    [
        (
            "    # Fixed\n    n = len(pot)\n\n    pot.cool()",
            ["It does not change the code that fails."],
        ),
        ("    n = len(pot)", []),
        ("    n = len(pot)\n    print(pot)", []),
    ],
)
@pytest.mark.parametrize("pasted", ["```\n{}\n```", '{}\n\n  File "a.py", line 3, in bake'])
def test_code_that_fails_may_not_be_handed_back_as_it_was(agent, ollama, pasted, body, omissions):
    code = "def bake(pot):\n    n = len(pot)\n    pot.cool()"
    ollama.will("It fails.", f"def bake(pot):\n{body}\n```")
    run = agent("ask", "--json", "--effort=quick", f"{pasted.format(code)}\nAttributeError: cool")
    assert run.json["omissions"] == omissions


@pytest.mark.parametrize("body", ["heat = 1\n    return heat", "return pot.heat()"])
def test_a_function_keeps_a_name_that_also_means_something_else(agent, ollama, body):
    ollama.goal = "function"
    ollama.will(f"```python\ndef heat(pot):\n    {body}\n```")
    run = agent("ask", "--effort=quick", "Fire a pot with kiln. Call it bake_pot.")
    assert f"def heat(pot):\n    {body}" in run.out


@pytest.mark.parametrize(("head", "has_tools"), [("from kiln import glaze\n", False), ("", True)])
def test_failing_code_that_imports_the_library_settles_the_language(agent, ollama, head, has_tools):
    ollama.will(*["Use glaze."] * 4)
    code = f"{head}def shine(pot):\n    return glaze(pot, zz=1)"
    agent("ask", "--effort=quick", f"From Java to kiln:\n```\n{code}\n```\nTypeError: no 'zz'")
    assert ("tools" in ollama.chats[0]) == has_tools
