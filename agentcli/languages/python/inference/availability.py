"""Recognises the expressions by which code asks which version or platform it runs on."""

import ast
from functools import lru_cache

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.syntax import dotted, nodes_in

_ATTRIBUTES = lazy_regex(
    r"_*(?:\w+_)?(?:VERSION|version_info|version_tuple)_*|__version__|TYPE_CHECKING"
)
_MODULE_ATTRIBUTES = lazy_regex(
    r"sys\.(?:platform|implementation|hexversion|maxsize|version)|os\.name|platform\.\w+"
    r"|[\w.]+\.\w+_version"
)
_FUNCTIONS = lazy_regex(r"\w*[vV]ersion\w*|find_spec|find_loader|get_distribution")
_VERSION_TEXT = lazy_regex(r"[<>=!~]{0,2}\d{1,4}\.\d{1,3}(?:\.\d{1,3})?")
# For a flag whose definition cannot be read, only its name tells.
_FLAG_NAMES = lazy_regex(
    r"_*(?:PY\d\w*|PYPY|(?:HAS|HAVE)_\w+|\w+_(?:AVAILABLE|INSTALLED)|\w+_(?:GE|GT|GTE|LT|LE)_?\d\w*"
    r"|(?i:(?:is|on)_)?(?:PYPY|WIN32|WINDOWS|DARWIN|LINUX|MACOS)"
    r"|(?:is|on)_(?:pypy|win32|windows|darwin|linux|macos|py\d+))"
)


@lru_cache(maxsize=8192)
def names_a_version(attribute: str) -> bool:
    """Return whether a name holds a version wherever it is found, as `__version__` does."""
    return bool(_ATTRIBUTES.fullmatch(attribute))


def describes_platform(full_name: str) -> bool:
    return bool(_MODULE_ATTRIBUTES.fullmatch(full_name))


@lru_cache(maxsize=8192)
def looks_like_flag(name: str) -> bool:
    return bool(_FLAG_NAMES.fullmatch(name)) or names_a_version(name)


def asks_for_version(call: ast.Call, name: str) -> bool:
    """Return whether a call reads or compares a version, as `older_than(lib, "3.6")` does."""
    if _FUNCTIONS.fullmatch(name):
        return True
    if len(call.args) != 2 or not isinstance(last := call.args[1], ast.Constant):
        return False
    return isinstance(last.value, str) and bool(_VERSION_TEXT.fullmatch(last.value))


def tests_availability(expression: ast.expr) -> bool:
    """Return whether an expression compares a version or a platform, judging by its text alone."""
    if not isinstance(expression, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Call):
        return False
    for node in nodes_in(expression):
        name = dotted(node.func if isinstance(node, ast.Call) else node)
        leaf = name.rpartition(".")[2]
        if isinstance(node, ast.Call):
            if node is expression and (leaf == "hasattr" or asks_for_version(node, leaf)):
                return True
        elif name and (names_a_version(leaf) or describes_platform(name)):
            return not isinstance(expression, ast.Call) or _is_conversion(expression)
    return False


def _is_conversion(call: ast.Call) -> bool:
    leaf = dotted(call.func).rpartition(".")[2]
    return leaf in ("tuple", "int", "float", "bool", "parse", "startswith", "split", "system")
