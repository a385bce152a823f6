"""Every command with its arguments and help. The work is in the modules beside this one."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

# Typer's own tracebacks print local variables, which may hold secrets.
app = Typer(
    help="Tells a team whether to trust an AI tool.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cases_app = Typer(help="Import, export and redact cases.", no_args_is_help=True)
trial_app = Typer(help="Lock and repeat trials.", no_args_is_help=True)
usher_app = Typer(help="Measure the usher's matcher and detector.", no_args_is_help=True)
app.add_typer(cases_app, name="cases")
app.add_typer(trial_app, name="trial")
app.add_typer(usher_app, name="usher")

File = Annotated[Path, Argument(metavar="FILE")]
Trial = Annotated[int, Argument(metavar="TRIAL")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@app.command()
def demo(
    port: Annotated[int, Option(help="The page's port; by default a free one.")] = 0,
    cases: Annotated[Path | None, Option(help="Load these cases, not the samples.")] = None,
    keep: Annotated[Path | None, Option(help="Keep the data in this folder.")] = None,
) -> None:
    """Try the real bot in a local chat page, with no account."""
    from bot.cli.demo import demo

    demo(port, cases, keep)


@app.command()
def serve() -> None:
    """Run the bot, its scheduler and the HTTP routes."""
    from bot.cli.serve import serve

    serve()


@app.command()
def doctor() -> None:
    """Check the settings, database, token, groups and tools."""
    from bot.cli.doctor import doctor

    doctor()


@app.command()
def scrub(
    file: Annotated[Path | None, Argument(help="By default, standard input.")] = None,
) -> None:
    """Print a text with its secrets removed."""
    from bot.cli.files import scrub

    scrub(file)


@cases_app.command("import")
def import_cases(
    file: File,
    bucket: Annotated[str | None, Option(help="The bucket of cases that have none.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/2026.")
    ] = None,
) -> None:
    """Add the cases of a file or folder: all of them, or none."""
    from bot.cli.files import import_cases

    import_cases(file, bucket, dates)


@cases_app.command("export")
def export_cases(file: File) -> None:
    """Write all cases, in the format that the file's suffix names."""
    from bot.cli.files import export_cases

    export_cases(file)


@cases_app.command()
def redact(
    case: Annotated[
        int | None, Argument(help="By default, every case.", min=1, max=2**31 - 1)
    ] = None,
) -> None:
    """Remove a text from a case, its trials and their answers. It asks for the text."""
    from bot.cli.files import redact

    redact(case)


@trial_app.command()
def start(
    more_tools: Annotated[list[str] | None, Argument(hidden=True)] = None,
    tool: Annotated[list[str] | None, Option(help="A tool to try; give one or more.")] = None,
    bar: Annotated[float | None, Option(help="Percent of cases to get right (70).")] = None,
    minimum: Annotated[float | None, Option(help="Percent to reach in every bucket.")] = None,
    judges: Annotated[int | None, Option(help="Judges for each answer: 1 or 2 (2).")] = None,
    attempts: Annotated[int | None, Option(help="Tries for a run with no answer (5).")] = None,
    gap: Annotated[float | None, Option(help="Minutes between a case's two runs.")] = None,
    start: Annotated[str | None, Option(help="When to begin: 09:00 or 2027-01-31T09:00.")] = None,
    all_cases: Annotated[bool, Option("--all-cases", help="Not just 20/10/10.")] = False,
    same_as: Annotated[int | None, Option(help="Use the cases and bar of this trial.")] = None,
) -> None:
    """Lock a plan. `run` or `serve` then works off its runs."""
    from bot.cli.trials import start_trial

    tools = [*(tool or []), *(more_tools or [])]
    terms = {"bar": bar, "minimum": minimum, "judges": judges, "attempts": attempts, "gap": gap}
    start_trial(same_as, start, tools=tools or None, all_cases=all_cases, **terms)


@trial_app.command()
def repeat(trial: Trial, days: Annotated[int, Argument(help="0 stops it.")]) -> None:
    """Have `serve` re-run a closed trial's set every so many days."""
    from bot.cli.trials import repeat

    repeat(trial, days)


@app.command()
def run(
    follow: Annotated[bool, Option("--follow", help="Stay, and take new runs too.")] = False,
    tool: Annotated[list[str] | None, Option(help="Call only this tool.")] = None,
) -> None:
    """Resume paused trials and work off the runs that are due."""
    from trial.scrub import preload

    preload()
    from bot.cli.trials import run

    run(follow, tool or [])


@app.command()
def report(
    trial: Annotated[int | None, Argument(help="By default, the newest.")] = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(help="Write the dossier to this file.")] = None,
    check: Annotated[bool, Option("--check", help="Exit with 0 only on a pass.")] = False,
) -> None:
    """Give the verdict, or progress while the trial is open."""
    from bot.cli.reports import show_report

    show_report(trial, as_json, html, check)


@app.command()
def compare(
    a: int,
    b: int,
    as_json: AsJson = False,
    tool: Annotated[str | None, Option(help="Which, if the trials hold several.")] = None,
) -> None:
    """Pair two trials by case: what B fixed and broke since A."""
    from bot.cli.reports import compare

    compare(a, b, tool, as_json)


@app.command()
def export(trial: Trial, file: File) -> None:
    """Write every run and mark of a closed trial, as .csv or .json."""
    from bot.cli.reports import export_trial

    export_trial(trial, file)


@usher_app.command("eval")
def evaluate(file: File, as_json: AsJson = False) -> None:
    """Score the matcher or the detector on labelled JSON Lines."""
    from bot.cli.reports import evaluate_usher

    evaluate_usher(file, as_json)


@app.command()
def backup(file: File) -> None:
    """Copy the database, safely while the bot runs."""
    from bot.cli.files import back_up

    back_up(file)
