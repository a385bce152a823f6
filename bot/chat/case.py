"""/case: a draft gathers what a person sends, asks for what it lacks, and is saved as a case."""

from sqlmodel import select

from bot.chat import case_views
from bot.chat.case_views import DraftAction
from bot.telegram import html, intake
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn, or_close
from db.tables.chat import Draft, DraftStep, Handled, Question
from trial.cases import draft_text, drafts, quality, store
from trial.cases.draft_text import Typed
from trial.errors import Refused
from trial.files import parse_date
from trial.files.sources import is_table
from trial.secrets import Piece
from usher.topics import Topic

_ON_SHOWN_TEXT = (
    DraftAction.SAVE,
    DraftAction.REPLACE_INPUT,
    DraftAction.IS_OUTCOME,
    DraftAction.IS_INPUT,
)
_VISIBLE_IN_GROUP = (
    "The outcome is visible in this group, where an AI tool may read it. Delete your message if "
    "that matters."
)
_NOT_MORE_OUTCOME = (
    "⚠️ That went into the input, which the tool sees. If it was more of the outcome, tap Done, "
    "and then use Replace input and Outcome."
)
_MAYBE_VISIBLE = (
    "⚠️ If that “Outcome:” is the known outcome, it is visible in this group, where an AI tool "
    "may read it. Delete the message if that matters."
)
_OF_A_PASTE = (
    "Your edit changed nothing in your draft: Telegram split that paste, and I cannot place an "
    "edit of one part. Send the whole again after Replace input or Outcome, under the preview."
)
_OF_A_FILE = "If you replaced the file, I still have the old one: tap Replace input after Done."
_TABLE_AS_LOG = (
    "⚠️ I take that table as a part of your draft. If it lists cases, tap Discard and send it again."
)


def begin(turn: Turn) -> None:
    """/case, and a log that arrives in private with no question open."""
    album = turn.incoming.content.album
    after_command = turn.text if turn.incoming.command else ""
    bucket, word_count = drafts.leading_bucket(after_command, turn.services.rubrics)
    same_album = (each for each in drafts.of(turn.reader, turn.user_id) if each.album == album)
    draft = (next(same_album, None) if album else None) or _new_draft(turn)
    draft.bucket, draft.album = bucket or draft.bucket, album
    _add_input(turn, draft, after_words=word_count, quoted=bool(turn.incoming.command))
    _show(turn, draft)


def edit(turn: Turn) -> None:
    draft = _new_draft(turn)
    drafts.fill_from(draft, store.get(turn.reader, turn.number(0)))
    _show(turn, draft)


def resume(turn: Turn) -> bool:
    """Show again the draft that is open in private, for someone who could not be reached there."""
    if turn.question is None or not turn.question.data.startswith("draft:"):
        return False
    turn.arguments = turn.question.data.split(":")[1:]
    _show(turn, _own_draft(turn))
    return True


def take_message(turn: Turn) -> None:
    """Use the message as whatever the draft is waiting for."""
    draft, scrubber = _own_draft(turn), turn.services.scrubber
    if draft.chat_id != turn.here.chat_id and not turn.private:
        warning = f" {_VISIBLE_IN_GROUP}" if drafts.takes_as_outcome(draft, turn.text) else ""
        raise Refused(f"That was not added: your draft goes on in private chat.{warning}")
    draft.chat_id, draft.topic_id = turn.here
    if draft.step == DraftStep.INPUT:
        if any(is_table(file.name) for file in turn.incoming.content.files):
            turn.say(_TABLE_AS_LOG)
        _add_input(turn, draft, quoted=False)
    elif turn.incoming.is_rest and draft.outcome_source == draft.last_source:
        _give_outcome(turn, draft, earlier=draft.outcome or "")
    elif drafts.takes_as_outcome(draft, turn.text):
        _give_outcome(turn, draft)
    elif draft.step == DraftStep.TITLE:
        if draft_text.set_title(draft, intake.collect(turn, quoted=False)[0].all_pieces, scrubber):
            intake.take_down(turn)
    elif draft.step == DraftStep.DATE:
        draft.date = parse_date(intake.receive(turn, quoted=False), today=turn.services.today())
    elif draft.step == DraftStep.BUCKET and (key := turn.services.rubrics.parse_bucket(turn.text)):
        draft.bucket = key
    else:
        intake.receive(turn, quoted=False)  # for its secrets
        turn.say("That was not added: your draft is waiting for one of its buttons.")
        _show(turn, draft)
        return
    _move_on(turn, draft)


