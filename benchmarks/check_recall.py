"""How many invented names `agent check` flags, when they replace a library's in real projects.

Usage: python -m benchmarks.check_recall FOLDER tuning|held-out [NAME...] [--count 1000]

The places are drawn uniformly from those at which ty finds a library's definition. Each round
changes at most one place in a file, so that no change hides another there. The registry is an
empty one on this machine, so invented names are sent nowhere.
"""

import argparse
import hashlib
import json
import random
from collections import Counter, defaultdict
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks import check_recall_places
from benchmarks.check_recall_places import (
    ATTRIBUTE,
    IMPORT,
    KEYWORD,
    MEMBER,
    STANDARD,
    THIRD_PARTY,
    Place,
    draw,
)
from benchmarks.check_setup import (
    add_project_arguments,
    copy_of,
    fresh_home,
    prepare_projects,
    run_check,
)
from tests.support.registry import FakeRegistry

WORDS = (
    "apply build collect ensure fetch infer merge prepare refresh resolve".split(),
    "bounded cached chained grouped nested partial pending scoped shared staged".split(),
    "batch bundle entries layout manifest outline payload profile records summary".split(),
)
FLAGGED = ("error", "warning")
# A line may be listed for another of its names, which would hide silence about ours.
LISTED = ("unknown", "unknown by line only")
OUTCOMES = (*FLAGGED, *LISTED, "neither")
NAMES_PER_KEYWORD = 5


def cached_places(projects, count, seed=0):
    """Return the places for these projects. They are kept beside the projects."""
    pins = [(project.name, project.version, project.requirements) for project in projects]
    method = Path(check_recall_places.__file__).read_bytes()
    key = hashlib.sha256(repr((pins, count, seed, method)).encode()).hexdigest()[:12]
    file = projects[0].root.parent / f".places-{key}.json"
    if not file.exists():
        file.write_text(json.dumps(draw(projects, count, count // NAMES_PER_KEYWORD, seed)))
    return [Place(*fields) for fields in json.loads(file.read_text())]


def invent(place, source):
    """Return a name in the style of the real one, far from it, that the file does not hold."""
    chance = random.Random(repr(place))
    while True:
        words = [chance.choice(choices) for choices in WORDS]
        name = "_".join(words)
        if place.name.isupper():
            name = name.upper()
        elif place.name[0].isupper():
            name = "".join(map(str.title, words[1:])) + chance.choice(["Builder", "Policy", "View"])
        is_far = Levenshtein.normalized_distance(name.lower(), place.name.lower()) > 0.6
        if is_far and name.encode() not in source:
            return name


def changed(source, place, name):
    lines = source.splitlines(keepends=True)
    line, end = lines[place.line - 1], place.offset + len(place.name.encode())
    assert line[place.offset : end] == place.name.encode(), f"{place} has moved."
    lines[place.line - 1] = line[: place.offset] + name.encode() + line[end:]
    return b"".join(lines)


def outcome_of(place, name, report):
    """Return what a report says about the invented name, and the reason if it is unknown."""
    severities = {
        finding["severity"]
        for finding in report["findings"]
        if finding["path"] == place.path
        and finding["line"] <= place.line <= finding["end_line"]
        and finding["kind"] != "deprecated"
        and name in finding["name"] + finding["message"]
    }
    if severities:
        return min(severities, key=FLAGGED.index), ""
    here = (place.path, place.line)
    listed = [entry for entry in report["unchecked"] if (entry["path"], entry["line"]) == here]
    if own := [entry for entry in listed if name in entry["name"]]:
        return "unknown", own[0]["reason"]
    return ("unknown by line only", listed[0]["reason"]) if listed else ("neither", "")


def check_round(root, places, variables, shown):
    """Change these places, check their files, and put them back. Return each place's outcome."""
    sources = {place: (root / place.path).read_bytes() for place in places}
    names = {place: invent(place, source) for place, source in sources.items()}
    for place, source in sources.items():
        (root / place.path).write_bytes(changed(source, place, names[place]))
    report = run_check(root, [place.path for place in places], variables)
    outcomes = {}
    for place, source in sources.items():
        (root / place.path).write_bytes(source)
        outcomes[place], reason = outcome_of(place, names[place], report)
        if outcomes[place] in shown:
            code = source.splitlines()[place.line - 1].decode().strip()[:100]
            where = f"{place.project}/{place.path}:{place.line}"
            print(f"  {outcomes[place]}: {where} {place.name} ({place.kind}): {code}  # {reason}")
    return outcomes


def measure(projects, count, shown=("neither",)):
    """Return the outcome of each place, and print the places whose outcome is in `shown`."""
    by_file = defaultdict(lambda: defaultdict(list))
    for place in cached_places(projects, count):
        by_file[place.project][place.path].append(place)
    outcomes = {}
    with closing(FakeRegistry()) as registry, fresh_home(registry.settings) as variables:
        for project in projects:
            with copy_of(project) as copy:
                for places in zip_longest(*by_file[project.name].values()):
                    outcomes |= check_round(copy.root, list(filter(None, places)), variables, shown)
    return outcomes


def print_row(label, outcomes):
    if counts := Counter(outcomes):
        flagged = sum(counts[outcome] for outcome in FLAGGED) / counts.total()
        listed = sum(counts[outcome] for outcome in LISTED) / counts.total()
        details = ", ".join(f"{outcome} {counts[outcome]}" for outcome in OUTCOMES)
        print(f"{label:32}{counts.total():6}{flagged:9.1%}{listed:9.1%}  {details}")


def print_table(outcomes, projects):
    names = {place: outcome for place, outcome in outcomes.items() if place.kind != KEYWORD}
    print(f"\n{'':32}places  flagged  unknown")
    print_row("all names", names.values())
    labels = [IMPORT, ATTRIBUTE, MEMBER, STANDARD, THIRD_PARTY]
    for label in labels + [project.name for project in projects]:
        chosen = [place for place in names if label in (place.kind, place.origin, place.project)]
        print_row(f"  {label}", map(names.get, chosen))
    print_row("keywords, apart", [outcomes[place] for place in outcomes.keys() - names])
    print("Target: at least 85% of all names are flagged, and every other is listed as unknown.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_project_arguments(parser)
    parser.add_argument("--count", type=int, default=1000, help="how many names to replace")
    parser.add_argument("--show", action="append", default=["neither"], choices=OUTCOMES)
    options = parser.parse_args()
    projects = prepare_projects(options.folder, options.set, options.names, options.python)
    print_table(measure(projects, options.count, options.show), projects)


if __name__ == "__main__":
    main()
