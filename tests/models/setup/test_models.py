import hashlib
import json
import os
import struct

import pytest

from tests.support.files import write
from tests.support.hub import publish_model, serve
from tests.support.ollama import lines
from tests.support.server import Reply

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
WEIGHTS = bytes(range(256)) * 40
UNREACHABLE = {"error": "pull model manifest: dial tcp: lookup failed: no such host"}


FILES = {
    "tokenizer_config.json": b'{"chat_template": "<|im_start|>"}',
    "model.safetensors": WEIGHTS,
}


@pytest.fixture
def hub(hub, ollama):
    """Hugging Face with one model, and an Ollama that can import it."""
    publish_model(hub, REPOSITORY, FILES)
    for data in FILES.values():
        ollama.routes[f"/api/blobs/sha256:{hashlib.sha256(data).hexdigest()}"] = (
            lambda request, data=data: Reply(status=201 if request.body == data else 404)
        )
    ollama.routes["/api/create"] = installs_it(ollama)
    return hub


def imported_files(ollama):
    return [list(each.json["files"]) for each in ollama.requests if each.path == "/api/create"]


def installs_it(ollama):
    def route(request):
        ollama.add_model(request.json["model"])
        progress = {"status": "pulling abc", "total": 10**9}
        return lines(progress, progress | {"completed": 5 * 10**8}, {"status": "success"})

    return route


def model_used(agent, ollama, *flags):
    ollama.will("Ok")
    return agent("ask", "--json", *flags, "Go").json["model"]


def test_the_best_local_chat_model_is_picked(agent, ollama):
    ollama.add_model("middling:3b", size=3000)
    ollama.add_model("no-tools:7b", ["completion"], size=7000)
    ollama.add_model("vectors", ["embedding"], size=9000)
    ollama.add_model("big:cloud", size=9000)
    ollama.add_model("alias", size=9000, remote_host="https://cloud.example")
    ollama.add_model("too-big:900b", size=10**15)
    assert model_used(agent, ollama) == "middling:3b"


@pytest.fixture
def machine(ollama, monkeypatch, tmp_path):
    """64 GB of memory and no graphics card, with a small, a middling and a large model."""
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 64e9}))
    monkeypatch.setattr("agentcli.models.setup.gpu._CARDS", tmp_path / "cards")
    monkeypatch.setenv("PATH", str(tmp_path))
    for name, gigabytes in {"qwen3:4b-instruct": 3, "mid:14b": 9, "big:30b": 19}.items():
        ollama.add_model(name, size=gigabytes * 10**9)
    return tmp_path


@pytest.mark.parametrize(
    ("loaded", "picked"), [("", "big:30b"), ("mid:14b", "mid:14b"), ("tiny:1b", "big:30b")]
)
def test_the_strongest_model_or_a_good_loaded_one_is_picked(agent, ollama, machine, loaded, picked):
    ollama.loaded = {loaded: 8192} if loaded else {}
    assert model_used(agent, ollama) == picked


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script")
@pytest.mark.parametrize(
    ("report", "picked"),
    [
        ("6144", "qwen3:4b-instruct"),
        ("12288", "mid:14b"),
        ("12288\n12288", "big:30b"),
        ("[N/A]", "big:30b"),
    ],
)
def test_a_model_that_fits_the_nvidia_cards_is_picked(agent, ollama, machine, report, picked):
    (machine / "nvidia-smi").write_text(f"#!/bin/sh\necho '{report}'\n")
    (machine / "nvidia-smi").chmod(0o755)
    assert model_used(agent, ollama) == picked


def test_a_model_that_fits_an_amd_card_is_picked(agent, ollama, machine):
    write(machine, {"cards/card0/device/mem_info_vram_total": f"{12 * 2**30}\n"})
    assert model_used(agent, ollama) == "mid:14b"


def test_with_no_model_the_recommended_one_is_pulled_with_consent(agent, ollama):
    ollama.models.clear()
    ollama.routes["/api/pull"] = installs_it(ollama)
    assert agent("ask", "Go").code == 3
    assert "/api/pull" not in ollama.paths()
    ollama.will("Ok")
    run = agent("ask", "--yes", "Go")
    assert "Downloading qwen3:4b-instruct: 50%" in run.err
    assert ollama.chats[0]["model"] == "qwen3:4b-instruct"


