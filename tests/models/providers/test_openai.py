import itertools
import json

import pytest
import respx
from hypothesis import given
from hypothesis import strategies as st
from msgspec import convert

from agentcli.models.providers.openai.stream import StreamChunk, read_reply
from tests.support.server import Reply
from tests.support.services import EVENT_STREAM, FakeOpenAI


def listing(*names, **facts):
    return Reply({"data": [{"id": name} | facts for name in names]})


def whole_call(call_id, arguments, **extra):
    return {
        "tool_calls": [
            {"id": call_id, "function": {"name": "calculate", "arguments": arguments}} | extra
        ]
    }


@given(st.lists(st.dictionaries(st.text("abc", min_size=1), st.text()), max_size=3), st.data())
def test_fragments_give_the_same_calls_however_they_are_cut_and_mixed(calls, data):
    queues = []
    for index, arguments in enumerate(calls):
        text = json.dumps(arguments)
        cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=5)))
        parts = [{"arguments": text[a:b]} for a, b in itertools.pairwise([0, *cuts, len(text)])]
        queues.append([{"index": index, "function": it} for it in [{"name": f"t{index}"}, *parts]])
    order = data.draw(st.permutations([at for at, queue in enumerate(queues) for _ in queue]))
    deltas = [{"choices": [{"delta": {"tool_calls": [queues[at].pop(0)]}}]} for at in order]
    with pytest.raises(StopIteration) as end:
        next(read_reply([*convert(deltas, list[StreamChunk]), None], "host", "origin", 1000))
    read = {call.name: call.arguments for call in end.value.value.calls}
    assert read == {f"t{index}": arguments for index, arguments in enumerate(calls)}


@pytest.mark.parametrize("index", [{"index": 0}, {}], ids=["one index", "no index"])
def test_whole_calls_are_told_apart_by_their_ids(agent, openai, index):
    calls = (
        whole_call("a", {"expression": "1+1"}, **index),
        whole_call("b", '{"expression": "2+2"}', **index),
    )
    openai.will(openai.stream(*calls), "Ok")
    assert [step["result"] for step in agent("ask", "--json", "Go").json["steps"]] == ["2", "4"]


def test_arguments_that_were_cut_short_are_not_run(agent, openai):
    openai.will(openai.stream(whole_call("a", '{"expression": "1+')), "Ok")
    answer = agent("ask", "--json", "Go").json
    assert (answer["steps"], answer["answer"]) == ([], "Ok")


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_address_in_any_usual_form(agent, openai, settings, suffix):
    settings.path.write_text(settings.path.read_text().replace(openai.url, openai.url + suffix))
    openai.will("Ok")
    assert agent("ask", "Go").out == "Ok\n"


def test_a_servers_only_model_is_taken_and_of_several_none(agent, provider):
    service = provider(FakeOpenAI, model="")
    service.routes["/v1/models"] = listing("only")
    service.will("Ok")
    assert agent("ask", "--json", "Go").json["model"] == "only"
    service.routes["/v1/models"] = listing("one", "two")
    run = agent("ask", "Go")
    assert (run.code, "one, two" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("setting", "facts", "window"),
    [
        ("", {}, "4,096"),
        ("context = 9000", {}, "9,000"),
        ("", {"max_model_len": 32768}, "32,768"),
        ("context = 99999", {"max_model_len": 32768}, "32,768"),
        ("", {"owned_by": "llamacpp"}, "6,144"),
    ],
)
def test_the_window(agent, openai, settings, setting, facts, window):
    settings(setting)
    openai.routes["/v1/models"] = listing("tiny:1b", **facts)
    openai.routes["/props"] = Reply({"default_generation_settings": {"n_ctx": 6144}})
    assert f"tiny:1b: {window} tokens" in agent("doctor", "--offline").out


def test_llama_cpp_gets_tools_in_the_prompt_if_its_template_would_drop_them(agent, openai):
    openai.routes["/v1/models"] = listing("model.gguf", owned_by="llamacpp")
    openai.routes["/props"] = Reply({"chat_template_caps": {"supports_tools": False}})
    openai.will("Ok")
    agent("ask", "Go")
    assert "tools" not in openai.chats[0] and "calculate(expression)" in str(openai.chats[0])


