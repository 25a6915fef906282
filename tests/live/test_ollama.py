import os

import httpx
import msgspec
import pytest

from agentcli.models.setup.api import ModelInfo
from agentcli.models.setup.host import parse_host
from agentcli.models.setup.huggingface import tag_for
from agentcli.models.setup.tokenizer import misnamed_weights
from benchmarks.native_twin import create_native_twin
from tests.live.conftest import SMALL_MODEL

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
    from agentcli.agent.conversation import Conversation

    class MeasuredError(Exception):
        pass

    def stop_at_first_count(_, prompt_tokens):
        raise MeasuredError(prompt_tokens)

    monkeypatch.setattr(Conversation, "set_token_count", stop_at_first_count)
    monkeypatch.setattr(Conversation, "reply_tokens", 1)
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
