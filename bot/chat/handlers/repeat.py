"""/repeat: try a closed trial's set again on a schedule."""

from bot import repeating
from bot.report.watch import schedule_in_words
from bot.telegram import html
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial import trials
from trial.errors import Refused
from trial.watch import repeats

_HOW = "Give the trial and the days between re-runs, as in /repeat 1 30. 0 stops it."
_HELP = (
    "/repeat 1 30 reuse: answers that people settled before keep their marks\n"
    "/repeat 1 7 assistant=NAME: a model marks the answers, and I speak up only if needed\n"
    "/repeat 1 0 stops it, and /repeat alone lists the schedules"
)
_WHEN_I_SPEAK = (
    "I will speak up only if a tool is worse, the served model changes or the check cannot run."
)


def repeat(turn: Turn) -> None:
    zone = turn.services.settings.timezone
    if not turn.arguments:
        lines = [schedule_in_words(each, zone) for each in repeats.scheduled(turn.reader)]
        turn.say(html.lines(*lines) or "No trial is on a schedule.", _HOW)
        return
    if len(turn.arguments) < 2:
        raise Refused(_HOW)
    number, days = turn.number(0), turn.number(1)
    assistant, reuse = _options(turn.arguments[2:])
    if days == 0:
        turn.say(repeating.stop(turn.session, number))
        return
    turn.services.reload()
    warnings = repeating.check_watch(turn.services, number, assistant) if assistant else []
    trial = trials.get(turn.session, number)
    repeats.set_schedule(trial, days, turn.now, assistant=assistant, reuse=reuse)
    turn.say(
        schedule_in_words(trial, zone),
        _WHEN_I_SPEAK if assistant else None,
        html.lines(*(f"⚠️ {warning}" for warning in warnings)),
    )


def _options(arguments: list[str]) -> tuple[str | None, bool]:
    assistant, reuse = None, False
    for argument in arguments:
        name, _, value = argument.partition("=")
        if name.lower() == "assistant" and value:
            assistant = value
        elif argument.lower() == "reuse":
            reuse = True
        else:
            raise Refused("After the trial and the days, /repeat takes reuse or assistant=NAME.")
    return assistant, reuse


COMMANDS = {
    "repeat": Route(
        repeat,
        "Re-run a trial on a schedule",
        owner=True,
        example="/repeat 1 30",
        more_help=lambda turn: _HELP,
    ),
}
