"""Finds a library's codemod, and runs it on a copy of the project."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path

import msgspec

from agentcli.apis.guides.advice import Note
from agentcli.base.errors import AgentError
from agentcli.languages.protocol import TEST_LOG
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.running.toolchain import PythonToolchain, interpreter_of
from agentcli.languages.repairs import Case, Repair
from agentcli.project.sandbox.sandbox import Job, Sandbox
from agentcli.registries.judgement import is_established
from agentcli.registries.spec import Ecosystem, PackageSpec

_PURPOSE = "bump|upgrade|upgrader|codemods?|migrate"
_JOB = "agentcli-codemod.json"


@dataclass(frozen=True)
class Codemods:
    library: Library
    install: Callable[[Sequence[PackageSpec], Path], None]  # with all that they require
    _asked: set[str] = field(default_factory=set)  # the packages whose codemod was looked for

    def repairs(self, package: PythonPackage, case: Case, sandbox: Sandbox) -> Iterator[Repair]:
        if package.name in self._asked or package.name == STDLIB:
            return
        self._asked.add(package.name)
        tool, note = self._recommended(package) or self._named_after(package) or ("", None)
        if not note:
            return
        try:
            action = f"Download {tool}, a codemod for {package.name}, and run it in the sandbox?"
            sandbox.feedback.require_consent(action, "")
            texts = self._run(tool, package, case, sandbox)
        except AgentError as error:
            sandbox.feedback.notice(f"{tool} was not tried. {error}")
            return
        yield Repair(f"Run {tool}.", str(note), "guess", texts)

    def _recommended(self, package: PythonPackage) -> tuple[str, Note] | None:
        own = re.escape(package.name)
        name = rf"(?:(?:{_PURPOSE})-{own}|{own}-(?:{_PURPOSE}))"
        # A label or an anchor may be spelt like that too, but only a tool is installed or linked.
        link = re.compile(
            rf"(?:install |/project/|(?:github|gitlab)\.com/[\w-]+/|pypi:`)({name})\b"
        )
        for path, text in self.library.prose(package).items():
            if found := link.search(text):
                line = text.count("\n", 0, found.start())
                return found[1], Note(
                    f"{package.origin}, {path}:{line + 1}", text.split("\n")[line]
                )
        return None

    def _named_after(self, package: PythonPackage) -> tuple[str, Note] | None:
        """Many releases ship no guides. Anyone can take such a name, so it must be established."""
        for name in (f"{package.name}-upgrade", f"bump-{package.name}"):
            with suppress(AgentError):
                spec = PackageSpec(Ecosystem.PYPI, name)
                found = self.library.libraries.releases.listing(spec).package
                if found and is_established(spec, found):
                    return name, Note(name, (found.about and found.about.summary) or "a codemod")
        return None

    def _run(
        self, tool: str, package: PythonPackage, case: Case, sandbox: Sandbox
    ) -> dict[str, str]:
        python, root = self.library.libraries.environment, sandbox.project.root
        sources = (it for it in case.documents.values() if it.format == "source")
        files = {it.name: it.text for it in sources if not case.assertions(it)}
        with tempfile.TemporaryDirectory(prefix="agentcli-", ignore_cleanup_errors=True) as folder:
            sandbox.feedback.status(f"Running {tool}")
            self.install(
                [PackageSpec(Ecosystem.PYPI, tool)], overlay := Path(folder).resolve() / "t"
            )
            places = [str(overlay), *map(str, python.sites)]
            points = (
                it for each in distributions(name=tool, path=places) for it in each.entry_points
            )
            entry = next((it.value for it in points if it.group == "console_scripts"), "")
            version = ".".join(package.version.split(".")[:2])
            job = json.dumps({"files": files, "entry": entry, "version": version}).encode()
            runner = Path(__file__).with_name("codemod_runner.py").read_text(encoding="utf-8")
            command = [str(interpreter_of(python)), "-c", runner, _JOB]
            finished = replace(sandbox, toolchain=PythonToolchain(python, root, overlay)).run(
                Job(command, tool, sandbox.settings.test_timeout, {_JOB: job}, TEST_LOG)
            )
        with suppress(ValueError):
            changed = msgspec.json.decode(finished.marker_text, type=dict[str, str])
            return {name: text for name, text in changed.items() if name in files}
        raise AgentError(f"It failed: {finished.stopped or finished.output.rpartition(chr(10))[2]}")
