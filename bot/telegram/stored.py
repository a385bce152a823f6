"""Updates that are slow to handle, kept as jobs so that Telegram need not keep them.

Work goes on from the update in memory. The stored copy, whose text is scrubbed, is used only
after a restart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from bot.services import Services
from bot.telegram import inbox, pastes
from bot.telegram.incoming import Content, Incoming
from bot.telegram.route import is_command
from db.tables.answers import Deal, DealState
from db.tables.chat import Handled, StoredUpdate
from trial.cases import drafts
from trial.secrets import Piece, Scrubber, count_secrets
from trial.text import clean

_INCOMING = TypeAdapter(Incoming)
_CONTEXT = 16_000  # characters of earlier text, in which a key block may still be open
_CONTEXT_MESSAGES = 100


class Backlog(NamedTuple):
    """What one person is waiting for, oldest first."""

    stored: list[Incoming]
    new: list[Incoming]


def name_of(incoming: Incoming) -> str:
    if incoming.edited:
        return f"{incoming.key}:edit:{incoming.content.parts[0].checksum}"
    return incoming.key


def save(services: Services, queues: Iterable[Backlog]) -> None:
    with services.database.read() as session:
        rows = [row for queue in queues for row in _rows(session, services.scrubber, queue)]
    with services.database.write() as session:
        names = [row.key for row in rows]
        there = set(session.exec(select(StoredUpdate.key).where(col(StoredUpdate.key).in_(names))))
        session.add_all(row for row in rows if row.key not in there)


def load(services: Services) -> list[Incoming]:
    with services.database.read() as session:
        rows = session.exec(select(StoredUpdate).order_by(col(StoredUpdate.id))).all()
    return [_with_texts(_INCOMING.validate_python(r.data), r.text, r.quoted) for r in rows]


def forget(services: Services, names: Sequence[str]) -> None:
    with services.database.write() as session:
        session.exec(delete(StoredUpdate).where(col(StoredUpdate.key).in_(names)))


def _rows(session: Session, scrubber: Scrubber, backlog: Backlog) -> list[StoredUpdate]:
    """A person's messages are scrubbed as one text, since a secret may run on through several."""
    # In this order: the question for a secret text ends in the commit that handles the text.
    takes_secret_text = inbox.may_be_secret_text(session, [*backlog.stored, *backlog.new])
    new = _still_to_do(session, backlog.new)
    if takes_secret_text or not new:
        lost = [replace(each, text_lost=bool(each.content.text)) for each in new]
        return [_row(_without_names(each), "", "") for each in lost]
    texts = _scrub_in_turn(scrubber, _said_before(session, backlog), new)
    quotes = [clean(each.replied.text) if each.replied else "" for each in new]
    quotes = scrubber.scrub_together(*quotes)
    scrub_name = cache(lambda name: scrubber.scrub(clean(name)))
    rows = []
    for incoming, text, quoted in zip(new, texts, quotes, strict=True):
        safe = replace(
            incoming,
            user_name=scrub_name(incoming.user_name),
            chat_title=scrub_name(incoming.chat_title),
            content=_checked(scrubber, incoming.content, text),
            replied=incoming.replied and _checked(scrubber, incoming.replied, quoted),
        )
        rows.append(_row(safe, text, quoted))
    return rows


def _still_to_do(session: Session, updates: list[Incoming]) -> list[Incoming]:
    """One that has been handled needs no job, unless the usher is yet to hear it."""
    keys = [each.key for each in updates]
    handled = session.exec(select(Handled).where(col(Handled.key).in_(keys)))
    done = {row.key for row in handled if updates[0].private or not row.heard}
    return [each for each in updates if each.edited or each.key not in done]


def _said_before(session: Session, backlog: Backlog) -> str:
    """The end of the person's newest draft or answer, and of their stored messages."""
    names = [name_of(each) for each in backlog.stored[-_CONTEXT_MESSAGES:]]
    newest = select(StoredUpdate.text).where(col(StoredUpdate.key).in_(names))
    waiting = session.exec(newest.order_by(col(StoredUpdate.id))).all()
    # Read second: a stored message that is handled meanwhile has by then reached its place.
    user_id = backlog.new[0].user_id
    deals = session.exec(select(Deal).filter_by(user_id=user_id, state=DealState.OPEN))
    gathered = [(deal.at, deal.text) for deal in deals]
    gathered += [(draft.touched_at, draft.input) for draft in drafts.of(session, user_id)]
    texts = [max(gathered)[1] if gathered else "", *waiting]
    return "\n".join(filter(None, texts))[-_CONTEXT:]


def _scrub_in_turn(scrubber: Scrubber, earlier: str, queue: list[Incoming]) -> list[str]:
    texts = [clean(each.content.text) for each in queue]
    whole, run = earlier, list[str]()
    for incoming, text in zip(queue, texts, strict=True):
        run += filter(None, [text.strip("\n")])
        # Only where a paste may have been cut does the scrubber need to look at the seam.
        if run and (pastes.may_be_cut(incoming.content.parts[0]) or incoming is queue[-1]):
            whole, run = scrubber.join(whole, [Piece("\n".join(run))]).text, []
    lines, scrubbed = whole.split("\n"), []
    for text in reversed(texts):
        body = text.strip("\n")
        start = len(lines) - len(body.split("\n")) if body else len(lines)
        scrubbed.append(text.replace(body, "\n".join(lines[start:]), 1))
        del lines[start:]
    return scrubbed[::-1]


def _checked(scrubber: Scrubber, content: Content, scrubbed: str) -> Content:
    held_secret = content.held_secret or count_secrets(scrubbed) > count_secrets(content.text)
    files = tuple(replace(file, name=scrubber.scrub(clean(file.name))) for file in content.files)
    return replace(content, files=files, held_secret=held_secret)


def _without_names(incoming: Incoming) -> Incoming:
    if not is_command(incoming):  # a secret may begin with a slash
        incoming = replace(incoming, command=None, typed_command="")
    return replace(incoming, content=replace(incoming.content, files=()), replied=None)


def _row(incoming: Incoming, text: str, quoted: str) -> StoredUpdate:
    data = _INCOMING.dump_python(_with_texts(incoming, "", ""), mode="json")
    return StoredUpdate(key=name_of(incoming), data=data, text=text, quoted=quoted)


def _with_texts(incoming: Incoming, text: str, quoted: str) -> Incoming:
    def with_text(content: Content, text: str) -> Content:
        return replace(content, parts=(replace(content.parts[0], text=text),))

    replied = incoming.replied and with_text(incoming.replied, quoted)
    return replace(incoming, content=with_text(incoming.content, text), replied=replied)
