"""Rewrites IPython's own syntax as Python that binds the same names, on the same lines.

Code that is kept stays at the same distance from the end of its line, so its columns can be found.
"""

import ast
import re

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.syntax import parse

_UNKNOWN_VALUE = "get_ipython()"
_UNKNOWN_NAMES = "from .__magic__ import *"  # No such module can be read, so it may bind any name.
_ESCAPE = lazy_regex(
    r"^(?P<indent>[ \t]*)(?P<target>[\w.\[\], ]+= *)?"
    r"(?:%%?(?P<magic>[A-Za-z]\w*)|%?%?!(?!=))(?P<arguments>(?:.*\\\n)*.*)",
    re.MULTILINE,
)
_HELP_OR_INSTALL = lazy_regex(
    r"^([ \t]*)(?:\?+[\w.*%]+|[\w.*]+\?+|(?:\$ )?pip3? install .*) *$", re.MULTILINE
)
_OPTIONS = lazy_regex(r"\s*(?:(?:-[nrplsvTD] *\S+|--?[A-Za-z][\w-]*)(?:\s+|$))*")
_OUTPUT_NAME = lazy_regex(r"(?:--out|--err|--proc|\s-o)[ =]+([A-Za-z_]\w*)|(\w+) *<<")
_RUN_PYTHON = frozenset({"time", "timeit", "prun", "debug"})
_BIND_ANY_NAME = frozenset({"run", "load", "loadpy", "store", "pylab", "aimport", "cython"})
# IPython's line magics and shell aliases. In a cell of one line, they need no `%`.
_AUTOMAGICS = frozenset(
    """
    aimport alias autoawait autocall automagic autoreload autosave bookmark cat cd clear colors
    conda config copy cp debug dhist dirs echo edit env gui hist history ldir less lf lk ll load
    load_ext loadpy ls lsmagic lx macro magic mamba man matplotlib micromamba mkdir more mv pdb pdef
    pdoc pfile pinfo pip popd pprint precision prun psearch psource pushd pwd pycat pylab quickref
    recall reload_ext ren rerun reset rm rmdir run save sc set_env store sx system tb time timeit
    unalias unload_ext uv who who_ls whos xdel xmode
    """.split()
)


def without_magics(code: str) -> str:
    """Rewrite the magics, shell escapes and requests for help. Valid Python is left alone."""
    rewritten = _HELP_OR_INSTALL.sub(r"\1pass", _ESCAPE.sub(_as_python, code))
    return rewritten if rewritten != code and isinstance(parse(code), SyntaxError) else code


def with_explicit_magic(line: str) -> str:
    """Put `%` before a line such as `cd ..` or `ls -la`, as IPython does for a cell of one line."""
    if line.partition(" ")[0] not in _AUTOMAGICS:
        return line
    tree = parse(line)
    if isinstance(tree, SyntaxError):
        return line if re.match(r"\w+ *[=(]", line) else f"%{line}"
    is_idle = all(isinstance(statement, ast.Expr) for statement in tree.body)
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(tree))
    return f"%{line}" if is_idle and not has_call else line


def _as_python(escape: re.Match[str]) -> str:
    magic, arguments, target = escape["magic"], escape["arguments"], escape["target"]
    rest = _OPTIONS.sub("", arguments, count=1)
    if magic == "time" and target and _is_code(target + rest):
        code = target.ljust(len(escape[0]) - len(escape["indent"]) - len(rest)) + rest
    elif target:
        code = target + _UNKNOWN_VALUE
    elif magic in _RUN_PYTHON and _is_code(rest):
        code = rest
    elif magic in _BIND_ANY_NAME:
        code = _UNKNOWN_NAMES
    elif magic == "capture" and rest.strip().isidentifier():
        code = f"{rest.strip()} = {_UNKNOWN_VALUE}"
    else:
        outputs = ["".join(groups) for groups in _OUTPUT_NAME.findall(arguments)] if magic else []
        code = " = ".join([*outputs, _UNKNOWN_VALUE]) if outputs else "pass"
        code = code if not outputs or _is_code(code) else "pass"
    return escape["indent"] + code + "\n" * (arguments.count("\n") - code.count("\n"))


def _is_code(text: str) -> bool:
    tree = parse(text)
    return not isinstance(tree, SyntaxError) and bool(tree.body)
