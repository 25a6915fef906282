"""TypeScript's implementation of `Runtime`: our compiler strips the types, and Node runs it."""

import re
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.markdown import main_code
from agentcli.check.documents import Document
from agentcli.languages.common.runtime import PlainRuntime, PlainToolchain
from agentcli.languages.protocol import AnswerCode, Trial
from agentcli.languages.typescript.compiler.install import compiler_path
from agentcli.languages.typescript.libraries import NoCompilerError, NodeLibraries
from agentcli.languages.typescript.script import Script
from agentcli.project.programs import find_program
from agentcli.project.sandbox.sandbox import Job, Sandbox

if TYPE_CHECKING:
    from tree_sitter import Node

# Its arguments are the compiler and the answer's file.
_HARNESS = """
const [tsc, file] = process.argv.slice(1), options = "--ignoreConfig --noCheck --module nodenext";
require("child_process").spawnSync(tsc, [...options.split(" "), "--target", "es2022", file]);
process.on("uncaughtException", (error) => {
  console.error(String(error).slice(0, 1000));
  process.exit(1);
});
import(require("url").pathToFileURL(file.replace(/ts$/, "js")));
"""
_FUNCTIONS = """
    (function_declaration name: (_) @it)
    (variable_declarator name: (identifier) @it value: (arrow_function))
"""
_CALLS = "(call_expression function: (identifier) @it)"
_LACKS_SOMETHING = re.compile(
    r"Cannot find (?:package|module)|ENOENT|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|fetch failed"
    r"|(?:window|document) is not defined"
)


class NodeRuntime(PlainRuntime):
    def __init__(self, libraries: NodeLibraries) -> None:
        if not (node := find_program("node", libraries.project.folder)):
            raise UsageError("Node is not installed.", "Install it, or leave out --run.")
        self._node = node.resolve()
        self._libraries = libraries
        folder, home = libraries.project.folder, self._node.parent.parent
        readable = [self._node.parent, home / "lib", compiler_path().parent]
        readable += [] if (folder / "node_modules").is_symlink() else [folder / "node_modules"]
        self.toolchain = PlainToolchain([self._node.parent, folder / "node_modules/.bin"], readable)

    def code_of(self, answer: str) -> AnswerCode:
        document = Document("answer", answer, "markdown")
        blocks = [each for each in document.blocks if each.language in ("typescript", "javascript")]
        script = Script(document, blocks, ".ts")
        names = set(map(script.written, script.find(_FUNCTIONS)))
        calls = {script.written(node) for node in script.find(_CALLS) if _is_on_top(node)}
        uncalled = frozenset(() if names & calls else names)
        return AnswerCode(script.text, not script.tree.has_error, not blocks, uncalled)

    def example_call(self, reply: str, names: set[str]) -> str:
        code = main_code(reply)
        defines = any(re.search(rf"(?:function|const) {re.escape(name)}\b", code) for name in names)
        lines = [line for line in code.split("\n") if not re.search(r"""from ['"]\.""", line)]
        return "\n".join(lines) if any(name in code for name in names) and not defines else ""

    def run_script(self, sandbox: Sandbox, code: str, example: str) -> Trial:
        try:
            self._libraries.server()
        except NoCompilerError as error:
            return Trial("not-run", "", str(error))
        is_commonjs = "require(" in code and not re.search(r"(?m)^import ", code)
        name = "agentcli-answer.cts" if is_commonjs else "agentcli-answer.mts"
        whole = f"{code}\n;{_in_scope(example)}" if example else code
        command = [str(self._node), "-e", _HARNESS, str(compiler_path()), name]
        finished = sandbox.run(
            Job(command, whole, sandbox.settings.timeout, {name: whole.encode()})
        )
        output = self.explain_failure(finished, code)
        if finished.stopped or (finished.code and _LACKS_SOMETHING.search(output)):
            return Trial("unfinished", "", output, example)
        if finished.code:
            return Trial("failed", "", output, example)
        was_called = example or not self.code_of(f"```ts\n{code}\n```").uncalled
        return Trial("ran" if was_called else "loaded", "", finished.output, example)


def _in_scope(example: str) -> str:
    """Keep an example's own names apart from the answer's, and let it await."""
    lines = example.split("\n")
    imports = [line for line in lines if line.startswith("import ")]
    body = "\n".join(line for line in lines if line not in imports)
    return "\n".join([*imports, f"(async () => {{\n{body}\n}})();"])


def _is_on_top(node: "Node") -> bool:
    while parent := node.parent:
        if "function" in (node := parent).type or node.type == "method_definition":
            return False
    return True
