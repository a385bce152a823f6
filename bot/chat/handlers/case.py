"""/case: opening a draft, and its buttons."""

from bot import case_wording
from bot.chat import case_views, drafting
from bot.chat.case_views import DraftAction
from bot.telegram import html
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn
from db.tables.drafts import Draft, DraftStep
from trial.cases import draft_steps, draft_text, drafts, store
from trial.errors import Refused

_ON_SHOWN_TEXT = (
    DraftAction.SAVE,
    DraftAction.REPLACE_INPUT,
    DraftAction.IS_OUTCOME,
    DraftAction.IS_INPUT,
)


def begin(turn: Turn) -> None:
    """/case, and a log file that arrives in private with no draft open."""
    album = turn.incoming.content.album
    after_command = turn.text if turn.incoming.command else ""
    bucket, word_count = draft_steps.leading_bucket(after_command, turn.services.rubrics)
    earlier = drafts.active(turn.reader, turn.user_id)
    same_album = earlier and album and earlier.album == album
    draft = earlier if earlier and same_album else drafting.new_draft(turn)
    draft.bucket, draft.album = bucket or draft.bucket, album
    drafting.add_input(turn, draft, after_words=word_count, quoted=bool(turn.incoming.command))
    drafting.show(turn, draft)


def resume(turn: Turn) -> bool:
    """Go on in private with a draft that was begun in a group. False if there is none."""
    draft = drafts.active(turn.reader, turn.user_id)
    if draft:
        draft.chat_id, draft.topic_id = turn.in_private
        drafting.show(turn, draft)
    return draft is not None


def edit(turn: Turn) -> None:
    draft = drafting.new_draft(turn)
    drafts.fill_from(draft, store.get(turn.reader, turn.number(0)))
    drafting.show(turn, draft)


def take_reply(turn: Turn) -> None:
    draft = _own_draft(turn)
    if draft.chat_id != turn.here.chat_id:
        is_outcome = not turn.private and draft_steps.takes_as_outcome(draft, turn.text)
        warning = f" {drafting.VISIBLE_IN_GROUP}" if is_outcome else ""
        raise Refused(f"That was not added: your draft goes on in private chat.{warning}")
    drafting.take(turn, draft)


def press(turn: Turn) -> None:
    draft, action = _own_draft(turn), turn.word(1)
    if action == DraftAction.DISCARD:
        drafts.discard(turn.session, draft)
        turn.show("The draft is discarded.")
    elif action == DraftAction.ADD_REPLIED:
        _add_replied(turn, draft)
    elif action in _ON_SHOWN_TEXT and (turn.optional_number(2) or 0) != draft.revision:
        turn.toast = "That button is out of date. Here is the draft as it is now."
        _go_on_in_private(turn, draft)
    elif action == DraftAction.SAVE and turn.private:
        _save(turn, draft)
    else:
        _change(turn, draft, action)
        _go_on_in_private(turn, draft)


def _own_draft(turn: Turn) -> Draft:
    draft = turn.reader.get(Draft, turn.number(0))
    if draft is None:
        raise Refused("That draft has been saved or discarded. /cases shows what is saved.")
    if draft.user_id != turn.user_id:
        raise Refused("That is someone else's draft. Send /case to start your own.")
    return draft


def _change(turn: Turn, draft: Draft, action: str) -> None:
    if action == DraftAction.DONE:
        draft_steps.finish_input(draft)
    elif action == DraftAction.BACK:
        draft_steps.advance(draft)
    elif action == DraftAction.REPLACE_INPUT:
        draft_steps.clear_input(draft)
    elif action in (DraftAction.IS_OUTCOME, DraftAction.IS_INPUT):
        draft_steps.settle_doubt(draft, is_outcome=action == DraftAction.IS_OUTCOME)
    elif action in draft_steps.CHANGEABLE:
        draft.step = action
    elif action != DraftAction.RESUME:
        # The first release's buttons give the bucket in place of an action.
        bucket = turn.word(2) if action == DraftAction.IN_BUCKET else action
        if bucket not in turn.services.rubrics.buckets:
            raise Refused(STALE)
        draft_steps.set_bucket(draft, bucket)


def _go_on_in_private(turn: Turn, draft: Draft) -> None:
    if not turn.private:
        turn.show(
            "The rest is in private chat, so that the outcome stays out of the group.",
            buttons=[[turn.link("Open private chat", "draft")]],
        )
    draft.chat_id, draft.topic_id = turn.in_private
    drafting.show(turn, draft)


def _add_replied(turn: Turn, draft: Draft) -> None:
    replied = turn.incoming.replied
    if replied is None:
        raise Refused("That message is gone. Send it again, as a reply to mine.")
    is_added = draft_text.is_from(draft, drafting.source_of(turn, replied))
    if draft.step != DraftStep.INPUT or is_added:
        raise Refused(STALE)
    drafting.add_input(turn, draft)
    drafting.show(turn, draft)


def _save(turn: Turn, draft: Draft) -> None:
    case = drafts.as_case(draft, turn.services.scrubber, turn.services.today())
    earlier = drafting.way_to_earlier_draft(turn, draft)
    saved = drafts.save(turn.session, draft, case)
    turn.show(
        html.bold(f"Saved as case {saved.id}: {saved.title}"),
        html.lines(*case_wording.progress(turn.session, turn.services.rubrics)),
        "Trials that are already locked keep the old version." if draft.case_id else None,
        buttons=earlier,
    )


def _more_help(turn: Turn) -> str:
    return html.lines(
        "Send /case alone, and I ask for each thing in turn. It also works as the caption of a "
        "log file, and as a reply to a log.\n",
        html.bold("Buckets"),
        case_views.explain_buckets(turn),
    )


COMMANDS = {
    "case": Route(
        begin,
        "Add a case with a known outcome",
        example=case_views.EXAMPLE,
        more_help=_more_help,
    )
}
BUTTONS = {"draft": Route(press), "edit": Route(edit, where="private")}
MESSAGES = {drafting.REPLY_ROUTE: Route(take_reply)}
