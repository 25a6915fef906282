import json

import pytest

from tests.support.files import write

OLD = "import json\njson.loadss('')\nprint(1)\n"
NEW = OLD.replace("print(1)", "json.dumpps(1)")
CHANGE = {"file_path": "a.py", "old_string": "print(1)", "new_string": "json.dumpps(1)"}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-print(1)\n+json.dumpps(1)\n*** End Patch\n"
SHELLS = {
    "claude-code": ("PreToolUse", "Bash"),
    "codex": ("PreToolUse", "Bash"),
    "gemini": ("BeforeTool", "run_shell_command"),
}


@pytest.fixture
def hook(agent, project):
    def send(host, event, tool, given, result=None):
        document = {"hook_event_name": event, "tool_name": tool, "tool_input": given}
        document |= {"cwd": str(project), "tool_response": result}
        run = agent("hook", host, stdin=json.dumps(document).encode())
        assert run.code == 0
        return run.json if run.out else None

    return send


@pytest.mark.parametrize(
    "event",
    [
        ("claude-code", "PostToolUse", "Edit", CHANGE),
        ("claude-code", "PostToolUse", "MultiEdit", {"file_path": "a.py", "edits": [CHANGE]}),
        ("claude-code", "PostToolUse", "Write", {"file_path": "a.py"}, {"originalFile": OLD}),
        ("codex", "PostToolUse", "apply_patch", {"command": PATCH}, "Success"),
        ("gemini", "AfterTool", "replace", CHANGE),
        (
            *("gemini", "AfterTool", "write_file", {"file_path": "a.py"}),
            {"returnDisplay": {"originalContent": OLD}},
        ),
    ],
)
def test_only_the_new_error_is_told_with_its_fix(hook, project, event):
    write(project, {"a.py": NEW})
    said = hook(*event)["hookSpecificOutput"]
    assert said["hookEventName"] == event[1] and "loadss" not in said["additionalContext"]
    assert "a.py:3: json.dumpps" in said["additionalContext"]
    assert "json.dumps" in said["additionalContext"]


@pytest.mark.parametrize("host", SHELLS)
def test_an_invented_package_is_stopped(hook, registry, host):
    registry.add_pypi("boats")
    said = hook(host, *SHELLS[host], {"command": "pip install boats no-such-boats"})
    assert "deny" in json.dumps(said) and "no-such-boats" in json.dumps(said)
    assert hook(host, *SHELLS[host], {"command": "pip install boats 2>&1 | tail"}) is None


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        ("cd a && sudo python3 -m pip install -U 'nope>=1'", True),
        ("ls\n.venv/bin/pip install \\\n nope", True),
        ("uv pip install nope; ls", True),
        ("CI=1 npm i -D nope", True),
        ("# It's new\ntimeout 60 bash -lc 'pip install nope'", True),
        ("pnpm --filter web add nope", True),
        ("yarn workspace web add nope", True),
        ("npx -y nope@latest init", True),
        ("pnpm dlx --package=nope tool", True),
        ("uvx --from nope tool", True),
        ("pipx run nope", True),
        ("npx --no-install nope", False),
        ("npx --registry http://127.0.0.1:9 nope", False),
        ("npm i -w web # nope", False),
        ("git commit -m 'Say: pip install nope'", False),
        ("echo pip install nope", False),
        ("cat > a.md <<'EOF'\npip install nope\nEOF", False),
        ("pip install -e . -r requirements.txt", False),
        ("pip install --index-url http://127.0.0.1:9 nope", False),
        ("pip install 'nope", False),
    ],
)
def test_only_real_install_commands_count(hook, registry, command, is_stopped):
    assert bool(hook("claude-code", "PreToolUse", "Bash", {"command": command})) == is_stopped


def test_a_runner_is_judged_by_its_package_and_not_by_its_arguments(hook, registry, project):
    registry.add_pypi("boats")
    write(project, {"node_modules/.bin/nope": ""})
    for command in ("uvx boats@latest nope", "uvx --from boats nope", "npx nope --watch"):
        assert hook("codex", *SHELLS["codex"], {"command": command}) is None


@pytest.mark.parametrize(
    ("options", "is_stopped"), [("", True), ("--extra-index-url http://127.0.0.1:9\n", False)]
)
def test_a_requirements_file_is_read_for_its_install(hook, registry, project, options, is_stopped):
    write(project, {"requirements.txt": f"{options}nope\n"})
    said = hook("codex", *SHELLS["codex"], {"command": "pip install -r requirements.txt"})
    assert bool(said) == is_stopped


def test_no_failure_of_ours_blocks_the_other_agent(agent, hook, project, registry):
    for data in (
        b"",
        b"{",
        b"[]",
        b"\xff\0",
        b'{"hook_event_name":"PreToolUse","tool_name":"Bash"}',
    ):
        run = agent("hook", "claude-code", stdin=data)
        assert (run.code, run.out) == (0, "")
    assert agent("hook", "nobody", stdin=b"{}").code != 2
    assert hook("gemini", "AfterTool", "replace", CHANGE) is None  # The file is gone.
    write(project, {".agent.toml": "="})
    assert hook("codex", "PreToolUse", "Bash", {"command": "pip install nope"}) is None


def test_install_keeps_the_other_settings_and_needs_consent(agent, project):
    theirs = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Read", "hooks": []}]}}
    write(project, {".claude/settings.json": json.dumps(theirs)})
    file = project / ".claude/settings.json"
    assert "hook claude-code" in agent("hook", "claude-code", "--install").out
    assert json.loads(file.read_bytes()) == theirs
    for _ in range(2):
        agent("hook", "claude-code", "--install", "--yes")
    settings = json.loads(file.read_bytes())
    assert [group["matcher"] for group in settings["hooks"]["PreToolUse"]] == ["Read", "Bash"]
    assert settings["model"] == "é" and len(settings["hooks"]["PostToolUse"]) == 1
    file.write_text("{ // a comment")
    assert agent("hook", "claude-code", "--install", "--yes").code == 2
