"""Runs `agent docs` in a project that has a set's libraries, and keeps the examples it shows."""

import io
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from agentcli.apis.releases import Releases
from agentcli.frontends.cli.main import main
from agentcli.frontends.ui import docs
from agentcli.languages.languages import MAX_QUERY_LENGTH
from agentcli.languages.typescript.compiler.install import compiler_path
from benchmarks.answers.installs import installed, project_with

RESULTS = 3
_SANDBOX = "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --tmpfs /tmp".split()


class Asker:
    """Web search is off. Guides come from a library's repository only if that is asked for."""

    def __init__(self, is_words_only, uses_repositories):
        self._uses_repositories = uses_repositories
        self.seconds = []
        self._examples = {}
        self._settings = 'search.backend = "off"\n' + 'documents.model = "off"\n' * is_words_only

    def ask(self, question, language, pins):
        """Return what the user sees, and the results as JSON."""
        environment = installed(language, pins)
        with (
            project_with(language, environment) as project,
            chdir(project),
            mock.patch.object(docs, "show_docs", wraps=docs.show_docs) as showing,
            mock.patch.object(Releases, "may_use_web", self._uses_repositories),
            mock.patch.dict(os.environ, AGENTCLI_CONFIG="settings.toml", VIRTUAL_ENV=""),
            redirect_stdout(io.StringIO()) as shown,
            redirect_stderr(io.StringIO()),
        ):
            Path("settings.toml").write_text(self._settings)
            if language == "python":
                shutil.copy(pins, "requirements.txt")
            started = time.monotonic()
            main(["docs", "--yes", "-n", str(RESULTS), "--", question[:MAX_QUERY_LENGTH]])
            self.seconds.append(time.monotonic() - started)
        entries = list(map(docs.docs_json, showing.call_args[0][1].entries))
        for example in (entry["example"] for entry in entries):
            if example and example["ran"]:
                self._examples[example["code"]] = language, environment
        return shown.getvalue(), entries

    def pasted(self):
        return {code: _runs(code, *where) for code, where in self._examples.items()}


def _runs(code, language, environment):
    """TypeScript is compiled by its own compiler first."""
    with tempfile.TemporaryDirectory() as folder:
        if language == "python":
            name, script = "a.py", f"{environment}/bin/python a.py"
        else:
            kind = "c" if "require(" in code and not code.startswith("import") else "m"
            options = "--ignoreConfig --noCheck --module nodenext --target es2022"
            name = f"a.{kind}ts"
            script = f"{compiler_path()} {options} {name}; node a.{kind}js"
            Path(folder, "node_modules").symlink_to(environment / "node_modules")
        Path(folder, name).write_text(code, encoding="utf-8")
        command = [*_SANDBOX, "--bind", folder, folder, "--chdir", folder, "sh", "-c", script]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    return done.returncode == 0
