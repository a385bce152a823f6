"""Updates that are slow to handle, kept as jobs so that Telegram need not keep them.

Work goes on from the update in memory. The stored copy, whose text is scrubbed, is used only
after a restart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from bot.services import Services
from bot.telegram import inbox, pastes
from bot.telegram.incoming import Content, Incoming
from bot.telegram.route import is_command
from db.tables.chat import Handled, StoredUpdate
from db.tables.runs import Deal, DealState
from trial.cases import drafts
from trial.secrets import Piece, Scrubber, count_secrets
from trial.text import clean

_INCOMING = TypeAdapter(Incoming)
_CONTEXT = 16_000  # characters of earlier text, in which a key block may still be open
_CONTEXT_MESSAGES = 100


def name_of(incoming: Incoming) -> str:
    if incoming.edited:
        return f"{incoming.key}:edit:{incoming.content.parts[0].checksum}"
    return incoming.key


def save(services: Services, queues: Iterable[list[Incoming]]) -> None:
    """Each queue is what one person is waiting for, oldest first. Some of it may be stored."""
    with services.database.read() as session:
        there = set(session.exec(select(StoredUpdate.key)))
        rows = [row for each in queues for row in _rows(session, services.scrubber, each, there)]
    with services.database.write() as session:
        session.add_all(rows)


def load(session: Session) -> list[Incoming]:
    rows = session.exec(select(StoredUpdate).order_by(col(StoredUpdate.id)))
    return [_with_texts(_INCOMING.validate_python(r.data), r.text, r.quoted) for r in rows]


def forget(session: Session, names: Sequence[str]) -> None:
    session.exec(delete(StoredUpdate).where(col(StoredUpdate.key).in_(names)))


def _rows(
    session: Session, scrubber: Scrubber, queue: list[Incoming], there: set[str]
) -> list[StoredUpdate]:
    """A person's messages are scrubbed as one text, since a secret may run on through several."""
    # In this order: the question for a secret text ends in the commit that handles the text.
    takes_secret_text = inbox.may_be_secret_text(session, queue)
    earlier = [name for name in map(name_of, queue) if name in there]
    new = _still_to_do(session, [each for each in queue if name_of(each) not in there])
    if takes_secret_text or not new:
        return [_row(_without_text(each), "", "") for each in new]
    texts = _scrub_in_turn(scrubber, _said_before(session, new[0].user_id, earlier), new)
    quotes = scrubber.scrub_together(*(clean(e.replied.text) if e.replied else "" for e in new))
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


def _said_before(session: Session, user_id: int, names: list[str]) -> str:
    """The end of the person's newest draft or answer, and of their stored messages."""
    newest = select(StoredUpdate.text).where(col(StoredUpdate.key).in_(names[-_CONTEXT_MESSAGES:]))
    waiting = session.exec(newest.order_by(col(StoredUpdate.id))).all()
    # Read second: a stored message that is handled meanwhile has by then reached its place.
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


def _without_text(incoming: Incoming) -> Incoming:
    if not is_command(incoming):  # a secret may begin with a slash
        incoming = replace(incoming, command=None, typed_command="")
    content = replace(incoming.content, files=())
    return replace(incoming, content=content, replied=None, text_lost=bool(content.text))


def _row(incoming: Incoming, text: str, quoted: str) -> StoredUpdate:
    data = _INCOMING.dump_python(_with_texts(incoming, "", ""), mode="json")
    return StoredUpdate(key=name_of(incoming), data=data, text=text, quoted=quoted)


def _with_texts(incoming: Incoming, text: str, quoted: str) -> Incoming:
    """Parts are joined only when they are handled, so each content here has one."""
    replied = incoming.replied and incoming.replied.with_first_part(text=quoted)
    return replace(incoming, content=incoming.content.with_first_part(text=text), replied=replied)