def take_edit(turn: Turn) -> bool:
    """A draft follows the edits of the messages that it was made from."""
    draft, content = turn.reader.get(Draft, turn.number(0)), turn.incoming.content
    name, handled = _source(turn, content.message_id), turn.reader.get(Handled, turn.incoming.key)
    if draft is None:
        return False
    if draft_text.is_from(draft, name):
        _replace_input(turn, draft, name)
    elif draft.was_split and handled and handled.was_used and handled.part_count > 1:
        raise Refused(_OF_A_PASTE)
    elif draft.outcome_source != name or content.files:
        return False
    elif draft_text.set_outcome(draft, [Piece(turn.text)], name, turn.services.scrubber):
        intake.take_down(turn)
    turn.say("✏️ Your draft has the edit.", _OF_A_FILE if content.files else None)
    _move_on(turn, draft)
    return True


def take_stray(turn: Turn) -> bool:
    content = turn.incoming.content
    if not turn.private:
        their_drafts = select(Question.data).filter_by(user_id=turn.user_id)
        if quality.OUTCOME_LABEL.match(turn.text) and any(
            data.startswith("draft:") for data in turn.reader.exec(their_drafts)
        ):
            raise Refused(f"I did not use that: I ask for it in private. {_VISIBLE_IN_GROUP}")
        return False
    if content.files:
        begin(turn)
    elif content.unreadable:
        raise Refused(intake.cannot_read(list(content.unreadable)))
    else:
        intake.take_down_if_secret(turn)
        waiting = [each for each in drafts.of(turn.reader, turn.user_id) if each.input]
        choices = {"Add it to my draft": _question(waiting[0])} if waiting else {}
        turn.offer(
            "I did not use that message: I have no question open for you. /help shows what I do.",
            choices | {"Start a case with it": "case"},
        )
    return True


def press(turn: Turn) -> None:
    draft, action = _own_draft(turn), turn.word(1)
    if action == DraftAction.DISCARD:
        _discard(turn, draft)
        return
    if action in _ON_SHOWN_TEXT and turn.number(2) != draft.revision:
        turn.toast = "That button is out of date. Here is the draft as it is now."
    elif action == DraftAction.SAVE and turn.private:
        _save(turn, draft)
        return
    else:
        _change(turn, draft, action)
    if not turn.private:
        turn.show(
            "The rest is in private chat, so that the outcome stays out of the group.",
            buttons=[[turn.link("Open private chat", "draft")]],
        )
    draft.chat_id, draft.topic_id = turn.in_private
    _show(turn, draft)


def cancel(turn: Turn) -> None:
    draft = _own_draft(turn)
    if drafts.is_changing_a_field(draft):
        _move_on(turn, draft)
    else:
        _discard(turn, draft)


def _new_draft(turn: Turn) -> Draft:
    return Draft(user_id=turn.user_id, **turn.here._asdict(), touched_at=turn.now)


def _own_draft(turn: Turn) -> Draft:
    draft = turn.reader.get(Draft, turn.number(0))
    with or_close(html.data("draft", turn.number(0))):
        if draft is None:
            raise Refused("That draft has been saved or discarded. /cases shows what is saved.")
    if draft.user_id != turn.user_id:
        raise Refused("That is someone else's draft. Send /case to start your own.")
    return draft


def _question(draft: Draft) -> str:
    return html.data("draft", draft.id)


def _source(turn: Turn, message_id: int) -> str:
    return f"{turn.here.chat_id}:{message_id}"


def _change(turn: Turn, draft: Draft, action: str) -> None:
    if action in drafts.CHANGEABLE:
        draft.step = action
    elif action == DraftAction.REPLACE_INPUT:
        draft.input, draft.parts, draft.was_split, draft.step = "", [], False, DraftStep.INPUT
    elif action != DraftAction.RESUME:
        if action == DraftAction.DONE and not draft.input.strip():
            raise Refused("There is no input yet. Send the log or the question first.")
        if action in (DraftAction.IS_OUTCOME, DraftAction.IS_INPUT):
            draft_text.settle_doubt(draft, is_outcome=action == DraftAction.IS_OUTCOME)
        elif action == DraftAction.IN_BUCKET and turn.word(2) in turn.services.rubrics.buckets:
            draft.bucket = turn.word(2)
        elif action not in (DraftAction.DONE, DraftAction.BACK):
            raise Refused(STALE)
        drafts.advance(draft)


def _add_input(turn: Turn, draft: Draft, *, after_words: int = 0, quoted: bool) -> None:
    sources = intake.collect(turn, after_words=after_words, quoted=quoted)
    has_text = any(source.pieces or source.attached.strip() for source in sources)
    if not has_text and (sources[-1].content.files or not turn.incoming.command):
        raise Refused("I found no text in that message. Paste the log, or send it as a file.")
    for source in sources:
        held_secret = _add_typed(turn, draft, source)
        held_secret |= draft_text.add_file(draft, source.attached, turn.services.scrubber)
        draft.was_split |= source.was_split
        if held_secret:
            intake.take_down(turn, source.content)


