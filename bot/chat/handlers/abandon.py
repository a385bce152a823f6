"""/abandon: give a trial up."""

from bot.telegram import html
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from trial import trials


def ask(turn: Turn) -> None:
    trial = trials.get(turn.reader, turn.optional_number(), trials.OPEN)
    trials.require(trial, "abandoned", *trials.OPEN)
    turn.say(
        html.bold(f"Abandon trial {trial.id}?"),
        "Its runs and scoring stop for good, and it will never have results.",
        buttons=[[button("Yes, abandon", "abandon", trial.id), button("Keep it", "keep")]],
    )


def abandon(turn: Turn) -> None:
    trial = trials.get(turn.session, turn.number(0))
    trials.abandon(turn.session, trial, turn.now)
    if trial.announced and trial.chat_id == turn.here.chat_id:
        trial.announced = trial.state  # this message is the announcement
    turn.show(f"Trial {trial.id} is abandoned. It stays on record, with no results.")
    turn.wakes.add("news")


COMMANDS = {"abandon": Route(ask, "Give up a trial", owner=True, example="/abandon 1")}
BUTTONS = {"abandon": Route(abandon, owner=True)}
