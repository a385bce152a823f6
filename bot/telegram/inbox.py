"""Where an update goes. Commands and buttons name their handler; this decides for the rest.

A person has one open question in a chat at most. In private it gets every message, and in a group
the replies to its prompt and the parts of the same paste. Where that leaves doubt, the bot asks.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select

from bot.telegram import intake, outbox, pastes
from bot.telegram.incoming import Incoming
from bot.telegram.route import Route, declared, is_command, name_in, opens_by_link, route_of
from bot.telegram.turn import STALE, USE, Turn
from db.tables.chat import Handled, PasteEnd, Question, SentMessage
from trial.errors import Refused

HANDLED_KEPT = timedelta(days=2)  # Telegram keeps an update for one
_REPLIES_TAKEN = timedelta(days=90)
_NO_SECRET = re.compile(r"#[0-9]+|[0-9]{0,2}")  # a case's number; a longer one may be a PIN
_TEXT_LOST = (
    "I was restarted before I could use that message, and I keep no copy of what may be a secret. "
    "Please send it again."
)
_TOO_LATE = (
    "That came too late to be joined to your last message, so I did not use it. If it was the "
    "rest of a paste or an album, send the whole again, best as one file."
)
_CLOSED = (
    "I did not use that: the question that it replies to is closed, or was put to someone else. "
    "Send its command again."
)
_LEFT_ALONE = (
    "I did not use that, and will leave your other messages here alone too. In a group I take "
    "only replies to my messages, such as this one."
)


def direct(turn: Turn, refusal: str | None) -> None:
    """Run the handler that an update is for. `refusal` says why its sender may do nothing."""
    incoming, route = turn.incoming, route_of(turn.incoming)
    if route and route.for_anyone and route.for_anyone(incoming):
        route.handler(turn)
    elif refusal or incoming.text_lost:
        # In a group, plain talk and other bots' commands are none of our business.
        if turn.private or incoming.query_id or incoming.addressed or route or turn.replied_to_bot:
            raise Refused(refusal or _TEXT_LOST)
    elif incoming.edited:
        _take_edit(turn)
    elif route:
        _run(route, turn)
    elif incoming.query_id:
        _use_offered(turn)
    elif not _take_rest(turn):
        _take_message(turn)


def finish(turn: Turn, incoming: Incoming) -> None:
    """Tell of a question that was set aside, and note whether more of the message may come."""
    for where, question, earlier in turn.opened:
        route = _question_route(earlier)
        if route and route.set_aside and name_in(earlier) != name_in(question):
            turn.outgoing[:0] = outbox.messages(where, route.set_aside)
    if incoming.edited or (is_command(incoming) and not (turn.used_attachments or turn.opened)):
        return  # it may stand between two parts
    turn.session.exec(delete(PasteEnd).filter_by(user_id=turn.user_id, chat_id=incoming.chat_id))
    if end := pastes.end_of(incoming):
        end.goes_to = turn.rest_goes_to
        turn.session.add(end)


def take_down_refused(turn: Turn) -> None:
    """A message that was not used must not stay in the chat with a secret in it."""
    prompt = intake.prompt_replied_to(turn) or ""
    route = route_of(turn.incoming) or _question_route(prompt)
    if route and route.secret_text and not _NO_SECRET.fullmatch(turn.text.strip()):
        turn.delete(turn.incoming.content.message_id)
    else:
        intake.take_down_if_secret(turn)


def may_be_secret_text(session: Session, waiting: Sequence[Incoming]) -> bool:
    """Whether any of one person's waiting messages may be a secret that is to be redacted."""
    question = session.get(Question, (waiting[0].user_id, waiting[0].chat_id))
    by_command = any(route and route.secret_text for route in map(route_of, waiting))
    return by_command or bool(question and _takes_secret_text(question))


def prune(session: Session, now: datetime) -> None:
    session.exec(delete(Handled).where(col(Handled.at) < now - HANDLED_KEPT))
    session.exec(delete(PasteEnd).where(col(PasteEnd.at) < now - HANDLED_KEPT))
    session.exec(delete(SentMessage).where(col(SentMessage.at) < now - _REPLIES_TAKEN))


def _take_message(turn: Turn) -> None:
    question, replied_to = _open_here(turn), intake.prompt_replied_to(turn)
    if turn.incoming.command:
        is_text = question and (turn.text.strip() or _takes_secret_text(question))
        if turn.incoming.addressed or (turn.private and not is_text):
            raise Refused("I do not know that command. See /help.")
        if not (turn.private or _question_route(replied_to or "")):
            return
        _become(turn, turn.incoming.as_plain_text())
    goes_to = replied_to or (question.data if question and turn.private else None)
    if replied_to and not _question_route(replied_to):
        _hand_over(turn, replied_to)
    elif (goes_to or turn.private) and _is_claimed_file(turn):
        pass
    elif goes_to:
        _hand_over(turn, goes_to)
    elif any(claim(turn) for claim in declared().strays):
        pass
    elif question and not (question.has_offered or turn.incoming.replied):
        intake.take_down_if_secret(turn)
        turn.session.get_one(Question, (turn.user_id, question.chat_id)).has_offered = True
        turn.offer(_LEFT_ALONE, {"Add it after all": question.data}, on_reply=question.data)


