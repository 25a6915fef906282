"""One model server shared by a team: 1, 4 and 16 `agent ask` at once.

Usage: python -m benchmarks.team SETTINGS

SETTINGS is a settings file that names a running server and its model. Each question holds a word
of its own. An answer is mixed up if it holds another's word, or differs from the saved one.
"""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check_setup import fresh_home
from benchmarks.timing import AGENT, compile_bytecode

TEAM_SIZES = (1, 4, 16)
ROUNDS = 3
WORDS = """walrus giraffe penguin lobster ostrich hamster dolphin leopard scorpion flamingo
    kangaroo octopus squirrel crocodile butterfly hedgehog""".split()


@dataclass
class Outcome:
    seconds: float
    is_lost: bool
    is_mixed_up: bool
    has_waited: bool


def run_agent(variables, *arguments):
    return subprocess.run(
        [AGENT, *arguments],
        env=variables,
        cwd=variables["AGENTCLI_HOME"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


def ask(word, variables):
    started = time.perf_counter()
    question = f"Write one sentence about a {word}."
    done = run_agent(variables, "ask", "--json", "--offline", "--max-steps", "0", question)
    return word, done, time.perf_counter() - started


def judge(word, done, seconds, variables):
    report = json.loads(done.stdout)
    answer = report.get("answer", "")
    saved = run_agent(variables, "sessions", "export", report["session"]).stdout if answer else ""
    has_other_word = any(other in saved.lower() for other in WORDS if other != word)
    is_mixed_up = has_other_word or answer not in saved
    return Outcome(seconds, not answer, is_mixed_up, "Waiting for a turn" in done.stderr)


def measure(size, variables):
    """Return the outcomes of `size` questions that are asked at once."""
    with ThreadPoolExecutor(size) as pool:
        asked = list(pool.map(lambda word: ask(word, variables), WORDS[:size]))
    return [judge(*each, variables) for each in asked]


def main():
    compile_bytecode()
    with fresh_home(Path(sys.argv[1]).read_text(encoding="utf-8")) as variables:
        measure(1, variables)  # This loads the model.
        alone = None
        for size in TEAM_SIZES:
            outcomes = [outcome for _ in range(ROUNDS) for outcome in measure(size, variables)]
            median = statistics.median(outcome.seconds for outcome in outcomes)
            alone = alone or median
            lost, mixed_up, waited = (
                sum(getattr(outcome, fact) for outcome in outcomes)
                for fact in ("is_lost", "is_mixed_up", "has_waited")
            )
            print(
                f"{size} at once: median {median:.2f} s, {median / alone:.1f} times one alone. "
                f"Of {len(outcomes)}: {lost} lost, {mixed_up} mixed up, {waited} told to wait."
            )


if __name__ == "__main__":
    main()
