import contextlib
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.agent.tools.toolbox import TOOLS
from agentcli.base.messages import ToolCall
from agentcli.models.providers.base import BrokenCallError
from agentcli.models.providers.text_calls import CallFinder
from tests.support.files import write
from tests.support.ollama import delta, done, lines, native_call, say

ARGS = '{"name":"httpx"}'
CALL = '{"name":"check_package","arguments":{"name":"httpx"}}'
LLAMA = CALL.replace("arguments", "parameters")
PYTHON = 'check_package(name="httpx")'
DEEPSEEK = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
SHAPES = [
    f"<tool_call>\n{CALL}\n</tool_call>",
    CALL,
    json.dumps(json.loads(CALL), indent=2),
    "<function=check_package>\n<parameter=name>\nhttpx\n</parameter>\n</function>\n</tool_call>",
    f"```json\n{LLAMA}\n```",
    f'<|python_tag|>{{"type":"function",{LLAMA[1:]}<|eom_id|>',
    f"<function=check_package>{ARGS}</function>",
    f"[{PYTHON}]",
    f"[TOOL_CALLS][{CALL}]",
    f"[TOOL_CALLS]check_package[ARGS]{ARGS}",
    f"<|tool_call|>[{CALL}]",
    f"<tool_call>[{CALL}]",
    f"<function_call> {CALL}",
    f"```python\n{PYTHON}\n```",
    f"```tool_code\nprint({PYTHON})\n```",
    f"<tool>{LLAMA}</tool>",
    f"<tool_call>{CALL.replace('arguments', 'args')}</tool_call>",
    '<|tool_call>call:check_package{name:<|"|>httpx<|"|>}<tool_call|>',
    '<|tool_call>call:check_package(name: "httpx")<tool_call|>',
    "<start_function_call>call:check_package{name:<escape>httpx<escape>}<end_function_call>",
    DEEPSEEK.format(f"function<｜tool▁sep｜>check_package\n```json\n{ARGS}\n```"),
    DEEPSEEK.format(f"check_package<｜tool▁sep｜>{ARGS}"),
    "<|start|>assistant<|channel|>commentary to=functions.check_package <|constrain|>json"
    f"<|message|>{ARGS}",
    f"<|start|>assistant to=functions.check_package<|channel|>commentary json<|message|>{ARGS}",
    f"Thought: I should check.\nAction: check_package\nAction Input: {ARGS}",
    'Action: check_package("httpx")\nObservation: version 9.9',
    "<tool_call>check_package\n<arg_key>name</arg_key>\n<arg_value>httpx</arg_value>\n</tool_call>",
    f"<|tool_call_start|>[{PYTHON}]<|tool_call_end|>",
    f"<function_calls>{PYTHON}</function_calls>",
    '<|START_ACTION|>[{"tool_name":"check_package","parameters":{"name":"httpx"}}]<|END_ACTION|>',
    f"functools[{CALL}]",
    json.dumps({"name": "check_package", "arguments": ARGS}),
    json.dumps({"type": "function", "function": json.loads(CALL)}),
    CALL.replace('"', "'"),
]
ORDINARY = [
    '```json\n{"name": "my-app", "version": "1.0.0"}\n```',
    '{"name": "my-app", "version": "1.0.0"}',
    'The API sends:\n```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```',
    'Hermes writes:\n```\n<tool_call>{"name": "f", "arguments": {}}</tool_call>\n```',
    "Models wrap calls in `<tool_call>` tags.",
    '```python\ndef read_file(path):\n    return open(path).read()\n\nread_file("a.txt")\n```',
    "```python\ncalculate(1, 2)\n```",
    "```python\nread_file(path)\n```",
    '```python\nread_file("a")\nmore = 1\n```',
    'calculate("1+1") is how you would call it.',
    "Action: restart the server.\nThen [1, 2] and Vec<T> and a < b.",
    "Thought: this is fine.",
]


def sift(text, chunk_size):
    finder = CallFinder([replace(tool.spec, changes_state=tool.edits) for tool in TOOLS])
    shown = "".join(
        finder.feed(text[at : at + chunk_size]) for at in range(0, len(text), chunk_size)
    )
    rest, calls = finder.finish()
    return shown + rest, calls


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_recovered_and_kept_off_the_screen(shape):
    for prose in ("", "Let me check.\n"):
        for chunk_size in (1, 2, 3, 7, 1000):
            expected = prose, [ToolCall("check_package", {"name": "httpx"})]
            assert sift(prose + shape, chunk_size) == expected


@pytest.mark.parametrize(
    "text", [f"{CALL}\n{CALL}", f"[{PYTHON}, {PYTHON}]", f"<tool_call>{CALL}</tool_call>" * 2]
)
def test_several_calls_in_a_row(text):
    assert len(sift(text, 3)[1]) == 2