def _open_here(turn: Turn) -> Question | None:
    question = turn.question
    if question is None or not (turn.private or question.topic_id == turn.here.topic_id):
        return None
    # A file is never the text to redact.
    return None if _takes_secret_text(question) and turn.incoming.content.files else question


def _take_rest(turn: Turn) -> bool:
    """A later part of a paste or album follows the earlier ones. False if it is none."""
    end = turn.reader.get(PasteEnd, (turn.user_id, turn.here.chat_id))
    if end is None or not pastes.may_continue(end, turn.incoming):
        return False
    # In private, what the open question would get anyway needs no asking, however late it is.
    is_rest = pastes.came_at_once(end, turn.incoming) or (
        turn.private and _is_open(turn, end.goes_to)
    )
    if not is_rest and (turn.private or not end.goes_to):
        return False
    _become(turn, replace(pastes.as_next_part(end, turn.incoming), is_rest=True))
    if turn.private and _is_claimed_file(turn):
        return True
    if not end.goes_to:
        raise Refused(_TOO_LATE)
    if is_rest:
        _hand_over(turn, end.goes_to)
    else:
        intake.take_down_if_secret(turn)
        question = "I did not use that. Is it the rest of your last message?"
        turn.offer(question, {"Add it": end.goes_to})
    return True


def _take_edit(turn: Turn) -> None:
    """An edit is no new order, but an open question follows it."""
    for question in turn.reader.exec(select(Question).filter_by(user_id=turn.user_id)).all():
        route, turn.arguments = _question_route(question.data), question.data.split(":")[1:]
        if route and route.on_edit and route.on_edit(turn):
            return
    handled = turn.reader.get(Handled, turn.incoming.key)
    if handled and handled.was_used:
        raise Refused(
            "Your edit changed nothing here: I had already answered that message as it was. "
            "If the change matters, use the buttons of that answer, or send its command again."
        )
    if is_command(turn.incoming):
        raise Refused(f"An edit starts nothing. Send /{turn.incoming.command} as a new message.")


def _use_offered(turn: Turn) -> None:
    """The button is under a reply to the person's message, so nothing was stored meanwhile."""
    press, message = turn.incoming, turn.incoming.replied
    if name_in(press.data) != USE:
        raise Refused(STALE)
    if message and message.sender_id != turn.user_id:
        raise Refused("That is someone else's message.")
    if message is None or intake.lacks_parts(turn, message):
        raise Refused("I no longer have all of that message. Send it again.")
    key = f"used:{press.chat_id}:{message.message_id}"
    if turn.reader.get(Handled, key):
        raise Refused("I have used that message already.")
    turn.show("I have taken that message.")
    _become(turn, replace(press, content=message, replied=None, query_id=None, data=""))
    turn.is_confirmed = True
    _hand_over(turn, press.data.removeprefix(f"{USE}:"))
    turn.session.add(Handled(key=key, at=turn.now, heard=False))


def _hand_over(turn: Turn, data: str) -> None:
    name, *turn.arguments = data.split(":")
    route = _question_route(data) if _is_open(turn, data) else declared().replies.get(name)
    if route is None:
        raise Refused(_CLOSED)
    _run(route, turn)


def _is_open(turn: Turn, data: str) -> bool:
    return turn.question is not None and turn.question.data == data


def _question_route(data: str) -> Route | None:
    return declared().questions.get(name_in(data))


def _is_claimed_file(turn: Turn) -> bool:
    return bool(turn.incoming.content.files) and any(claim(turn) for claim in declared().files)


def _become(turn: Turn, incoming: Incoming) -> None:
    turn.incoming, turn.text = incoming, incoming.content.text


def _takes_secret_text(question: Question) -> bool:
    route = _question_route(question.data)
    return bool(route and route.secret_text)


def _run(route: Route, turn: Turn) -> None:
    command = turn.incoming.command
    route.check_role(turn)
    if route.where in (None, "private" if turn.private else "group"):
        route.handler(turn)
    elif command is None:
        raise Refused(STALE)
    elif turn.private:
        raise Refused(f"/{command} works in the team's group. Send it there.")
    else:
        take_down_refused(turn)
        turn.used_attachments = True
        opener = turn.link("Open private chat", command if opens_by_link(command) else "join")
        turn.say(f"/{command} works in private chat only.", buttons=[[opener]])
