"""Recognises edits that a model never means: code left out, and line breaks written as `\\n`."""

import re
from collections import Counter

from agentcli.base.errors import UsageError
from agentcli.base.grammars import faults_in, has_grammar, syntax_tree
from agentcli.base.regex import lazy_regex

_COMMENT = r"(?:#|//|/\*|<!--|--|\{/\*)"
_ELISION = lazy_regex(
    rf"\s*(?:{_COMMENT}\s*[(\[]?(?:\.\.\.|…)|"
    rf"(?:\.\.\.|…)(?:\s*{_COMMENT}\s*|\s+|\s*[(\[])[(\[]?(?:rest|existing|other)\b"
    rf"|{_COMMENT}\s*[(\[]?(?:the )?(?:rest of (?:the )?(?:code|function|file|class|method)"
    r"|(?:existing|previous|original|other) (?:code|methods|functions|imports)"
    r"\W*(?:$|here|remain|unchanged)"
    r"|keep .{0,40} as (?:it )?(?:is|was)\W*$"
    r"|same as before|unchanged\W*$|.{0,40}remains? (?:the same|unchanged)\W*$))",
    re.IGNORECASE,
)


def require_whole(name: str, old: str, new: str) -> None:
    """Raise `UsageError` if the change from `old` to `new` has one of these slips."""
    added = list(Counter(new.split("\n")) - Counter(old.split("\n")))
    is_prose = name.lower().endswith((".md", ".rst", ".txt"))
    if not is_prose and (line := next(filter(_ELISION.match, added), "")):
        raise UsageError(f"`{line.strip()[:80]}` leaves code out.", "Write all of it.")
    escaped = [line for line in added if "\\n" in line]
    if escaped and has_grammar(name):
        lines = (line.replace("\\n", "\n") if line in escaped else line for line in new.split("\n"))
        if _fault_count(name, "\n".join(lines)) < _fault_count(name, new):
            raise UsageError("It has \\n in place of line breaks.", "Write real line breaks.")


def _fault_count(name: str, text: str) -> int:
    return sum(1 for _ in faults_in(syntax_tree(name, text.encode(errors="replace"))))
