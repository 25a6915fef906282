"""Modules that come with the language."""

import sys

from agentcli.registries.spec import Ecosystem, PackageSpec

PYTHON_MINORS = range(9, 16)  # the versions of Python 3 whose standard libraries we can compare
# By the minor version of Python 3, since the user's Python need not be ours.
_ADDED = {
    7: "contextvars dataclasses",
    9: "graphlib zoneinfo",
    11: "tomllib",
    14: "annotationlib compression",
    15: "profiling",
}
_REMOVED = {
    10: "formatter parser symbol",
    11: "binhex",
    12: "asynchat asyncore distutils imp smtpd",
    13: "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap msilib nis nntplib ossaudiodev "
    "pipes sndhdr spwd sunau telnetlib uu xdrlib",
    15: "sre_compile sre_constants sre_parse",
}
_NODE = frozenset(
    """
    assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process querystring readline repl stream string_decoder timers tls trace_events tty
    url util v8 vm wasi worker_threads zlib
    """.split()
)
_NODE_WITH_PREFIX = _NODE | {"punycode", "sea", "sqlite", "test"}
_RUST = frozenset({"alloc", "core", "proc-macro", "std"})


def python_modules(version: tuple[int, int]) -> set[str]:
    """Return the names of the standard library's modules in this version of Python."""
    names = set(sys.stdlib_module_names)
    for minor, added in _ADDED.items():
        names = names | set(added.split()) if version[1] >= minor else names - set(added.split())
    for minor, gone in _REMOVED.items():
        names = names - set(gone.split()) if version[1] >= minor else names | set(gone.split())
    return names


def is_built_in(spec: PackageSpec, python_version: tuple[int, int]) -> bool:
    """Return whether the name is a module that comes with Python, Node or Rust."""
    if spec.ecosystem is Ecosystem.CRATES:
        return spec.key in _RUST
    if spec.ecosystem is Ecosystem.NPM:
        name = spec.name.removeprefix("node:")
        return name in (_NODE if name == spec.name else _NODE_WITH_PREFIX)
    # A dot may be a submodule's, as in os.path, or a distribution's, as in email.validator.
    name = spec.name.lower()
    is_submodule = name in {"os.path", "concurrent.futures"} or name.startswith("urllib.")
    return is_submodule or name in map(str.lower, python_modules(python_version))
