"""A case in the making: whose it is, keeping it, and saving it."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

from sqlmodel import Session, col, delete, select

from db.tables.cases import Case
from db.tables.drafts import Draft, DraftStep
from trial.cases import store
from trial.errors import Refused
from trial.files import CaseRecord
from trial.plan import hash_of
from trial.secrets import Scrubber

KEPT = timedelta(days=30)
_EDITED = ("bucket", "title", "date", "outcome", "input")


def of(session: Session, user_id: int) -> Sequence[Draft]:
    """Newest first."""
    mine = select(Draft).where(Draft.user_id == user_id)
    return session.exec(mine.order_by(col(Draft.touched_at).desc())).all()


def active(session: Session, user_id: int) -> Draft | None:
    return session.exec(select(Draft).filter_by(user_id=user_id, active=True)).first()


def carry_of(session: Session, user_id: int) -> str:
    """The secrets that a member's drafts have shown."""
    return merged(*session.exec(select(Draft.carry).filter_by(user_id=user_id)))


def merged(*carries: str) -> str:
    """One carry that knows the secrets of all."""
    return " ".join(dict.fromkeys(" ".join(carries).split()))


def keep(session: Session, draft: Draft, now: datetime) -> Draft:
    """Store a draft as the active one. Others are set aside, never lost, unless they are empty."""
    for other in of(session, draft.user_id):
        if other.id != draft.id:
            other.active = False
            if not (other.input or other.outcome):
                session.delete(other)
    draft.active, draft.touched_at, draft.revision = True, now, draft.revision + 1
    stored = session.merge(draft)
    session.flush()
    return stored


def discard(session: Session, draft: Draft) -> None:
    session.exec(delete(Draft).filter_by(id=draft.id))


def prune(session: Session, now: datetime) -> None:
    session.exec(delete(Draft).where(col(Draft.touched_at) < now - KEPT))


def as_case(draft: Draft, scrubber: Scrubber, today: date) -> Case:
    """What saving would store. The whole is scrubbed once more, now that all parts are known."""
    if not (draft.bucket and draft.outcome and draft.input.strip()):
        raise Refused("The draft is not complete yet. Answer my last question about it first.")
    record = CaseRecord(
        bucket=draft.bucket,
        input=draft.input,
        outcome=draft.outcome,
        title=draft.title,
        date=draft.date,
    )
    case = store.prepare(record, scrubber, today, draft.carry)
    if draft.case_id is not None:
        case.id = draft.case_id
    return case


def fill_from(draft: Draft, case: Case) -> None:
    draft.case_id, draft.case_version, draft.step = case.id, _version(case), DraftStep.PREVIEW
    for name in (*_EDITED, "carry"):
        setattr(draft, name, getattr(case, name))


def save(session: Session, draft: Draft, case: Case) -> Case:
    if twin := store.duplicate_of(session, case):
        raise Refused(f"Not saved: it is a duplicate of case {twin.id}. Change it, or discard it.")
    if draft.case_id is None:
        saved = case
        saved.submitted_by = draft.user_id
        session.add(saved)
    else:
        saved = _edited_case(session, draft)
        for name in (*_EDITED, "carry"):
            setattr(saved, name, getattr(case, name))
        store.describe(saved)
    discard(session, draft)
    session.flush()
    return saved


def _edited_case(session: Session, draft: Draft) -> Case:
    case = session.get(Case, draft.case_id)
    if case is None:
        raise Refused(f"Not saved: case {draft.case_id} was deleted. Discard this draft.")
    if _version(case) != draft.case_version:
        raise Refused(
            f"Not saved: case {case.id} has changed since you began. Discard this draft, and "
            "edit the case again."
        )
    return case


def _version(case: Case) -> str:
    return hash_of([str(getattr(case, name)) for name in _EDITED])