def test_a_missing_model_is_told_with_those_that_are_installed(agent, ollama):
    run = agent("ask", "-m", "tinny", "Go")
    assert "tinny is not installed. You have tiny:1b." in run.err and run.code == 3


def test_an_unreachable_registry_falls_back_to_hugging_face_once(agent, ollama, hub):
    ollama.models.clear()
    ollama.routes["/api/pull"] = lambda _: lines({"status": "pulling manifest"}, UNREACHABLE)
    ollama.will("Ok")
    run = agent("ask", "--yes", "Go")
    assert run.out == "Ok\n"
    assert "weaker model" in run.err
    [create] = [request.json for request in ollama.requests if request.path == "/api/create"]
    assert set(create["files"]) == {"tokenizer_config.json", "model.safetensors"}
    hub.requests.clear()
    assert model_used(agent, ollama) == REPOSITORY.lower()
    assert model_used(agent, ollama, "-m", f"hf:{REPOSITORY}") == f"hf:{REPOSITORY}"
    assert not hub.requests


def gguf_entry(key, value):
    key, value = (struct.pack("<Q", len(it)) + it.encode() for it in (key, value))
    return key + struct.pack("<I", 8) + value


@pytest.mark.parametrize("is_readable", [True, False])
@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ({"type": "ByteLevel"}, "gpt-2"),
        ({"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]}, "smollm"),
    ],
)
def test_an_import_names_the_pre_tokenizer(
    agent, ollama, hub, tmp_path, declared, name, is_readable
):
    tokenizer = json.dumps({"pre_tokenizer": declared}).encode()
    publish_model(hub, REPOSITORY, FILES | {"tokenizer.json": tokenizer})
    blob, draft = tmp_path / f"sha256-{'0' * 64}", f"{REPOSITORY.lower()}:importing"
    gguf = (
        b"GGUF"
        + struct.pack("<IQQ", 3, 0, 1)
        + gguf_entry("tokenizer.ggml.pre", "default")
        + WEIGHTS
    )
    if is_readable:
        blob.write_bytes(gguf)
    shown = {"modelfile": f"FROM {blob}\n", "model_info": {"tokenizer.ggml.pre": "default"}}
    known = ollama.respond

    def respond(request):
        if request.path.startswith(("/api/blobs/", "/api/delete")):
            return Reply()
        return Reply(shown) if request.body and request.json == {"model": draft} else known(request)

    ollama.respond = respond
    assert model_used(agent, ollama, "--yes", "-m", f"hf:{REPOSITORY}")
    final = [it.json for it in ollama.requests if it.path == "/api/create"][-1]
    assert [it.json for it in ollama.requests if it.method == "DELETE"] == [{"model": draft}]
    if not is_readable:
        assert final == {"model": REPOSITORY.lower(), "from": draft}
        return
    (mended,) = (it.body for it in ollama.requests if it.body.startswith(b"GGUF"))
    assert final["files"] == {"model.gguf": f"sha256:{hashlib.sha256(mended).hexdigest()}"}
    assert mended[16:].startswith(struct.pack("<Q", 2) + gguf_entry("tokenizer.ggml.pre", name))
    assert mended.endswith(WEIGHTS) and (len(mended) - len(gguf)) % 32 == 0


def test_a_broken_download_resumes(agent, ollama, hub, monkeypatch):
    def download(request):
        if not request.headers["Range"]:
            return Reply(WEIGHTS[:4000], headers={"Content-Length": str(len(WEIGHTS))})
        return Reply(WEIGHTS[int(request.headers["Range"][len("bytes=") : -1]) :], 206)

    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 1000)
    serve(hub, REPOSITORY, "model.safetensors", WEIGHTS, download)
    assert model_used(agent, ollama, "--yes", "-m", f"hf:{REPOSITORY}")
    assert hub.requests[-1].headers["Range"] == "bytes=4000-"


BUILDS = ("a-f16.gguf", "mmproj-Q4_K_M.gguf", "a-Q4_K_M.gguf", "a-Q8_0.gguf")


