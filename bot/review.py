"""Reviewing a candidate, alike in chat and shell: what is said of it, and each decision."""

from datetime import date

from sqlmodel import Session

from db.tables.cases import Case
from db.tables.repos import Candidate, Decision, Origin
from trial import words
from trial.cases import candidates, quality, store, triage
from trial.cases.triage import Doubt
from trial.rubric.library import Rubrics
from trial.secrets import removed

_DROPPED_AS = {Decision.NOT_A_BUG: "not a bug", Decision.GIVES_ITSELF_AWAY: "giving itself away"}
LOOKS_LIKE = {
    Doubt.LIKELY_BUG: "Likely a bug",
    Doubt.UNCLEAR: "Unclear",
    Doubt.LIKELY_FEATURE: "Likely a feature",
}


def source(candidate: Candidate) -> str:
    if candidate.origin == Origin.CORRECTION:
        return f"A correction of the tool · {candidate.date}"
    return f"{candidate.repo} {str(candidate.fix_commit)[:10]} · {candidate.date}"


def likelihood(candidate: Candidate) -> str | None:
    if candidate.origin != Origin.FIX:
        return None
    doubt, reason = triage.judge(candidate.input, candidate.outcome)
    return f"{LOOKS_LIKE[doubt]}: {reason}."


def suggestion(candidate: Candidate, rubrics: Rubrics) -> str | None:
    if candidate.bucket not in rubrics.buckets:
        return None
    if candidate.origin == Origin.PASSING_RUN:
        reason = "the tests pass, yet print lines that look like errors"
    else:
        lead = triage.lead_to_the_fix(candidate.input, candidate.outcome)
        reason = lead or "the log names no file that was fixed"
    return f"Suggested: {rubrics.label(str(candidate.bucket))}, since {reason}."


def warnings(session: Session, candidate: Candidate, today: date) -> list[str]:
    lines = []
    if near := candidates.nearly_like(session, candidate):
        lines.append(f"Its input is nearly the same as that of case {words.listing(near, 3)}.")
    for other in candidates.neighbours(session, candidate):
        name = f"case {other.case_id}" if other.case_id else f"candidate {other.id}"
        lines.append(f"It may be one fix with {name}: adjacent commits, in the same file.")
    if quality.gives_away(candidate.input, candidate.outcome):
        lines.append("The outcome stands word for word in the input.")
    if quality.is_old(candidate.date, today):
        lines.append(f"It is over {quality.OLD_DAYS} days old, so a tool may have seen it.")
    return lines


def scrubbed(candidate: Candidate) -> str | None:
    found = removed(candidate.input, candidate.outcome, candidate.title)
    return f"Scrubbed: {words.tally(found)}." if found else None


def keep(
    session: Session, seen: Candidate, case: Case, rubrics: Rubrics, reviewer_id: int | None = None
) -> str:
    """Gives the receipt. `case` is what `candidates.as_case` made of `seen`."""
    candidates.keep(session, seen, case, reviewer_id)
    return f"Candidate {seen.id} is kept as case {case.id} ({rubrics.label(case.bucket)})."


def drop(session: Session, number: int, reason: Decision, reviewer_id: int | None = None) -> str:
    candidates.drop(candidates.get_waiting(session, number), reason, reviewer_id)
    return f"Candidate {number} is dropped as {_DROPPED_AS[reason]}."


def still_lacking(session: Session, rubrics: Rubrics) -> str:
    """For the rubrics that have cases, or for all while none has."""
    have = store.counts(session)
    shown = [r for r in rubrics if any(have[key] for key in r.buckets)] or list(rubrics)
    buckets = {key: bucket for rubric in shown for key, bucket in rubric.buckets.items()}
    lacking = [
        f"{bucket.count - have[key]:,} × {bucket.label}"
        for key, bucket in buckets.items()
        if have[key] < bucket.count
    ]
    return f"The set still lacks {words.listing(lacking)}." if lacking else "The set is complete."
