"""Which way a question takes, and what it may cost."""

import itertools
import venv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agentcli
from agentcli.agent.strategy import choose_strategy
from agentcli.agent.task import Task
from agentcli.base.messages import Attachment
from agentcli.languages.common.signatures import Function, defined_in, has_error, signature_in
from agentcli.models.profile import Profile
from tests.support.environments import install
from tests.support.files import write
from tests.support.ollama import call, done, lines, prose, say

SMALL, CAPABLE = (Profile(size, size < 7, 8192, True, True, True) for size in (3, 70))
NEW, CODE = {"function": Function("f", "(a)")}, (Attachment("a.py", ""),)
LIBRARY = {"libraries": ("kiln",)}
TABLE = [
    ({}, "agent"),
    (NEW | LIBRARY, "code"),
    (NEW | LIBRARY | {"uses_libraries": True}, "code"),
    (NEW | LIBRARY | {"has_url": True}, "agent"),
    (NEW | LIBRARY | {"files": CODE}, "agent"),
    (NEW | LIBRARY | {"names_other_language": True}, "agent"),
    (NEW | LIBRARY | {"may_edit": True}, "agent"),
    (NEW | LIBRARY | {"has_question_mark": True}, "ask"),
    (NEW, "ask"),
    (LIBRARY, "ask"),
    ({"matches": CODE}, "ask"),
    (LIBRARY | {"goal": "function"}, "code"),
    (LIBRARY | {"goal": "function", "has_familiar_code": True}, "explain"),
    (LIBRARY | {"goal": "how"}, "explain"),
    (LIBRARY | {"goal": "how", "uses_libraries": True}, "agent"),
    (LIBRARY | {"goal": "fact"}, "agent"),
    ({"pasted": ("f",), "has_error": True}, "debug"),
    ({"pasted": ("f",), "has_error": True, "symbols": CODE}, "agent"),
    ({"may_edit": True, "files": CODE}, "agent"),
    ({"may_edit": True, "names_source": True}, "ask"),
    ({"may_edit": True, "names_source": True, "goal": "change"}, "rewrite"),
    ({"may_edit": True, "names_source": True, "goal": "rename"}, "rename"),
    ({"may_edit": True, "names_source": True, "goal": "explain"}, "agent"),
]
KILN = 'def glaze(pot):\n    "Glaze a pot."\nclass Oven:\n    def fire(self, pot): "Fire a pot."'


@pytest.fixture(autouse=True)
def _kiln(site, registry):
    install(site, "kiln", "2.0", {"kiln.py": KILN})


@pytest.fixture
def first_request(agent, ollama):
    def ask(*arguments, goal="other"):
        ollama.requests.clear()
        ollama.goal, ollama.script[:] = goal, [say("Done.") for _ in range(9)]
        ask.run = agent("ask", "-v", *arguments)
        return ollama.chats[0]

    return ask


def way(chat):
    return "tools" in chat, chat["messages"][-1]["role"] == "assistant"


def tool_names(chat):
    return [tool["function"]["name"] for tool in chat["tools"]]


@pytest.mark.parametrize(("facts", "name"), TABLE)
def test_the_facts_choose_for_a_small_model_and_a_capable_one_keeps_all(facts, name):
    task = Task("", **facts)
    strategy, _ = choose_strategy(SMALL, task, "auto")
    assert ("ask" if strategy.needs_goal else strategy.name) == name
    for profile, mode in ((CAPABLE, "auto"), (SMALL, "agent")):
        strategy, _ = choose_strategy(profile, task, mode)
        assert (strategy.tools, strategy.may_think, strategy.prefill) == ("all", True, False)
        assert not strategy.needs_goal


@pytest.mark.parametrize(
    ("strategy", "wordings"),
    [
        (
            "code",
            "Using kiln, write bake(pot) to fire it.|Con kiln, escribe bake(pot) que la cueza."
            "|Schreib mit kiln bake(pot), das brennt.|Напиши bake(pot) на kiln.|用kiln写bake(pot)。"
            "|kiln: bake(pot, hot). fire it",
        ),
        ("debug", "Fix?|¿Por qué falla?|Was ist falsch?|Почему?|为什么"),
        (
            "agent",
            "What does a.py do?|¿Qué hace a.py?|Was tut a.py?|Что делает a.py?|a.py做什么|„a.py“?",
        ),
    ],
)
def test_the_language_of_a_question_does_not_matter(first_request, project, strategy, wordings):
    write(project, {"a.py": "x = 1\n"})
    pasted = "def f(a):\n    return a + 1\n\nTypeError: no\n" * (strategy == "debug")
    for wording in wordings.split("|"):
        assert ("tools" in first_request(pasted + wording)) == (strategy == "agent")
        assert f"Strategy: {strategy}, since" in first_request.run.err


