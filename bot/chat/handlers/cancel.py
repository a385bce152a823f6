"""/cancel, and the Cancel button under a question."""

from bot.chat import drafting
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.chat import Expectation
from trial.answers import dealing
from trial.cases import draft_steps, drafts
from trial.errors import Refused


def cancel(turn: Turn) -> None:
    if turn.stop_expecting():
        dealing.hand_back(turn.session, turn.user_id)
        turn.say("Cancelled.")
    elif (draft := drafts.active(turn.reader, turn.user_id)) is None:
        turn.say("There is nothing to cancel.")
    elif draft_steps.is_changing_a_field(draft):
        draft_steps.advance(draft)
        drafting.show(turn, draft)
    else:
        drafts.discard(turn.session, draft)
        turn.say("The draft is discarded.")


def cancel_question(turn: Turn) -> None:
    """Only the question that the button was shown under."""
    expected = turn.reader.get(Expectation, turn.user_id)
    if expected is None or expected.token != "".join(turn.arguments):
        raise Refused("That button is out of date: its question is no longer open.")
    turn.stop_expecting()
    turn.show("Cancelled.")


COMMANDS = {
    "cancel": Route(cancel, "Drop my open question, or discard your draft", example="/cancel")
}
BUTTONS = {"cancel": Route(cancel_question)}
