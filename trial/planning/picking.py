"""Which cases a plan takes. Nothing here reads a case's input."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import select as select_columns
from sqlmodel import Session, col, func, select

from db.tables.case_texts import text_of
from db.tables.cases import Case
from db.tables.trials import NUMBERED, Trial, TrialCase
from trial.cases import quality
from trial.plan import hash_of
from trial.rubric.library import Rubrics
from trial.rubric.model import Rubric


class PickedCase(NamedTuple):
    case_id: int
    bucket: str
    title: str
    date: date
    digest: str
    input_id: int
    outcome_id: int
    repo: str | None
    commit: str | None
    fix_commit: str | None
    outcome: str

    @property
    def content(self) -> tuple[str, str, str]:
        """All that a tool or a judge goes by."""
        return self.digest, self.bucket, self.outcome


def set_hash(cases: Sequence[PickedCase]) -> str:
    return hash_of(sorted(case.content for case in cases))


def of_rubric(session: Session, rubric: Rubric) -> list[PickedCase]:
    return _read(session, Case, Case.id, col(Case.bucket).in_(list(rubric.buckets)))


def of_trial(session: Session, trial_id: int) -> list[PickedCase]:
    return _read(session, TrialCase, TrialCase.case_id, TrialCase.trial_id == trial_id)


def standard_set(session: Session, cases: Sequence[PickedCase], rubric: Rubric) -> list[PickedCase]:
    """The least used first, since a tool may be tuned on the others; then the newest."""
    in_trials = select(TrialCase.case_id, func.count()).join(Trial).where(NUMBERED)
    uses = dict(session.exec(in_trials.group_by(col(TrialCase.case_id))).all())

    def preference(case: PickedCase) -> tuple[int, int, int]:
        return uses.get(case.case_id, 0), -case.date.toordinal(), -case.case_id

    ranked = sorted(cases, key=preference)
    picked = []
    for bucket, size in rubric.standard_set.items():
        picked += [case for case in ranked if case.bucket == bucket][:size]
    return sorted(picked, key=lambda case: case.case_id)


def without_copies(
    session: Session, cases: Sequence[PickedCase]
) -> tuple[list[PickedCase], list[list[int]]]:
    """The first case of each incident; and the numbers of each that has copies, then theirs.

    Copies have nearly the same input and the same outcome. Counted apart, they would narrow the
    interval and add no evidence.
    """
    sketches = dict(session.exec(select(Case.digest, Case.sketch)).all())
    by_outcome = defaultdict(list)
    for case in cases:
        if case.digest in sketches:  # a re-run may hold a case that was deleted since
            by_outcome[quality.plain_words(case.outcome)].append(
                (case.case_id, sketches[case.digest])
            )
    first_of: dict[int, int] = {}
    groups: dict[int, list[int]] = {}
    for alike in by_outcome.values():
        for earlier, copy in quality.near_pairs(alike):
            first = first_of[copy] = first_of.get(earlier, earlier)
            groups.setdefault(first, [first]).append(copy)
    return [case for case in cases if case.case_id not in first_of], sorted(groups.values())


def corrections(
    session: Session, locked: Sequence[PickedCase], rubric: Rubric
) -> dict[int, PickedCase]:
    """By number, the team's cases that were edited since a trial locked them."""
    today = {case.case_id: case for case in of_rubric(session, rubric)}
    return {
        case.case_id: today[case.case_id]
        for case in locked
        if case.case_id in today and today[case.case_id].content != case.content
    }


def has_cases(session: Session) -> bool:
    return session.exec(select(Case.id).limit(1)).first() is not None


def rubrics_with_cases(session: Session, rubrics: Rubrics) -> list[Rubric]:
    buckets = set(session.exec(select(Case.bucket).distinct()))
    return [rubric for rubric in rubrics if buckets & rubric.buckets.keys()]


def _read(
    session: Session, table: type[Case | TrialCase], number: Any, where: Any
) -> list[PickedCase]:
    plain = [getattr(table, name) for name in PickedCase._fields[1:-1]]
    query = select_columns(number, *plain, text_of(table.outcome_id)).where(where).order_by(number)
    return [PickedCase(*row) for row in session.connection().execute(query)]
