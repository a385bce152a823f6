"""Cases that someone has to look at first: mined from a repository, or made of a correction."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum

from sqlmodel import Session, col, func, or_, select

from db.tables.cases import Case
from db.tables.repos import Candidate, Decision, Origin
from db.tables.trials import TrialCase
from trial import words
from trial.cases import store, triage
from trial.cases.triage import Doubt
from trial.errors import Refused, Step
from trial.files import CaseRecord
from trial.repos import diffs
from trial.rubric.library import Rubrics
from trial.secrets import Scrubber
from trial.text import clean

HOLD = timedelta(minutes=30)  # after which another member may be dealt it
LOOKS_LIKE = {
    Doubt.LIKELY_BUG: "Likely a bug",
    Doubt.UNCLEAR: "Unclear",
    Doubt.LIKELY_FEATURE: "Likely a feature",
}
DROPPED_AS = {Decision.NOT_A_BUG: "not a bug", Decision.GIVES_ITSELF_AWAY: "giving itself away"}

_WAITING = col(Candidate.decision) == Decision.WAITING
_IN_ORDER = (
    col(Candidate.skips),
    col(Candidate.doubt),
    col(Candidate.date).desc(),
    col(Candidate.id),
)


class Part(StrEnum):
    """What an edit may replace."""

    TITLE = "title"
    INPUT = "input"
    OUTCOME = "outcome"


def offer(session: Session, candidate: Candidate) -> bool:
    """Its text must be scrubbed. False if it repeats a case or a candidate, even a dropped one."""
    candidate.digest = store.digest(candidate.input)
    candidate.title = store.title_of(candidate.title, candidate.input)
    if candidate.origin == Origin.FIX:
        candidate.doubt = triage.judge(candidate.input, candidate.outcome)[0]
    elif candidate.origin == Origin.PASSING_RUN:
        candidate.doubt = Doubt.UNCLEAR
    same_change = select(Candidate.id).filter_by(fingerprint=candidate.fingerprint).limit(1)
    is_same_change = candidate.fingerprint and session.exec(same_change).first()
    if is_same_change or with_input(session, candidate.input):
        return False
    session.add(candidate)
    session.flush()
    return True


def with_input(session: Session, text: str) -> list[Case | Candidate]:
    """The cases and candidates, dropped ones too, that have or once had this input."""
    digest = store.digest(text)
    cases = store.with_digest(session, digest)
    return [*cases, *session.exec(select(Candidate).filter_by(digest=digest))]


def get(session: Session, candidate_id: int) -> Candidate:
    candidate = session.get(Candidate, candidate_id)
    if candidate is None:
        raise Refused(f"There is no candidate {candidate_id}. Check the number.")
    return candidate


def get_waiting(session: Session, candidate_id: int) -> Candidate:
    candidate = get(session, candidate_id)
    if candidate.decision == Decision.KEPT:
        kept = f"Candidate {candidate_id} is already kept, as case {candidate.case_id}."
        raise Refused(kept, Step.REVIEW)
    if candidate.decision != Decision.WAITING:
        raise Refused(f"Candidate {candidate_id} is already dropped.", Step.REVIEW)
    return candidate


def waiting_count(session: Session) -> int:
    return session.exec(select(func.count()).select_from(Candidate).where(_WAITING)).one()


def waiting_ids(session: Session, repo: str | None = None) -> Sequence[int]:
    query = select(Candidate.id).where(_WAITING).order_by(*_IN_ORDER)
    return session.exec(query if repo is None else query.filter_by(repo=repo)).all()


def whole_text(candidate: Candidate) -> str:
    texts = {
        "Input": candidate.input,
        "The answer that was corrected": candidate.corrected_answer,
        "Known outcome": candidate.outcome,
    }
    return "\n".join(f"{title}:\n{text}\n" for title, text in texts.items() if text)


def facts(session: Session, candidate: Candidate, rubrics: Rubrics, today: date) -> list[str]:
    """What a reviewer is told of it, in the chat and in the shell."""
    source = f"{candidate.repo} {str(candidate.fix_commit)[:10]}"
    if candidate.origin == Origin.CORRECTION:
        source = "A correction of the tool"
    lines = [f"{source} · {candidate.date}"]
    if candidate.origin == Origin.FIX:
        doubt, reason = triage.judge(candidate.input, candidate.outcome)
        lines.append(f"{LOOKS_LIKE[doubt]}: {reason}.")
    if candidate.bucket and candidate.bucket in rubrics.buckets:
        lines.append(f"Suggested: {rubrics.label(candidate.bucket)}, since {_why(candidate)}.")
    record = _record(candidate, "")
    case = store.scrubbed_case(record, store.texts_of(record), today)
    if found := store.scrubbed(case):
        lines.append(f"🔐 Scrubbed: {words.tally(found)}.")
    warnings = store.warnings(session, case, today)
    for other in _neighbours(session, candidate):
        name = f"case {other.case_id}" if other.case_id else f"candidate {other.id}"
        warnings.append(f"It may be one fix with {name}: adjacent commits, in the same file.")
    return [*lines, *(f"⚠️ {warning}" for warning in warnings)]


def _why(candidate: Candidate) -> str:
    """The reason for its suggested bucket."""
    if candidate.origin == Origin.PASSING_RUN:
        return "the tests pass, yet print lines that look like errors"
    lead = triage.lead_to_the_fix(candidate.input, candidate.outcome)
    return lead or "the log names no file that was fixed"


def _neighbours(session: Session, candidate: Candidate) -> list[Candidate]:
    """Those, not dropped, whose commit comes right before or after and changes the same file."""
    if candidate.origin != Origin.FIX:
        return []
    adjacent = or_(
        Candidate.commit == candidate.fix_commit, Candidate.fix_commit == candidate.commit
    )
    query = select(Candidate).filter_by(repo=candidate.repo, origin=Origin.FIX).where(adjacent)
    paths = set(diffs.changed_paths(candidate.outcome))
    return [
        other
        for other in session.exec(query)
        if paths.intersection(diffs.changed_paths(_outcome_unless_dropped(session, other)))
    ]


def _outcome_unless_dropped(session: Session, candidate: Candidate) -> str:
    if candidate.decision == Decision.WAITING:
        return candidate.outcome
    case = session.get(Case, candidate.case_id) if candidate.case_id else None
    return case.outcome if case else ""


def is_new_reviewer(session: Session, reviewer_id: int) -> bool:
    """Whether mined fixes wait, and this member has never had one."""
    mined = select(Candidate.id).filter_by(origin=Origin.FIX).limit(1)
    theirs = mined.filter_by(reviewer_id=reviewer_id)
    return bool(session.exec(mined.where(_WAITING)).first() and not session.exec(theirs).first())


def deal(session: Session, reviewer_id: int, now: datetime) -> Candidate | None:
    """The one they have open, else the likeliest free bug, newest first. Skipped ones are last."""
    waiting = select(Candidate).where(_WAITING).order_by(*_IN_ORDER).limit(1)
    free = or_(col(Candidate.reviewer_id).is_(None), col(Candidate.dealt_at) < now - HOLD)
    candidate = session.exec(waiting.filter_by(reviewer_id=reviewer_id)).first()
    candidate = candidate or session.exec(waiting.where(free)).first()
    if candidate:
        hold(session, candidate, reviewer_id, now)
    return candidate


def hold(session: Session, candidate: Candidate, reviewer_id: int, now: datetime) -> None:
    """Make it the one candidate that this member has open."""
    for other in session.exec(select(Candidate).where(_WAITING).filter_by(reviewer_id=reviewer_id)):
        other.reviewer_id = None
    candidate.reviewer_id, candidate.dealt_at = reviewer_id, now


def skip(candidate: Candidate) -> None:
    candidate.reviewer_id = None
    candidate.skips += 1


def as_case(candidate: Candidate, bucket: str, scrubber: Scrubber) -> Case:
    """What keeping it would store. Slow for a long log, so call it outside a transaction."""
    return store.prepare(_record(candidate, bucket), scrubber, candidate.date)


def _record(candidate: Candidate, bucket: str) -> CaseRecord:
    names = (*Part, "date", "repo", "commit", "fix_commit")
    return CaseRecord(bucket, **{name: getattr(candidate, name) for name in names})


def keep(
    session: Session, seen: Candidate, case: Case, rubrics: Rubrics, reviewer_id: int | None = None
) -> str:
    """`case` is what `as_case` made of `seen`. Gives the receipt."""
    candidate = _unchanged(session, seen)
    if twin := store.duplicate_of(session, case):
        raise Refused(
            f"Candidate {candidate.id} is not kept: case {twin.id} has the same input. "
            "Edit the input, or drop it."
        )
    candidate.case_id = store.add(session, case, reviewer_id).id
    candidate.decision, candidate.reviewer_id = Decision.KEPT, reviewer_id
    candidate.title = candidate.input = candidate.outcome = ""
    return f"Candidate {candidate.id} is kept as case {case.id} ({rubrics.label(case.bucket)})."


def drop(session: Session, number: int, reason: Decision, reviewer_id: int | None = None) -> str:
    """Gives the receipt."""
    candidate = get_waiting(session, number)
    candidate.decision, candidate.reviewer_id = reason, reviewer_id
    return f"Candidate {number} is dropped as {DROPPED_AS[reason]}."


def undo(session: Session, number: int) -> str:
    """Let a candidate wait again. The case that it became is deleted. Gives the receipt."""
    candidate = get(session, number)
    if candidate.decision == Decision.WAITING:
        raise Refused(f"Candidate {number} is waiting, so there is nothing to undo.")
    if candidate.decision == Decision.KEPT:
        _take_back(session, candidate)
    candidate.decision, candidate.reviewer_id = Decision.WAITING, None
    candidate.revision += 1
    return f"Candidate {number} waits for review again."


def edited(seen: Candidate, part: Part, text: str, scrubber: Scrubber) -> list[str]:
    """Its scrubbed parts with one replaced, for `save_edit`. Call it outside a transaction."""
    text = clean(text).strip("\n")
    if not text.strip():
        raise Refused(f"That has no text, so the {part} stays as it is.")
    store.check_size(text)
    return scrubber.scrub_together(*(text if p is part else getattr(seen, p) for p in Part))


def save_edit(session: Session, seen: Candidate, parts: Sequence[str]) -> Candidate:
    candidate = _unchanged(session, seen)
    title, candidate.input, candidate.outcome = parts
    candidate.title = store.title_of(title, candidate.input)
    candidate.revision += 1
    return candidate


def _unchanged(session: Session, seen: Candidate) -> Candidate:
    """An edit or a redaction may have come in since it was read."""
    candidate = get_waiting(session, seen.id)
    if any(getattr(candidate, part) != getattr(seen, part) for part in Part):
        raise Refused(f"Candidate {candidate.id} has just changed. Look at it again.")
    return candidate


def _take_back(session: Session, candidate: Candidate) -> None:
    case = session.get(Case, candidate.case_id)
    if case is None:
        raise Refused(f"Case {candidate.case_id} has been deleted, so there is nothing to undo.")
    if session.exec(select(TrialCase.id).filter_by(case_id=case.id).limit(1)).first():
        raise Refused(f"A trial holds case {case.id}, so it stays a case. It can still be deleted.")
    candidate.title, candidate.input, candidate.outcome = case.title, case.input, case.outcome
    candidate.case_id = None
    session.delete(case)
