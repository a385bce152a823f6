"""Which cases a plan takes. Nothing here reads a case's input."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import select as select_columns
from sqlmodel import Session, col, func, select

from db.tables.cases import Case, text_of
from db.tables.trials import NUMBERED, Trial, TrialCase
from trial import words
from trial.cases import quality, store
from trial.errors import Refused, Step
from trial.plan import Plan, hash_of
from trial.planning.choices import Choices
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


class CaseSet(NamedTuple):
    cases: list[PickedCase]
    hash: str
    copies: list[list[int]]  # each a case of the set, then the copies of it that are left out
    left_out: int = 0  # the rubric's cases beyond its standard set
    edited: Sequence[int] = ()  # of an earlier trial's set: the cases that were edited since


def new_set(session: Session, rubric: Rubric, choices: Choices) -> CaseSet:
    if choices.corrected:
        raise Refused(
            "Only a re-run has cases to correct: a new trial takes them as they are now.",
            Step.RERUN,
        )
    every = _of_rubric(session, rubric)
    if choices.is_screening and not (every := [case for case in every if case.repo]):
        raise Refused("A screening needs cases from a repository, and there are none.", Step.MINE)
    if not store.counts(session):
        raise Refused("There are no cases yet.", Step.ADD_CASES)
    if not every:
        buckets = words.listing(rubric.buckets)
        step = Step.ADD_CASES if choices.rubric else Step.NAME_RUBRIC
        raise Refused(f"The rubric {rubric.name} has no cases. Its buckets: {buckets}.", step)
    every, copies = _without_copies(session, every)
    cases = every if choices.all_cases else _standard_set(session, every, rubric)
    taken = {case.case_id for case in cases}
    copies = [group for group in copies if group[0] in taken]
    return CaseSet(cases, _hash(cases), copies, left_out=len(every) - len(cases))


def same_set(session: Session, source: Trial, choices: Choices) -> CaseSet:
    cases = locked = _of_trial(session, source.id)
    edits, copies = corrections(session, source), Plan.of(source).copies
    if choices.corrected:
        cases = [edits.get(case.case_id, case) for case in cases]
    if choices.answers_of is None:
        cases, more_copies = _without_copies(session, cases)
        copies = copies + more_copies
    # A redaction changes the text, but the set stays the same set.
    set_hash = source.set_hash if cases == locked else _hash(cases)
    return CaseSet(cases, set_hash, copies, edited=list(edits))


def corrections(session: Session, trial: Trial) -> dict[int, PickedCase]:
    """By number, the team's cases that were edited since the trial locked them."""
    today = {case.case_id: case for case in _of_rubric(session, Plan.of(trial).rubric)}
    return {
        case.case_id: today[case.case_id]
        for case in _of_trial(session, trial.id)
        if case.case_id in today and today[case.case_id].content != case.content
    }


def require_unchanged(session: Session, plan: Plan, cases: Sequence[PickedCase]) -> None:
    """Cases are picked outside the lock's transaction, and one may have been redacted since."""
    earlier = _of_trial(session, plan.answers_of or plan.same_as or 0)
    if not {*_of_rubric(session, plan.rubric), *earlier}.issuperset(cases):
        raise Refused("Not locked: someone has just changed a case. Try again.")


def rubrics_with_cases(session: Session, rubrics: Rubrics) -> list[Rubric]:
    buckets = store.counts(session).keys()
    return [rubric for rubric in rubrics if buckets & rubric.buckets.keys()]


def _hash(cases: Sequence[PickedCase]) -> str:
    return hash_of(sorted(case.content for case in cases))


def _standard_set(
    session: Session, cases: Sequence[PickedCase], rubric: Rubric
) -> list[PickedCase]:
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


def _without_copies(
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


def _of_rubric(session: Session, rubric: Rubric) -> list[PickedCase]:
    return _read(session, Case, Case.id, col(Case.bucket).in_(list(rubric.buckets)))


def _of_trial(session: Session, trial_id: int) -> list[PickedCase]:
    return _read(session, TrialCase, TrialCase.case_id, TrialCase.trial_id == trial_id)


def _read(
    session: Session, table: type[Case | TrialCase], number: Any, where: Any
) -> list[PickedCase]:
    plain = [getattr(table, name) for name in PickedCase._fields[1:-1]]
    query = select_columns(number, *plain, text_of(table.outcome_id)).where(where).order_by(number)
    return [PickedCase(*row) for row in session.connection().execute(query)]
