"""/export: a closed trial as a spreadsheet or as JSON."""

from bot.chat.report_messages import attach_if_it_fits
from bot.report.export import export
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial import trials


def send_export(turn: Turn) -> None:
    form = "csv"
    if turn.arguments and not turn.arguments[-1].removeprefix("#").isdecimal():
        form = turn.arguments.pop().lower()
    trial = trials.get(turn.reader, turn.optional_number())
    other_form = f" For JSON, send /export {trial.id} json." if form == "csv" else ""
    attach_if_it_fits(
        turn,
        f"trial-{trial.id}.{form}",
        export(turn.reader, trial, form),
        f"A row for each run and judge.{other_form}",
        shell_command=f"export {trial.id} FILE",
    )


COMMANDS = {
    "export": Route(
        send_export,
        "Every mark as CSV or JSON",
        example="/export for the newest trial as CSV, or /export 2 json",
        queue="report",
    ),
}
