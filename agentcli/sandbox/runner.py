"""Running a shell command or an answer's Python on a fresh copy of the project."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.config.schema import Run
from agentcli.environment.python import PythonEnvironment
from agentcli.errors import DeclinedError
from agentcli.feedback import Feedback
from agentcli.paths import expanded
from agentcli.sandbox import harness, toolchain
from agentcli.sandbox.scratch import copy_project
from agentcli.sandbox.walls import Layout, NoSandboxError, Walls, no_walls, walls_for
from agentcli.sandbox.watch import Finished, Limits, watch

ANSWER_FILE = harness.ANSWER
_MARK = "answer-was-imported"
_LEAVE_MARK = f"\nopen(__import__('tempfile').gettempdir() + '/{_MARK}', 'w').close()\n"
_HARNESS = Path(harness.__file__)


@dataclass(frozen=True)
class Runner:
    root: Path
    python: PythonEnvironment
    settings: Run
    test: str  # the user's own check, if any
    feedback: Feedback
    drafts: Callable[[], Mapping[Path, bytes]]
    agrees_unsandboxed: Callable[[str], bool]  # It is shown what would run.

    def shell(self, command: str) -> Finished:
        return self._run(_in_shell(command), command, self.settings.timeout, {})

    def tests(self, code: str = "") -> Finished:
        """They can import an answer's code as `answer`."""
        files = {Path.cwd().resolve() / ANSWER_FILE: (code + _LEAVE_MARK).encode()} if code else {}
        shown = f"{code}\n\n{self.test}".lstrip()
        return self._run(_in_shell(self.test), shown, self.settings.test_timeout, files)

    def script(self, code: str, example: str = "") -> Finished:
        """The exit code is one of the harness's."""
        interpreter = str(toolchain.interpreter_of(self.python))
        command = [interpreter, "-c", _HARNESS.read_text(encoding="utf-8")]
        here = Path.cwd().resolve()
        files = {here / ANSWER_FILE: code.encode(), here / harness.EXAMPLE: example.encode()}
        return self._run(command, f"{code}\n{example}".rstrip(), self.settings.timeout, files)

    def _run(
        self, command: Sequence[str], shown: str, seconds: float, files: Mapping[Path, bytes]
    ) -> Finished:
        with tempfile.TemporaryDirectory(prefix="agentcli-", ignore_cleanup_errors=True) as name:
            layout = Layout(Path(name).resolve(), self.root, self._readable())
            if any(it.is_relative_to(own) for it in self.drafts() for own in layout.readable):
                raise DeclinedError("An edit lies in a folder that the sandbox sees only as saved.")
            walls = self._walls(layout, shown)
            copy, below = layout.scratch / "project", Path.cwd().resolve().relative_to(self.root)
            (copy / below).mkdir(parents=True)
            (layout.scratch / "tmp").mkdir()
            copy_project(self.root, copy, {**self.drafts(), **files}, self.feedback)
            sources = [] if (copy / "src/__init__.py").exists() else [walls.project / "src"]
            variables = toolchain.variables(self.python, [walls.project, *sources], walls.temporary)
            chdir = [] if walls.project == copy else ["--chdir", str(walls.project / below)]
            start = [*walls.prefix, *chdir, *command]
            done = watch(start, copy / below, variables, Limits(seconds, self.settings.memory_mb))
            is_imported = (layout.scratch / "tmp" / _MARK).exists()
        output = done.output.replace(f"{walls.project / below}{os.sep}", "")
        return replace(done, output=output, has_imported_answer=is_imported)

    def _readable(self) -> list[Path]:
        named = map(expanded, self.settings.readable)
        modules = self.root / "node_modules"
        own = [self.root / it for it in named]
        if not modules.is_symlink():
            own.append(modules)
        return [*toolchain.folders_of(self.python), *(it for it in own if it.exists())]

    def _walls(self, layout: Layout, shown: str) -> Walls:
        try:
            return walls_for(layout)
        except NoSandboxError as error:
            self.feedback.notice(str(error), once=True)
            if self.agrees_unsandboxed(shown):
                return no_walls(layout)
            raise DeclinedError("With no sandbox, a run needs your yes at a terminal.") from error


def _in_shell(command: str) -> list[str]:
    return ["cmd", "/c", command] if os.name == "nt" else ["/bin/sh", "-c", command]
