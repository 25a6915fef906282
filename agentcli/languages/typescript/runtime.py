"""TypeScript's implementation of `Runtime`: our compiler strips the types, and Node runs it."""

import json
import re
from pathlib import Path

from agentcli.check.documents import Document
from agentcli.languages.common.runtime import PlainRuntime, PlainToolchain
from agentcli.languages.common.trials import trial_of
from agentcli.languages.trial import AnswerCode, Trial
from agentcli.languages.typescript.calls import example_call, last_program, uncalled_in, watched
from agentcli.languages.typescript.compiler.install import compiler_path
from agentcli.languages.typescript.examples.statements import statements_in
from agentcli.languages.typescript.libraries import NoCompilerError, NodeLibraries
from agentcli.languages.typescript.running import node_of, sandbox_with
from agentcli.languages.typescript.script import Script
from agentcli.languages.typescript.type_mistakes import type_mistakes
from agentcli.project.sandbox.empty import REPORT, EmptySandbox
from agentcli.project.sandbox.sandbox import Job, Sandbox


class NodeRuntime(PlainRuntime):
    def __init__(self, libraries: NodeLibraries) -> None:
        self._node = node_of(libraries.project)
        self._libraries = libraries
        folder, home = libraries.project.folder, self._node.parent.parent
        readable = [self._node.parent, home / "lib", compiler_path().parent]
        readable += [] if (folder / "node_modules").is_symlink() else [folder / "node_modules"]
        self.toolchain = PlainToolchain([self._node.parent, folder / "node_modules/.bin"], readable)

    def empty_sandbox(self) -> EmptySandbox:
        project = self._libraries.project
        folders = (it / "node_modules" for it in (project.folder, *project.folder.parents))
        packages = next((folder.resolve() for folder in folders if folder.is_dir()), Path())
        return sandbox_with(packages, self._node, project, compiler_path().parent)

    def code_of(self, answer: str) -> AnswerCode:
        """JSX is for a browser, so it counts as no code."""
        document = Document("answer", answer, "markdown")
        blocks = [each for each in document.blocks if each.language in ("typescript", "javascript")]
        script = Script(document, last_program(blocks), ".ts")
        is_jsx = script.tree.has_error and not Script(document, blocks, ".tsx").tree.has_error
        is_valid = is_jsx or not script.tree.has_error
        return AnswerCode(script.source, is_valid, is_jsx or not blocks, uncalled_in(script))

    def call_opening(self, remark: str, variable: str) -> str:
        return f"// {remark}\n{variable and f'const {variable} ='}"

    def file_opening(self, name: str) -> str:
        return f'import {{ writeFileSync }} from "node:fs";\nwriteFileSync({json.dumps(name)},'

    def example_call(self, text: str, code: AnswerCode) -> str:
        return example_call(text, code.text)

    def run_script(
        self, sandbox: Sandbox | EmptySandbox, answer: AnswerCode, example: str
    ) -> Trial:
        try:
            self._libraries.server()
        except NoCompilerError as error:
            return Trial("not-run", "", str(error))
        is_commonjs = "require(" in answer.text and not re.search(r"(?m)^import ", answer.text)
        trial = self._run(sandbox, answer, example, "cts" if is_commonjs else "mts")
        # A bundler lets a module take any name of a CommonJS package, and Node does not.
        if "CommonJS module" in trial.output or "in ES module scope" in trial.output:
            return self._run(sandbox, answer, example, "cts")
        return trial

    def type_mistakes(self, code: str) -> list[tuple[int, str]]:
        return type_mistakes(code, self._libraries)

    def _run(
        self, sandbox: Sandbox | EmptySandbox, answer: AnswerCode, example: str, suffix: str
    ) -> Trial:
        file, harness = f"agentcli-answer.{suffix}", Path(__file__).with_name("harness.cjs")
        statements = statements_in(answer.text) or ()
        job = {
            "compiler": str(compiler_path()),
            "file": file,
            "lastLine": answer.text.count("\n") + 1,
            "hasExample": bool(example),
            "imported": [name for each in statements if each.is_import for name in each.binds],
        }
        command = [str(self._node), "-e", harness.read_text(encoding="utf-8"), json.dumps(job)]
        files = {file: watched(answer, example).encode(errors="replace")}
        shown, seconds = f"{answer.text}\n{example}".rstrip(), sandbox.settings.code_timeout
        finished = sandbox.run(Job(command, shown, seconds, files, REPORT))
        return trial_of(finished, answer, example, bool(answer.uncalled))
