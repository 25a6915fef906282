"""How well TypeScript and JavaScript are checked and looked up.

Usage: python -m benchmarks.check_scripts FOLDER snippets|exports|projects tuning|held-out

npm installs the libraries and the projects into FOLDER, without their scripts.
"""

import json
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from agentcli.base.config.load import load_config
from agentcli.base.http import Http
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.wiring.languages import open_languages
from agentcli.languages.typescript.compiler.install import compiler_path
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher

PROJECTS = {  # published with their source, in the named folder
    "tuning": {"@apollo/server@5": "src", "eslint@9": "lib", "fastify@5": "lib"},
    "held-out": {"@reduxjs/toolkit@2": "src", "webpack@5": "lib"},
}
TYPES = [f"@types/{name}" for name in ("node", "express", "lodash", "react", "semver")]
EXPORTS = "import(process.argv[1]).then((it) => console.log(JSON.stringify(Object.keys(it))))"


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def install(folder, *arguments):
    if not (folder / "node_modules").exists():
        folder.mkdir(exist_ok=True)
        run(folder, "npm", "install", "--ignore-scripts", "--prefix", ".", *arguments)


def check(folder, path):
    found = run(folder, sys.executable, "-m", "agentcli", "check", "--yes", "--json", path)
    return json.loads(found)["findings"]


def cases(folder, chosen):
    lines = Path(__file__).with_name("script_snippets.txt").read_text().splitlines()[1:]
    rows = [line.split("|", 3) for line in lines]
    install(folder, *{row[0] for row in rows}, "react", *TYPES)
    return rows[40:] if chosen == "held-out" else rows[:40]


def snippets(folder, chosen):
    rows, caught = cases(folder, chosen), 0
    for number, (_, suffix, wrong, code) in enumerate(rows):
        (file := folder / f"snippet.{suffix}").write_text(code)
        findings = [each for each in check(folder, file.name) if each["name"].endswith(wrong)]
        caught += (is_caught := any(each["severity"] == "error" for each in findings))
        print(number, is_caught, *(each["message"] for each in findings), file=sys.stderr)
        file.unlink()
    print(f"Caught as errors: {caught} of {len(rows)}")


def exports(folder, chosen):
    """Node itself says what each library exports."""
    libraries, missed, total = dict.fromkeys(row[0] for row in cases(folder, chosen)), [], 0
    with Screen(quiet=True) as screen, closing(Http()) as http:
        settings, fetcher = load_config(folder).settings, Fetcher(http, offline=True)
        languages, _ = open_languages(Project.open(folder), settings, fetcher, screen)
        for library in libraries:
            names = json.loads(run(folder, "node", "-e", EXPORTS, library))
            for name in names:
                if name.isidentifier() and name != "default" and not name.startswith("_"):
                    docs = languages.find_docs(f"{library}.{name}", "typescript", None, 1)
                    missed += [] if docs.is_exact and docs.is_match else [f"{library}.{name}"]
                    total += 1
    print(f"Resolved: {total - len(missed)} of {total}. Missed:", *missed)


def projects(folder, chosen):
    for spec, sources in PROJECTS[chosen].items():
        root = folder / spec.replace("/", "-").strip("@")
        if not root.exists():
            root.mkdir()
            run(root, "tar", "xf", run(root, "npm", "pack", spec).strip(), "--strip-components=1")
            manifest = json.loads((root / "package.json").read_text())
            tools = manifest.pop("devDependencies", {})
            typings = {name: it for name, it in tools.items() if "@types/" in name}
            (root / "package.json").write_text(json.dumps(manifest | {"devDependencies": typings}))
            install(root, "@types/node")
        files = [file for file in (root / sources).rglob("*") if file.suffix in (".ts", ".js")]
        lines = sum(file.read_bytes().count(b"\n") for file in files)
        findings, start = check(root, sources), time.perf_counter()
        check(root, sources)
        middle = time.perf_counter()
        options = "--ignoreConfig --noEmit --allowJs --checkJs --skipLibCheck --types *".split()
        run(root, compiler_path(), *options, *files)
        ratio = (middle - start) / (time.perf_counter() - middle)
        errors = [each for each in findings if each["severity"] == "error"]
        doubts = [each for each in findings if each["kind"] != "deprecated" and each not in errors]
        print(f"{spec}: {lines} lines, {len(errors)} errors, {len(doubts)} doubts, {ratio:.1f}x")
        for each in errors + doubts:
            print(f"  {each['severity']} {each['path']}:{each['line']} {each['message']}")


if __name__ == "__main__":
    (home := Path(sys.argv[1]).absolute()).mkdir(exist_ok=True)
    {"snippets": snippets, "exports": exports, "projects": projects}[sys.argv[2]](home, sys.argv[3])
