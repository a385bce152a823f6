"""Cases in and out of files."""

from typing import Annotated, Literal

from typer import Option

from bot.cli.shell import File


def import_cases(
    file: File,
    bucket: Annotated[str | None, Option(help="The bucket of cases that have none.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/2026.")
    ] = None,
    input_: Annotated[
        str | None, Option("--input", metavar="COLUMN", help="Holds what the tool gets.")
    ] = None,
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="Holds the outcome.")] = None,
    title: Annotated[str | None, Option(metavar="COLUMN", help="Holds the title.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Store nothing, and show the first case.")
    ] = False,
    update: Annotated[
        bool, Option("--update", help="Give saved cases the file's bucket and outcome.")
    ] = False,
) -> None:
    from bot.cli.cases import import_cases

    columns = {"input": input_, "outcome": outcome, "title": title}
    import_cases(file, bucket, dates, columns, dry_run=dry_run, update=update)


def export_cases(
    file: File,
    harness: Annotated[
        Literal["promptfoo", "inspect"] | None, Option("--for", help="As this harness runs them.")
    ] = None,
    rubric: Annotated[str | None, Option(help="Only the cases of this rubric.")] = None,
) -> None:
    from bot.cli.cases import export_cases

    export_cases(file, harness, rubric)
