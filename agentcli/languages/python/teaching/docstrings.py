"""Picks the parts of a docstring or README that bear on a task: parameters and examples."""

import re
import textwrap
from collections.abc import Iterator

from agentcli.apis.markup.inline import plain
from agentcli.apis.search.words import question_words, stems_with_synonyms
from agentcli.base.markdown import code_blocks
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.syntax import parse

MAX_STATEMENT_LENGTH = 240
MAX_OUTPUT_LENGTH = 70
_STATEMENT = re.compile(
    r"^ *>>> (.*(?:\n *\.\.\.(?: .*)?$)*)((?:\n(?! *>>>) *\S.*)*)", re.MULTILINE
)
_LITERAL_BLOCK = re.compile(r"^( *)\S.*::.*\n\s*\n((?:\1 +\S.*\n?|\s*?\n)+)", re.MULTILINE)


def stems_of(text: str) -> set[str]:
    return {stems[0] for stems in stems_with_synonyms(question_words(text.replace("`", "")))}


def parameter_note(doc: str, name: str) -> str:
    """Return what a docstring says of a parameter, in the style of Sphinx, Google or NumPy."""
    heading = rf"(?::(?:param|arg|keyword)\w* (?:[^:\n]+ )?)?\*{{0,2}}{name}(?: \(.*?\))?"
    found = re.search(rf"^( *){heading}( :.*|:.*|)$((?:\n\1 +\S.*)*)", doc, re.MULTILINE)
    if not found:
        return ""
    _, same_line, below = found.groups()
    is_type = same_line.startswith(" :")
    return " ".join(plain(below if is_type else same_line[1:] + below).split())


def examples_of(name: str, text: str) -> Iterator[str]:
    """Yield each short statement of the text's examples that uses the name, with its result."""
    use = re.compile(rf"(?<!def )(?<!class )\b{name}\(|\.{name}\b")
    # A model would copy `cs.numeric()` without the import of `cs`.
    aliases = set(re.findall(r"\bimport [\w.]+ as (\w+)", text)) - ALIASES.keys()
    for statement, output in _statements(text):
        if not aliases.isdisjoint(re.findall(r"(\w+)\.", statement)):
            continue
        if len(statement) > MAX_STATEMENT_LENGTH or statement.startswith(("import ", "from ")):
            continue
        if use.search(statement) and _is_code(statement) and not output.startswith("Traceback"):
            is_short = output and len(output) <= MAX_OUTPUT_LENGTH and "\n" not in output
            yield f"{statement}  # {output}" if is_short else statement


def _is_code(text: str) -> bool:
    return not isinstance(parse(text), SyntaxError)


def _statements(text: str) -> Iterator[tuple[str, str]]:
    yield from _doctest(text)
    for block in _blocks(text):
        lines = (line.strip() for line in block.split("\n") if ">>>" not in block)
        whole = (line for line in lines if line.count("(") == line.count(")"))
        yield from ((line, "") for line in whole if not line.startswith("#"))


def _doctest(text: str) -> Iterator[tuple[str, str]]:
    for statement, output in _STATEMENT.findall(text):
        code = re.sub(r"\n *\.\.\. ?", "\n", statement).partition("# doctest")[0]
        yield code.strip(), output.partition("```")[0].strip()


def _blocks(text: str) -> Iterator[str]:
    """Yield the code blocks of Markdown or reStructuredText."""
    if "```" in text:
        return (block.code for block in code_blocks(text))
    return (textwrap.dedent(block) for _, block in _LITERAL_BLOCK.findall(text))
