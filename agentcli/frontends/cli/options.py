"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Use this settings file.")
]
# For commands that read no settings, so that a wrapper may pass it to all.
IgnoredConfigFile = Annotated[Path | None, Option("--config", hidden=True)]
Model = Annotated[
    str | None,
    Option("-m", "--model", metavar="NAME", help="A model; for Ollama, also hf:OWNER/NAME."),
]
Provider = Annotated[
    str | None, Option("-p", "--provider", metavar="NAME", help="A provider from the settings.")
]
Offline = Annotated[bool, Option("--offline", help="Send nothing, except to the model.")]
Yes = Annotated[bool, Option("-y", "--yes", help="Agree to downloading Ollama or a model.")]
MaxSteps = Annotated[
    int | None,
    Option(
        "--max-steps",
        metavar="N",
        help="Rounds of tool calls (default 8; up to 200 with --edit or --run).",
    ),
]
Effort = Annotated[
    str | None,
    Option(
        "--effort",
        metavar="LEVEL",
        help="How hard to try for working code: quick, normal (the default) or thorough.",
        autocompletion=lambda: ["quick", "normal", "thorough"],
    ),
]
Mode = Annotated[
    str | None,
    Option(
        "--mode",
        metavar="MODE",
        help="auto (the default); agent, to keep the tools; or code, for code alone.",
        autocompletion=lambda: ["auto", "code", "agent"],
    ),
]
Database = Annotated[
    str | None, Option("--db", metavar="FILE", help="Let the model read this SQLite database.")
]
YesToEdits = Annotated[bool, Option("-y", "--yes", help="Agree to downloads and to edits.")]
Edit = Annotated[bool, Option("--edit", help="Let the model change files, if you approve.")]
NoEdit = Annotated[bool, Option("--no-edit", help="Turn editing off, if it was left on.")]
Plan = Annotated[bool, Option("--plan", help="Have the model only read, and give a plan.")]
Run = Annotated[bool, Option("--run", help="Let code run on a copy of the project, in a sandbox.")]
NoRun = Annotated[bool, Option("--no-run", help="Run nothing, not even the answer's code.")]
Test = Annotated[
    str, Option("--test", metavar="COMMAND", help="Run this check of yours; implies --run.")
]
Continue = Annotated[
    bool, Option("-c", "--continue", help="Continue this project's last conversation.")
]
SessionId = Annotated[
    str | None, Option("--session", metavar="ID", help="Continue this conversation.")
]
NoSave = Annotated[bool, Option("--no-save", help="Do not save the conversation.")]
NoVerify = Annotated[bool, Option("--no-verify", help="Do not check the answer.")]
Quiet = Annotated[bool, Option("-q", "--quiet", help="Show only the result and warnings.")]
Verbose = Annotated[bool, Option("-v", "--verbose", help="Show every detail.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 1 for a warning too.")]
StrictAnswer = Annotated[
    bool, Option("--strict", help="Exit with 1 for a warning too, or 3 if the check is incomplete.")
]
Python = Annotated[
    Path | None,
    Option("--python", metavar="PATH", help="The Python environment, or its interpreter."),
]
Language = Annotated[
    str | None,
    Option(
        "-l",
        "--language",
        metavar="NAME",
        help="python, javascript, typescript or rust.",
        autocompletion=lambda: ["python", "javascript", "typescript", "rust"],
    ),
]


class ProjectOptions(NamedTuple):
    """Which environment and settings to use, and whether to use the network."""

    python: Python = None
    config_file: ConfigFile = None
    offline: Offline = False


class ModelOptions(NamedTuple):
    model: Model = None
    provider: Provider = None
    max_steps: MaxSteps = None


class OutputOptions(NamedTuple):
    as_json: Json = False
    quiet: Quiet = False
    verbose: Verbose = False


class ChatOptions(NamedTuple):
    """The options that `agent ask` and the REPL share."""

    resume: Continue = False
    session_id: SessionId = None
    no_save: NoSave = False
    no_verify: NoVerify = False
    db: Database = None
    edit: Edit = False
    no_edit: NoEdit = False
    plan: Plan = False
    run: Run = False
    no_run: NoRun = False
    test: Test = ""
    effort: Effort = None
    mode: Mode = None
    models: ModelOptions = ModelOptions()
    project: ProjectOptions = ProjectOptions()
    yes: YesToEdits = False
    quiet: Quiet = False
    verbose: Verbose = False


def examples(*commands: str) -> str:
    """Format example commands as help text. The leading backspace stops Typer rewrapping it."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)
