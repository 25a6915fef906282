import importlib
import re
from pathlib import Path

import agentcli
from agentcli.base.regex import LazyRegex


def test_every_lazy_pattern_is_valid():
    root = Path(agentcli.__file__).parent
    files = [it for it in root.rglob("*.py") if "import lazy_regex" in it.read_text("utf-8")]
    names = [".".join(it.relative_to(root.parent).with_suffix("").parts) for it in files]
    values = [it for name in names for it in vars(importlib.import_module(name)).values()]
    patterns = [it for it in values if isinstance(it, LazyRegex)]
    assert len(patterns) > len(files) > 0
    for pattern in patterns:
        re.compile(pattern.pattern, pattern.flags)
