"""False errors and warnings of `agent check` on the source and tests of maintained projects.

Usage: python -m benchmarks.check_projects FOLDER tuning|held-out [NAME...]

Each project works in its environment, so a finding counts as false unless the set's file lists
it as true. Deprecations are counted apart.
"""

import argparse
from collections import Counter

from benchmarks.check_setup import add_project_arguments, fresh_home, prepare_projects, run_check

LINES_PER_FALSE_ERROR = 50_000
LINES_PER_WARNING = 5_000


def is_true(finding, project):
    return any(
        all(finding[key] == known[key] for key in ("path", "line", "name"))
        for known in project.true_findings
    )


def measure(project, variables):
    """Check a project, print its findings, and return its counts."""
    report = run_check(project.root, project.paths, variables)
    counts = Counter(lines=project.line_count(), unknown=len(report["unchecked"]))
    counts["incomplete checks"] += not report["complete"]
    for finding in report["findings"]:
        if finding["kind"] == "deprecated" and finding["severity"] == "warning":
            counts["deprecations"] += 1
            continue
        label = f"{'true' if is_true(finding, project) else 'false'} {finding['severity']}"
        counts[f"{label}s"] += 1
        place = f"{project.name}/{finding['path']}:{finding['line']}"
        print(f"  {place}: {label} [{finding['kind']}] {finding['name']}: {finding['message']}")
    print(f"{project.name} {project.version}: {in_words(counts)}", flush=True)
    return counts


def in_words(counts):
    return ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)


def print_rate(label, count, lines, target):
    rate = f"1 in {lines // count:,} lines" if count else f"none in {lines:,} lines"
    print(f"{label}: {count}, {rate} (target: at most 1 in {target:,})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_project_arguments(parser)
    options = parser.parse_args()
    projects = prepare_projects(options.folder, options.set, options.names, options.python)
    with fresh_home() as variables:
        total = sum((measure(project, variables) for project in projects), Counter())
    print(f"\nAll: {in_words(total)}")
    print_rate("False errors", total["false errors"], total["lines"], LINES_PER_FALSE_ERROR)
    warnings = total["false warnings"] + total["true warnings"]
    print_rate("Warnings that are not deprecations", warnings, total["lines"], LINES_PER_WARNING)


if __name__ == "__main__":
    main()
