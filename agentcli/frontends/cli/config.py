"""`agent config`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from agentcli.base.atomic import write_atomically
from agentcli.base.errors import UsageError
from agentcli.base.text import redact
from agentcli.frontends.cli import options
from agentcli.frontends.ui.screen import Screen

app = typer.Typer(
    help="Show the settings, or start a settings file.",
    epilog=options.examples(
        "agent config show", "agent config init", "$EDITOR $(agent config path)"
    ),
)


@app.callback(invoke_without_command=True)
def _default(
    context: typer.Context, config_file: options.ConfigFile = None, as_json: options.Json = False
) -> None:
    if not context.invoked_subcommand:
        show(config_file=config_file, as_json=as_json)
    elif config_file or as_json:
        raise UsageError("Options go after the command.", "For example: agent config show --json")


@app.command()
def show(
    model: options.Model = None,
    provider: options.Provider = None,
    max_steps: options.MaxSteps = None,
    config_file: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """List every setting in force, and where its value comes from."""
    import msgspec

    from agentcli.base.config.load import DEFAULT, load_config
    from agentcli.check.ignores import ignored_kinds

    config = load_config(
        Path.cwd(), config_file, model=model, provider=provider, max_steps=max_steps
    )
    ignored_kinds(config)  # It raises for an unknown kind, as the other settings do.
    in_use = config.settings.provider
    rows = {
        ".".join(key): {"value": value, "origin": config.origins.get(key, DEFAULT)}
        for key, value in _flatten(msgspec.to_builtins(config.settings))
        if key[0] != "providers" or key[1] == in_use or config.origins.get(key, DEFAULT) != DEFAULT
    }
    screen = Screen()
    if as_json:
        screen.json(rows)
        return
    for key, row in rows.items():
        value = "(unset)" if row["value"] is None else json.dumps(row["value"], ensure_ascii=False)
        style = "dim" if row["origin"] == DEFAULT else "cyan"
        screen.result(f"{key} = {value}".ljust(52), (f"  # {row['origin']}", style))


@app.command()
def path(config_file: options.ConfigFile = None, as_json: options.Json = False) -> None:
    """Print the path of your settings file."""
    from agentcli.base.config.load import user_settings_path

    _print_path(user_settings_path(config_file), as_json)


@app.command()
def init(config_file: options.ConfigFile = None, as_json: options.Json = False) -> None:
    """Write a commented settings file, unless there is one."""
    from agentcli.base.config.load import example_settings, user_settings_path

    target = user_settings_path(config_file)
    if target.exists():
        raise UsageError(f"{target} already exists.", "Edit it, or move it away first.")
    write_atomically(target, example_settings().read_bytes())
    _print_path(target, as_json)


def _print_path(target: Path, as_json: bool) -> None:
    if as_json:
        Screen().json({"path": str(target)})
    else:
        Screen().result(str(target))


def _flatten(table: dict[str, Any], *prefix: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the key path and the value of each setting in a nested table, with secrets hidden."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, *prefix, name)
        else:
            yield (*prefix, name), redact(value) if isinstance(value, str) else value
