"""/rerun: the plan card for a trial's set, with the tools as they are set now."""

from bot.chat import plan_card
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial import trials
from trial.plan.choices import Choices

_HELP = (
    "It keeps the cases, the rubric and the bar, and takes the other options of /trial. Also:\n"
    "reuse: an answer that people settled before keeps its marks\n"
    "corrected: take the cases as they were edited since\n"
    "assistant=none: people score everything"
)


def rerun(turn: Turn) -> None:
    number, options = None, turn.arguments
    if options and options[0].removeprefix("#").isdecimal():
        number, options = turn.number(0), options[1:]
    choices = Choices.to_repeat(trials.get(turn.reader, number))
    turn.services.reload()
    plan_card.show_new(turn, plan_card.read_options(turn, choices, options))


COMMANDS = {
    "rerun": Route(
        rerun,
        "Try the same set again",
        owner=True,
        example="/rerun 1 reuse",
        more_help=lambda turn: _HELP,
    ),
}
BUTTONS = {"rerun": Route(rerun, owner=True)}
