"""Prefill, thinking, sampling and limits, on the servers that render a chat template."""

import itertools
import threading
from contextlib import closing

import pytest

from agentcli.base.config.load import load_config
from agentcli.base.http import Http
from agentcli.base.messages import Message
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.wiring.providers import open_provider
from agentcli.models.providers.base import Request
from agentcli.models.providers.repetition import bounded_stream
from tests.support.ollama import FakeOllama, delta, lines, prose, render
from tests.support.server import Reply
from tests.support.services import FakeAnthropic, FakeLlamaServer

START, ENDING = "```python\nimport os\nos.listdir", "('.')\n```"
WRONG = "```python\nimport os\nos.listdirr()\n```"
QUESTION = (Message("system", "Be brief."), Message("user", "Go"))
PREFILLED = (*QUESTION, Message("assistant", "```python\n"))
STOP = "\n```\n"
LIMITS = ("num_predict", "max_tokens")


@pytest.fixture(params=[FakeOllama, FakeLlamaServer], ids=["Ollama", "llama.cpp"])
def serve(request, provider, site):
    """Starts a server with a model of this name."""

    def start(model="tiny:1b", thinks=False):
        server = provider(request.param, model)
        if server.type == "ollama":
            server.add_model(model, ["completion", "tools", *["thinking"] * thinks])
        return server

    return start


@pytest.fixture
def connect(project):
    """Opens the provider in use, for requests whose form the command line does not let us pick."""
    with closing(Http()) as http:
        yield lambda: open_provider(load_config(project, None), http, Screen(quiet=True))


def send(provider, request):
    """The text that was shown, and the reply."""
    stream, shown = bounded_stream(provider, request), ""
    try:
        while True:
            shown += next(stream).text
    except StopIteration as end:
        return shown, end.value


def options(chat):
    return chat.get("options", chat)


def raw_prompts(server):
    return [it.json["prompt"] for it in server.requests if it.body and "prompt" in it.json]


def is_off(chat):
    in_template = chat.get("chat_template_kwargs", {}).get("enable_thinking")
    return chat.get("think", in_template) is False


def level(chat):
    return chat.get("think") or chat["chat_template_kwargs"]["reasoning_effort"]


def repaired(agent, server):
    server.will(WRONG, ENDING)
    return agent("ask", "-x", "Go").out == "import os\nos.listdir('.')\n"


def test_a_prefill_extends_the_rendered_conversation(agent, serve):
    assert repaired(agent, server := serve())
    assert raw_prompts(server) == [render(server.chats[0]) + START]
    assert server.chats[1]["messages"][-1] == {"role": "assistant", "content": START}


def test_a_raw_request_keeps_its_line_break_stop_choices_and_usage(serve, connect):
    (server := serve("qwen3.5:9b", thinks=True)).will('"a"')
    server.template = lambda chat: render(chat) + ("<none>\n" if is_off(chat) else "<think>\n")
    _, reply = send(connect(), Request(PREFILLED, (), 50, stops=[STOP], choices=["a", "b"]))
    [chat], [prompt] = server.chats, raw_prompts(server)
    assert prompt.endswith("<user>Go<end><assistant><none>\n```python\n")
    assert chat.get("format", chat.get("json_schema")) == {"type": "string", "enum": ["a", "b"]}
    assert (options(chat)["stop"], reply.text, reply.usage.completion_tokens) == ([STOP], '"a"', 7)


def test_a_thought_that_the_template_always_opens_is_closed(agent, serve):
    (server := serve(thinks=True)).template = lambda chat: render(chat) + "<think>\n"
    assert repaired(agent, server)
    assert raw_prompts(server)[0].endswith(f"<assistant><think>\n\n</think>\n\n{START}")


def test_a_server_that_renders_nothing_gets_the_prefill_as_a_message(agent, serve):
    (server := serve()).template = lambda _: ""
    server.routes.pop("/apply-template", None)
    assert repaired(agent, server) and not raw_prompts(server)
    assert server.chats[1]["messages"][-1]["content"] == START