@pytest.mark.parametrize("software", ["llamacpp", "vllm"])
@pytest.mark.parametrize("echo", ["", "```python\nimport os\nos.listdir"], ids=["new", "echoed"])
def test_a_server_that_can_continue_is_rewound(agent, openai, site, software, echo):
    openai.routes["/v1/models"] = listing("tiny:1b", owned_by=software)
    openai.will("```python\nimport os\nos.listdirr()\n```", f"{echo}('.')\n```")
    assert agent("ask", "-x", "Go").out == "import os\nos.listdir('.')\n"
    assert openai.chats[1].get("continue_final_message", False) == (software == "vllm")


def test_parameters_that_a_model_refuses_are_changed(agent, openai):
    openai.will(
        openai.refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        openai.refuse(400, "Unsupported value: 'temperature' does not support 0 with this model."),
        "Ok",
    )
    assert agent("ask", "Go").out == "Ok\n"
    sent = openai.chats[-1].keys()
    assert sent & {"max_tokens", "max_completion_tokens", "temperature"} == {
        "max_completion_tokens"
    }


def test_thinking_that_leaves_no_answer_is_switched_off(agent, openai):
    openai.will(openai.stream({"reasoning": "Hmm"}, finish="length"), "Ok")
    agent("ask", "Go")
    assert [chat.get("reasoning_effort") for chat in openai.chats] == [None, "none"]
    assert [message["role"] for message in openai.chats[1]["messages"]] == ["system", "user"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply({"object": "error", "message": "Flat"}, 400), "Flat"),
        (Reply({"error": "Plain"}), "Plain"),
        (Reply(b'data: {"error": {"message": "Late"}}\n\n', 200, EVENT_STREAM), "Late"),
        (Reply({"error": {"message": "No", "code": "insufficient_quota"}}, 429), "Add credit"),
        (Reply({"error": {"message": "No such model"}}, 404), "--model"),
        (FakeOpenAI.stream({"content": "Ha"}, finish="content_filter"), "withheld"),
    ],
)
def test_a_hopeless_failure_is_told_at_once(agent, openai, reply, cause):
    openai.will(reply)
    run = agent("ask", "Go")
    assert (run.code, len(openai.chats), cause in run.err) == (3, 1, True)


@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_a_missing_key_names_its_variable_before_anything_is_sent(agent, vendor):
    run = agent("ask", "-p", vendor, "-m", "any", "Go")
    assert (run.code, f"{vendor.upper()}_API_KEY" in run.err) == (2, True)


@respx.mock
def test_openai_itself(agent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    respx.get("https://api.openai.com/v1/models").respond(403)
    reply = b"".join(FakeOpenAI.stream({"content": "Ok"}).body)
    chat = respx.post("https://api.openai.com/v1/chat/completions")
    chat.respond(content=reply, headers=EVENT_STREAM)
    run = agent("ask", "-p", "openai", "-m", "some-model", "Go")
    assert (run.out, "leaves this machine, for api.openai.com" in run.err) == ("Ok\n", True)
    assert chat.calls.last.request.headers["Authorization"] == "Bearer sk-test"
    assert json.loads(chat.calls.last.request.content)["max_completion_tokens"] == 16_000


def test_a_server_that_is_still_loading_is_not_taken_for_a_small_one(agent, openai):
    openai.routes["/v1/models"] = openai.refuse(503, "Loading model", **{"Retry-After": "0"})
    run = agent("ask", "Go")
    assert (run.code, "Loading model" in run.err, len(openai.requests)) == (3, True, 3)


def test_a_low_cap_on_the_reply_is_obeyed(agent, openai):
    refusal = "max_tokens is too large: 2048. This model supports at most 1000 completion tokens."
    openai.will(openai.refuse(400, refusal), "Ok")
    assert (agent("ask", "Go").out, openai.chats[1]["max_tokens"]) == ("Ok\n", 1000)
