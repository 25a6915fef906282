"""The groups of options that `agent check` takes."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from typer import Option

from agentcli.base.errors import UsageError

FormatName = Literal["text", "json", "github", "sarif"]
Format = Annotated[
    FormatName | None,
    Option(
        "--format",
        metavar="NAME",
        help="text (the default), json, github or sarif.",
        case_sensitive=False,
    ),
]


def chosen_format(format: FormatName | None, as_json: bool) -> FormatName:
    if as_json and format not in (None, "json"):
        raise UsageError(f"--json and --format {format} ask for different output.", "Choose one.")
    return format or ("json" if as_json else "text")


class FixOptions(NamedTuple):
    fix: Annotated[bool, Option("--fix", help="Offer the safe fixes.")] = False
    unsafe: Annotated[
        bool, Option("--unsafe-fixes", help="With --fix, also those that may change behaviour.")
    ] = False
    dry_run: Annotated[bool, Option("--diff", help="Only show the fixes.")] = False
    yes: Annotated[bool, Option("-y", "--yes", help="Agree to fixes and downloads.")] = False

    @property
    def safeties(self) -> tuple[str, ...]:
        """The kinds of fix that are asked for."""
        if not (self.fix or self.dry_run):
            return ()
        return ("safe", "unsafe") if self.unsafe else ("safe",)


class IgnoreOptions(NamedTuple):
    exclude: Annotated[
        list[str] | None,
        Option("--exclude", metavar="GLOB", help="Leave out these files or folders."),
    ] = None
    force_exclude: Annotated[
        bool, Option("--force-exclude", help="Exclude even the files that are named.")
    ] = False
    baseline: Annotated[
        Path | None, Option("--baseline", metavar="FILE", help="Ignore the findings in this file.")
    ] = None
    write_baseline: Annotated[
        bool, Option("--write-baseline", help="Record the present findings in that file.")
    ] = False