def test_the_start_token_is_not_doubled(agent, ollama, site):
    facts = {"tokenizer.ggml.add_bos_token": True}
    ollama.add_model("tiny:1b", model_info=facts)
    ollama.template = lambda chat: "<BOS_TOKEN>" + render(chat)
    assert repaired(agent, ollama)
    assert raw_prompts(ollama) == [render(ollama.chats[0]) + START]


def test_a_repair_does_not_switch_thinking_where_that_changes_the_prompt(agent, serve):
    server = serve("gemma4:e4b", thinks=True)
    server.template = lambda chat: "<|think|>" * (not is_off(chat)) + render(chat)
    assert repaired(agent, server)
    first = server.template(server.chats[0])
    assert raw_prompts(server) == [f"{first}<|channel>thought\n<channel|>{START}"]
    assert [options(chat)["temperature"] for chat in server.chats] == [1, 0]


def test_nor_does_a_choice(serve, connect):
    (server := serve("gemma4:26b", thinks=True)).will("Ok", '"a"')
    server.template = lambda chat: "<|think|>" * (not is_off(chat)) + render(chat)
    send(provider := connect(), Request(QUESTION, (), 50))
    send(provider, Request(QUESTION, (), 50, may_think=False, choices=["a"]))
    first = server.template(server.chats[0])
    assert raw_prompts(server) == [f"{first}<|channel>thought\n<channel|>"]


def test_gpt_oss_stays_on_chat_and_keeps_its_level(agent, serve, settings):
    server = serve("gpt-oss:20b", thinks=True)
    settings("small = true")  # Only a small model is rewound.
    assert repaired(agent, server)
    assert (list(map(level, server.chats)), raw_prompts(server)) == (["medium", "medium"], [])


def test_gpt_oss_thinks_less_after_only_thinking(agent, serve):
    (server := serve("gpt-oss:20b", thinks=True)).will(server.think("Hmm", ""), "Ok")
    assert agent("ask", "Go").out == "Ok\n"
    assert list(map(level, server.chats)) == ["medium", "low"]


def test_gpt_oss_gets_no_constraint(serve, connect):
    (server := serve("gpt-oss:20b", thinks=True)).will("a")
    send(provider := connect(), Request(QUESTION, (), 50, may_think=False, choices=["a"]))
    assert not provider.profile.can_constrain and "enum" not in str(server.chats)


@pytest.mark.parametrize(
    ("model", "thinks", "setting", "sampling"),
    [
        ("tiny:1b", False, "", [0, None, None]),
        ("qwen3:4b-instruct", True, "", [0, None, None]),
        ("qwen3.6:27b", True, "", [0.6, 0.95, 20]),
        ("qwen3.6:27b", True, "temperature = 0", [0, None, None]),
    ],
)
def test_sampling(agent, serve, settings, model, thinks, setting, sampling):
    (server := serve(model, thinks)).will("Ok")
    settings(setting)
    agent("ask", "Go")
    sent = options(server.chats[0])
    assert [sent.get(name) for name in ("temperature", "top_p", "top_k")] == sampling
    assert sent["presence_penalty"] == 0


def test_a_second_sample_is_drawn_as_the_maker_advises(serve, connect):
    (server := serve("qwen3:4b-instruct")).will("Ok")
    send(connect(), Request(PREFILLED, (), 50, must_vary=True))
    assert options(server.chats[0]).items() >= {"temperature": 0.7, "top_p": 0.8}.items()


def test_an_unknown_model_thinks_with_its_modelfiles_sampling(agent, ollama):
    ollama.add_model("tiny:1b", ["completion", "thinking"])
    ollama.will("Ok")
    agent("ask", "Go")
    assert "temperature" not in ollama.chats[0]["options"]


def test_a_loop_in_thought_is_asked_again_without_thinking(agent, serve):
    server, thought = serve(thinks=True), ["Wait, let me check that again. "] * 200
    if server.type == "ollama":
        server.will(lines(*(delta(thinking=it) for it in thought)), "Ok")
    else:
        server.will(server.stream(*({"reasoning_content": it} for it in thought)), "Ok")
    assert agent("ask", "Go").out == "Ok\n"
    assert list(map(is_off, server.chats)) == [False, True]


