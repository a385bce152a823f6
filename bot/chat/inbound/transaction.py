"""Running a handler. Its change, its replies and the fact that it was handled are saved as one."""

import logging
import zlib
from contextlib import ExitStack
from functools import partial

from sqlmodel import col, delete

from bot.chat.inbound import routes
from bot.chat.inbound.incoming import Incoming
from bot.next_steps import in_chat
from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.route import Handler
from bot.telegram.turn import BotFacts, Turn
from db.tables.chat import Handled
from trial import words
from trial.errors import Refused
from trial.team import Role

log = logging.getLogger(__name__)

_MAX_TOAST = 200


def run(
    services: Services, bot: BotFacts, handler: Handler, incoming: Incoming, role: Role
) -> Turn:
    """A refusal undoes all that the handler did, and is told in a turn of its own."""

    def attempt(handler: Handler) -> Turn:
        with ExitStack() as stack:
            turn = Turn(services, bot, incoming, role is Role.OWNER, stack)
            handler(turn)
            _name_unused(turn)
            _save(turn)
        return turn

    try:
        turn = attempt(handler)
    except Refused as refusal:
        turn = attempt(partial(_refuse, refusal, role))
    if routes.is_command(incoming):
        log.info("/%s from user %d in chat %d", incoming.command, turn.user_id, incoming.chat_id)
    return turn


def _refuse(refusal: Refused, role: Role, turn: Turn) -> None:
    if role.is_on_team and not turn.incoming.query_id:
        routes.take_down_refused(turn)
    text = turn.services.scrubber.scrub(in_chat(refusal))
    turn.taken = turn.refused = True
    if turn.incoming.query_id and len(text) <= _MAX_TOAST:
        turn.toast = text
    else:
        turn.say(html.prose(text), subject=f"refusal:{turn.user_id}:{zlib.crc32(text.encode())}")


def _name_unused(turn: Turn) -> None:
    content = turn.incoming.content
    if turn.outgoing and not (turn.used_attachments or turn.refused or turn.incoming.edited):
        unused = [file.name for file in content.files if not turn.bot.has_fetched(file)]
        unused += [f"the {kind}" for kind in content.unreadable]
        if unused:
            listed = turn.services.scrubber.scrub(words.listing(unused))
            turn.say(f"⚠️ I did not use {listed}: this command takes no attachment.")


def _save(turn: Turn) -> None:
    for message in turn.outgoing:
        # In a group each person has a lane, so one who floods it delays only themselves.
        message.user_id = turn.user_id if message.chat_id < 0 else 0
    incoming, parts = turn.incoming, turn.incoming.content.parts
    was_used = bool(turn.outgoing or turn.wakes or turn.taken or turn.toast)
    if not was_used and len(parts) == 1:
        return
    outbox.queue(turn.session, turn.outgoing)
    if incoming.edited and (handled := turn.session.get(Handled, incoming.key)):
        handled.checksum = parts[0].checksum
        return
    rows = [
        Handled(
            key=incoming.key if incoming.query_id else incoming.key_of(part),
            at=turn.now,
            heard=not turn.taken,
            checksum=part.checksum if was_used else None,
            part_count=len(parts),
        )
        for part in parts
    ]
    if len(rows) > 1:  # an album's first files may have been noted before its command came
        turn.session.exec(delete(Handled).where(col(Handled.key).in_([row.key for row in rows])))
    turn.session.add_all(rows)