def test_a_question_about_the_project_gets_its_code_and_the_tools(first_request, project):
    write(project, {"auth.py": "def login(user):\n    return 4711\n"})
    chat = first_request("Show me the code that handles login", goal="place")
    assert "tools" in chat and "4711" in str(chat)
    assert "4711" not in str(first_request("What is a good login page?"))


def test_a_small_model_that_calls_that_code_answers_without_tools(agent, ollama, project):
    write(project, {"auth.py": "class Login:\n    def check_user(self):\n        return 4711\n"})
    ollama.will(call("Login", path="auth.py"), "It returns 4711.")
    run = agent("ask", "--json", "What does check_user do?")
    assert (run.json["steps"], ["tools" in chat for chat in ollama.chats]) == ([], [True, False])


def test_a_question_about_a_library_that_the_project_uses_gets_both(first_request, project):
    write(project, {"shop.py": "import kiln\n\n\ndef shared_oven():\n    return kiln.Oven(4711)\n"})
    chat = first_request("How do I fire the kiln oven that we use?", goal="how")
    assert "tools" in chat and "4711" in str(chat) and "oven.fire(pot)" in str(chat)


@pytest.mark.parametrize("flags", [[], ["--edit"]])
def test_a_follow_up_gets_no_code_for_a_chance_word(first_request, ollama, project, flags):
    write(project, {"hints.py": "def show_suggestion(a):\n    return 4711\n"})
    first_request("Any ideas?")
    assert "4711" not in str(first_request("-c", *flags, "ok, now do your second suggestion"))
    assert not ollama.asides


@pytest.mark.parametrize("question", ["Remove app.py", "Remove app.py. This is important."])
def test_a_small_model_can_remove_a_file(agent, ollama, project, question):
    write(project, {"app.py": "def total(a):\n    return a\n"})
    ollama.will(call("delete_file", path="app.py"), "Done.")
    agent("ask", "--edit", "--yes", question)
    assert "delete_file" in tool_names(ollama.chats[0]) and not (project / "app.py").exists()


def test_a_capable_model_on_this_machine_keeps_tools_and_thinking_in_repairs(agent, ollama):
    ollama.add_model("big:70b", ["completion", "tools", "thinking"])
    code = "```python\nimport kiln\n\ndef bake(pot):\n    return kiln.{}(pot)\n```"
    ollama.will(code.format("roast"), code.format("glaze"))
    assert agent("ask", "-m", "big:70b", "With kiln, write bake(pot).").code == 0
    assert [(*way(chat), chat.get("think")) for chat in ollama.chats] == [(True, False, None)] * 2


@pytest.mark.parametrize(("goal", "code"), [("how", 0), ("function", 1)])
def test_words_are_no_omission_unless_a_function_was_wanted(agent, ollama, goal, code):
    ollama.add_model("big:70b")
    ollama.goal = goal
    ollama.will(*["It waits for the oven."] * 2)
    assert agent("ask", "-m", "big:70b", "My bake(pot) hangs with kiln.").code == code


@pytest.mark.parametrize("model", ["tiny:1b", "big:70b"])
def test_a_library_that_is_ruled_out_is_not_forced_in(agent, ollama, model):
    ollama.add_model("big:70b")
    ollama.goal = "avoid"
    ollama.will(answer := "```python\ndef bake(pot):\n    return 1\n```")
    run = agent("ask", "-m", model, "Write bake(pot) to glaze a pot, without kiln.")
    assert (run.code, run.out) == (0, f"{answer}\n")


def test_a_signature_alone_does_not_force_a_language(first_request):
    assert way(first_request("write add(a, b) in go", goal="function")) == (False, False)


def test_code_that_handles_an_error_has_none(first_request):
    code = "def f(a):\n    try:\n        return int(a)\n    except ValueError:\n        return 0"
    assert "tools" in first_request(f"Write unit tests for this:\n{code}")


@pytest.mark.parametrize("goal", ["change", "rename"])
def test_a_file_is_not_taken_for_its_namesake_function(first_request, project, goal):
    write(project, {"main.py": "def main():\n    return 1\n"})
    assert "move_file" in tool_names(first_request("--edit", "Rename main.py", goal=goal))


