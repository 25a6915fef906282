"""The REPL's commands for what the model may do: /edit, /run, /test, /plan and /permissions."""

from dataclasses import replace
from typing import Any, get_args

from agentcli.agent.question import Question
from agentcli.agent.strategy import Mode
from agentcli.base.errors import UsageError
from agentcli.base.text import one_line
from agentcli.frontends.repl.state import Repl
from agentcli.frontends.repl.words import split_words


def mode(repl: Repl, argument: str) -> None:
    if argument.lower() not in ("", *get_args(Mode)):
        raise UsageError(f"There is no mode {argument}.", "Give auto, code or agent.")
    if argument:
        repl.dialogue.set_mode(argument.lower())
    repl.screen.detail(f"The mode is {repl.dialogue.setup.config.settings.agent.mode}.")


def edit(repl: Repl, argument: str) -> None:
    current = repl.dialogue.setup.abilities
    is_on = _is_on(argument, current.in_force.edit)
    _change(repl, edit=is_on, plan=current.plan and not is_on)


def run(repl: Repl, argument: str) -> None:
    current = repl.dialogue.setup.abilities
    is_on = _is_on(argument, current.run or bool(current.test))
    _change(repl, run=is_on, test=current.test if is_on else "")


def test(repl: Repl, argument: str) -> None:
    words = split_words(argument)
    command = words[0] if len(words) == 1 else argument or repl.dialogue.setup.abilities.test
    _change(repl, test="" if command.lower() == "off" else command)


def plan(repl: Repl, argument: str) -> None:
    is_question = argument.lower() not in ("", "on", "off")
    _change(repl, plan=is_question or _is_on(argument, repl.dialogue.setup.abilities.plan))
    if is_question:
        repl.ask(Question(argument))


def permissions(repl: Repl, argument: str) -> None:
    dialogue, session = repl.dialogue, repl.chat.session
    verb, rule = (part.strip() for part in argument.partition(" ")[::2])
    lasting, own = dialogue.lasting_rules, session.modes.allowed
    is_rule = rule.strip("* ") and (rule.endswith(" *") or not rule.endswith("*"))
    if verb.lower() == "allow" and is_rule:
        dialogue.set_lasting_rules([*lasting, rule])
    elif verb.lower() == "remove" and rule in (*lasting, *own):
        session.set_modes(allowed=tuple(it for it in own if it != rule))
        if rule in lasting:
            dialogue.set_lasting_rules([it for it in lasting if it != rule])
    elif argument:
        hint = "Write `/permissions allow uv add *`, or `remove` and a rule that is listed."
        raise UsageError(f"That changes no rule: {one_line(argument, 60)}", hint)
    rules = dict.fromkeys(session.modes.allowed, "in this conversation")
    if rules := rules | dict.fromkeys(dialogue.lasting_rules, "always"):
        repl.screen.table(rules)
    else:
        repl.screen.detail("You are asked before any command runs outside the sandbox.")


def _is_on(argument: str, was_on: bool) -> bool:
    """Parse "on" or "off". With no argument, return the opposite of the current state."""
    if argument.lower() not in ("", "on", "off"):
        raise UsageError(f"{argument} is neither on nor off.", "Give one of those, or nothing.")
    return argument.lower() == "on" if argument else not was_on


def _change(repl: Repl, **changes: Any) -> None:
    abilities = replace(repl.dialogue.setup.abilities, **changes)
    repl.needs_warm_up |= abilities != repl.dialogue.setup.abilities
    repl.dialogue.set_abilities(abilities)
    repl.screen.detail(abilities.in_words)
