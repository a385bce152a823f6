"""Deleting what the chat no longer needs."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, delete

from bot.chat import exchanges
from db.tables.chat import Expectation, Handled, SentMessage
from trial.cases import drafts
from trial.secrets import redaction

HANDLED_KEPT = timedelta(days=2)  # Telegram keeps an update for one
_LATE_ANSWERS_NOTICED = timedelta(days=2)
_REPLIES_TAKEN = timedelta(days=90)


def prune(session: Session, now: datetime, retention: timedelta) -> None:
    """`retention` is how long people's questions to a tool are kept."""
    session.exec(delete(Handled).where(col(Handled.at) < now - HANDLED_KEPT))
    session.exec(delete(SentMessage).where(col(SentMessage.at) < now - _REPLIES_TAKEN))
    long_over = col(Expectation.expires_at) < now - _LATE_ANSWERS_NOTICED
    session.exec(delete(Expectation).where(long_over))
    drafts.prune(session, now)
    redaction.prune_requests(session, now)
    exchanges.prune(session, now - retention)
