import json
import os
from contextlib import closing

import httpx
import msgspec
import pytest

from agentcli.base.config.load import load_config
from agentcli.base.http import Http
from agentcli.base.messages import Message
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.wiring.providers import open_provider
from agentcli.models.providers.base import Request
from agentcli.models.setup.api import ModelInfo
from agentcli.models.setup.host import parse_host
from agentcli.models.setup.huggingface import tag_for
from agentcli.models.setup.tokenizer import misnamed_weights
from tests.live.conftest import SMALL_MODEL
from tests.live.native_twin import create_native_twin

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("ollama")]  # They share one server.
URL = parse_host(os.environ.get("OLLAMA_HOST", ""))


@pytest.fixture
def first_answer(agent):
    return agent("ask", "--yes", "--json", "--max-steps", "0", "What is the capital of France?")


def test_the_first_run_ends_with_an_answer(first_answer):
    assert first_answer.code == 0, first_answer.err
    assert first_answer.json["answer"]
    assert first_answer.json["usage"]["completion_tokens"] > 0


@pytest.mark.parametrize("native", [False, True], ids=["prompted", "native"])
def test_the_prompt_and_all_tools_take_at_most_600_tokens(agent, first_answer, native, monkeypatch):
    from agentcli.agent.context.prompt import Prompt

    class MeasuredError(Exception):
        pass

    def stop_at_first_count(_, prompt_tokens):
        raise MeasuredError(prompt_tokens)

    monkeypatch.setattr(Prompt, "set_token_count", stop_at_first_count)
    monkeypatch.setattr(Prompt, "reply_tokens", 1)
    with pytest.raises(MeasuredError) as measured:
        agent("ask", "-m", create_native_twin(SMALL_MODEL) if native else SMALL_MODEL, "hi")
    assert 300 < measured.value.args[0] <= 600


def test_long_input_is_cut_by_us_and_accepted_by_ollama(agent, first_answer, tmp_path):
    (tmp_path / "small.toml").write_text("[providers.ollama]\ncontext = 2048")
    flags = ["--config", tmp_path / "small.toml", "-m", SMALL_MODEL, "--max-steps", "0"]
    run = agent("ask", *flags, "Say hi.", stdin=b"0f3a9c 71be04 qzx\n" * 20_000)
    assert run.code == 0, run.err
    assert "standard input was cut" in run.err


def test_the_import_splits_text_as_the_model_was_trained_to(first_answer):
    shown = httpx.post(f"{URL}/api/show", json={"model": tag_for(SMALL_MODEL)}, trust_env=False)
    weights = misnamed_weights(msgspec.json.decode(shown.content, type=ModelInfo))
    assert (shown.status_code, weights) == (200, None)


@pytest.mark.parametrize("native", [False, True], ids=["prompted", "native"])
@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_conversation_moves_to_ollamas_other_apis(agent, first_answer, tmp_path, kind, native):
    model = create_native_twin(SMALL_MODEL) if native else tag_for(SMALL_MODEL)
    (settings := tmp_path / "other.toml").write_text(
        f'provider = "it"\n[search]\nbackend = "off"\n[packages]\nadvisories = false\n'
        f'[providers.it]\ntype = "{kind}"\nbase_url = "{URL}"\nmodel = "{model}"\ncontext = 1400'
    )
    flags = ["--config", settings, "--offline", "--no-verify", "--max-steps", "1"]
    run = agent("ask", "-c", "--json", *flags, "And the capital of Italy?")
    assert run.code == 0, run.err
    assert run.json["answer"] and run.json["session"] == first_answer.json["session"]
    assert run.json["usage"]["prompt_tokens"] > first_answer.json["usage"]["prompt_tokens"] + 200


@pytest.fixture
def closing_model(first_answer):
    """A copy of the small model whose template closes every turn, as most templates do."""
    name = f"{tag_for(SMALL_MODEL)}:closing"
    turn = "<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n"
    template = "{{ range .Messages }}" + turn + "{{ end }}<|im_start|>assistant\n"
    body = {"model": name, "from": tag_for(SMALL_MODEL), "template": template, "stream": False}
    httpx.post(f"{URL}/api/create", json=body, trust_env=False, timeout=60).raise_for_status()
    return name


def reply_of(model, folder, request):
    with closing(Http()) as http:
        provider = open_provider(load_config(folder, None, model=model), http, Screen(quiet=True))
        assert provider.profile.can_prefill
        return "".join(piece.text for piece in provider.stream(request))


def test_a_template_that_closes_the_turn_is_continued_by_a_raw_prompt(closing_model, project):
    begun = [Message("user", "Count from 1 to 9."), Message("assistant", "1, 2, 3, 4,")]
    assert reply_of(closing_model, project, Request(begun, (), 20, stops=["7"])).strip() == "5, 6,"


def test_the_server_holds_the_model_to_our_choices(first_answer, project):
    request = Request([Message("user", "Name a colour.")], (), 20, choices=["zq.kx", "zq.wv"])
    assert json.loads(reply_of(SMALL_MODEL, project, request)) in request.choices


def test_the_responses_api(agent, first_answer, tmp_path):
    (settings := tmp_path / "other.toml").write_text(
        f'provider = "it"\n[providers.it]\ntype = "openai"\nbase_url = "{URL}/v1/responses"\n'
        f'model = "{tag_for(SMALL_MODEL)}"\ncontext = 1400'
    )
    flags = ["--config", settings, "--offline", "--max-steps", "0"]
    run = agent("ask", "--json", *flags, "What is the capital of France?")
    assert "Paris" in run.json["answer"] and run.json["usage"]["completion_tokens"] > 0
