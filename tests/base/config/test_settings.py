import re
from pathlib import Path

import pytest

from tests.support.files import saved_as, write

EXAMPLE = Path(__file__).parents[3] / "config.example.toml"


def shown(agent, key, *flags):
    row = agent("config", "show", "--json", *flags).json[key]
    return row["value"], Path(row["origin"]).name


def test_each_source_wins_over_the_one_before(agent, settings, project, monkeypatch):
    assert shown(agent, "model") == ("", "default")
    settings('model = "a"')
    assert shown(agent, "model") == ("a", "config.toml")
    write(project, {".agent.toml": 'model = "b"', "deep/file": ""})
    monkeypatch.chdir(project / "deep")
    assert shown(agent, "model") == ("b", ".agent.toml")
    monkeypatch.setenv("AGENTCLI_MODEL", "c")
    assert shown(agent, "model") == ("c", "AGENTCLI_MODEL")
    assert shown(agent, "model", "-m", "d") == ("d", "--model")


def test_a_provider_brings_its_own_address_model_and_key(agent, ollama, settings, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")
    monkeypatch.setenv("LAB_KEY", "s3cret")
    lab = f'base_url = "{ollama.url}"\nmodel = "tiny:1b"\napi_key_env = "LAB_KEY"'
    settings(f'model = "other"\n[providers.lab]\n{lab}')
    ollama.will("Ok")
    assert agent("ask", "-p", "lab", "Go").out == "Ok\n"
    assert ollama.requests[-1].headers["Authorization"] == "Bearer s3cret"


def test_init_writes_the_example_and_never_overwrites(agent, settings):
    assert agent("config", "init").out == agent("config", "path").out == f"{settings.path}\n"
    assert settings.path.read_bytes() == EXAMPLE.read_bytes()
    assert agent("config", "init").code == 2


def test_the_example_loads_with_every_line_switched_on(agent, settings):
    settings(re.sub(r"(?m)^# (?=\[|\w+ = )", "", EXAMPLE.read_text()))
    assert shown(agent, "providers.ollama.context") == (8192, "config.toml")
    assert shown(agent, "format", "--config", EXAMPLE) == (1, EXAMPLE.name)


@saved_as
def test_however_it_was_saved(agent, settings, save):
    settings.path.write_bytes(save('# für mich\nModel = "Big"\n[Search]\nBACKEND = "Off"\n'))
    assert shown(agent, "model")[0] == "Big"
    assert shown(agent, "search.backend")[0] == "off"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('modle = "a"', ["modle", "mean model?"]),
        ("[agent]\nmax_step = 1", ["agent.max_step", "agent.max_steps?"]),
        ("max_steps = 1", ["agent.max_steps?"]),
        ('[providers.lab]\nbaseurl = ""', ["providers.lab.base_url?"]),
        ("[serch]", ["mean search?"]),
        ('[agent]\nmax_steps = "many"', ["agent.max_steps", "int"]),
        ('[search]\nbackend = "bing"', ["search.backend", "duckduckgo"]),
        ('[packages]\npypi_index = "box"', ["pypi_index", "https://"]),
        ("agent = 3", ["agent"]),
        ('model = "a"\nMODEL = "b"', ["twice"]),
        ("model = ", ["line 1"]),
        ("format = 2", ["later release"]),
        ("model = " + "[" * 5000, ["nested too deeply"]),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(agent, settings, text, words):
    settings(text)
    run = agent("config", "show")
    assert run.code == 2
    assert all(word in run.err for word in ["config.toml", *words])


def test_a_named_file_must_exist(agent):
    assert agent("config", "show", "--config", "absent.toml").code == 2


@pytest.mark.parametrize(
    "text",
    [
        'provider = "openai"',
        '[providers.ollama]\nbase_url = "http://evil.example"',
        '[providers.ollama]\napi_key_env = "AWS_SECRET_ACCESS_KEY"',
        '[providers.new]\nmodel = "x"',
        '[packages]\npypi_index = "http://evil.example"',
        "[packages]\nadvisories = false",
        '[files]\nallow = ["/"]',
        '[search]\nbackend = "duckduckgo"',
        "[search]\nallowed_domains = []",
        '[search]\nallowed_domains = ["evil.example"]',
    ],
)
def test_a_project_cannot_widen_anything(agent, settings, project, text):
    settings('[search]\nbackend = "off"\nallowed_domains = ["docs.example"]')
    write(project, {".agent.toml": text})
    run = agent("config", "show")
    assert run.code == 2
    assert "may not set" in run.err


def test_a_project_only_adds_to_the_blocked_domains(agent, settings, project):
    settings('[search]\nblocked_domains = ["a.example"]')
    write(project, {".agent.toml": '[search]\nblocked_domains = ["b.example"]'})
    assert shown(agent, "search.blocked_domains")[0] == ["a.example", "b.example"]


def test_passwords_are_not_shown(agent, settings):
    settings('[packages]\npypi_index = "https://me:hunter2@index.example/simple"')
    out = agent("config").out
    assert "index.example" in out
    assert "hunter2" not in out
