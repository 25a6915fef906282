"""Asks the compiler for those mistakes in an answer that make it fail when it runs."""

import re

from agentcli.base.text import one_line
from agentcli.languages.typescript.compiler.configs import SNIPPETS
from agentcli.languages.typescript.compiler.program import Program
from agentcli.languages.typescript.libraries import NodeLibraries

_REAL = {  # by the compiler's code, what the message must match
    2339: r"on type '(?:Promise<|(?:void|string|number|boolean)'|\w+\[\]')",  # a missing member
    2345: r"""^Argument of type '(?:"|Promise<|void')""",
    2349: "",  # not callable
    2351: "",  # no constructor
    2488: r"^Type '(?:Promise<|void')",  # not iterable
    2820: "",  # a misspelt literal
}


def type_mistakes(code: str, libraries: NodeLibraries) -> list[tuple[int, str]]:
    """Return the line and message of each."""
    file = libraries.project.folder / "agentcli-answer.ts"
    code = re.sub("[\ud800-\udfff\U00010000-\U0010ffff]", "_", code)  # Places count UTF-16 units.
    program = Program(libraries.server(may_ask=False), {file: code}, [], SNIPPETS.options, {})
    return [
        (code.count("\n", 0, error.pos) + 1, one_line(error.text, 240))
        for error in program.diagnostics(file, "Semantic")
        if error.code in _REAL and re.search(_REAL[error.code], error.text)
    ]
