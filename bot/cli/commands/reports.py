"""A trial's figures."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bot.cli.shell import AsJson, File, TrialNumber


def report(
    trial: Annotated[int | None, Argument(help="By default, the newest.")] = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(help="Write the dossier to this file.")] = None,
    brief: Annotated[
        bool, Option("--brief", help="With --html: the first page alone, with no case text.")
    ] = False,
    check: Annotated[bool, Option("--check", help="Exit with 0 only on a pass.")] = False,
) -> None:
    from bot.cli.reports import show_report

    show_report(trial, as_json, html, brief, check)


def compare(
    a: int,
    b: int,
    as_json: AsJson = False,
    tool: Annotated[str | None, Option(help="Only this one; by default, every tool.")] = None,
) -> None:
    from bot.cli.reports import compare

    compare(a, b, tool, as_json)


def export(trial: TrialNumber, file: File) -> None:
    from bot.cli.reports import export_trial

    export_trial(trial, file)
