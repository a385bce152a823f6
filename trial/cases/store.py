"""The team's saved cases. Their text is scrubbed before a case is made of it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import date

from sqlmodel import Session, col, func, or_, select

from db.tables.cases import Case, text_of
from trial import words
from trial.cases import quality
from trial.errors import Refused, Step
from trial.files import MAX_CASE_BYTES, CaseRecord
from trial.rubric.library import Rubrics
from trial.rubric.model import Rubric
from trial.secrets import Scrubber, removed
from trial.text import clean, excerpts
from trial.text.excerpts import error_lines

MAX_TITLE = 120
TOO_LONG = (
    f"That goes past {MAX_CASE_BYTES // 2**20} MB, so it was left out. "
    "Send only the part that matters."
)
_TITLE_LINES = 100  # from the end; more would slow a large import down


def check_size(*texts: str) -> None:
    if sum(len(text.encode(errors="replace")) for text in texts) > MAX_CASE_BYTES:
        raise Refused(TOO_LONG)


def digest(text: str) -> str:
    """Blind to the white space that clients and spreadsheets change, but not to indentation."""
    lines = (line for line in text.strip().splitlines() if line.strip())
    shape = (" " * (len(line) - len(line.lstrip())) + " ".join(line.split()) for line in lines)
    return hashlib.sha256("\n".join(shape).encode()).hexdigest()


def prepare(record: CaseRecord, scrubber: Scrubber, today: date) -> Case:
    """A scrubbed case, not yet stored. Slow for a long log, so call it outside a transaction."""
    return scrubbed_case(record, scrubber.scrub_together(*texts_of(record)), today)


def texts_of(record: CaseRecord) -> list[str]:
    return [clean(text or "") for text in (record.input, record.outcome, record.title, record.ref)]


def scrubbed_case(record: CaseRecord, scrubbed: Sequence[str], today: date) -> Case:
    """`scrubbed` are the `texts_of` the record, as the scrubber gave them back."""
    text, outcome, title, ref = scrubbed
    case = Case(
        bucket=record.bucket,
        title=title_of(title, text),
        date=record.date or today,
        ref=ref or None,
        repo=record.repo,
        commit=record.commit,
        fix_commit=record.fix_commit,
        digest="",
    )
    case.input, case.outcome = text, outcome
    describe(case)
    return case


def describe(case: Case) -> None:
    """Set what is derived from a case's text."""
    former, case.digest = case.digest, digest(case.input)
    if former not in ("", case.digest, *case.former_digests.split()):
        case.former_digests += f" {former}"
    case.gives_away = quality.gives_away(case.input, case.outcome)
    case.sketch = quality.sketch(case.input)


def title_of(given: str, text: str) -> str:
    return excerpts.one_line(given, MAX_TITLE) or default_title(text)


def default_title(text: str) -> str:
    """The last of the most telling lines, else the first: from the input, never the outcome."""
    lines = [line for line in text.splitlines() if line.strip()]
    last_first = lines[: -_TITLE_LINES - 1 : -1]
    errors = [last_first[index] for index in error_lines(last_first)]
    return excerpts.one_line(next(iter(errors or lines), ""), 60)


def get(session: Session, case_id: int) -> Case:
    case = session.get(Case, case_id)
    if case is None:
        raise Refused(f"There is no case {case_id}.", Step.LIST_CASES)
    return case


def add(session: Session, case: Case, submitted_by: int | None) -> Case:
    case.submitted_by = submitted_by
    session.add(case)
    session.flush()
    return case


def duplicate_of(session: Session, case: Case) -> Case | None:
    return next((other for other in with_digest(session, case.digest) if other.id != case.id), None)


def with_digest(session: Session, digest: str) -> Sequence[Case]:
    """The cases that have or once had this input."""
    same = or_(Case.digest == digest, col(Case.former_digests).contains(digest))
    return session.exec(select(Case).where(same)).all()


def warnings(session: Session, case: Case, today: date) -> list[str]:
    """What a person should know before they save it."""
    found = []
    others = session.exec(select(Case.id, Case.sketch).where(Case.id != case.id))
    near = [other for other, theirs in others if quality.nearly_same(case.sketch, theirs)]
    if twin := duplicate_of(session, case):
        found.append(f"This is a duplicate: case {twin.id} already has the same input.")
    elif near:
        found.append(f"It is nearly the same as case {words.listing(near, 3)}.")
    if case.gives_away:
        found.append("The outcome stands word for word in the input, which gives it away.")
    if quality.has_outcome_line(case.input):
        found.append("The input has an “Outcome:” line, which the tool will see.")
    if quality.is_old(case.date, today):
        found.append(f"It is older than {quality.OLD_DAYS} days, so a tool may have seen it.")
    return found


def counts(session: Session) -> Counter[str]:
    """By bucket, also for one whose rubric has left the settings."""
    query = select(Case.bucket, func.count()).group_by(Case.bucket)
    return Counter(dict(session.exec(query).all()))


def progress(session: Session, rubrics: Rubrics) -> list[str]:
    """The cases of each rubric in use, against its standard set."""
    have = counts(session)
    lines = []
    for rubric in _in_use(rubrics, have):
        if len(rubrics.by_name) > 1:
            lines.append(f"Rubric {rubric.name}")
        for key, bucket in rubric.buckets.items():
            missing = bucket.count - have[key]
            state = f", {missing:,} missing" if missing > 0 else " ✓"
            lines.append(f"{bucket.label}: {have[key]:,} of {bucket.count:,}{state}")
    lines += [
        f"{rubrics.label(key)}: {number:,}, in no rubric of the settings"
        for key, number in have.items()
        if key not in rubrics.buckets
    ]
    return lines


def still_lacking(session: Session, rubrics: Rubrics) -> str:
    """The same in one sentence."""
    have = counts(session)
    buckets = {key: b for rubric in _in_use(rubrics, have) for key, b in rubric.buckets.items()}
    lacking = [
        f"{bucket.count - have[key]:,} × {bucket.label}"
        for key, bucket in buckets.items()
        if have[key] < bucket.count
    ]
    return f"The set still lacks {words.listing(lacking)}." if lacking else "The set is complete."


def _in_use(rubrics: Rubrics, have: Counter[str]) -> list[Rubric]:
    """Those that have cases, or all while none has."""
    return [each for each in rubrics if any(have[key] for key in each.buckets)] or list(rubrics)


def search(
    session: Session, text: str, bucket: str | None = None
) -> Sequence[tuple[int, str, str]]:
    """The id, bucket and title of each case that holds every word of `text`, newest first."""
    fields = (col(Case.title), text_of(Case.input_id), text_of(Case.outcome_id))
    query = select(Case.id, Case.bucket, Case.title).order_by(col(Case.id).desc())
    for word in text.split():
        # SQLite knows the capitals of ASCII only.
        forms = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
        holds = (field.icontains(form, autoescape=True) for field in fields for form in forms)
        query = query.where(or_(*holds))
    return session.exec(query.filter_by(bucket=bucket) if bucket else query).all()


def scrubbed(*cases: Case) -> Counter[str]:
    """What the scrubber took out, by kind."""
    return sum((removed(case.input, case.outcome, case.title) for case in cases), Counter())
