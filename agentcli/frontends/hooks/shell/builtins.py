"""The few commands whose effect on a later install is known, such as `cd`, `echo` and `tee`."""

import os
import re
from dataclasses import replace

from agentcli.frontends.hooks.shell.limits import Budget
from agentcli.frontends.hooks.shell.state import State
from agentcli.frontends.hooks.shell.words import BREAK, unescaped
from agentcli.registries.commands.arguments import UNKNOWN, Arguments

_OUTPUT = ("-o", "--output", "--output-file")
_COMMENTS = re.compile(r"(?=.*#)(?:\\s|\[\[:space:\]\]|[#^$*|() \\]){1,40}+")  # a pattern for them


def effect_of(name: str, words: list[str], piped: str, state: State, budget: Budget) -> str:
    """Apply what a command does to the state, and return what it prints."""
    arguments = Arguments(words)
    operands = arguments.operands(_OUTPUT)
    match name:
        case "cd" | "pushd" | "popd":
            _change_folder(name, operands, state)
            return ""
        case "echo":
            text = " ".join(words[bool(words and re.fullmatch(r"-[neE]+", words[0])) :]) + "\n"
            return unescaped(text) if words[:1] == ["-e"] else text
        case "printf" if words:
            return _printed(unescaped(words[0]), words[1:], budget)
        case "cat":
            texts = (piped if file == "-" else state.read(file) for file in operands or ["-"])
            return "".join(map(budget.spend, texts))
        case "read" if operands:  # One round of its loop stands for all.
            state.assign(operands[0], BREAK.join(re.findall(r"(?m)^[^#\n].*", piped)))
            return ""
        case "grep" if arguments.has("-v") and operands and _COMMENTS.fullmatch(operands[0]):
            text = effect_of("cat", operands[1:], piped, state, budget)
            return re.sub(r"(?m)^[ \t]*#.*", "", text)
        case "git" if words == ["rev-parse", "--show-toplevel"] and state.folder:
            folders = state.folder, *state.folder.parents
            return next((str(it) for it in folders if os.path.lexists(it / ".git")), UNKNOWN)
        case "pwd":
            return str(state.folder or UNKNOWN)
        case "which" if operands:
            return operands[0]
    _change_files(name, arguments, operands, piped, state, budget)
    return piped if name == "tee" or (name in ("sort", "uniq") and not operands) else UNKNOWN


def _change_folder(name: str, operands: list[str], state: State) -> None:
    if name == "popd":
        if pushed := state.pushed:
            state.go_to(pushed.folder)
            state.pushed = pushed.pushed
        return
    if name == "pushd":
        state.pushed = replace(state)
    target = operands[0] if operands else state.variables.get("HOME", UNKNOWN)
    state.go_to(state.path(state.variables.get("OLDPWD", UNKNOWN) if target == "-" else target))


def _printed(template: str, values: list[str], budget: Budget) -> str:
    before, is_used, after = template.partition("%s")
    if "%" in before + after:
        return UNKNOWN
    texts = (before + value + after for value in values) if is_used else [template]
    return "".join(map(budget.spend, texts))


def _change_files(
    name: str, arguments: Arguments, operands: list[str], piped: str, state: State, budget: Budget
) -> None:
    """A file that the script changes must not be judged by what it holds now."""
    if name == "tee":
        for file in operands:
            state.write(file, piped, arguments.has("-a", "--append"))
            budget.spend(state.read(file))
    elif name in ("cp", "mv") and len(operands) == 2:
        state.write(operands[1], budget.spend(state.read(operands[0])))
    else:
        is_in_place = name in ("sed", "perl") and arguments.has("-i", "--in-place")
        for file in operands if is_in_place else arguments.values(*_OUTPUT):
            state.write(file, UNKNOWN)