def _add_typed(turn: Turn, draft: Draft, source: intake.Raw) -> bool:
    """Whether it held a secret."""
    scrubber, content = turn.services.scrubber, source.content
    replaces = draft.outcome is not None
    if draft.last_source and turn.incoming.is_rest and source.was_split:
        replaces = replaces and draft.outcome_source != draft.last_source
        typed = draft_text.add_rest(draft, source.pieces, draft.last_source, scrubber)
    else:
        name = _source(turn, content.editable_id) if content.editable_id else ""
        is_own = content.sender_id == turn.user_id
        follows_outcome = draft.outcome_source and draft.outcome_source == draft.last_source
        typed = draft_text.add_typed(draft, source.pieces, name, scrubber, is_own=is_own)
        if follows_outcome and source.pieces and not (typed.gave_outcome or typed.is_in_doubt):
            turn.say(_NOT_MORE_OUTCOME)
    if typed.gave_outcome:
        draft.outcome_source = _source(turn, content.parts[-1].message_id)
    _tell_of_outcome(turn, typed, replaces=replaces)
    return typed.held_secret


def _replace_input(turn: Turn, draft: Draft, name: str) -> None:
    if turn.incoming.command == "case":
        bucket, word_count = drafts.leading_bucket(turn.text, turn.services.rubrics)
        draft.bucket, text = bucket or draft.bucket, intake.after(word_count, turn.text)
    else:
        text = turn.incoming.typed_command + turn.text
    replaces = draft.outcome is not None and draft.outcome_source != name
    typed = draft_text.replace_typed(draft, [Piece(text)], name, turn.services.scrubber)
    if typed.held_secret:
        intake.take_down(turn)
    _tell_of_outcome(turn, typed, replaces=replaces)


def _give_outcome(turn: Turn, draft: Draft, earlier: str = "") -> None:
    [own], scrubber = intake.collect(turn, quoted=False), turn.services.scrubber
    name = _source(turn, own.content.parts[-1].message_id)
    if draft_text.set_outcome(draft, own.all_pieces, name, scrubber, earlier=earlier):
        intake.take_down(turn)
    draft.was_split |= own.was_split


def _tell_of_outcome(turn: Turn, typed: Typed, *, replaces: bool) -> None:
    if typed.gave_outcome and replaces:
        turn.say("That outcome takes the place of the one you gave before.")
    if typed.gave_outcome and not turn.private:
        turn.say(f"⚠️ {_VISIBLE_IN_GROUP} Next time leave it out, and I will ask for it in private.")
    elif typed.is_in_doubt and not turn.private:
        turn.say(_MAYBE_VISIBLE)


def _move_on(turn: Turn, draft: Draft) -> None:
    """Only Done ends the input."""
    if draft.step != DraftStep.INPUT:
        drafts.advance(draft)
    _show(turn, draft)


def _show(turn: Turn, draft: Draft) -> None:
    """Store the draft, and ask for what it needs next."""
    to = Topic(draft.chat_id, draft.topic_id)
    blocks = case_views.step_text(turn, draft, to)
    if not (turn.incoming.query_id or turn.incoming.edited):
        draft.last_source = _source(turn, turn.incoming.content.parts[-1].message_id)
    draft, turn.taken = drafts.keep(turn.session, draft, turn.now), True
    question = turn.rest_goes_to = _question(draft)
    turn.close_question(question)  # in the chat that it may have left
    turn.open_question(question, to)
    buttons = case_views.step_buttons(turn, draft)
    if draft.step == DraftStep.INPUT and to == turn.in_private:
        buttons += _way_to_earlier_draft(turn, draft)
    if turn.incoming.query_id and to == turn.here and not turn.outgoing:
        turn.show(*blocks, buttons=buttons, on_reply=question)
    else:
        turn.say(*blocks, buttons=buttons, to=to, subject=question, on_reply=question)


def _way_to_earlier_draft(turn: Turn, draft: Draft) -> html.Keyboard:
    parked = [d for d in drafts.of(turn.reader, turn.user_id) if d.input and d.id != draft.id]
    label = "Back to my earlier draft"
    return [[case_views.draft_button(each, label, DraftAction.RESUME)] for each in parked[:1]]


def _discard(turn: Turn, draft: Draft) -> None:
    drafts.discard(turn.session, draft)
    turn.close_question(_question(draft))
    turn.show("The draft is discarded.")


def _save(turn: Turn, draft: Draft) -> None:
    case = drafts.as_case(draft, turn.services.scrubber, turn.services.today())
    earlier = _way_to_earlier_draft(turn, draft)
    saved = drafts.save(turn.session, draft, case)
    turn.close_question(_question(draft))
    turn.show(
        html.bold(f"Saved as case {saved.id}: {saved.title}"),
        html.lines(*store.progress(turn.session, turn.services.rubrics)),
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
_DRAFT = Route(
    take_message,
    on_edit=take_edit,
    on_cancel=cancel,
    set_aside="Your draft is set aside. Its buttons, or a reply to it, take it up again.",
)
QUESTIONS = {"draft": _DRAFT}
REPLIES = {"draft": _DRAFT, "case": Route(begin)}
STRAYS = [take_stray]
