"""Shows the result of running an answer's code or the user's tests."""

import re

from agentcli.base.text import listed, one_line, plural
from agentcli.frontends.ui.screen import Screen
from agentcli.languages.trial import Trial

MAX_LINES = 14
_DOUBTS = {
    "no-worse": "The edits break none of your tests.",
    "skipped": "Your tests prove nothing of this.",
}
_CAUSE = re.compile(r"^(?:E\s+|(?=Stopped:|[\w.]*(?:Error|Exception)\b))(.+)", re.MULTILINE)


def show_trial_step(screen: Screen, trial: Trial, verbose: bool) -> None:
    """Show a run that happened before the final answer."""
    label = one_line(trial.command or "the code", screen.width // 2)
    if trial.status == "passed":
        screen.detail(("✓ ", "green"), label, (" → passes", "dim"))
    elif verbose:
        screen.detail(("✗ ", "red"), label, (f"\n{indented(trial.output)}", "dim"))
    else:
        cause = one_line(_cause(trial), max(screen.width - len(label) - 6, 10))
        screen.detail(("✗ ", "red"), label, (f" → {cause}", "dim"))


def show_trial(screen: Screen, trial: Trial, verbose: bool, commands: int = 0) -> None:
    """Show the result of running the final answer. The model itself ran `commands` before it."""
    match trial.status:
        case "passed":
            screen.detail(("✓ ", "green"), f"Passed your tests: {trial.command}")
        case "no-worse" | "skipped":
            screen.notice(f"{_DOUBTS[trial.status]} {trial.output}")
        case "ran":
            how = " on these values" if trial.example else ""
            lines = listed(list(map(str, trial.unreached)), 3)
            how += f", without reaching line {lines}" if lines else ""
            screen.detail(f"· It ran{how}. Whether the result is right is for you to judge.")
        case "loaded":
            screen.detail("· The code loads, but no call of it could be tried.")
        case "raised":
            screen.notice(f"It raises on made-up values, which may be at fault: {_cause(trial)}")
        case "failed" if trial.command:
            screen.alert((f"✗ Your tests fail: {trial.command}", "bold red"))
        case "failed":
            screen.alert(("✗ The code fails. ", "bold red"), _cause(trial))
        case "unfinished":
            screen.detail(f"· The code could not be run to its end. {_cause(trial)}")
        case "not-run" if commands:
            ran = f"The model ran {plural(commands, 'command')}, but no test judged the result."
            screen.notice(f"{ran} {trial.output}")
        case "not-run":
            screen.detail(f"· Nothing was run. {trial.output}")
    if trial.status == "failed" or (trial.status in ("ran", "raised") and not screen.quiet):
        _show_run(screen, trial, verbose)


def _show_run(screen: Screen, trial: Trial, verbose: bool) -> None:
    """Show the call, and what it gave or where it raised."""
    if trial.status == "ran":
        lines = (trial.transcript or trial.output).splitlines()
    elif trial.command:
        lines = trial.output.splitlines()
    else:  # Its last line is the error, which has been said.
        lines = [*trial.example.splitlines(), *trial.output.splitlines()[:-1]]
    if lines := lines if verbose or trial.command else _shortened(lines, screen.width - 2):
        screen.verbatim([(indented("\n".join(lines)), "dim")], is_result=False)


def _shortened(lines: list[str], width: int) -> list[str]:
    half = MAX_LINES // 2
    kept = [*lines[:half], "...", *lines[-half:]] if lines[MAX_LINES + 1 :] else lines
    return [line if len(line) <= width else f"{line[: width - 1]}…" for line in kept]


def _cause(trial: Trial) -> str:
    """Return the first error message in the output, or else the last line."""
    found = _CAUSE.search(trial.output)
    return found[1] if found else trial.output.rpartition("\n")[2]


def indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")
