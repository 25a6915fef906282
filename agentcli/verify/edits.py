"""The errors that an edit adds to a file. Those that it had before are not the model's."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from agentcli.verify.documents import FORMATS, Document, parse
from agentcli.verify.files import REQUIREMENTS
from agentcli.verify.findings import Finding, Report
from agentcli.verify.verifier import Verifier

_REQUIREMENT = re.compile(r"^[ \t]*([A-Za-z0-9][\w.\[\],=<>!~*-]*)(?=\s*(?:$|[#;]))", re.MULTILINE)


def check_edit(
    verifier: Verifier, path: Path, name: str, old: str, new: str, drafted: Collection[Path]
) -> Report:
    """`drafted` files are not on the disk yet, but may be imported."""
    after = _check(verifier, path, name, new)
    if not after.findings:
        return after
    before = _check(verifier, path, name, old).findings
    allowed = Counter((it.kind, it.name) for it in before)
    was_unreadable = any(it.kind == "syntax" for it in before)
    local = {part.removesuffix(".py").replace("_", "-") for it in drafted for part in it.parts}
    added = []
    for finding in after.findings:
        allowed[finding.kind, finding.name] -= 1
        is_local = finding.name.partition(".")[0].replace("_", "-") in local
        if allowed[finding.kind, finding.name] < 0 and not (was_unreadable or is_local):
            added.append(finding)
    after.findings = added
    return after


def _check(verifier: Verifier, path: Path, name: str, text: str) -> Report:
    kind = FORMATS.get(path.suffix.lower())
    if REQUIREMENTS.fullmatch(path.name):
        installs = (f"pip install '{it}'" for it in _REQUIREMENT.findall(text))
        kind, text = "markdown", "\n".join(["```sh", *installs, "```"])
    if not kind:
        return Report(unchecked={name: "That kind of file is not checked."})
    document = Document(name, text, kind, path.parent)
    report = verifier.check([document]) if text.strip() else Report()
    is_parsed = not document.is_too_large and all(it.kind != "syntax" for it in report.findings)
    if kind == "python" and is_parsed:
        report.findings += _misplaced(name, text)
    return report


def _misplaced(name: str, text: str) -> list[Finding]:
    """Such as a `return` outside a function, which parses but does not compile."""
    tree = parse(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            if isinstance(tree, ast.Module):
                compile(text, name, "exec", dont_inherit=True)
    except RecursionError:  # It parses, but is too deep for the compiler to judge.
        return []
    except SyntaxError as error:
        message = f"This is not valid Python: {error.msg}."
        return [Finding(name, error.lineno or 1, "", "syntax", "error", message)]
    return []
