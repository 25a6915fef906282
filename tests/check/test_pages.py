"""Runs the cases in `pages/`. Its README says how to write one."""

import importlib
import pkgutil
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest

from agentcli.check.rules import Rules
from agentcli.languages.python.check import rules
from tests.support.environments import install, publish
from tests.support.files import write

PAGES = Path(__file__).with_name("pages")
_BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_EXPECTED = re.compile(r"  # ((?:error|warning|unchecked)\b.*)")
_PLACE = r"[\w.]+:(\d+): "


class Case(NamedTuple):
    title: str
    files: dict[str, dict[str, str]]  # by NAME, NAME==VERSION or "project"
    name: str  # of the file that is checked
    code: str
    expected: dict[int, str]  # by line


def _cases(page):
    for section in page.read_text(encoding="utf-8").split("\n## ")[1:]:
        files = defaultdict(dict)
        for language, path, text in _BLOCK.findall(section):
            if path:
                owner, _, inner = path.partition(":")
                files[owner][inner] = text.replace("\\0", "\0")
            else:
                name, code = "use.md" if language == "fragment" else "use.py", text
                code = f"```python\n{code}```\n" if language == "fragment" else code
        lines = enumerate(code.split("\n"), 1)
        expected = {at: found[1] for at, line in lines if (found := _EXPECTED.search(line))}
        title = section.partition("\n")[0]
        yield Case(title, files, name, _EXPECTED.sub("", code), expected)


CASES = [case for page in sorted(PAGES.glob("[a-z]*.md")) for case in _cases(page)]


def _rules():
    """Yields each rule's name, with its list and its entry there."""
    for module in pkgutil.iter_modules(rules.__path__):
        for value in vars(importlib.import_module(f"{rules.__name__}.{module.name}")).values():
            for entry in value.rules if isinstance(value, Rules) else ():
                yield entry[1].citation.name, value, entry


RULES = list(_rules())


@pytest.fixture
def outcomes(agent, project, site, registry):
    """Checks a case, and gives each line's outcomes as a page writes them."""

    def check(case):
        write(project, {case.name: case.code} | case.files.get("project", {}))
        releases = defaultdict(dict)
        for owner in case.files.keys() - {"project"}:
            package, _, version = owner.partition("==")
            if version:
                releases[package][version] = case.files[owner]
            else:
                install(site, package, "2.0", case.files[owner])
        for package, versions in releases.items():
            publish(registry, package, dict(sorted(versions.items())))
        run, found = agent("check", "-v", case.name), defaultdict(list)
        shown = re.split(rf"^{_PLACE}", run.out, flags=re.MULTILINE)[2::2]
        findings = agent("check", "--json", case.name).json["findings"] if shown else []
        for finding, text in zip(findings, shown, strict=True):
            cited = ", ".join(re.findall(r"^  \[([\w-]+)\] ", text, re.MULTILINE))
            outcome = f"{finding['severity']}: {finding['name']}{cited and f' [{cited}]'}"
            found[finding["line"]].append(outcome)
        for line, rule in re.findall(rf"^Unchecked: {_PLACE}.* \[([\w-]+)\]$", run.err, re.M):
            found[int(line)].append(f"unchecked [{rule}]")
        return {line: "; ".join(each) for line, each in found.items()}

    return check


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_each_line_has_the_outcome_that_is_written_beside_it(outcomes, case):
    assert outcomes(case) == case.expected


@pytest.mark.parametrize(("name", "owner", "entry"), RULES, ids=[rule[0] for rule in RULES])
def test_switching_a_rule_off_changes_the_verdict_of_its_case(
    outcomes, monkeypatch, name, owner, entry
):
    """Another rule with the same verdict does not count, so no rule is there for nothing."""
    [case] = (case for case in CASES if case.title == name)
    monkeypatch.setattr(owner, "rules", [other for other in owner.rules if other is not entry])
    assert _verdicts(outcomes(case)) != _verdicts(case.expected)


def _verdicts(outcomes):
    return {line: text.split()[0] for line, text in outcomes.items() if "unchecked" not in text}
