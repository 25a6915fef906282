"""A walk that skips statements must still reach every node on a marked line."""

import ast
import inspect
import re
from random import Random

import pytest

from agentcli.languages.python.marked_lines import MarkedLines


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("module", [ast, inspect], ids=["ast", "inspect"])
def test_every_use_of_a_word_in_real_code_is_reached(module, line_end):
    source = inspect.getsource(module).encode().replace(b"\n", line_end)
    everything = list(ast.walk(tree := ast.parse(source)))
    names = [node for node in everything if isinstance(node, ast.Name)]
    decorators = re.findall(r"@(\w+)", inspect.getsource(module))[:2]
    for word in [*decorators, *Random(0).sample(sorted({it.id for it in names}), 10)]:
        reached = set(MarkedLines.having([word.encode()], source).nodes_in(tree))
        assert {it for it in names if it.id == word} <= reached, word
        assert len(reached) < len(everything)
