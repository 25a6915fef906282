"""How often `agent docs` puts the right replacement of a removed name first.

Usage: python -m benchmarks.docs_removals ENVIRONMENT
"""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from agentcli.languages.python.docs.lookup import look_up
from benchmarks.libraries import open_library


def judge(libraries, old, right):
    """`evidence` or `guess` if the first offer is right, and `wrong` or `nothing` if not."""
    absent, *others = look_up(libraries, old, None, 2).entries
    assert absent.kind == "absent", f"{old} is still there"
    offer = absent.replacement or next(
        (entry.name for entry in others if entry.kind == "guess"), ""
    )
    if offer not in right:
        print(f"  {old}: {offer or '-'}  {absent.text[:330]!r}", file=sys.stderr)
        return ("wrong evidence" if absent.replacement else "wrong guess") if offer else "nothing"
    return "evidence" if absent.replacement else "guess"


def main(environment):
    libraries, times = open_library(environment), []
    parts = Path(__file__).with_name("removals.txt").read_text().split("# held out\n")
    for label, part in zip(["tuning", "held out"], parts, strict=True):
        outcomes = Counter()
        for old, right in (line.split() for line in part.splitlines() if line[0] != "#"):
            started = time.monotonic()
            outcomes[judge(libraries, old, right.split("|"))] += 1
            times.append(time.monotonic() - started)
        hits = outcomes["evidence"] + outcomes["guess"]
        print(f"{label}: {hits} of {outcomes.total()} (target 80%)", dict(outcomes), flush=True)
    print(f"A look-up took {statistics.median(times):.1f} s, and {max(times):.1f} s at most.")


if __name__ == "__main__":
    main(sys.argv[1])
