"""Timing whole processes against each other."""

import compileall
import statistics
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import agentcli

AGENT = str(Path(sys.executable).with_name("agent"))


def compile_bytecode():
    for folder in (Path(agentcli.__file__).parent, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)


def seconds(command, **options):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return time.perf_counter() - started


def medians(runs, rounds=11):
    """`runs` are functions that give seconds. They take turns, so that all meet the same load."""
    samples = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {name: statistics.median(sample[name] for sample in samples) for name in runs}


def report(label, ours, theirs, target):
    ratio = ours / theirs
    print(f"{label}: {ours:.3f} s against {theirs:.3f} s = {ratio:.2f} (target {target})")
