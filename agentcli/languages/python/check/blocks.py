"""Finds the Python in a block of a page or a notebook."""

import ast
import re
import textwrap

from agentcli.base.markdown import CodeBlock
from agentcli.base.regex import lazy_regex
from agentcli.languages.python.check.magics import with_explicit_magic, without_magics
from agentcli.languages.python.syntax import parse

_LABELS = ("python", "pycon", "ipython", "python-repl")
_PROMPT = lazy_regex(r"\s*(?:>>>|\.\.\.+:?|(?P<input>In \[[\d ]*\]:))(?: |$)")
_FIRST_PROMPT = lazy_regex(r"^[ \t]*(?:>>> |In \[[\d ]*\]:)", re.MULTILINE)
_LOOKS_LIKE_PYTHON = lazy_regex(r"^[ \t]*(?:>>> |import \w|from [\w.]+ import |def \w+\()", re.M)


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
    """Return a line for each of the block's, without prompts, their output and shell escapes."""
    code = block.code.removesuffix("\n")
    if not is_fragment:
        return code.split("\n")
    plain = _as_python(code)
    # A prompt further down may be only an example in a docstring.
    is_session = _FIRST_PROMPT.match(code.lstrip()) or (
        _FIRST_PROMPT.search(code) and isinstance(parse(plain), SyntaxError)
    )
    if is_session:
        return _as_python("\n".join(map(_typed_on, code.split("\n")))).split("\n")
    return plain.split("\n")


def _as_python(code: str) -> str:
    code = textwrap.dedent(code)
    if (line := code.strip()) and "\n" not in line:
        code = code.replace(line, with_explicit_magic(line))
    return without_magics(code)


def _typed_on(line: str) -> str:
    """Return what was typed after a line's prompt, or "" for a line of output."""
    if not (prompt := _PROMPT.match(line)):
        return ""
    typed = line[prompt.end() :]
    return with_explicit_magic(typed) if prompt["input"] else typed
