"""Who gets a message that has no command.

First comes the bot's message that it replies to, then the bot's open question, then a draft.
"""

from dataclasses import replace
from pathlib import PurePath

from bot.chat import answer_files, draft_edits, drafting, intake
from bot.chat.handlers import answer, case
from bot.chat.inbound.incoming import File
from bot.telegram import outbox
from bot.telegram.route import Route, declared
from bot.telegram.turn import Turn
from db.tables.chat import Expectation, Handled
from db.tables.drafts import Draft, DraftStep
from trial import files as case_files
from trial.answers import dealing
from trial.answers.reading import is_table
from trial.errors import Refused

_TABLE_AS_LOG = (
    "⚠️ I take that table as a part of your draft. If it lists cases, tap Discard and send it again."
)
_TOO_LATE = (
    "That came too late to be joined to your last message, so I did not use it. If it was the "
    "rest of a paste or an album, send the whole again, best as one file."
)


def route_of(data: str) -> Route | None:
    return declared().messages.get(data.partition(":")[0])


def take(turn: Turn) -> None:
    _refuse_if_too_late(turn)
    if data := _asked_for_by_replied(turn):
        _take_reply(turn, data)
    elif expected := _expected(turn):
        _take_expected(turn, expected)
    elif turn.private:
        _take_in_private(turn, drafting.open_here(turn))
    elif draft := drafting.open_here(turn):
        _take_in_group(turn, draft)
    else:
        drafting.refuse_stray_outcome(turn)
    turn.move_on()


def take_unknown_command(turn: Turn) -> None:
    """A part of a log may begin with a path, as in `/data 100% used`."""
    incoming = turn.incoming
    if (
        turn.text.strip()
        and not incoming.addressed
        and (_expected(turn) or drafting.open_here(turn))
    ):
        first, *rest = incoming.content.parts
        first = replace(first, text=incoming.typed_command + first.text)
        content = replace(incoming.content, parts=(first, *rest))
        turn.incoming = replace(incoming, content=content, command=None, typed_command="")
        turn.text = content.text
        take(turn)
    elif turn.private or incoming.addressed:
        raise Refused("I do not know that command. See /help.")


def take_edit(turn: Turn) -> None:
    """An edit is no new order, but a draft follows it."""
    if draft_edits.apply(turn):
        return
    handled = turn.reader.get(Handled, turn.incoming.key)
    if handled and handled.was_used:
        raise Refused(
            "Your edit changed nothing here: I had already answered that message as it was. "
            "If the change matters, send it as a new message."
        )
    if turn.incoming.command in declared().commands:
        raise Refused(f"An edit starts nothing. Send /{turn.incoming.command} as a new message.")


def _asked_for_by_replied(turn: Turn) -> str | None:
    replied = turn.incoming.replied
    if replied is None or replied.sender_id != turn.bot.id:
        return None
    data = outbox.on_reply_to(turn.reader, turn.here.chat_id, replied.message_id)
    return data if data and route_of(data) else None


def _take_reply(turn: Turn, data: str) -> None:
    is_for_draft = data.partition(":")[0] == drafting.REPLY_ROUTE
    if is_for_draft and _holds_cases(turn, drafting.open_here(turn)):
        _import(turn)
    else:
        _hand_over(turn, data)


def _expected(turn: Turn) -> Expectation | None:
    expected = turn.reader.get(Expectation, turn.user_id) if turn.private else None
    route = route_of(expected.data) if expected else None
    # A file is never the text to redact.
    return expected if route and not (route.secret_text and turn.incoming.content.files) else None


def _take_expected(turn: Turn, expected: Expectation) -> None:
    if turn.incoming.content.at <= expected.expires_at:
        _hand_over(turn, expected.data)
        return
    intake.take_down_if_secret(turn)
    turn.used_attachments = True
    turn.say(
        "I did nothing with that: my last question to you has run out. Send its command again, or "
        "this message again if it was for something else."
    )


def _hand_over(turn: Turn, data: str) -> None:
    name, *turn.arguments = data.split(":")
    route = declared().messages[name]
    route.check_role(turn)
    route.handler(turn)


def _take_in_private(turn: Turn, draft: Draft | None) -> None:
    content = turn.incoming.content
    if answer_files.were_sent(turn):
        answer_files.take(turn)
    elif _holds_cases(turn, draft):
        _import(turn)
    elif draft:
        if any(is_table(file.name) for file in content.files):
            turn.say(_TABLE_AS_LOG)
        drafting.take(turn, draft)
    elif content.files:
        case.begin(turn)
    elif content.unreadable:
        raise Refused(intake.cannot_read(list(content.unreadable)))
    elif dealing.open_deal(turn.reader, turn.user_id):
        raise Refused(
            "I did not use that message. If it is the tool's reply for your open run, reply to "
            "it with /answer."
        )
    else:
        raise Refused(
            "I did not use that message. To make it a case, reply to it with /case. "
            "/help shows what else I can do."
        )


def _take_in_group(turn: Turn, draft: Draft) -> None:
    if _holds_cases(turn, draft):
        _import(turn)
    elif drafting.is_remark(turn, draft):
        drafting.offer_remark(turn, draft)
    else:
        drafting.take(turn, draft)


def _import(turn: Turn) -> None:
    if not turn.private:
        raise Refused(
            "That looks like a file of cases, so I left it out. Send it to me in private."
        )
    declared().commands["import"].handler(turn)


def _holds_cases(turn: Turn, draft: Draft | None) -> bool:
    """A log may be JSON or CSV too, so where one is likely the file's content decides."""
    files = turn.incoming.content.files
    readable = [file for file in files if _suffix(file) in case_files.SUFFIXES]
    gathering = draft is not None and draft.step == DraftStep.INPUT
    if readable and len(files) == len(readable) and not gathering:
        return True
    has_sheet = any(is_table(file.name) for file in files)
    if has_sheet and len(files) == len(readable) and not (draft and draft.input):
        return True
    sources = (case_files.Source(file.name, turn.bot.download(file)) for file in readable)
    return any(case_files.holds_cases(source, turn.services.rubrics) for source in sources)


def _suffix(file: File) -> str:
    return PurePath(file.name).suffix.lower()


def _refuse_if_too_late(turn: Turn) -> None:
    """The rest of something that has been used without it must not pass for a new message."""
    earlier = turn.incoming.follows
    handled = turn.reader.get(Handled, turn.incoming.key_of(earlier)) if earlier else None
    if not (handled and handled.was_used):
        return
    if (expected := _expected(turn)) and answer.takes_late_parts(expected.data):
        return
    draft = drafting.open_here(turn)
    if draft and drafting.goes_on(turn, draft):
        return
    if not (turn.private and _holds_cases(turn, draft)):  # such files are imported one by one
        raise Refused(_TOO_LATE)
