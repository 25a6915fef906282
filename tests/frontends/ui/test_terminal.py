import json
import os
import re
import time

import pytest

from tests.support.ollama import call, delta, done
from tests.support.server import Reply
from tests.support.terminal import scrollback, spawn

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")


def slowly(text):
    def body():
        for line in text.splitlines(keepends=True):
            time.sleep(0.012)
            yield json.dumps(delta(content=line)).encode() + b"\n"
        yield json.dumps(done()).encode()

    return Reply(body())


def test_a_tall_answer_appears_once(ollama):
    code = [f"value_{n} = {n}" for n in range(60)]
    prose = [f"Paragraph {n}." for n in range(10)]
    answer = "\n\n".join([*prose[:5], "```python\n" + "\n".join(code) + "\n```", *prose[5:]])
    ollama.will(call("calculate", expression="1+1"), slowly(answer))
    seen = [line for line in scrollback(spawn("ask", "--no-run", "Go").read()) if line]
    assert seen[:-1] == ['✓ calculate("1+1") → 2', *prose[:5], *code, *prose[5:]]
    assert "tokens in" in seen[-1]


def test_a_repaired_answer_appears_once_and_its_draft_never(ollama):
    lines = [f"value_{n} = {n}" for n in range(40)]
    draft = "\n".join(["First.\n\nSecond.\n\n```python\nimport os", *lines, "os.listdirr()\n```\n"])
    ollama.will(slowly(draft + "Stale."), slowly("()\n```\n\nDone."))
    seen = [line for line in scrollback(spawn("ask", "Go").read()) if line]
    assert seen[:45] == ["First.", "Second.", "import os", *lines, "os.listdir()", "Done."]
    assert seen[45] == "↻ os.listdirr → os.listdir"


def test_outside_text_is_never_markup(ollama, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    text = "See [/etc/hosts], uvicorn[standard], Vec<T> and :smile:"
    ollama.will(call("calculate", expression="[/bold]"), text)
    output = spawn("ask", "Go").read()
    assert text in scrollback(output)
    assert not re.search(rb"\x1b\[[\d;]*3\dm", output)


def test_consent_is_asked_and_no_means_no(ollama):
    process = spawn("ask", "-m", "absent:1b", "Go")
    process.expect_exact("[y/N]")
    process.sendline("")
    assert b"Nothing was downloaded" in process.read()
    assert "/api/pull" not in ollama.paths()


def test_nothing_is_cut_off_in_a_narrow_window(ollama):
    words = [f"word{n}" for n in range(30)]
    code, url = f"call({', '.join(words)})", f"https://docs.example/{'/'.join(words)}"
    nested = f"1. Item\n\n   ```text\n   {code}\n   ```\n"
    ollama.will(slowly(f"```text\n{code}\n```\n\n{nested}\n> {code}\n\n## {code}\n\n{url}\n\nEnd."))
    output = spawn("ask", "Go", columns=30).read()
    seen = re.sub(r"[\s▌]", "", "".join(scrollback(output, columns=30)))
    assert (seen.count(code.replace(" ", "")), seen.count(url)) == (4, 1)
    assert code.encode() in re.sub(rb"\x1b\[[\d;]*m", b"", output)


@pytest.mark.parametrize("form", ["a{}b", "**a{}b**", "[a](<b{}>)", "| a |\n|---|\n| b{} |"])
def test_a_character_reference_sends_no_control_code(ollama, form):
    ollama.will(form.format("&#x202e;&#27;]0;title&#7;"))
    output = spawn("ask", "Go").read()
    assert "\u202e".encode() not in output and b"\x1b]0;" not in output


@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
def test_a_report_does_not_run_into_the_status_line(project, registry, format):
    registry.routes["/simple/slow/"] = lambda _: time.sleep(1) or Reply(b"", 404)
    (project / "a.py").write_text("import slow\n")
    screen = "".join(scrollback(spawn("check", "--format", format, "a.py").read()))
    assert "slow" in screen and not re.search("[\u2800-\u28ff]", screen)  # the spinner's dots
