"""The answers of a manual tool, out and in as files."""

from typing import Annotated

from typer import Option

from bot.cli.shell import File, TrialNumber

Tool = Annotated[
    str | None, Option(metavar="NAME", help="The manual tool, if the trial has several.")
]


def export_runs(trial: TrialNumber, file: File, tool: Tool = None) -> None:
    from bot.cli.answers import export_runs

    export_runs(trial, file, tool)


def import_answers(
    trial: TrialNumber,
    file: File,
    tool: Tool = None,
    case: Annotated[
        str | None, Option(metavar="COLUMN", help="Holds the case's number or id.")
    ] = None,
    input_: Annotated[
        str | None, Option("--input", metavar="COLUMN", help="Holds what the tool was given.")
    ] = None,
    answer: Annotated[str | None, Option(metavar="COLUMN", help="Holds the answer.")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="Whose answers to take, of several in the file.")
    ] = None,
    by: Annotated[
        int | None, Option(metavar="USER_ID", help="The member who collected them.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Store nothing, and show the first answer.")
    ] = False,
) -> None:
    from bot.cli.answers import import_answers

    named = {"case": case, "input": input_, "answer": answer}
    columns = {part: name for part, name in named.items() if name}
    import_answers(trial, file, tool, columns, provider=provider, by=by, dry_run=dry_run)
