"""The data types that the loop, the providers and the tools share."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal

from msgspec import Struct


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    id: str = ""

    @property
    def in_words(self) -> str:
        """Its arguments, with none of a call's syntax."""
        return ", ".join(map(str, self.arguments.values()))

    def __str__(self) -> str:
        values = (json.dumps(value, ensure_ascii=False) for value in self.arguments.values())
        return f"{self.name}({', '.join(values)})"


class Verbatim(Struct, frozen=True):
    """A reply in a service's own form, which that service wants back unchanged."""

    origin: str
    blocks: tuple[dict[str, Any], ...]


class Image(Struct, frozen=True):
    name: str
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # the call whose result a tool message holds
    verbatim: Verbatim | None = None
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Attachment:
    """A file or piped text that is given with a question."""

    name: str
    text: str
    real_path: str = ""  # empty if the text was piped


class Parameter(Struct, frozen=True):
    """A tool's argument. A small model is not shown the `advanced` ones."""

    name: str
    hint: str = ""
    required: bool = True
    may_be_empty: bool = False
    type: Literal["string", "integer", "boolean"] = "string"
    is_advanced: bool = False


class Example(Struct, frozen=True):
    """One use of a tool, shown to models that have no native tool calls."""

    question: str
    arguments: dict[str, str]
    result: str
    answer: str


@dataclass(frozen=True)
class ToolSpec:
    """The description of a tool that is shown to the model."""

    name: str
    description: str
    parameters: tuple[Parameter, ...]
    example: Example | None = None
    schema: dict[str, Any] | None = (
        None  # another program's, whose arguments are passed as they are
    )
    changes_state: bool = False  # A call of it that was not meant does harm.

    @property
    def simplified(self) -> "ToolSpec":
        plain = tuple(parameter for parameter in self.parameters if not parameter.is_advanced)
        return replace(self, parameters=plain)

    def json_schema(self) -> dict[str, Any]:
        return self.schema or {
            "type": "object",
            "properties": {
                parameter.name: {"type": parameter.type}
                | ({"description": parameter.hint} if parameter.hint else {})
                for parameter in self.parameters
            },
            "required": [parameter.name for parameter in self.parameters if parameter.required],
        }

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(parameter.name for parameter in self.parameters)})"


@dataclass(frozen=True)
class Source:
    """A page, file or other place that an answer can cite."""

    title: str
    location: str


class Reading(Struct, frozen=True):
    """The text that was read from a source."""

    source: Source
    text: str


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )
