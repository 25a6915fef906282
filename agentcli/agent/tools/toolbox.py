"""Lists the tools, and runs a model's call after correcting small mistakes in its arguments."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import msgspec

from agentcli.agent.tools import (
    ask_to_edit,
    calculate,
    check_package,
    delete_file,
    edit_file,
    fetch_url,
    git,
    move_file,
    query_database,
    read_file,
    read_skill,
    replace_all,
    run_command,
    run_outside,
    search_docs,
    search_files,
    search_local_docs,
    web_search,
    write_file,
)
from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.agent.tools.spellings import in_our_words
from agentcli.base.errors import AgentError, UsageError
from agentcli.base.messages import Parameter, Source, ToolCall, ToolSpec
from agentcli.base.text import printable

TOOLS = (
    check_package.TOOL,
    read_file.TOOL,
    calculate.TOOL,
    search_files.TOOL,
    search_docs.TOOL,
    web_search.TOOL,
    fetch_url.TOOL,
    search_local_docs.TOOL,
    query_database.TOOL,
    git.TOOL,
    read_skill.TOOL,
    ask_to_edit.TOOL,
    edit_file.TOOL,
    write_file.TOOL,
    replace_all.TOOL,
    move_file.TOOL,
    delete_file.TOOL,
    run_command.TOOL,
    run_outside.TOOL,
)


class Toolbox:
    """The tools that are available for one question."""

    def __init__(
        self, context: Context, question: str, tools: Iterable[Tool] | None = None
    ) -> None:
        if context.pages:
            context.pages.supply(question)
        self._context = context
        offered = (
            tool for tool in tools or (*TOOLS, *context.other_tools) if tool.is_available(context)
        )
        self._tools = {tool.spec.name: tool for tool in offered}

    def offered(self, which: str) -> list[ToolSpec]:
        """Return what the model is told of: the tool that is named, or "all"."""
        is_small = self._context.is_model_small
        return [
            replace(
                tool.spec.simplified if is_small else tool.spec,
                changes_state=self.changes_state(name),
            )
            for name, tool in self._tools.items()
            if which in ("all", name) and not (is_small and tool.is_advanced)
        ]

    def has(self, name: str) -> bool:
        return name in self._tools

    def as_meant(self, call: ToolCall) -> ToolCall:
        """Return the call in our own spelling, unless it is of a tool of the user's."""
        is_foreign = self.has(call.name) and self._tools[call.name].spec.schema
        return call if is_foreign else in_our_words(call)

    def in_order(self, call: ToolCall) -> ToolCall:
        """Return the call with its arguments in the tool's order, since they are shown unnamed."""
        parameters = self._tools[call.name].spec.parameters if self.has(call.name) else ()
        given = call.arguments
        known = {it.name: given[it.name] for it in parameters if it.name in given}
        return replace(call, arguments=known | given)

    def edits(self, name: str) -> bool:
        return name in self._tools and self._tools[name].edits

    def changes_state(self, name: str) -> bool:
        tool = self._tools.get(name)
        return tool is not None and (tool.edits or tool.changes_state)

    def run(self, call: ToolCall) -> Result:
        """Run the call. A failure is returned as a result that tells the model what went wrong."""
        tool = self._tools.get(call.name)
        if tool is None:
            names = ", ".join(spec.name for spec in self.offered("all"))
            return _failure(f"There is no tool {call.name}. The tools: {names}.")
        try:
            arguments, ignored = _fit_arguments(call.arguments, tool.spec)
            result = tool.run(self._context, **arguments)
            text = self._context.project.files.hide_given(result.text, None)
        except AgentError as error:
            return _failure(str(error), refusal=error.message if tool.edits else "")
        except OSError as error:
            return _failure(cause := f"{error.strerror}.", refusal=cause if tool.edits else "")
        self.allow_fetching(result.sources)
        note = f"\n({tool.spec.signature} ignored {', '.join(ignored)}.)" if ignored else ""
        return replace(result, text=printable(text + note))

    def allow_fetching(self, sources: Iterable[Source]) -> None:
        """Allow the model to fetch these pages, which a search or a registry has named."""
        if self._context.pages:
            self._context.pages.supply(" ".join(source.location for source in sources))


def asks_for_editing(call: ToolCall) -> bool:
    name = in_our_words(call).name
    return any(it.spec.name == name for it in TOOLS if it.edits or it is ask_to_edit.TOOL)


def _failure(reason: str, refusal: str = "") -> Result:
    return Result(printable(f"Error: {reason}"), ok=False, refusal=refusal)


def _fit_arguments(given: dict[str, Any], spec: ToolSpec) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments that the tool takes, and the names of those that it does not.

    If exactly one is missing and one is unknown, the unknown one is taken as the missing one.
    """
    if spec.schema:
        return {"arguments": given}, []
    may_be_empty = {parameter.name for parameter in spec.parameters if parameter.may_be_empty}
    given = {
        name.lower(): value
        for name, value in given.items()
        if value is not None and (value != "" or name.lower() in may_be_empty)
    }
    names = [parameter.name for parameter in spec.parameters]
    unknown = [name for name in given if name not in names]
    required = [parameter.name for parameter in spec.parameters if parameter.required]
    missing = [name for name in required if name not in given]
    if len(missing) == len(unknown) == 1:
        given[missing.pop()] = given[unknown.pop()]
    if missing:
        raise UsageError(f"{spec.signature} needs {' and '.join(missing)}.")
    passed = (parameter for parameter in spec.parameters if parameter.name in given)
    return {each.name: _typed(given[each.name], each) for each in passed}, unknown


def _typed(value: Any, parameter: Parameter) -> object:
    """Return an argument in its parameter's type. Models often quote numbers and truth values."""
    if parameter.type == "string":
        return _as_text(value, parameter.name)
    try:
        return msgspec.convert(value, bool if parameter.type == "boolean" else int, strict=False)
    except msgspec.ValidationError:
        raise UsageError(f"{parameter.name} must be of type {parameter.type}.") from None


def _as_text(value: Any, name: str) -> str:
    """Return an argument as a string, unwrapping a one-item list or a `{"value": ...}` object."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict) and "value" in value:  # The model copied the schema's shape.
        value = value["value"]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UsageError(f"{name} must be one string.")
    return printable(str(value))
