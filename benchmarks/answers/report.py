"""The figures of stored runs, and their differences."""

import random
from collections import defaultdict
from statistics import fmean, median

from benchmarks.answers import sets

RESAMPLES = 10_000


def table(runs):
    """Only the tasks that all runs have count. Each later run is compared with the first."""
    records = [run.records() for run in runs]
    tasks = [task for task in sets.read(runs[0].set) if all(task.id in each for each in records)]
    lines = []
    for run, own in zip(runs, records, strict=True):
        lines += [run.name, f"  {_totals([own[task.id] for task in tasks])}"]
        lines += [f"  {_passes_by(field, tasks, own)}" for field in ("language", "style")]
        if own is not records[0]:
            lines += [f"  {_against(tasks, records[0], own)}"]
    return "\n".join(lines)


def failures(run):
    records = run.records()
    return "\n".join(
        f"=== {task.id}: {record['scores']['failure']}\n{task.question}\n"
        f"---\n{record['answer']['answer']}\n{record['answer'].get('log', '')}"
        for task in sets.read(run.set)
        if (record := records.get(task.id)) and record["scores"]["failure"]
    )


def paired_interval(groups):
    """Return the mean of the differences and its 95% interval.

    Whole groups are resampled, since the tasks of one library succeed or fail together.
    """
    choose = random.Random(0).choices
    means = sorted(
        fmean(each for group in choose(groups, k=len(groups)) for each in group)
        for _ in range(RESAMPLES)
    )
    mean = fmean(each for group in groups for each in group)
    return mean, means[RESAMPLES // 40], means[-RESAMPLES // 40]


def _totals(records):
    def total(score):
        return sum(record["scores"][score] for record in records)

    def tokens(kind):
        return median(record["answer"].get("usage", {}).get(kind, 0) for record in records)

    requests = [len(record["exchanges"]) for record in records]
    return (
        f"{total('passed')} of {len(records)} pass; {total('silent_crash')} crash with no warning; "
        f"{total('false_alarm')} right ones are called faulty, "
        f"and {total('false_warning')} get a warning\n"
        f"  median: {median(requests):.0f} requests (most {max(requests)}), "
        f"{tokens('prompt_tokens'):.0f} tokens in, {tokens('completion_tokens'):.0f} out, "
        f"{median(map(_seconds, records)):.0f} s"
    )


def _seconds(record):
    """A reply from the store counts with the time that it first took."""
    saved = sum(each["seconds"] for each in record["exchanges"] if each["is_stored"])
    return record["answer"].get("seconds", 0) + saved


def _passes_by(field, tasks, records):
    groups = defaultdict(list)
    for task in tasks:
        groups[getattr(task, field)].append(records[task.id]["scores"]["passed"])
    return ", ".join(f"{name} {sum(group)}/{len(group)}" for name, group in groups.items())


def _against(tasks, first, second):
    groups = defaultdict(list)
    for task in tasks:
        before, after = (records[task.id]["scores"]["passed"] for records in (first, second))
        groups[task.library or task.id].append(after - before)
    differences = [each for group in groups.values() for each in group]
    mean, low, high = (100 * value for value in paired_interval(list(groups.values())))
    return (
        f"against the first: {differences.count(1)} won, {differences.count(-1)} lost; "
        f"{mean:+.0f} points (95% interval {low:+.0f} to {high:+.0f})"
    )
