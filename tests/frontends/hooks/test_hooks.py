import json
import re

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


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        ("cd sub && pip install -r req.txt", True),
        ("pip install --requirement=sub/req.txt", True),
        ("uv --directory sub pip sync req.txt", True),
        ("uv pip install -r sub/pyproject.toml", True),
        ("pip install -r absent.txt; pip install nope", True),
        ("pip install -c sub/req.txt boats", True),  # Its -r line installs.
        ("echo nope >> good.txt && pip install -r good.txt", True),
        ("pip install -r /dev/stdin <<EOF\nboats\nnope\nEOF", True),
        ("pip install -r <(cat sub/more/base)", True),
        ("pip install -c sub/more/base boats", False),
        ("pip install -c index.txt nope", False),
        ("cd sub && pip install -r ../good.txt", False),
        ("echo boats > sub/more/base; pip install -r sub/req.txt", False),
        ("sed -i /nope/d sub/more/base && pip install -r sub/req.txt", False),
        ("pip install -r ../outside.txt", False),
        ("pip install -r .env", False),
        ("uv add our-member", False),
    ],
)
def test_the_files_of_an_install_are_read_as_they_will_be(
    hook, registry, project, command, is_stopped
):
    registry.add_pypi("boats")
    files = dict.fromkeys(["sub/more/base", "../outside.txt", ".env"], "nope\n") | {
        "good.txt": "boats\n",
        "index.txt": "--find-links wheels\n",
        "sub/req.txt": "\ufeffboats\r\n-r more/base\r\n",
        "sub/pyproject.toml": '[project]\nname = "Our_Member"\ndependencies = ["nope"]',
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["s*"]',
    }
    write(project, files)
    assert bool(hook("claude-code", "PreToolUse", "Bash", {"command": command})) == is_stopped


def test_only_an_index_of_the_users_own_settings_is_asked(hook, registry, server):
    usual = re.search(r'pypi_index = "(.*)"', registry.settings)[1]
    assert hook("codex", *SHELLS["codex"], {"command": f"pip install -i {usual}/ nope"})
    assert not hook("codex", *SHELLS["codex"], {"command": f"pip install -i {server.url} nope"})
    assert not server.requests


def test_powershell_and_a_tools_own_folder(hook, registry, project):
    write(project, {"sub/r.txt": "nope"})
    command = "Set-Location -Path .\\sub; py -m pip install -r .\\r.txt"
    assert hook("claude-code", "PreToolUse", "PowerShell", {"command": command})
    assert hook("gemini", *SHELLS["gemini"], {"command": "pip install -rr.txt", "dir_path": "sub"})


@pytest.mark.parametrize("has_original", [True, False])
def test_a_notebooks_new_error_is_told(hook, project, has_original):
    def notebook(*sources):
        return json.dumps({"cells": [{"cell_type": "code", "source": [it]} for it in sources]})

    write(project, {"a.ipynb": notebook(OLD, "json.dumpps(1)")})
    given = {"notebook_path": str(project / "a.ipynb"), "new_source": "json.dumpps(1)"}
    result = {"original_file": notebook(OLD, "1")} if has_original else {}
    said = str(hook("claude-code", "PostToolUse", "NotebookEdit", given, result))
    assert "dumpps" in said and "loadss" not in said


@pytest.mark.parametrize(
    ("new", "name"),
    [
        ("json.dumpps(1)  # agent: ignore", "dumpps"),
        ("json.dumpps(\n    1\n)  #AGENT:ignore", "dumpps"),
        ("unheard(1)  # noqa: F821", "unheard"),
    ],
)
def test_an_edit_cannot_excuse_its_own_error(hook, project, new, name):
    write(project, {"a.py": f"import json\njson.loadss('')  # agent: ignore\n{new}\n"})
    said = str(hook("claude-code", "PostToolUse", "Edit", CHANGE | {"new_string": new}))
    assert name in said and "loadss" not in said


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
