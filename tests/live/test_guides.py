"""Guides and examples from a real source distribution."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.live


def test_a_real_guide_answers_and_its_example_runs_when_pasted(agent, monkeypatch, tmp_path):
    monkeypatch.setenv("AGENTCLI_WEB_SEARCH", "off")
    question = "packaging check whether a version is within specifiers"
    found = agent("docs", "--json", "--python", sys.prefix, "--package", "packaging", question).json
    guide = next(each for each in found if each["kind"] == "guide" and each["example"])
    assert guide["example"]["ran"] and ":class:" not in guide["text"]
    (tmp_path / "a.py").write_text(guide["example"]["code"], encoding="utf-8")
    subprocess.run([sys.executable, tmp_path / "a.py"], check=True)
