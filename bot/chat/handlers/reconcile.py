"""/reconcile: two judges who differ settle it themselves, without waiting for a third."""

from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.trials import TrialState
from trial import trials
from trial.scoring import queue


def reconcile(turn: Turn) -> None:
    trial = trials.get(turn.session, turn.optional_number(), [TrialState.SCORING])
    queue.offer_second_looks(turn.session, trial)
    turn.say(
        f"In trial {trial.id}, two judges who differ now get a second look instead of waiting "
        "for a third, even if a third holds the card. They find it with /score."
    )
    turn.wakes.add("reminders")


COMMANDS = {
    "reconcile": Route(
        reconcile, "Let two judges settle their own split", owner=True, example="/reconcile 1"
    ),
}
