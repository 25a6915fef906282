"""Guards come from the syntax tree: what only looks like one hides nothing."""

import pytest

from tests.support.files import write

GUARDED = [
    "try: from acme import vanished\nexcept ImportError: pass",
    "try: from acme import isin\nexcept ImportError: from acme import vanished",
    "try: acme.vanished\nexcept (KeyError, AttributeError): pass",
    "try: acme.isin(1, b=2, c=3)\nexcept TypeError: pass",
    "try: unicode\nexcept NameError: pass",
    "with contextlib.suppress(AttributeError): acme.vanished",
    "def test(self):\n  with self.assertRaises(TypeError): acme.isin(1)",
    "if sys.version_info < (3, 0): acme.vanished",
    "if sys.platform == 'win32': acme.vanished",
    "NEW = acme.__version__ >= '2'\nif NEW: pass\nelse: acme.vanished",
    "MAJOR, _ = map(int, acme.__version__.split('.'))\nMAJOR < 2 and acme.vanished",
    "def f():\n  if hasattr(acme, 'isin'): return\n  acme.vanished",
    "def f(older):\n  if older(acme, '2.0'): acme.vanished",
    "@unittest.skipUnless(acme.__version__ < '2', '')\ndef f(): acme.vanished",
    "try:\n  import fast\n  OK = True\nexcept ImportError: OK = False\nif OK: acme.vanished",
    "from compat import OLD\nif OLD: acme.vanished",
    "import compat\nif compat.is_old(): acme.vanished",
]
UNGUARDED = [
    "with contextlib.suppress(FileNotFoundError): from acme import vanished",
    "try: acme.vanished\nexcept ImportError: pass",
    "try: acme.vanished\nexcept Exception: pass",
    "try: pass\nexcept AttributeError: pass\nelse: acme.vanished",
    "try:\n  def f(): acme.vanished\nexcept AttributeError: pass",
    "def f(args):\n  if args.version: pass\n  else: from acme import vanished",
    "def f(platform):\n  if platform: acme.vanished",
    "def f(x):\n  if hasattr(x, 'other'): acme.vanished",
    "if sys.version_info >= (3, 0): acme.vanished",
    "if sys.platform == 'win32': pass\nacme.vanished",
    "if __name__ == '__main__': acme.vanished",
    "def f(option):\n  @option(acme.__version__)\n  def g(): acme.vanished",
]
HEAD = "import acme, contextlib, sys, unittest\n"
COMPAT = "import acme\nOLD = acme.__version__ < '2'\ndef is_old(): return acme.__version__ < '2'"


@pytest.fixture
def check(agent, project):
    def run(code):
        write(project, {"a.py": HEAD + code, "compat.py": COMPAT})
        return agent("check", "--json", "a.py").json

    return run


@pytest.mark.parametrize("code", GUARDED)
def test_a_guarded_name_is_unknown(check, code):
    report = check(code)
    assert report["findings"] == []
    assert any("ready for it" in unknown["reason"] for unknown in report["unchecked"])


@pytest.mark.parametrize("code", UNGUARDED)
def test_what_only_looks_like_a_guard_hides_nothing(check, code):
    found = check(code)["findings"]
    assert [(finding["name"], finding["severity"]) for finding in found] == [
        ("acme.vanished", "error")
    ]


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n  y: acme.vanished = x",
        "from __future__ import annotations\ndef f(x: acme.vanished): ...",
        "import typing\nif typing.TYPE_CHECKING:\n  from acme import vanished\n  import absent",
    ],
)
def test_a_wrong_name_that_is_never_evaluated_is_a_warning(check, code):
    assert [finding["severity"] for finding in check(code)["findings"]] == ["warning"]