@pytest.mark.parametrize("later", ["Sorry, I cannot.", "```bash\nls\n```"])
def test_an_answer_that_gives_up_never_wins(agent, ollama, later):
    ollama.add_model("big:70b")
    ollama.will("```python\nimport kiln\nkiln.roast()\n```", *[later] * 9)
    run = agent("ask", "-m", "big:70b", "--effort=thorough", "Go")
    assert (run.code, "roast" in run.out) == (1, True)


def test_mishaps_between_edits_do_not_use_up_the_budget(agent, ollama, project):
    for number in range(12):
        ollama.will("", call("edit_file", path=f"{number}.txt", new="a"))
    ollama.will("Done.")
    assert agent("ask", "--edit", "--yes", "Go").code == 0
    assert len(list(project.glob("*.txt"))) == 12


def test_a_capable_model_may_look_things_up_for_a_repair(agent, ollama):
    ollama.add_model("big:70b")
    code = "```python\nimport kiln\nkiln.{}(1)\n```"
    ollama.will(code.format("roast"), call("search_docs", query="kiln.glaze"), code.format("glaze"))
    run = agent("ask", "--json", "-m", "big:70b", "Go")
    assert (run.code, [step["ok"] for step in run.json["steps"]]) == (0, [True])


def test_the_mode_overrides_the_choice(first_request, ollama, settings):
    ollama.add_model("big:70b")
    assert way(first_request("--mode", "Agent", "kiln: bake(pot)")) == (True, False)
    assert way(first_request("--mode", "code", "-m", "big:70b", "Count words")) == (False, True)
    settings('[agent]\nmode = "code"')
    assert way(first_request("-m", "tiny:1b", "Hi")) == (False, True)
    assert "since the mode is code" in first_request.run.err


def test_the_mode_can_be_changed_in_the_repl(agent, ollama):
    ollama.will("x = 1", "Hello.")
    agent("chat", stdin=b"/mode code\n/model tiny:1b\nHi\n/mode auto\nHi")
    assert list(map(way, ollama.chats)) == [(False, True), (True, False)]
    for run in (agent("chat", stdin=b"/mode fast"), agent("ask", "--mode", "fast", "Hi")):
        assert run.code == 2 and "auto" in run.err


@pytest.mark.parametrize("question", ["Hi", "kiln: bake(pot)", "Write a JS function add(a, b)"])
def test_a_program_sends_what_the_command_does(first_request, ollama, question):
    first_request(question, goal="function")
    by_command, ollama.script[:] = ollama.chats, [say("Done.") for _ in range(9)]
    ollama.requests.clear()
    agentcli.ask(question)
    assert ollama.chats == by_command


@pytest.mark.parametrize("name", ["ruamel.yaml", "ruamel-yaml", "`ruamel.yaml`,"])
def test_a_package_with_a_dot_in_its_name_is_recognised(first_request, site, name):
    install(site, "ruamel.yaml", "0.18", {"ruamel/yaml/__init__.py": 'def load(a): "Parse YAML."'})
    prompt = str(first_request(f"Parse this with {name} please", goal="how"))
    assert "0.18 is installed" in prompt and "load(a)" in prompt


@pytest.mark.parametrize(
    ("library", "code", "omissions"),
    [
        ("h3", "def bake(pot):\n    return f'{pot}'", ["It does not use h3."]),
        ("h3", "import h3\ndef bake(pot):\n    return pot.strip()", ["It does not use h3."]),
        ("h3", "def bake(pot):\n    return pot.fire(1)", []),  # It is given an object.
        ("h3", "def bake(shelf):\n    return shelf.items()", []),  # It has a class Shelf.
        ("h3", "def bake(pot):\n    return pot.items()", ["It does not use h3."]),
        ("backoff", "def bake(pot):\n    return 1", []),  # That may be a mere word.
    ],
)
def test_an_answer_that_does_without_the_library_is_wrong(
    agent, ollama, site, library, code, omissions
):
    install(site, library, "1.0", {f"{library}.py": f"{KILN}\nclass Shelf:\n def items(self): ..."})
    ollama.goal = "function"
    ollama.will(*[f"```python\n{code}\n```"] * 4)
    run = agent("ask", "--json", f"Write bake(pot) with {library}.")
    assert (run.json["omissions"], run.code) == (omissions, len(omissions))
    assert not (omissions and "✓" in run.err)


