"""/case: a draft gathers what a person sends, asks for what it lacks, and is saved as a case."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlmodel import col, select

from bot.chat.case_views import EXAMPLE, explain_buckets, step
from bot.telegram import html, intake
from bot.telegram.incoming import Content
from bot.telegram.route import Route
from bot.telegram.turn import STALE, Turn, or_close
from db.tables.chat import Draft, DraftStep, Handled, Question
from trial.cases import drafts, quality, store
from trial.cases.drafts import DraftText
from trial.errors import Refused
from trial.files import parse_date
from trial.files.sources import is_table
from trial.secrets import Piece
from usher.topics import Topic

# These act on the text as it was shown, so their buttons carry the draft's revision.
_ON_SHOWN_TEXT = ("save", "replace", "is_outcome", "is_input")
_TEXTS = ("input", "outcome", "title")  # a redaction changes them, and not the revision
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
    same_album = (each for each in drafts.of(turn.reader, turn.user_id) if each.album == album)
    if album and (draft := next(same_album, None)):
        turn.rely_on(draft, "revision", *_TEXTS)
    else:
        draft = _new_draft(turn)
    draft.album = album
    word_count = _take_bucket(turn, draft) if turn.incoming.command else 0
    _add_input(turn, draft, after_words=word_count, quoted=bool(turn.incoming.command))
    _show(turn, draft)


def edit(turn: Turn) -> None:
    draft, case = _new_draft(turn), store.get(turn.reader, turn.number(0))
    turn.rely_on(case, *_TEXTS)
    drafts.fill_from(draft, case)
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
    draft = _own_draft(turn)
    if draft.chat_id != turn.here.chat_id and not turn.private:
        warning = f" {_VISIBLE_IN_GROUP}" if drafts.takes_as_outcome(draft, turn.text) else ""
        raise Refused(f"That was not added: your draft goes on in private chat.{warning}")
    draft.chat_id, draft.topic_id = turn.here
    goes_on = turn.incoming.is_rest and drafts.outcome_came_last(draft)
    if draft.step == DraftStep.INPUT:
        if any(is_table(file.name) for file in turn.incoming.content.files):
            turn.say(_TABLE_AS_LOG)
        _add_input(turn, draft, quoted=False)
    elif goes_on or drafts.takes_as_outcome(draft, turn.text):
        [own] = intake.collect(turn, quoted=False)
        draft.was_split |= own.was_split
        with _text_of(turn, draft) as text:
            earlier = (draft.outcome or "") if goes_on else ""
            text.set_outcome(own.all_pieces, _last_part(turn, own.content), earlier=earlier)
    elif draft.step == DraftStep.TITLE:
        with _text_of(turn, draft) as text:
            text.set_title(intake.collect(turn, quoted=False)[0].all_pieces)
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
    source, handled = _last_part(turn, content), turn.reader.get(Handled, turn.incoming.key)
    if draft is None:
        return False
    turn.rely_on(draft, "revision", *_TEXTS)
    with _text_of(turn, draft) as text:
        if not drafts.has_input_from(draft, source):
            if draft.was_split and handled and handled.was_used and handled.part_count > 1:
                raise Refused(_OF_A_PASTE)
            if draft.outcome_source != source or content.files:
                return False
            text.set_outcome([Piece(turn.text)], source)
        elif turn.incoming.command == "case":
            text.put([Piece(intake.after(_take_bucket(turn, draft), turn.text))], source)
        else:
            text.put([Piece(turn.incoming.typed_command + turn.text)], source)
    turn.say("✏️ Your draft has the edit.", _OF_A_FILE if content.files else None)
    _move_on(turn, draft)
    return True


def take_stray(turn: Turn) -> bool:
    content = turn.incoming.content
    if not turn.private:
        open_drafts = select(Question).where(col(Question.data).startswith("draft:"))
        theirs = open_drafts.filter_by(user_id=turn.user_id)
        if quality.OUTCOME_LABEL.match(turn.text) and turn.reader.exec(theirs).first():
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
    if action == "discard":
        _discard(turn, draft)
        return
    if action in _ON_SHOWN_TEXT and turn.number(2) != draft.revision:
        turn.toast = "That button is out of date. Here is the draft as it is now."
    elif action == "save" and turn.private:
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
    with or_close(html.data("draft", turn.number(0))):
        if (draft := turn.reader.get(Draft, turn.number(0))) is None:
            raise Refused("That draft has been saved or discarded. /cases shows what is saved.")
    if draft.user_id != turn.user_id:
        raise Refused("That is someone else's draft. Send /case to start your own.")
    turn.rely_on(draft, "revision", *_TEXTS)
    return draft


def _question(draft: Draft) -> str:
    return html.data("draft", draft.id)


def _source(turn: Turn, message_id: int) -> str:
    return f"{turn.here.chat_id}:{message_id}" if message_id else ""


def _last_part(turn: Turn, content: Content) -> str:
    return _source(turn, content.parts[-1].message_id)


def _take_bucket(turn: Turn, draft: Draft) -> int:
    """The one that is named right after /case, if any. Gives the number of its words."""
    bucket, word_count = drafts.leading_bucket(turn.text, turn.services.rubrics)
    draft.bucket = bucket or draft.bucket
    return word_count


def _change(turn: Turn, draft: Draft, action: str) -> None:
    if action in (*drafts.FIELDS, DraftStep.INPUT):
        draft.step = action
    elif action == "replace":
        draft.input, draft.parts, draft.was_split, draft.step = "", [], False, DraftStep.INPUT
    elif action != "resume":
        if action == "done" and not draft.input.strip():
            raise Refused("There is no input yet. Send the log or the question first.")
        if action in ("is_outcome", "is_input"):
            drafts.settle_doubt(draft, is_outcome=action == "is_outcome")
        elif action == "in_bucket":
            draft.bucket = turn.choice(2, turn.services.rubrics.buckets)
        elif action not in ("done", "back"):
            raise Refused(STALE)
        drafts.advance(draft)


def _add_input(turn: Turn, draft: Draft, *, after_words: int = 0, quoted: bool) -> None:
    sources = intake.collect(turn, after_words=after_words, quoted=quoted)
    has_text = any(source.pieces or source.attached.strip() for source in sources)
    if not has_text and (sources[-1].content.files or not turn.incoming.command):
        raise Refused("I found no text in that message. Paste the log, or send it as a file.")
    for source in sources:
        with _text_of(turn, draft, source.content) as text:
            _add_typed(turn, text, source)
            text.add_file(source.attached)
        draft.was_split |= source.was_split


def _add_typed(turn: Turn, text: DraftText, source: intake.Raw) -> None:
    draft, content = text.draft, source.content
    if draft.last_source and turn.incoming.is_rest and source.was_split:
        text.add_rest(source.pieces)
    else:
        follows_outcome, is_own = drafts.outcome_came_last(draft), content.sender_id == turn.user_id
        text.put(source.pieces, _source(turn, content.editable_id), is_own=is_own)
        if follows_outcome and source.pieces and not (text.gave_outcome or text.is_in_doubt):
            turn.say(_NOT_MORE_OUTCOME)
    if text.gave_outcome:
        draft.outcome_source = _last_part(turn, content) or None


@contextmanager
def _text_of(turn: Turn, draft: Draft, content: Content | None = None) -> Iterator[DraftText]:
    """For taking in a message, by default the person's own. They are then told what it held."""
    yield (text := DraftText(draft, turn.services.scrubber))
    if text.replaced_outcome:
        turn.say("That outcome takes the place of the one you gave before.")
    if text.gave_outcome and not turn.private:
        turn.say(f"⚠️ {_VISIBLE_IN_GROUP} Next time leave it out, and I will ask for it in private.")
    elif text.is_in_doubt and not turn.private:
        turn.say(_MAYBE_VISIBLE)
    if text.held_secret:
        intake.take_down(turn, content)


