"""The demo's sample cases, and keeping them apart from a team's own."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

from sqlmodel import Session, col, select

from bot.local.page import Offer
from bot.services import Services
from db.tables.cases import Case
from trial import words
from trial.cases import importing, store
from trial.files import CaseRecord, Source, read_cases
from trial.rubric.library import Rubrics

_FILE = "samples.jsonl"


def add(services: Services) -> None:
    marked = [replace(record, title=f"Sample: {record.title}") for record in _records()]
    prepared = importing.prepare_all(marked, services.scrubber, services.today())
    with services.database.write() as session:
        importing.add_all(session, prepared, None)


def remove(services: Services) -> int:
    """Gives how many were there. Trials keep theirs."""
    with services.database.write() as session:
        return importing.remove(session, stored(session))


def stored(session: Session) -> list[int]:
    digests = [store.digest(record.input) for record in _records()]
    return list(session.exec(select(Case.id).where(col(Case.digest).in_(digests))))


def offer_to_remove(services: Services) -> Offer | None:
    with services.database.read() as session:
        samples = len(stored(session))
        own = store.counts(session).total() - samples
    if not (samples and own):
        return None
    mixed = f"{words.count(samples, 'sample case')} with your own {own}"
    return Offer(f"A new trial would mix {mixed}.", "Remove the samples", lambda: remove(services))


@cache
def _records() -> list[CaseRecord]:
    source = Source(_FILE, files(__package__).joinpath(_FILE).read_bytes())
    return list(read_cases(source, Rubrics()).records)