@pytest.mark.parametrize(
    ("chunks", "text"),
    [
        (["a = 1\n`", "`", "`\nMore talk"], "a = 1"),
        (["a = 1\n```\nMore", " talk"], "a = 1"),
        (["a = 1\n`", "b`\n``"], "a = 1\n`b`\n``"),
    ],
)
def test_the_text_is_cut_at_a_stop_that_the_server_ignores(serve, connect, chunks, text):
    (server := serve()).will(server.say(*chunks))
    shown, reply = send(connect(), Request(PREFILLED, (), 50, stops=[STOP]))
    assert (shown, reply.text, reply.is_cut) == (text, text, False)


def test_so_it_is_on_a_hosted_service(provider, connect):
    provider(FakeAnthropic).will(f"a = 1{STOP}More talk")
    assert send(connect(), Request(QUESTION, (), 50, stops=[STOP]))[1].text == "a = 1"


def test_the_stream_is_closed_at_the_stop(ollama, connect):
    closed = threading.Event()

    def endless():
        try:
            yield from lines(delta(content=f"a = 1{STOP}")).body
            yield from itertools.cycle(lines(delta(content="More talk")).body)
        finally:
            closed.set()

    ollama.will(lambda _: Reply(endless()))
    assert send(connect(), Request(PREFILLED, (), 50, stops=[STOP]))[1].text == "a = 1"
    assert closed.wait(10)


def test_a_reply_that_outruns_its_limit_is_stopped(agent, serve, settings):
    server, words = serve(), prose(3000).split()
    settings("context = 2048")
    server.will(server.say(*(f"{word} " for word in words)))
    run = agent("ask", "Go")
    [limit] = (it for name, it in options(server.chats[0]).items() if name in LIMITS)
    assert (run.out.split(), "length limit" in run.err) == (words[:limit], True)


@pytest.mark.parametrize(
    ("model", "count", "setting", "billions", "is_small"),
    [
        ("mine", 3 * 10**9, "", 3, True),
        ("mine:3b", 30 * 10**9, "", 30, False),
        ("qwen3:30b-a3b", 0, "", 30, False),
        ("mine", 0, "", 0, False),
        ("mine", 0, "small = true", 0, True),
    ],
)
def test_a_models_size(serve, connect, settings, model, count, setting, billions, is_small):
    server = serve(model)
    settings(setting)
    if server.type == "ollama":
        server.add_model(model, model_info={"general.parameter_count": count})
    else:
        server.routes["/v1/models"] = Reply({"data": [{"id": model, "meta": {"n_params": count}}]})
    profile = connect().profile
    assert (profile.billions, profile.is_small) == (billions, is_small)


def test_prefill_can_be_switched_off(agent, serve, settings):
    (server := serve()).will(WRONG)
    settings("prefill = false")
    assert agent("ask", "-x", "Go").out == "import os\nos.listdir()\n"
    assert len(server.chats) == 1


@pytest.mark.parametrize(("slots", "at_once"), [(1, 1), (4, 3)])
def test_further_answers_are_written_together_where_there_are_slots(
    agent, provider, site, slots, at_once
):
    server = provider(FakeLlamaServer, "big-70b")
    server.routes["/props"] = Reply({"total_slots": slots})
    together, chat = threading.Barrier(at_once, timeout=5), server.routes[server.path]

    def reply(request):
        if request.json["temperature"]:  # Only a further answer varies.
            together.wait()
            return server.say("```python\nimport os\nprint(os.sep)\n```")
        return chat(request)

    server.routes[server.path] = reply
    server.will(*["```python\nimport os\nos.qqqqq()\n```"] * 3)
    run = agent("ask", "--effort=thorough", "--no-run", "Go")
    assert (run.code, "os.sep" in run.out) == (0, True)
    assert sum(bool(each["temperature"]) for each in server.chats) == at_once
