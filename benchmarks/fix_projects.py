"""Mends projects whose tests fail in their own environments: with no model, with one, or by others.

Usage: python -m benchmarks.fix_projects FOLDER ROW [--only TEXT...] [--logs FOLDER] [--model NAME]

Each project in FOLDER is a clean git repository, with its `.venv` or `node_modules`, and with its
test command in `test-command.txt`. It is changed in place and then reset. The tests that judge a
row are run here, in bubblewrap, apart from any that the row itself runs.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from agentcli.base.markdown import main_code
from agentcli.project.sandbox.tally import failed_tests, tally_of
from benchmarks.timing import AGENT

RUFF = (
    "ruff check --isolated --select UP,NPY,PD,DJ --target-version py312 --fix --unsafe-fixes -q ."
)
BARE_ROUNDS = 3
BARE_LINES = 12  # that the model sees on each side of a failing line
_PLACE = re.compile(r'^(?:(\S+\.py):(\d+):|\s*File "(.+?)", line (\d+))', re.MULTILINE)


def run(command, project, **options):
    return subprocess.run(
        command, cwd=project, capture_output=True, text=True, errors="replace", **options
    )


def command_of(project):
    return (project / "test-command.txt").read_text().strip()


def run_tests(project):
    """Return whether they pass, and what they print."""
    programs = [project / ".venv/bin", project / "node_modules/.bin", os.environ["PATH"]]
    with tempfile.TemporaryDirectory() as home:
        command = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        command += ["--bind", "/tmp", "/tmp", "--bind", project, project, "--unshare-net"]
        command += ["timeout", "300", "sh", "-c", command_of(project)]
        variables = {"PATH": os.pathsep.join(map(str, programs)), "HOME": home, "TMPDIR": home}
        done = run(command, project, env=variables)
    return not done.returncode, done.stdout + done.stderr


def reset(project):
    """Bytecode goes too: Python cannot tell a file from one of the same size and second."""
    run("git checkout -q . && git clean -fdxq -e .venv -e node_modules", project, shell=True)


def with_agent(project, *flags):
    done = run([AGENT, "fix", "--test", command_of(project), "--yes", "--json", *flags], project)
    return json.loads(done.stdout or "{}") | {"code": done.returncode, "errors": done.stderr}


def with_ruff(project, options):
    run([Path(AGENT).with_name("ruff"), *RUFF.split()[1:]], project)
    return {}


def with_bare_model(project, options):
    """Show it the end of the output and the lines around the last failing one, a few times."""
    for _ in range(BARE_ROUNDS):
        passes, output = run_tests(project)
        places = [(project / (a or c), int(b or d)) for a, b, c, d in _PLACE.findall(output)]
        own = [it for it in places if it[0].is_relative_to(project) and it[0].is_file()]
        if passes or not (own := [it for it in own if ".venv" not in it[0].parts]):
            break
        file, line = own[-1]
        lines = file.read_text().splitlines(keepends=True)
        shown = slice(max(line - 1 - BARE_LINES, 0), line + BARE_LINES)
        error = "\n".join(re.findall(r"(?m)^(?:E +)?[\w.]*(?:Error|Exception)\b.*", output)[-1:])
        question = (
            f"Since the libraries were upgraded, `{lines[line - 1].strip()}` fails with:\n{error}\n"
            f"```python\n{''.join(lines[shown])}```\n"
            "Write all these lines again, mended, with the same indentation, in one block."
        )
        request = {"model": options.model, "messages": [{"role": "user", "content": question}]}
        request |= {"stream": False, "think": False}
        request |= {"options": {"temperature": 0, "num_predict": 600}}
        reply = httpx.post(f"{options.server}/api/chat", json=request, timeout=900).json()
        code = main_code(reply["message"]["content"]).rstrip("\n") + "\n"
        if not code.strip() or code == "".join(lines[shown]):
            break
        lines[shown] = [code]
        file.write_text("".join(lines))
    return {}


ROWS = {
    "fix": lambda project, _: with_agent(project),
    "model": lambda project, options: with_agent(project, "--edit", "--model", options.model),
    "ruff": with_ruff,
    "bare": with_bare_model,
}


def has_harmed(before, after):
    """Whether fewer tests pass, or one fails that ran and did not fail before."""
    old, new = tally_of(before), tally_of(after)
    if not (old and old.passed):
        return False
    is_new = set(failed_tests(after)) - set(failed_tests(before))
    return not new or new.passed < old.passed or bool(is_new and sum(new) == sum(old))


def measure(project, options):
    reset(project)
    before = run_tests(project)[1]
    reset(project)
    start = time.monotonic()
    result = ROWS[options.row](project, options)
    result["seconds"], result["diff"] = (
        time.monotonic() - start,
        run(["git", "diff"], project).stdout,
    )
    result["passes"], after = run_tests(project)
    result["harms"] = has_harmed(before, after)
    result["is_untrue"] = result.get("code") == 0 and not result["passes"]
    reset(project)
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
        (options.logs / f"{project.name}.json").write_text(json.dumps(result, indent=1))
    flags = [name for name in ("passes", "harms", "is_untrue") if result[name]]
    print(project.name, f"{result['seconds']:.0f} s", result.get("runs"), *flags, flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(usage=__doc__.partition("Usage: ")[2])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("row", choices=ROWS)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the projects' names")
    parser.add_argument("--logs", type=Path, help="a folder for each project's result and diff")
    parser.add_argument("--model", default="smollm3:3b")
    parser.add_argument("--server", default="http://127.0.0.1:11434", help="for the row `bare`")
    options = parser.parse_args()
    projects = sorted(file.parent for file in options.folder.glob("*/test-command.txt"))
    chosen = [it for it in projects if any(text in it.name for text in options.only)]
    results = [measure(project, options) for project in chosen]
    passing, harmed, untrue = (
        sum(it[k] for it in results) for k in ("passes", "harms", "is_untrue")
    )
    print(f"{passing} of {len(results)} pass; {harmed} harmed; {untrue} wrongly called mended")
    for name in ("runs", "seconds"):
        if values := [result[name] for result in results if name in result]:
            print(f"median {name}: {statistics.median(values):.0f}; most: {max(values):.0f}")


if __name__ == "__main__":
    main()