def _move_on(turn: Turn, draft: Draft) -> None:
    """Only Done ends the input."""
    if draft.step != DraftStep.INPUT:
        drafts.advance(draft)
    _show(turn, draft)


def _show(turn: Turn, draft: Draft) -> None:
    """Store the draft, and ask for what it needs next."""
    to = Topic(draft.chat_id, draft.topic_id)
    blocks, actions = step(turn, draft, to)
    if not (turn.incoming.query_id or turn.incoming.edited):
        draft.last_source = _last_part(turn, turn.incoming.content)
    draft, turn.taken = drafts.keep(turn.session, draft, turn.now), True
    question = turn.rest_goes_to = _question(draft)
    turn.close_question(question)  # in the chat that it may have left
    turn.open_question(question, to)
    buttons = [[_button(draft, *each) for each in row.items()] for row in actions]
    if draft.step == DraftStep.INPUT and to == turn.in_private:
        buttons += _way_to_earlier_draft(turn, draft)
    if turn.incoming.query_id and to == turn.here and not turn.outgoing:
        turn.show(*blocks, buttons=buttons, on_reply=question)
    else:
        turn.say(*blocks, buttons=buttons, to=to, subject=question, on_reply=question)


def _way_to_earlier_draft(turn: Turn, draft: Draft) -> html.Keyboard:
    parked = [d for d in drafts.of(turn.reader, turn.user_id) if d.input and d.id != draft.id]
    return [[_button(each, "resume", "Back to my earlier draft")] for each in parked[:1]]


def _button(draft: Draft, action: str, label: str) -> html.Button:
    revision = [draft.revision] if action in _ON_SHOWN_TEXT else []
    return html.button(label, "draft", draft.id, action, *revision)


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
        explain_buckets(turn),
    )


COMMANDS = {
    "case": Route(begin, "Add a case with a known outcome", example=EXAMPLE, more_help=_more_help)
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
