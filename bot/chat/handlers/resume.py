"""/resume: go on after a pause, with the tools and keys as the files stand now."""

from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.trials import TrialState
from trial import trials


def resume(turn: Turn) -> None:
    number = turn.optional_number()
    trials.require(
        trials.get(turn.reader, number, [TrialState.PAUSED]), "resumed", TrialState.PAUSED
    )
    turn.services.reload()
    trial = trials.get(turn.session, number, [TrialState.PAUSED])
    trials.resume(turn.session, trial)
    turn.say(f"Trial {trial.id} goes on, with the settings and keys as they are now.")
    turn.wakes.add("runs")


COMMANDS = {"resume": Route(resume, "Go on with a paused trial", owner=True, example="/resume 1")}
BUTTONS = {"resume": Route(resume, owner=True)}
