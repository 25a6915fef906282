"""Whatever a server does with an unfinished answer, ours is never left cut off or doubled."""

import pytest

from tests.support.server import Reply

OPENING = "Like so:\n\n```python\nimport acme\n\ndef shared(a, b):\n    found = acme."
ENDING = "(a, b)\n    return found\n```\nDone."
WRONG, START = f"{OPENING}in1d{ENDING}", f"{OPENING}isin"
RIGHT = START + ENDING


def repaired(agent):
    run = agent("ask", "--json", "--strict", "Go")
    assert run.code == 0
    return run.json["answer"]


def test_a_template_that_closes_the_turn_gets_a_raw_prompt(agent, ollama):
    ollama.closes_turns = True
    ollama.will(WRONG, "(b, a)\n    return found\n```")
    assert repaired(agent) == START + "(b, a)\n    return found\n```"
    [raw] = [request.json for request in ollama.requests if request.path == "/api/generate"]
    assert raw["raw"] and raw["prompt"].endswith(f"<user>Go<end><assistant>{START}")
    assert raw["options"]["num_ctx"] == ollama.chats[0]["options"]["num_ctx"]  # no reloading


def test_a_model_is_probed_only_once(agent, ollama):
    ollama.will(WRONG, ENDING, WRONG, ENDING)
    assert [repaired(agent), repaired(agent)] == [RIGHT, RIGHT]
    assert sum(b"_debug_render_only" in request.body for request in ollama.requests) == 1


MISHAPS = {
    "nothing": lambda ollama: "",
    "only a fence": lambda ollama: "\n```",
    "half a line": lambda ollama: "(a, ",
    "the rest is dropped": lambda ollama: "(a, b)\n```",
    "a fresh answer": lambda ollama: "Sure!\n\n```python\ndef shared(a, b):\n    pass\n```",
    "the same answer": lambda ollama: WRONG,
    "an echo": lambda ollama: RIGHT,
    "twice": lambda ollama: f"{ENDING}\n{RIGHT}",
    "talk": lambda ollama: "I hope that this helps.",
    "a call": lambda ollama: ollama.call("calculate", expression="1"),
    "only thinking": lambda ollama: ollama.think("Hm.", ""),
    "too long": lambda ollama: ollama.run_out("(a, b)\n    for"),
    "broken off": lambda ollama: ollama.break_off("(a, b)\n    ret"),
    "refused": lambda ollama: Reply({"error": "no prefill"}, 400),
}


@pytest.mark.parametrize("mishap", MISHAPS.values(), ids=MISHAPS)
def test_after_a_failed_continuation_the_rename_is_still_put_in(agent, ollama, mishap):
    ollama.will(WRONG, mishap(ollama))
    assert repaired(agent) == RIGHT


@pytest.mark.parametrize("service", ["openai", "anthropic"])
def test_a_service_that_cannot_continue_is_not_asked_to(agent, request, service):
    (fake := request.getfixturevalue(service)).will(WRONG)
    assert (repaired(agent), len(fake.chats)) == (RIGHT, 1)


@pytest.mark.parametrize(("closes_turns", "requests"), [(False, 2), (True, 1)])
def test_llama_cpp_is_asked_whether_it_continues(agent, openai, closes_turns, requests):
    openai.routes["/v1/models"] = Reply({"data": [{"id": "tiny:1b", "owned_by": "llamacpp"}]})
    openai.routes["/apply-template"] = lambda request: Reply(
        {"prompt": request.json["messages"][-1]["content"] + "<end>" * closes_turns}
    )
    openai.will(WRONG, ENDING)
    assert (repaired(agent), len(openai.chats)) == (RIGHT, requests)
    if not closes_turns:
        assert openai.chats[1]["chat_template_kwargs"] == {"enable_thinking": False}


def test_doctor_says_whether_the_model_can_be_rewound(agent, request):
    def repairs():
        return next(line for line in agent("doctor", "--json").json if line["name"] == "Repairs")

    request.getfixturevalue("ollama")
    can = repairs()
    request.getfixturevalue("anthropic")
    assert "cannot" in repairs()["message"] and "cannot" not in can["message"]
