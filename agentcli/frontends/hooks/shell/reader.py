"""Walks a script in the order in which a shell would run it. Every branch counts as taken."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from agentcli.frontends.hooks.shell.builtins import effect_of
from agentcli.frontends.hooks.shell.limits import MAX_DEPTH, Budget
from agentcli.frontends.hooks.shell.powershell import as_bash
from agentcli.frontends.hooks.shell.state import State
from agentcli.frontends.hooks.shell.syntax import Script, Stage, stages
from agentcli.frontends.hooks.shell.words import BREAK, Expander
from agentcli.frontends.hooks.shell.wrappers import SHELLS, Inner, unwrapped
from agentcli.registries.commands.arguments import UNKNOWN, Arguments, program_name

# It is given each command's words, state and input, and may return a command that this one starts.
Visitor = Callable[[list[str], State, str], Inner | None]
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")


@dataclass
class _Streams:
    piped: str
    outputs: list[tuple[str, bool]] = field(default_factory=list)  # a file, and if it is added to
    arguments: list[Node] = field(default_factory=list)  # that follow a redirection


class Reader:
    """Each method that follows a part of a script returns what that part prints."""

    def __init__(self, visit: Visitor) -> None:
        self.is_whole = True  # Nothing was left out for a limit.
        self._visit = visit
        self._budget = Budget()
        self._depth = 0

    def script(self, text: str, state: State, piped: str = UNKNOWN) -> str:
        script = Script.parse(
            self._budget.spend(text).replace(UNKNOWN, "${_}"), self._budget.deadline
        )
        self.is_whole &= script.is_whole
        return self._sequence(script, script.root.children, state, piped)

    def _sequence(self, script: Script, nodes: Iterable[Node], state: State, piped: str) -> str:
        if self._depth >= MAX_DEPTH:
            self.is_whole = False
            return UNKNOWN
        outputs, output, operator, before = [], "", ";", state.folder
        with self._deeper():
            for stage in stages(nodes):
                is_apart = operator == "|" or stage.operator in ("|", "&")
                own = state.subshell() if is_apart else state
                if operator == "||" and state.folder != before:  # as in `cd a || cd b`
                    own = own.subshell() if os.path.isdir(state.folder or "") else own  # noqa: PTH112
                    own.go_to(before)
                before = state.folder
                output = self._stage(script, stage, own, output if operator == "|" else piped)
                if (operator := stage.operator) != "|":
                    outputs.append(output)
        return self._budget.spend("".join(outputs))

    def _stage(self, script: Script, stage: Stage, state: State, piped: str) -> str:
        self._budget.spend()
        expander = self._expander(script, state)
        streams = _streams(stage.redirects, expander, state, piped)
        if stage.node.type == "command":
            output = self._simple(stage.node, streams, expander, state)
        else:
            output = self._compound(stage.node, expander, state, streams.piped)
        for file, appends in streams.outputs:
            state.write(file, output, appends)
            self._budget.spend(state.read(file))
        return "" if streams.outputs else output

    def _compound(self, node: Node, expander: Expander, state: State, piped: str) -> str:
        script, field = expander.script, node.child_by_field_name
        if node.type == "function_definition":
            if (name := field("name")) and (body := field("body")):
                state.functions[script.text(name)] = script, body
        elif node.type == "variable_assignment":
            _assign(node, expander, state)
        elif node.type in ("declaration_command", "unset_command"):
            _declare(node, expander, state)
        elif node.type == "for_statement" and (name := field("variable")):
            outputs, words = [], node.children_by_field_name("value")
            for value in (expander.words(words) if words else _positional(state)) or [UNKNOWN]:
                state.assign(script.text(name), value)
                outputs.append(self._sequence(script, node.children[-1:], state, piped))
            return "".join(outputs)
        else:
            own = state.subshell() if node.type in _SUBSHELLS else state
            return self._sequence(script, node.children, own, piped)
        return ""

    def _simple(self, node: Node, streams: _Streams, expander: Expander, state: State) -> str:
        own, output = state, ""
        for child in node.named_children:
            if child.type == "variable_assignment":  # It holds for this command alone.
                own = state.subshell() if own is state else own
                _assign(child, expander, own, is_exported=True)
            elif child.type == "subshell":  # after `time`
                output += self._sequence(expander.script, [child], state, streams.piped)
        nodes = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for line in _lines(expander.script, [*nodes, *streams.arguments]):
            words = expander.words(line)
            if words and words[0] in state.functions:
                output += self._function(words, own, streams.piped)
            else:
                output += self._command(words, own, streams.piped)
        return output

    def _function(self, words: list[str], state: State, piped: str) -> str:
        script, body = state.functions[words[0]]
        outer = _positional(state)
        self._budget.spend(steps=len(outer))
        _set_positional(state, words[1:])
        output = self._sequence(script, [body], state, piped)
        _set_positional(state, outer)
        return output

    def _command(self, words: list[str], state: State, piped: str) -> str:
        if not words:
            return ""
        if self._depth >= MAX_DEPTH:
            self.is_whole = False
            return UNKNOWN
        self._budget.spend(" ".join([*words, piped]), steps=len(words))
        name = program_name(words[0])
        with self._deeper():
            if name in ("eval", "trap"):
                return self.script(
                    " ".join(words[1 : 2 if name == "trap" else None]) or piped, state
                )
            if name in (*SHELLS, "source", "."):
                return self._shell(words, state.subshell() if name in SHELLS else state, piped)
            if name == "set" and words[1:2] == ["--"]:
                _set_positional(state, words[2:])
            if inner := unwrapped(words, piped) or self._visit(words, state, piped):
                is_same_shell = name in ("builtin", "command", "time", "{")
                return self._inner(inner, state if is_same_shell else state.subshell(), piped)
            if "/" in words[0] and _is_script(words[0], state):
                return self._shell(["sh", *words], state.subshell(), piped)
        return effect_of(name, words[1:], piped, state, self._budget)

    def _inner(self, inner: Inner, state: State, piped: str) -> str:
        if inner.folder != ".":
            state.go_to(state.path(inner.folder))
        for name, value in inner.variables.items():
            state.assign(name, value, is_exported=True)
        if inner.script:
            return self.script(
                as_bash(inner.script) if inner.is_powershell else inner.script, state
            )
        return self._command(inner.words, state, piped) if inner.words else UNKNOWN

    def _shell(self, words: list[str], state: State, piped: str) -> str:
        """Follow a script that is given with -c, piped in, or in a file."""
        arguments = Arguments(words[1:])
        first = arguments.operand(("-o", "-O", "--rcfile", "--init-file"))
        rest = list(arguments.rest)
        if arguments.has("-n"):
            return ""
        if arguments.has("-c"):
            text, rest = first, rest[1:]
        elif first in ("", "-", "/dev/stdin") or arguments.has("-s"):
            text, rest, piped = piped, [first, *rest] * arguments.has("-s"), UNKNOWN
        else:
            text = state.read(first)
        if text == UNKNOWN:
            return UNKNOWN
        _set_positional(state, rest)
        return self.script(text, state, piped)

    def _expander(self, script: Script, state: State) -> Expander:
        def run(node: Node) -> str:
            output = self._sequence(script, node.children, state.subshell(), UNKNOWN)
            if node.type != "process_substitution":
                return output
            state.write(name := f"/dev/fd/{len(state.written)}", output)
            return name

        def run_text(text: str) -> str:
            return self.script(text, state.subshell())

        return Expander(script, state.variables, self._budget, run, run_text)

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1


def _is_script(name: str, state: State) -> bool:
    if (text := state.read(name)).startswith("#!"):
        return any(program_name(word) in SHELLS for word in text[:200].split("\n")[0].split())
    return name.endswith(".sh") or state.path(name) in state.written


def _streams(redirects: list[Node], expander: Expander, state: State, piped: str) -> _Streams:
    streams = _Streams(piped)
    for redirect in redirects:
        if redirect.type == "heredoc_redirect":
            streams.piped = expander.here_document(redirect)
        elif redirect.type == "herestring_redirect":
            streams.piped = expander.value(redirect.children[-1]) + "\n"
        elif targets := redirect.children_by_field_name("destination"):
            streams.arguments += targets[1:]
            file = expander.value(targets[0])
            sign = expander.script.between(redirect.start_byte, targets[0].start_byte).strip()
            if sign == "<":
                streams.piped = expander.budget.spend(state.read(file))
            elif sign.lstrip("1&") in (">", ">>", ">|"):
                streams.outputs.append((file, sign.endswith(">>")))
    return streams


def _lines(script: Script, nodes: list[Node]) -> Iterator[list[Node]]:
    """Split the words of a command where the grammar has run two lines together."""
    start = 0
    for at, node in enumerate(nodes[1:], 1):
        if "\n" in script.between(nodes[at - 1].end_byte, node.start_byte).replace("\\\n", ""):
            yield nodes[start:at]
            start = at
    yield nodes[start:]


def _assign(node: Node, expander: Expander, state: State, is_exported: bool = False) -> None:
    name = expander.script.text(node.children[0])
    value = expander.value(node.child_by_field_name("value"))
    if any(child.type == "+=" for child in node.children):
        is_list = node.children[-1].type == "array"
        value = expander.budget.spend(state.variables.get(name, "") + BREAK * is_list + value)
    state.assign(name, value, is_exported)


def _declare(node: Node, expander: Expander, state: State) -> None:
    keyword = node.children[0].type
    for child in node.named_children:
        if child.type == "variable_assignment":
            _assign(child, expander, state, is_exported=keyword == "export")
        elif child.type == "variable_name":
            name = expander.script.text(child)
            value = state.variables.get(name, UNKNOWN) if keyword == "export" else ""
            state.assign(name, value, is_exported=keyword == "export")


def _positional(state: State) -> list[str]:
    return list(filter(None, state.variables.get("@", "").split(BREAK)))


def _set_positional(state: State, words: list[str]) -> None:
    state.variables["@"] = BREAK.join(words)
    state.variables.update(zip("123456789", words + [""] * 9, strict=False))
