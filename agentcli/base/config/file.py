"""Reads one settings file into checked values."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from agentcli.base.config.schema import FORMAT_VERSION, Settings
from agentcli.base.errors import UsageError
from agentcli.base.text import one_line, read_toml

Key = tuple[str, ...]
Values = dict[Key, Any]


def read_settings(path: Path) -> Values:
    """Read a settings file. Raise `UsageError` for an unknown key or a bad value."""
    table = read_toml(path)
    version = table.get("format")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UsageError(f"{path} has format {version}, from a later release.", "Upgrade agentcli.")
    values: Values = {}
    for key, value in _leaves(table, Settings, (), path):
        if key in values:
            raise UsageError(f"{path} sets {'.'.join(key)} twice.", "Remove one of them.")
        check_value(key, value, str(path))
        values[key] = value
    return values


def check_value(key: Key, value: Any, origin: str) -> None:
    """Raise `UsageError` if the value is not valid for the key. `origin` names its source."""
    try:
        to_settings({key: value})
    except msgspec.ValidationError as error:
        problem = str(error).partition(" - at ")[0].replace("`", "").replace(" | null", "")
        if "web_search_" in problem:
            problem = "Expected a name such as web_search_20250305"
        elif "regex" in problem:
            problem = "Expected an address that starts with http:// or https://"
        raise UsageError(
            f"{origin}: {'.'.join(key)} has a bad value.", f"{problem}{_choices(key)}."
        ) from error


def to_settings(values: Values) -> Settings:
    """Build `Settings` from a flat mapping of keys to values."""
    tree: dict[str, Any] = {}
    for (*tables, name), value in values.items():
        branch = tree
        for table in tables:
            branch = branch.setdefault(table, {})
        branch[name] = value
    return msgspec.convert(tree, Settings)


def _leaves(
    table: dict[str, Any], shape: Any, prefix: Key, path: Path
) -> Iterator[tuple[Key, Any]]:
    """Yield each key and value of a nested table. Raise `UsageError` for an unknown key.

    Letter case matters only in names that the user chose.
    """
    for written, value in table.items():
        name = written if get_origin(shape) is dict else written.lower().replace("-", "_")
        key = (*prefix, name)
        member = _member(shape, name)
        if member is None:
            raise UsageError(
                f"{path}: unknown setting {one_line('.'.join((*prefix, written)))}.",
                f"Did you mean {_nearest_key(key)}?",
            )
        if isinstance(value, dict) and _is_table(member):
            yield from _leaves(value, member, key, path)
        elif isinstance(value, str) and get_origin(member) is Literal:
            yield key, value.lower()
        else:
            yield key, value


def _is_table(shape: Any) -> bool:
    return get_origin(shape) is dict or hasattr(shape, "__struct_fields__")


def _member(shape: Any, name: str) -> Any:
    return get_args(shape)[1] if get_origin(shape) is dict else shape.__annotations__.get(name)


def _choices(key: Key) -> str:
    shape: Any = Settings
    for name in key:
        shape = _member(shape, name)
    return f"; choose from {', '.join(get_args(shape))}" if get_origin(shape) is Literal else ""


def _nearest_key(key: Key) -> str:
    """Return the known key that is most like `key`.

    All tables are searched, since a correct name under the wrong heading is a common mistake.
    """
    from difflib import SequenceMatcher

    def all_keys(shape: Any, prefix: Key) -> Iterator[Key]:
        if get_origin(shape) is dict:
            own_name = key[1] if key[:1] == prefix else "NAME"
            yield from all_keys(get_args(shape)[1], (*prefix, own_name))
        elif _is_table(shape):
            for name, member in shape.__annotations__.items():
                yield (*prefix, name)
                yield from all_keys(member, (*prefix, name))

    def likeness(other: Key) -> float:
        spelling = SequenceMatcher(None, key[-1][:100], other[-1][:100]).ratio()
        return spelling + 0.2 * (other[:-1] == key[:-1])

    return ".".join(max(all_keys(Settings, ()), key=likeness))