def test_no_import_is_put_into_an_indented_method(agent, ollama):
    answer = (
        "Add this to Table:\n\n```python\n    def dump(self):\n        return json.dumps(1)\n```"
    )
    ollama.will(answer)
    run = agent("ask", "--json", "Go")
    assert (run.json["answer"], run.json["repairs"], run.code) == (answer, [], 0)
    assert "import json" in str(run.json["unchecked"])


@pytest.mark.parametrize(("effort", "most"), [("quick", 12), ("normal", 16), ("thorough", 40)])
@pytest.mark.parametrize("flags", [[], ["--mode=agent", "--run", "--max-steps=8"]])
def test_a_model_that_never_mends_its_answer_is_given_up(
    agent, ollama, tmp_path, effort, most, flags
):
    venv.create(real := tmp_path / "real", symlinks=True)
    install(next(real.glob("lib/*/site-packages")), "kiln", "2.0", {"kiln.py": KILN})
    numbers, flags = itertools.count(), [*flags, "--python", real]

    def stubborn(request):
        if "tools" in request.json and next(numbers) % 3:
            return call("calculate", expression=f"{next(numbers)} + 1")
        line = f"kiln.glazed(pot), kiln.roast({next(numbers)})"
        return say(f"```python\nimport kiln\n\ndef bake(pot):\n    return {line}\n```")

    ollama.will(*[stubborn] * 200)
    run = agent("ask", "--effort", effort, *flags, "With kiln, write bake(pot).")
    assert run.code == 1 and "kiln.roast" in run.err
    assert len(ollama.chats) + len(ollama.asides) <= most


def test_a_reply_that_runs_on_is_stopped_even_if_the_server_lets_it(agent, ollama):
    body = (
        f"    {word}{n * n} = {n * 7919 % 1000}\n" for n, word in enumerate(prose(5000).split())
    )
    ollama.will(say("import kiln\n\ndef bake(pot):\n    kiln.glaze(pot)\n", *body))
    run = agent("ask", "--json", "--effort=quick", "With kiln, write bake(pot) in one line.")
    assert ollama.chats[0]["options"]["num_predict"] == 1024
    assert run.json["answer"].count("\n") < 1100 and "length limit" in run.err


@pytest.mark.parametrize(("tokens", "replies"), [(10, 7), (8192, 6)])
def test_long_replies_use_up_the_budget_before_the_requests_do(agent, ollama, tokens, replies):
    def wrong(_):
        line = f"kiln.roast{len(ollama.chats)}()"
        text = f"```python\nimport kiln\n\ndef bake(pot):\n    {line}\n```"
        return lines(done(content=text) | {"eval_count": tokens})

    ollama.will(*[wrong] * 40)
    agent("ask", "--mode=code", "--effort=thorough", "With kiln, write bake(pot) to glaze it.")
    assert len(ollama.chats) == replies


@pytest.mark.parametrize(
    ("question", "signature"),
    [
        ("slug(title): lower-case it", "slug(title)"),
        ("Write pad(ts, size=(80, 24), *, text='a, b').", "pad(ts, size=(80, 24), *, text='a, b')"),
        ("valibot: isList(x: {a: string}[]) -> boolean", "isList(x: {a: string}[])"),
        ("Schreib größe(höhe) bitte", "größe(höhe)"),
        ("Which file(s) use it?", None),
        ("Olá, usuário(a)", None),
        ("Die Zeile(n) ist leer", None),
        ("Do I need close() here?", None),
        ("Why is size('a') 1, and a.b(c) not?", None),
        ("```python\nf(a)\n```", None),
    ],
)
def test_a_signature_is_found_by_its_shape(question, signature):
    function = signature_in(question)
    assert (function and function.signature) == signature


@given(st.text("()\n `:=,*.aEdef r1", max_size=400))
def test_any_question_can_be_read(text):
    function = signature_in(text)
    assert not function or (function.signature in text and not has_error(text))
    assert all(name in text for name in defined_in(text))


@pytest.mark.parametrize(("library", "is_begun"), [("numpy", False), ("kiln", True)])
def test_an_answer_to_statements_on_a_well_known_library_is_not_begun(
    first_request, site, library, is_begun
):
    install(site, "numpy", "2.0", {"numpy.py": KILN})
    question = f"How do I sum these?\n```python\nimport {library}\nrows = [1, 2]\n```"
    last = first_request(question, goal="function")["messages"][-1]
    assert (last["role"] == "assistant") == is_begun
