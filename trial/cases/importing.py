"""Bring a file's cases into the store. What people did to a saved case is never undone by it."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from sqlmodel import Session, col, select

from db.tables.cases import Case, text_of
from trial import words
from trial.cases import quality, store
from trial.errors import Refused
from trial.files.cases import REPO_PARTS, CaseRecord
from trial.secrets import PLACEHOLDER, Scrubber
from trial.secrets.spans import REDACTED
from trial.secrets.spellings import hidden_in


@dataclass
class CaseImport:
    added: list[Case] = field(default_factory=list)
    repeated: int = 0
    differing: list[int] = field(default_factory=list)  # saved with the same input, and kept
    redacted: list[int] = field(default_factory=list)  # kept even though an update was asked for
    replaced: dict[int, CaseRecord] = field(default_factory=dict)  # as they were before an update


def prepare_all(
    records: Sequence[CaseRecord],
    scrubber: Scrubber,
    today: date,
    keyed_hash: Callable[[str], str] | None = None,
) -> list[Case]:
    """Scrub a file's cases, and refuse one input that comes with two outcomes.

    What the scrubber leaves of an input changes as it learns secrets. So a case also keeps a hash
    of the input as the file has it, with a key, or it would let a secret in it be guessed.
    """
    scrubbed = scrubber.scrub_rows(store.texts_of(record) for record in records)
    prepared, clashes = [], []
    first: dict[str, tuple[Case, str]] = {}
    for record, texts in zip(records, scrubbed, strict=True):
        prepared.append(case := store.scrubbed_case(record, texts, today))
        case.former_digests = keyed_hash(store.digest(record.input)) if keyed_hash else ""
        twin, where = first.setdefault(case.digest, (case, record.where))
        if _differs(twin, case):
            clashes.append(f"{record.where} repeats {where}")
    if clashes:
        raise Refused(
            "Nothing was imported: the same input comes with another bucket, outcome or commit "
            f"({words.listing(clashes, 20)}). Keep one of each and import the file again."
        )
    return prepared


def add_all(
    session: Session,
    prepared: Sequence[Case],
    submitted_by: int | None,
    *,
    update: bool = False,
    dry_run: bool = False,
) -> CaseImport:
    """Store those that are new. With `update`, saved ones take the file's version."""
    digests = session.exec(select(Case.id, Case.digest, Case.former_digests)).all()
    known = {each: number for number, _, former in digests for each in former.split()}
    known |= {digest: number for number, digest, _ in digests}
    done, seen = CaseImport(), set()
    for case in prepared:
        number = known.get(case.digest) or known.get(case.former_digests)
        saved = session.get_one(Case, number) if number else None
        is_repeat = case.digest in seen
        seen.add(case.digest)
        if saved is None and not is_repeat:
            case.submitted_by = submitted_by
            done.added.append(case)
        elif saved is None or is_repeat or not _differs(saved, case):
            done.repeated += 1
        elif update and not _may_restore_a_redaction(saved, case):
            done.replaced.setdefault(saved.id, _record(saved, saved.input, saved.outcome))
            if not dry_run:
                _update(saved, case)
        else:
            done.repeated += 1
            (done.redacted if update else done.differing).append(saved.id)
    if not dry_run:
        session.add_all(done.added)
        session.flush()
    return done


def near_duplicates(session: Session, new: Sequence[Case]) -> set[int]:
    """The positions of those that nearly repeat an older case, or one before them."""
    own = {case.id for case in new}
    saved = session.exec(select(Case.id, Case.sketch).order_by(col(Case.id)))
    older = [(-number, sketch) for number, sketch in saved if number not in own]
    return {later for _, later in quality.near_pairs([*older, *enumerate(c.sketch for c in new)])}


def version(case: Case) -> int:
    """Changes with any edit or redaction, since a stored text never changes under its id."""
    fields = (case.bucket, case.title, case.date, case.input_id, case.outcome_id)
    return zlib.crc32(repr(fields).encode())


def undo(session: Session, versions: Mapping[int, int]) -> tuple[int, list[int]]:
    """Delete an import's cases, given by number. Gives how many went, and those edited since."""
    cases = filter(None, (session.get(Case, number) for number in versions))
    edited = [case.id for case in cases if version(case) != versions[case.id]]
    return remove(session, versions.keys() - edited), edited


def remove(session: Session, numbers: Iterable[int]) -> int:
    """Gives how many of them were still there."""
    cases = list(filter(None, (session.get(Case, number) for number in numbers)))
    for case in cases:
        session.delete(case)
    session.flush()
    return len(cases)


def numbered_records(session: Session) -> dict[int, CaseRecord]:
    """Every case, also those whose rubric has left the settings."""
    query = select(Case, text_of(Case.input_id), text_of(Case.outcome_id)).order_by(col(Case.id))
    return {case.id: _record(case, text, outcome) for case, text, outcome in session.exec(query)}


def _record(case: Case, text: str, outcome: str) -> CaseRecord:
    facts = case.model_dump(include={"bucket", "title", "date", "ref", *REPO_PARTS})
    return CaseRecord(input=text, outcome=outcome, **facts)


def _update(saved: Case, case: Case) -> None:
    saved.bucket, saved.ref = case.bucket, saved.ref or case.ref
    if not _has_outcome_of(saved, case):
        saved.outcome = case.outcome
    if case.repo:
        saved.repo, saved.commit, saved.fix_commit = _commits(case)
    store.describe(saved)


def _differs(saved: Case, new: Case) -> bool:
    has_other_commits = bool(new.repo) and _commits(saved) != _commits(new)
    return saved.bucket != new.bucket or has_other_commits or not _has_outcome_of(saved, new)


def _has_outcome_of(saved: Case, new: Case) -> bool:
    """What was redacted from the saved outcome is no difference, or an update would restore it."""
    hidden = hidden_in(saved.outcome, new.outcome)
    return hidden is not None and all(
        mark == REDACTED or PLACEHOLDER.fullmatch(text) for text, mark in hidden.items()
    )


def _may_restore_a_redaction(saved: Case, new: Case) -> bool:
    """An ordinary word is not remembered once it is redacted, so the scrubber lets it pass."""
    if _has_outcome_of(saved, new):
        return False
    hidden = hidden_in(saved.input, new.input)
    if saved.outcome.count(REDACTED) > new.outcome.count(REDACTED):
        return True
    if hidden is None:  # the input was edited as well, and no longer shows which word it was
        return REDACTED in saved.input
    redacted = (text for text, mark in hidden.items() if mark == REDACTED and text != mark)
    return any(text.casefold() in new.outcome.casefold() for text in redacted)


def _commits(case: Case) -> tuple[str | None, str | None, str | None]:
    return case.repo, case.commit, case.fix_commit