@pytest.mark.parametrize("answer", ORDINARY)
def test_an_ordinary_answer_is_left_alone(answer):
    for chunk_size in (1, 5, 1000):
        assert sift(answer, chunk_size) == (answer, [])


DELETIONS = [
    shape.replace("check_package", "delete_file")
    .replace('"name":"httpx"', '"path":"a.txt"')
    .replace("name=", "path=")
    for shape in SHAPES
    if "```" not in shape
]
QUOTES = [
    "This is only an example:\n```xml\n{}\n```",
    "This is only an example:\n\n~~~\n{}\n~~~\nI will not run it.",
    "```\n{}\n```\nThat is how a call looks.",
    "1. An example:\n   ````json\n   {}\n   ````",
    "You would write `{}` for that.",
    "You would write {} for that.",
    "The format is\n\n    {}\n",
    "The page says:\n> {}",
    "Example:\n<pre>\n{}\n</pre>",
]


@pytest.mark.parametrize("quote", QUOTES)
def test_a_call_that_is_only_shown_is_not_run(quote):
    for shape in DELETIONS:
        if not shape.startswith(("Thought", "Action")):
            assert sift(quote.format(shape), 3) == (quote.format(shape), []), shape


@pytest.mark.parametrize(
    "text",
    [
        "For example:\n{}\nBut I leave the file alone.",
        "Do not run this, it is only an example: {}",
        "{}\nThat is only the syntax.",
        "I will delete it.\n{}\nDone.",
        '{}\n<tool_call>{{"name":"delete_file","arguments":{{"pa',
    ],
)
def test_where_that_is_unclear_the_model_is_asked_again(text):
    for shape in DELETIONS[:4]:
        with pytest.raises(BrokenCallError):
            sift(text.format(shape), 3)


def test_but_one_that_is_written_as_a_call_is():
    for shape in DELETIONS:
        assert sift(shape, 3)[1], shape
    assert sift(f"I will delete it.\n{DELETIONS[0]}", 3)[1]


def test_nor_is_one_that_the_server_took_out_of_an_example(agent, ollama, project):
    write(project, {"a.txt": ""})
    taken = native_call("delete_file", path="a.txt")
    ollama.will(lines(delta(content="An example:\n```xml\n"), delta(tool_calls=[taken]), done()))
    run = agent("ask", "--edit", "--yes", "How does a call look?")
    assert (project / "a.txt").exists() and 'delete_file("a.txt")' in run.out


@pytest.mark.parametrize("lead", ["", "Let me check.\n"])
@pytest.mark.parametrize("shape", [shape for shape in SHAPES if "Input:" not in shape])
def test_a_call_that_breaks_off_is_neither_run_nor_an_answer(shape, lead):
    start = shape.index("httpx")
    for end in range(start, start + len("httpx")):
        if "check_package" in shape[:end]:
            with pytest.raises(BrokenCallError):
                sift(lead + shape[:end], 4)


def test_nor_is_one_that_lacks_its_last_argument():
    with pytest.raises(BrokenCallError):
        sift("<function=edit_file>\n<parameter=path>\na\n</parameter>\n<parameter=new>\nx", 5)


def test_a_tagged_argument_keeps_its_blank_lines():
    [call] = sift("<function=edit_file>\n<parameter=new>\n\nx\n\n</parameter>\n</function>", 5)[1]
    assert call.arguments == {"new": "\nx\n"}


def test_prose_after_a_marker_is_the_answer():
    assert sift("[TOOL_CALLS]Use httpx for that.", 2) == ("Use httpx for that.", [])


def test_prose_streams_without_waiting_for_the_end():
    finder = CallFinder([tool.spec for tool in TOOLS])
    text = "Use this:\n```python\nvalues = [1, 2]\n"
    assert "".join(map(finder.feed, text)) == text


def test_a_written_call_runs_in_native_mode_too(agent, ollama, registry):
    registry.add_pypi("httpx", "0.28.1")
    ollama.will(say(*SHAPES[0]), "Yes.")
    run = agent("ask", "--json", "Go")
    assert "0.28.1" in run.json["steps"][0]["result"]
    assert run.json["answer"] == "Yes."


@given(st.text(), st.integers(1, 9))
def test_any_argument_survives_the_trip(value, chunk_size):
    text = json.dumps({"name": "calculate", "arguments": {"expression": value}})
    assert sift(text, chunk_size) == ("", [ToolCall("calculate", {"expression": value})])


@given(
    st.sampled_from(SHAPES), st.integers(0, 90), st.integers(0, 9), st.text("{}[]()<>\"'\\\n:,a1")
)
def test_damaged_calls_never_crash(shape, start, length, noise):
    with contextlib.suppress(BrokenCallError):
        _, calls = sift(shape[:start] + noise + shape[start + length :], 4)
        assert json.dumps([call.arguments for call in calls], allow_nan=False)
