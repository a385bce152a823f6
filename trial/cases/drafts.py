"""A case in the making: what it is waiting for, keeping it, and saving it."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from sqlmodel import Session, col, delete, select

from db.tables.cases import Case
from db.tables.chat import Draft, DraftStep
from trial.cases import draft_text, quality, store
from trial.errors import Refused
from trial.files import CaseRecord
from trial.plan import hash_of
from trial.rubric.library import Rubrics
from trial.secrets import Scrubber

KEPT = timedelta(days=30)
_EDITED = ("bucket", "title", "date", "outcome", "input")
CHANGEABLE = (DraftStep.OUTCOME, DraftStep.BUCKET, DraftStep.TITLE, DraftStep.DATE, DraftStep.INPUT)


def of(session: Session, user_id: int) -> Sequence[Draft]:
    """Newest first."""
    mine = select(Draft).where(Draft.user_id == user_id)
    return session.exec(mine.order_by(col(Draft.touched_at).desc())).all()


def keep(session: Session, draft: Draft, now: datetime) -> Draft:
    """Earlier drafts in its chat are set aside, never lost, unless they are empty."""
    for other in of(session, draft.user_id):
        is_empty = not (other.input or other.outcome)
        if other.id != draft.id and other.chat_id == draft.chat_id and is_empty:
            session.delete(other)
    draft.touched_at, draft.revision = now, draft.revision + 1
    stored = session.merge(draft)
    session.flush()
    return stored


def discard(session: Session, draft: Draft) -> None:
    session.exec(delete(Draft).filter_by(id=draft.id))


def prune(session: Session, now: datetime) -> None:
    session.exec(delete(Draft).where(col(Draft.touched_at) < now - KEPT))


def advance(draft: Draft) -> None:
    """Go to the first thing still missing."""
    if not draft.input.strip():
        draft.step = DraftStep.INPUT
    elif draft_text.lines_in_doubt(draft):
        draft.step = DraftStep.OUTCOME_OR_INPUT
    elif draft.bucket is None:
        draft.step = DraftStep.BUCKET
    elif not draft.outcome:
        draft.step = DraftStep.OUTCOME
    else:
        draft.step = DraftStep.PREVIEW


def is_changing_a_field(draft: Draft) -> bool:
    """Whether it has left its preview for one question, which may stay unanswered."""
    is_whole = bool(draft.input.strip() and draft.bucket and draft.outcome)
    return is_whole and draft.step in CHANGEABLE and draft.step != DraftStep.INPUT


def takes_as_outcome(draft: Draft, text: str) -> bool:
    """A draft that waits for a button still takes an outcome that is labelled as one."""
    waits_for_button = draft.step in (DraftStep.BUCKET, DraftStep.PREVIEW)
    is_labelled = quality.OUTCOME_LABEL.match(text) is not None
    return draft.step == DraftStep.OUTCOME or (waits_for_button and is_labelled)


def leading_bucket(text: str, rubrics: Rubrics) -> tuple[str | None, int]:
    """The bucket that a text begins with, and how many words it takes.

    Another name for a bucket counts only as a bare line: "Logs:" is the heading of a log.
    """
    line = text.partition("\n")[0].strip()
    key = rubrics.parse_bucket(line)
    if key and line[-1].isalnum():
        return key, len(line.split())
    for bucket in rubrics.buckets.values():
        for name in (bucket.key, bucket.label):
            # A name of one word may just as well begin a sentence, unless a colon follows it.
            spelt = re.split(r"[\W_]+", name)
            ending = r":?(?:\s|$)" if len(spelt) > 1 else r":(?:\s|$)"
            if found := re.match("[_ -]".join(map(re.escape, spelt)) + ending, line, re.IGNORECASE):
                return bucket.key, len(found[0].split())
    return None, 0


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
    case = store.prepare(record, scrubber, today)
    if draft.case_id is not None:
        case.id = draft.case_id
    return case


def fill_from(draft: Draft, case: Case) -> None:
    draft.case_id, draft.case_version, draft.step = case.id, _version(case), DraftStep.PREVIEW
    for name in _EDITED:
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
        for name in _EDITED:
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
