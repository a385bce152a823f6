"""A draft follows the edits of the messages that it was made from."""

from bot.chat import drafting, intake
from bot.telegram.turn import Turn
from db.tables.chat import Handled
from db.tables.drafts import Draft, DraftStep
from trial.cases import draft_steps, draft_text, drafts
from trial.cases.pieces import Piece
from trial.errors import Refused

_OF_A_PASTE = (
    "Your edit changed nothing in your draft: Telegram split that paste, and I cannot place an "
    "edit of one part. Send the whole again after Replace input or Outcome, under the preview."
)
_OF_A_FILE = "If you replaced the file, I still have the old one: tap Replace input after Done."


def apply(turn: Turn) -> bool:
    """False if no draft was made from the edited message."""
    name = drafting.source_name(turn, turn.incoming.content.message_id)
    handled = turn.reader.get(Handled, turn.incoming.key)
    is_one_of_several = handled is not None and handled.part_count > 1
    for draft in drafts.of(turn.reader, turn.user_id):
        if draft_text.is_from(draft, name):
            _replace_input(turn, draft, name)
        elif is_one_of_several and draft.was_split and handled and handled.was_used:
            raise Refused(_OF_A_PASTE)
        elif draft.outcome_source == name and not turn.incoming.content.files:
            _replace_outcome(turn, draft, name)
        else:
            continue
        if draft.step != DraftStep.INPUT:
            draft_steps.advance(draft)
        turn.say("✏️ Your draft has the edit.", _OF_A_FILE if turn.incoming.content.files else None)
        drafting.show(turn, draft)
        return True
    return False


def _replace_input(turn: Turn, draft: Draft, name: str) -> None:
    if turn.incoming.command == "case":
        bucket, word_count = draft_steps.leading_bucket(turn.text, turn.services.rubrics)
        draft.bucket, text = bucket or draft.bucket, intake.after(word_count, turn.text)
    else:
        text = turn.incoming.typed_command + turn.text
    replaces = draft.outcome is not None and draft.outcome_source != name
    typed = draft_text.replace_typed(draft, [Piece(text)], name, turn.services.scrubber)
    if typed.held_secret:
        intake.take_down(turn)
    drafting.tell_of_outcome(turn, typed, replaces=replaces)


def _replace_outcome(turn: Turn, draft: Draft, name: str) -> None:
    if draft_text.set_outcome(draft, [Piece(turn.text)], name, turn.services.scrubber):
        intake.take_down(turn)
