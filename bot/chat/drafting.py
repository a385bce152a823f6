"""Putting what a person sends into their draft, and showing what the draft needs next."""

from bot.chat import case_views, intake
from bot.chat.case_views import DraftAction
from bot.chat.inbound.incoming import Content
from bot.telegram import html
from bot.telegram.turn import Turn
from db.tables.drafts import Draft, DraftStep
from trial.cases import draft_steps, draft_text, drafts, quality
from trial.cases.draft_text import Typed
from trial.errors import Refused
from usher.topics import Topic

REPLY_ROUTE = "draft"
VISIBLE_IN_GROUP = (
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


def new_draft(turn: Turn) -> Draft:
    return Draft(user_id=turn.user_id, **turn.here._asdict(), touched_at=turn.now)


def open_here(turn: Turn) -> Draft | None:
    """The draft that a plain message in this chat may be for."""
    draft = drafts.active(turn.reader, turn.user_id)
    if draft is None or Topic(draft.chat_id, draft.topic_id) != turn.here:
        return None
    is_fresh = draft_steps.is_fresh(draft, turn.incoming.content.at)
    return draft if turn.private or is_fresh or goes_on(turn, draft) else None


def goes_on(turn: Turn, draft: Draft) -> bool:
    """Whether the message is the late rest of a paste or album that the draft has taken."""
    follows = turn.incoming.follows
    return follows is not None and draft.last_source == source_name(turn, follows.message_id)


def is_remark(turn: Turn, draft: Draft) -> bool:
    """Whether a message in a group is more likely for the people there than for the draft."""
    content = turn.incoming.content
    if goes_on(turn, draft) or content.files or len(content.parts) > 1:
        return False
    if turn.incoming.replied:
        return not quality.OUTCOME_LABEL.match(turn.text)
    return draft_steps.reads_like_talk(draft, turn.text)


def offer_remark(turn: Turn, draft: Draft) -> None:
    """Said once: from here on, the member's talk in the group is left alone."""
    intake.take_down_if_secret(turn)
    turn.used_attachments = True
    if draft.remark_offered:
        return
    turn.session.get_one(Draft, draft.id).remark_offered = True
    turn.say(
        "I did not add that to your case, and will leave your other remarks here alone too. "
        "To add something short, reply to this message.",
        buttons=[[case_views.draft_button(draft, "Add it after all", DraftAction.ADD_REPLIED)]],
        on_reply=html.data(REPLY_ROUTE, draft.id),
        as_reply=True,
    )


def refuse_stray_outcome(turn: Turn) -> None:
    """An outcome that is typed in a group, while the draft is somewhere else."""
    if quality.OUTCOME_LABEL.match(turn.text):
        draft = drafts.active(turn.reader, turn.user_id)
        if draft and draft_steps.is_fresh(draft, turn.incoming.content.at):
            raise Refused(f"I did not use that: send it to me in private. {VISIBLE_IN_GROUP}")


def take(turn: Turn, draft: Draft) -> None:
    """Use the message as whatever the draft is waiting for."""
    scrubber = turn.services.scrubber
    if draft.step == DraftStep.INPUT:
        add_input(turn, draft, quoted=False)
    elif goes_on(turn, draft) and draft.outcome_source == draft.last_source:
        _give_outcome(turn, draft, earlier=draft.outcome or "")
    elif draft_steps.takes_as_outcome(draft, turn.text):
        _give_outcome(turn, draft)
    elif draft.step == DraftStep.TITLE:
        if draft_text.set_title(draft, _collect_own(turn, draft).all_pieces, scrubber):
            intake.take_down(turn)
        draft_steps.advance(draft)
    elif draft.step == DraftStep.DATE:
        typed = intake.receive(turn, quoted=False).text
        draft_steps.set_date(draft, typed, turn.services.today())
    elif draft.step == DraftStep.BUCKET and (key := turn.services.rubrics.parse_bucket(turn.text)):
        draft_steps.set_bucket(draft, key)
    else:
        if draft_text.learn_secrets(draft, _collect_own(turn, draft).all_pieces, scrubber):
            intake.take_down(turn)
        turn.say("That was not added: your draft is waiting for one of its buttons.")
    show(turn, draft)


def add_input(turn: Turn, draft: Draft, *, after_words: int = 0, quoted: bool = True) -> None:
    sources = intake.collect(turn, after_words=after_words, quoted=quoted)
    has_text = any(source.pieces or source.attached.strip() for source in sources)
    if not has_text and (sources[-1].content.files or not turn.incoming.command):
        raise Refused("I found no text in that message. Paste the log, or send it as a file.")
    draft.carry = intake.carry_with(turn, draft.carry)
    for source in sources:
        held_secret = _add_typed(turn, draft, source)
        held_secret |= draft_text.add_file(draft, source.attached, turn.services.scrubber)
        draft.was_split |= source.was_split
        if held_secret:
            intake.take_down(turn, source.content)


def show(turn: Turn, draft: Draft) -> None:
    """Store the draft, and ask for what it needs next."""
    to = Topic(draft.chat_id, draft.topic_id)
    blocks = case_views.step_text(turn, draft, to)
    if not (turn.incoming.query_id or turn.incoming.edited):
        draft.last_source = source_name(turn, turn.incoming.content.parts[-1].message_id)
    if to == turn.in_private:  # their next message there is for the draft
        turn.stop_expecting()
    draft, turn.taken = drafts.keep(turn.session, draft, turn.now), True
    buttons = case_views.step_buttons(turn, draft)
    if draft.step == DraftStep.INPUT and to == turn.in_private:
        buttons += way_to_earlier_draft(turn, draft)
    on_reply = html.data(REPLY_ROUTE, draft.id)
    if turn.incoming.query_id and to == turn.here and not turn.outgoing:
        turn.show(*blocks, buttons=buttons, on_reply=on_reply)
    else:
        turn.say(*blocks, buttons=buttons, to=to, subject=f"draft:{draft.id}", on_reply=on_reply)


def way_to_earlier_draft(turn: Turn, draft: Draft) -> html.Keyboard:
    parked = [d for d in drafts.of(turn.reader, turn.user_id) if d.input and d.id != draft.id]
    label = "Back to my earlier draft"
    return [[case_views.draft_button(each, label, DraftAction.RESUME)] for each in parked[:1]]


def tell_of_outcome(turn: Turn, typed: Typed, *, replaces: bool) -> None:
    if typed.gave_outcome and replaces:
        turn.say("That outcome takes the place of the one you gave before.")
    if typed.gave_outcome and not turn.private:
        turn.say(f"⚠️ {VISIBLE_IN_GROUP} Next time leave it out, and I will ask for it in private.")
    elif typed.is_in_doubt and not turn.private:
        turn.say(_MAYBE_VISIBLE)


def source_of(turn: Turn, content: Content) -> str:
    """Empty for a split paste: an edit of one part cannot be placed in the joined text."""
    typed = [part for part in content.parts if part.text] or content.parts[:1]
    is_one_message = len(typed) == 1 and not content.is_quote
    return source_name(turn, typed[0].message_id) if is_one_message else ""


def source_name(turn: Turn, message_id: int) -> str:
    return f"{turn.here.chat_id}:{message_id}"


def _add_typed(turn: Turn, draft: Draft, source: intake.Raw) -> bool:
    """Whether it held a secret."""
    scrubber, content = turn.services.scrubber, source.content
    replaces = draft.outcome is not None
    if draft.last_source and goes_on(turn, draft) and source.was_split:
        replaces = replaces and draft.outcome_source != draft.last_source
        typed = draft_text.add_rest(draft, source.pieces, draft.last_source, scrubber)
    else:
        name, is_own = source_of(turn, content), content.sender_id == turn.user_id
        follows_outcome = draft.outcome_source and draft.outcome_source == draft.last_source
        typed = draft_text.add_typed(draft, source.pieces, name, scrubber, is_own=is_own)
        if follows_outcome and source.pieces and not (typed.gave_outcome or typed.is_in_doubt):
            turn.say(_NOT_MORE_OUTCOME)
    if typed.gave_outcome:
        draft.outcome_source = source_name(turn, content.parts[-1].message_id)
    tell_of_outcome(turn, typed, replaces=replaces)
    return typed.held_secret


def _give_outcome(turn: Turn, draft: Draft, earlier: str = "") -> None:
    own, scrubber = _collect_own(turn, draft), turn.services.scrubber
    name = source_name(turn, own.content.parts[-1].message_id)
    if draft_text.set_outcome(draft, own.all_pieces, name, scrubber, earlier=earlier):
        intake.take_down(turn)
    draft.was_split |= own.was_split
    draft_steps.advance(draft)


def _collect_own(turn: Turn, draft: Draft) -> intake.Raw:
    draft.carry = intake.carry_with(turn, draft.carry)
    return intake.collect(turn, quoted=False)[0]
