"""/close: end scoring early."""

from bot.telegram import html
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.trials import TrialState
from trial import trials, words
from trial.trials import Progress


def ask(turn: Turn) -> None:
    trial = trials.get(turn.reader, turn.optional_number(), [TrialState.SCORING])
    trials.require(trial, "closed early", TrialState.SCORING)
    turn.say(
        html.bold(f"Close trial {trial.id} early?"),
        _what_is_left(trials.progress(turn.reader, trial)),
        "An early close never passes: the verdict will be fail or incomplete, with the range from "
        "worst to best case.",
        buttons=[[button("Yes, close early", "close", trial.id), button("Keep scoring", "keep")]],
    )


def _what_is_left(done: Progress) -> str:
    if done.ties is None:
        return f"{done.scores_done:,} of {done.scores:,} scores are in, not counting tie-breaks."
    if done.ties:
        waiting = words.count(done.ties, "answer is", "answers are")
        return (
            f"{waiting} still unsettled: the judges differ, and a tie-break is open. If no third "
            "member can give it, /reconcile lets the two take a second look."
        )
    return "The last score can be undone for a few more seconds, and may then need a tie-break."


def close(turn: Turn) -> None:
    trial = trials.get(turn.session, turn.number(0))
    trials.close_early(turn.session, trial, turn.now)
    turn.show(f"Scoring of trial {trial.id} is closed.")
    turn.wakes.add("news")


def keep(turn: Turn) -> None:
    turn.show("Nothing was changed.")


COMMANDS = {
    "close": Route(ask, "End scoring early, which never passes", owner=True, example="/close 1")
}
BUTTONS = {"close": Route(close, owner=True), "keep": Route(keep, owner=True)}
