"""Rust's implementation of `Runtime`. An answer is judged by `cargo check`, and never run."""

import re

from agentcli.base.errors import UsageError
from agentcli.base.paths import relative_name
from agentcli.check.documents import Document
from agentcli.languages.common.runtime import PlainRuntime, PlainToolchain
from agentcli.languages.rust.crates import Crates, cargo_home
from agentcli.languages.trial import AnswerCode, Trial
from agentcli.project.project import Project
from agentcli.project.sandbox.empty import EmptySandbox
from agentcli.project.sandbox.sandbox import Job, Sandbox

_EXAMPLE = "agentcli_answer"
_MANIFEST = b'[package]\nname = "answer"\nversion = "0.1.0"\nedition = "2021"\n'
_OWN_ERROR = re.compile(rf"^\S*{_EXAMPLE}\.rs:(\d+):\d+: (error.*)", re.MULTILINE)


class CargoRuntime(PlainRuntime):
    def __init__(self, project: Project, crates: Crates) -> None:
        if not (sysroot := crates.sysroot):
            raise UsageError("Rust is not installed.", "Install it, or leave out --run.")
        self._project = project
        self._crate = crates.around(project.folder)
        self._cargo = sysroot / "bin" / "cargo"
        # Never all of Cargo's home, which holds the registry's token. Nor a folder that the
        # project names, unless the user has listed it as readable.
        readable = [
            sysroot / "bin",
            sysroot / "lib",
            cargo_home() / "registry",
            cargo_home() / "git",
        ]
        variables = {"CARGO_HOME": str(cargo_home()), "CARGO_NET_OFFLINE": "true"}
        self.toolchain = PlainToolchain([sysroot / "bin"], readable, variables)

    def code_of(self, answer: str) -> AnswerCode:
        blocks = Document("answer", answer, "markdown").blocks
        code = "\n".join(block.code for block in blocks if block.language == "rust")
        return AnswerCode(code, True, not code)

    def empty_sandbox(self) -> None:
        """Cargo needs the project."""

    def type_mistakes(self, code: str) -> list[tuple[int, str]]:
        return []

    def call_opening(self, remark: str, variable: str) -> str:
        return ""

    def file_opening(self, name: str) -> str:
        return ""

    def example_call(self, text: str, code: AnswerCode) -> str:
        return ""

    def run_script(
        self, sandbox: Sandbox | EmptySandbox, answer: AnswerCode, example: str
    ) -> Trial:
        code = answer.text
        if not re.search(r"(?m)^(?:pub |async |unsafe )*fn |^impl\b", code):
            code = f"fn main() {{ {code}\n}}"  # It is a few statements.
        code += "" if re.search(r"\bfn main\b", code) else "\nfn main() {}\n"
        home = relative_name(self._crate.folder, self._project.folder)
        files = {f"{home}/examples/{_EXAMPLE}.rs": code.encode()}
        if not self._crate.manifest:
            files |= {"Cargo.toml": _MANIFEST, "src/lib.rs": b""}
        options = f"check --offline --quiet --message-format short --example {_EXAMPLE}".split()
        job = Job([str(self._cargo), *options], code, sandbox.settings.test_timeout, files)
        finished = sandbox.run(job)
        if errors := _OWN_ERROR.findall(finished.output):
            return Trial("failed", "", "\n".join(f"line {at}: {said}" for at, said in errors[:8]))
        if finished.code or finished.stopped:
            return Trial("unfinished", "", self.explain_failure(finished, code))
        return Trial("loaded", "", "")
