"""`agent hook HOST --install`"""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.base.json_edits import with_additions, without_comments
from agentcli.frontends.hooks import install
from agentcli.frontends.hooks.hosts import HOSTS
from tests.support.files import write

COMMENTED = """{
    // "hooks": {}
    "url": "http://a/*b*/", /* é */
    "hooks": {
        "BeforeTool": [ // none yet
        ]
    } // the end
}
"""


def commands_in(file):
    hooks = json.loads(without_comments(file.read_text(encoding="utf-8-sig")))["hooks"]
    return [it["command"] for groups in hooks.values() for group in groups for it in group["hooks"]]


def test_installing_again_hooks_the_new_tools_and_widens_no_other_hook(agent, project):
    ours, theirs = ({"command": it} for it in ("/opt/agent hook claude-code", "make format"))
    before = [{"matcher": "Bash", "hooks": [ours]}]
    after = [{"matcher": "Edit|MultiEdit|Write", "hooks": [theirs, ours]}]
    hooks = {"PreToolUse": before, "PostToolUse": after}
    write(project, {".claude/settings.json": json.dumps({"hooks": hooks})})
    agent("hook", "claude-code", "--install", "--yes")
    hooks = json.loads((project / ".claude/settings.json").read_bytes())["hooks"]
    assert hooks["PreToolUse"] == [{"matcher": "Bash|PowerShell", "hooks": [ours]}]
    assert [it["matcher"] for it in hooks["PostToolUse"]] == [after[0]["matcher"], "NotebookEdit"]
    assert "already" in agent("hook", "claude-code", "--install").err


def test_install_keeps_the_other_settings_and_needs_consent(agent, project):
    theirs = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Read", "hooks": []}]}}
    write(project, {".claude/settings.json": json.dumps(theirs)})
    file = project / ".claude/settings.json"
    assert "hook claude-code" in agent("hook", "claude-code", "--install").out
    assert json.loads(file.read_bytes()) == theirs
    for _ in range(2):
        agent("hook", "claude-code", "--install", "--yes")
    settings = json.loads(file.read_bytes())
    assert [it["matcher"] for it in settings["hooks"]["PreToolUse"]] == ["Read", "Bash|PowerShell"]
    assert settings["model"] == "é" and len(settings["hooks"]["PostToolUse"]) == 1
    file.write_text("{ // a comment")
    assert agent("hook", "claude-code", "--install", "--yes").code == 2


@pytest.mark.parametrize(
    "text", [COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n"), "// new\n"]
)
def test_comments_stay(agent, project, text):
    (file := project / ".gemini/settings.json").parent.mkdir()
    file.write_bytes(text.encode())
    assert agent("hook", "gemini", "--install", "--yes").code == 0
    assert len(commands_in(file)) == 2
    written = file.read_bytes().decode()
    comments = ('// "hooks": {}', "/* é */", "// none yet", "// the end", "// new", "\ufeff")
    assert all(comment in written for comment in comments if comment in text)
    assert written.count("\r\n") == (written.count("\n") if "\r" in text else 0)


def test_a_hook_that_may_start_another_tool_is_renamed(agent, project, monkeypatch, tmp_path):
    write(tmp_path / "bin", {"agentcli": "", "agent": ""})
    (tmp_path / "bin/agentcli").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(sys, "argv", [str(tmp_path / "bin/agent")])
    group = {"matcher": "*", "hooks": [{"command": "agent hook codex"}]}
    write(project, {".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": [group]}})})
    agent("hook", "codex", "--install", "--yes")
    assert commands_in(project / ".codex/hooks.json") == ["agentcli hook codex"] * 2


@pytest.mark.parametrize("folder", ["Users", "Program Files"])
def test_on_windows_the_command_survives_git_bash(monkeypatch, folder):
    with monkeypatch.context() as patch:
        patch.setattr("shutil.which", lambda _: None)
        patch.setattr(sys, "executable", rf"C:\{folder}\me\python.exe")
        patch.setattr(sys, "platform", "win32")
        command = install._program(HOSTS["claude-code"])
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {command}"], text=True)
    assert words.splitlines() == [f"C:/{folder}/me/python.exe", "-P", "-m", "agentcli"]


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"/*\\é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner),
    max_leaves=8,
)


def grown(old, more):
    if isinstance(old, dict):
        return {key: grown(value, more) for key, value in old.items()} | {"new": more}
    return [*(grown(it, more) for it in old), more] if isinstance(old, list) else more


@given(VALUES, VALUES, st.sampled_from([None, 2, "\t"]), st.sampled_from(["", " // ,]", " /*}*/"]))
def test_any_addition_gives_valid_json_and_keeps_the_comments(value, more, indent, comment):
    old = {"a": value}
    text = json.dumps(old, indent=indent).replace("\n", f"{comment}\n")
    written = with_additions(text, old, new := grown(old, more))
    assert json.loads(without_comments(written)) == new
    assert not comment or written.count(comment.strip()) == text.count(comment.strip())
