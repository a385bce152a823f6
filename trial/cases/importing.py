"""Bring a file's cases into the store, and find what is weak about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import Enum, auto

from sqlmodel import Session, col, select

from db.tables.case_texts import text_of
from db.tables.cases import Case
from trial import words
from trial.cases import quality, store
from trial.errors import Refused
from trial.files import CaseFile, CaseRecord
from trial.files.checking import WHOLE_FILE
from trial.secrets import PLACEHOLDER, Scrubber
from trial.secrets.spans import REDACTED
from trial.secrets.spellings import hidden_in


class Weakness(Enum):
    BARE_STATUS = auto()
    GIVES_AWAY = auto()
    OUTCOME_LINE = auto()
    LOST_CODES = auto()
    NEAR_DUPLICATE = auto()
    OLD = auto()


Place = tuple[int | None, str]  # a case's number once it has one, and where it stands in its file


@dataclass
class Imported:
    added: list[Case] = field(default_factory=list)
    repeated: int = 0
    differing: list[int] = field(default_factory=list)  # saved with the same input, and kept
    updated: dict[int, Case] = field(default_factory=dict)  # the file's version of saved ones


@dataclass(frozen=True)
class Import:
    result: Imported
    is_stored: bool
    weaknesses: dict[Weakness, list[Place]]  # of the new cases
    outcomes_alike: bool

    @property
    def outcomes_are_doubtful(self) -> bool:
        """Whether they may have come from the wrong column."""
        return self.outcomes_alike or bool(self.weaknesses[Weakness.BARE_STATUS])


def prepare_all(records: Sequence[CaseRecord], scrubber: Scrubber, today: date) -> list[Case]:
    """Scrub a file's cases, and refuse one input that comes with two outcomes."""
    scrubbed = scrubber.scrub_rows(store.texts_of(record) for record in records)
    prepared = [
        store.scrubbed_case(record, texts, today)
        for record, texts in zip(records, scrubbed, strict=True)
    ]
    first: dict[str, tuple[Case, str]] = {}
    clashes = []
    for case, record in zip(prepared, records, strict=True):
        twin, where = first.setdefault(case.digest, (case, record.where))
        if _differs(twin, case):
            clashes.append(f"{record.where} repeats {where}")
    if clashes:
        raise Refused(
            "Nothing was imported: the same input comes with another bucket, outcome or commit "
            f"({words.listing(clashes, 20)}). Keep one of each and import the file again."
        )
    return prepared


def add_all(session: Session, prepared: Sequence[Case], submitted_by: int | None) -> Imported:
    """Store those that are new. A saved case is never overwritten."""
    result = _sort_out(session, prepared, update=False)
    _store(session, result, submitted_by)
    return result


def import_cases(
    session: Session,
    file: CaseFile,
    prepared: Sequence[Case],
    today: date,
    *,
    by: int | None = None,
    update: bool = False,
    dry_run: bool = False,
) -> Import:
    """`prepared` are the file's cases, scrubbed. With `update`, saved ones take its version."""
    result = _sort_out(session, prepared, update=update)
    added = {id(case) for case in result.added}
    new = [(c, r.where) for c, r in zip(prepared, file.records, strict=True) if id(c) in added]
    near = _near_duplicates(session, [case for case, _ in new])
    with_codes = set(file.with_codes)
    found = [
        {
            Weakness.BARE_STATUS: quality.is_bare_status(case.outcome),
            Weakness.GIVES_AWAY: case.gives_away,
            Weakness.OUTCOME_LINE: quality.has_outcome_line(case.input),
            Weakness.LOST_CODES: where in with_codes,
            Weakness.NEAR_DUPLICATE: position in near,
            Weakness.OLD: quality.is_old(case.date, today),
        }
        for position, (case, where) in enumerate(new)
    ]
    alike = quality.are_alike([case.outcome for case, _ in new])
    if not dry_run:
        _store(session, result, by)
    weaknesses: dict[Weakness, list[Place]] = {weakness: [] for weakness in Weakness}
    for (case, where), checks in zip(new, found, strict=True):
        for weakness in (weakness for weakness, holds in checks.items() if holds):
            weaknesses[weakness].append((case.id, where))
    if WHOLE_FILE in with_codes:
        weaknesses[Weakness.LOST_CODES].append((None, WHOLE_FILE))
    return Import(result, not dry_run, weaknesses, alike)


def remove(session: Session, numbers: Sequence[int]) -> int:
    """Delete the cases that an import added. Gives how many of them were still there."""
    cases = list(filter(None, (session.get(Case, number) for number in numbers)))
    for case in cases:
        session.delete(case)
    session.flush()
    return len(cases)


def numbered_records(session: Session) -> dict[int, CaseRecord]:
    """Every case, also those whose rubric has left the settings."""
    query = select(Case, text_of(Case.input_id), text_of(Case.outcome_id)).order_by(col(Case.id))
    return {
        case.id: CaseRecord(
            bucket=case.bucket,
            input=text,
            outcome=outcome,
            title=case.title,
            date=case.date,
            ref=case.ref,
            repo=case.repo,
            commit=case.commit,
            fix_commit=case.fix_commit,
        )
        for case, text, outcome in session.exec(query)
    }


def _sort_out(session: Session, prepared: Sequence[Case], *, update: bool) -> Imported:
    known = {key for both in session.exec(select(Case.digest, Case.former_digest)) for key in both}
    result, seen = Imported(), set()
    for case in prepared:
        is_repeat = case.digest in seen
        seen.add(case.digest)
        saved = store.duplicate_of(session, case) if case.digest in known else None
        if is_repeat or (saved and not _differs(saved, case)):
            result.repeated += 1
        elif saved is None:
            result.added.append(case)
        elif update:
            result.updated[saved.id] = case
        else:
            result.repeated += 1
            result.differing.append(saved.id)
    return result


def _store(session: Session, result: Imported, submitted_by: int | None) -> None:
    for case in result.added:
        case.submitted_by = submitted_by
    session.add_all(result.added)
    for number, case in result.updated.items():
        saved = session.get_one(Case, number)
        saved.bucket = case.bucket
        if not _has_outcome_of(saved, case):
            saved.outcome = case.outcome
        if case.repo:
            saved.repo, saved.commit, saved.fix_commit = _commits(case)
        store.describe(saved)
    session.flush()


def _differs(saved: Case, new: Case) -> bool:
    has_other_commits = bool(new.repo) and _commits(saved) != _commits(new)
    return saved.bucket != new.bucket or has_other_commits or not _has_outcome_of(saved, new)


def _has_outcome_of(saved: Case, new: Case) -> bool:
    """What was redacted from the saved outcome is no difference, or an update would restore it."""
    hidden = hidden_in(saved.outcome, new.outcome)
    return hidden is not None and all(
        mark == REDACTED or PLACEHOLDER.fullmatch(text) for text, mark in hidden.items()
    )


def _commits(case: Case) -> tuple[str | None, str | None, str | None]:
    return case.repo, case.commit, case.fix_commit


def _near_duplicates(session: Session, new: Sequence[Case]) -> set[int]:
    """The positions of those that nearly repeat a saved case, or one before them."""
    saved = session.exec(select(Case.id, Case.sketch).order_by(col(Case.id)))
    sketches = [*((-number, sketch) for number, sketch in saved), *enumerate(c.sketch for c in new)]
    return {later for _, later in quality.near_pairs(sketches)}
