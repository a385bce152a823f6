"""/compare: what a re-run fixed and broke."""

from bot.chat import views
from bot.report.compared import compared
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial.errors import Refused
from trial.results import comparison

_CASES_SHOWN = 40


def compare(turn: Turn) -> None:
    if len(turn.arguments) in (2, 3):
        first, second = turn.number(0), turn.number(1)
    elif not turn.arguments:
        first, second = comparison.default_pair(turn.reader)
    else:
        raise Refused(
            "Name two trials, as in /compare 1 2, and after them at most one tool. "
            "By itself, /compare takes the newest trial and the one that it re-ran."
        )
    found = comparison.compare(turn.reader, first, second, *turn.arguments[2:])
    turn.say(*views.sections(compared(found, _CASES_SHOWN)))


COMMANDS = {
    "compare": Route(
        compare,
        "What a re-run fixed and broke",
        example="/compare 1 2 for every tool, or /compare 1 2 local for one",
        queue="report",
    ),
}
