"""Finds the Python in a block of a page or a notebook."""

import ast
import re
import textwrap

from agentcli.base.markdown import CodeBlock
from agentcli.languages.python.syntax import parse

_LABELS = ("python", "pycon", "ipython", "python-repl")
_PROMPT = re.compile(r"\s*(?:>>>|\.\.\.|In \[\d*\]:)(?: |$)")
_MAGIC = re.compile(
    r"^( *)(?:(\w+ = )?[!%][%\w./](?:.*\\\n)*.*|(?:\$ )?pip3? install .*|\?+[\w.]+|[\w.]+\?+)$",
    re.MULTILINE,
)
_BINDING_MAGIC = re.compile(r"^( *)(?:%time +(?=\S)|%%capture (?:-\S+ )*(\w+)$)", re.MULTILINE)
_LOOKS_LIKE_PYTHON = re.compile(r"^[ \t]*(?:>>> |import \w|from [\w.]+ import |def \w+\()", re.M)


def is_python(block: CodeBlock) -> bool:
    """Go by the block's label, or by its code if it has none."""
    if block.language:
        return block.language in _LABELS
    tree = parse("\n".join(python_lines(block, is_fragment=True)))
    if isinstance(tree, SyntaxError):
        is_script = re.search(r"""from ['"]|require\(['"]""", block.code)
        return not is_script and bool(_LOOKS_LIKE_PYTHON.search(block.code))
    return any(isinstance(node, ast.Call | ast.alias) for node in ast.walk(tree))


def python_lines(block: CodeBlock, is_fragment: bool) -> list[str]:
    """A line for each of the block's. Prompts, their output and shell escapes are gone."""
    lines = block.code.removesuffix("\n").split("\n")
    if not is_fragment:
        return lines
    if any(line.lstrip().startswith((">>> ", "In [")) for line in lines):
        lines = [line[it.end() :] if (it := _PROMPT.match(line)) else "" for line in lines]
    if isinstance(parse(code := textwrap.dedent("\n".join(lines))), SyntaxError):
        code = _without_magics(code)
    return code.split("\n")


def _without_magics(code: str) -> str:
    """IPython's own syntax becomes Python that binds the same names, on the same lines."""
    code = _BINDING_MAGIC.sub(lambda it: it[1] + (f"{it[2]} = eval('')" if it[2] else ""), code)
    return _MAGIC.sub(lambda it: it.expand(r"\1\2eval('')") + "\n" * it[0].count("\n"), code)