@pytest.mark.parametrize("version", ["0.24.0", "0.36.1"])
@pytest.mark.parametrize(
    ("holder", "asked", "chosen"),
    [("", "", "a-Q4_K_M.gguf"), ("-GGUF", "", "a-Q4_K_M.gguf"), ("-GGUF", ":q8_0", "a-Q8_0.gguf")],
)
def test_a_ready_gguf_is_preferred(agent, ollama, hub, version, holder, asked, chosen):
    ollama.routes["/api/version"] = Reply({"version": version})
    publish_model(hub, REPOSITORY + holder, FILES | dict.fromkeys(BUILDS, WEIGHTS))
    assert model_used(agent, ollama, "--yes", "-m", f"hf:{REPOSITORY}{asked}")
    assert imported_files(ollama) == [[chosen]]
    assert not any("safetensors" in path for path in hub.paths())


@pytest.mark.parametrize(
    ("version", "files", "cause"),
    [
        ("0.36.1", {}, "no longer converts"),
        ("0.24.0", {"config.json": '{"architectures": ["GraniteForCausalLM"]}'}, "Granite"),
        ("0.24.0", {"config.json": '{"architectures": ["Qwen3ForCausalLM"]}'}, "Qwen3"),
        ("0.24.0", {"tokenizer_config.json": "{}"}, "not a ChatML"),
    ],
)
def test_what_cannot_work_is_refused_before_the_download(agent, ollama, hub, version, files, cause):
    ollama.routes["/api/version"] = Reply({"version": version})
    publish_model(hub, REPOSITORY, FILES | files)
    run = agent("ask", "--yes", "-m", f"hf:{REPOSITORY}", "Go")
    assert (run.code, cause in run.err, "GGUF" in run.err) == (2, True, True)
    assert not any("safetensors" in path for path in hub.paths())


def test_the_users_token_and_cache_are_used(agent, ollama, hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hf/hub"))
    assert model_used(agent, ollama, "--yes", "-m", f"hf:{REPOSITORY}")
    assert {request.headers["Authorization"] for request in hub.requests} == {"Bearer hf_mine"}
    assert list(tmp_path.glob("hf/hub/*/snapshots/*/model.safetensors"))
    del ollama.models[REPOSITORY.lower()]
    hub.requests.clear()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert model_used(agent, ollama, "--yes", "-m", f"hf:{REPOSITORY}")
    assert not hub.requests


def test_a_remote_servers_model_is_not_picked_by_our_memory(agent, ollama, monkeypatch):
    monkeypatch.setattr("agentcli.models.setup.models.remote_host", lambda _: "team.example")
    ollama.add_model("huge:900b", size=10**15)
    assert model_used(agent, ollama) == "huge:900b"
    ollama.routes["/api/ps"] = Reply({"models": [{"name": "tiny:1b"}]})
    assert model_used(agent, ollama) == "tiny:1b"


def test_damaged_weights_are_not_imported(agent, ollama, hub):
    serve(hub, REPOSITORY, "model.safetensors", WEIGHTS, lambda _: Reply(WEIGHTS[::-1]))
    assert "damaged" in agent("ask", "--yes", "-m", f"hf:{REPOSITORY}", "Go").err
    assert "/api/create" not in ollama.paths()


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        ({"error": "pull model manifest: file does not exist"}, "no model named typo:1b"),
        (UNREACHABLE, "unreachable"),
        ({"error": "pull model manifest: 412: requires a newer version"}, "needs a newer Ollama"),
        ({"status": "pulling abc"}, "resume"),
    ],
)
def test_a_named_model_is_never_swapped_for_another(agent, ollama, last_line, cause):
    ollama.routes["/api/pull"] = lines(last_line)
    run = agent("ask", "--yes", "-m", "typo:1b", "Go")
    assert run.code == 3
    assert cause in run.err


def test_only_the_user_can_choose_a_cloud_model(agent, ollama, project):
    ollama.add_model("alias", remote_host="https://cloud.example")
    write(project, {".agent.toml": 'model = "alias"'})
    assert agent("ask", "Go").code == 2
    assert not ollama.chats
    ollama.will("Ok")
    assert "leaves this machine" in agent("ask", "-m", "alias", "Go").err
