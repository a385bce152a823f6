"""The candidates that a tried commit gives. Their text is scrubbed here."""

import hashlib
import re
from collections.abc import Sequence

from db.tables.cases import Case
from db.tables.repos import Candidate, Origin
from trial import words
from trial.cases import store
from trial.repos import diffs, logs
from trial.repos.history import Description
from trial.repos.trying import Try
from trial.rubric.model import MinedBuckets
from trial.secrets import Scrubber
from trial.text import clean, excerpts

INPUT_LIMIT = 30_000  # characters, which most models can read beside a prompt

_NOTHING_BROKEN = (
    "Nothing is broken, and nothing needs to change. This run passed: the lines that look like "
    "errors are printed by tests that pass."
)
_NUMBERS = re.compile(r"0x[0-9a-f]+|\d+")


def failure(
    tried: Try, about: Description, buckets: MinedBuckets | None, scrubber: Scrubber
) -> Candidate:
    candidate = _candidate(Origin.FIX, tried, tried.log, about, about.outcome, scrubber)
    candidate.commit, candidate.fingerprint = tried.fix.parent, about.fingerprint
    if buckets:
        is_named = logs.names_fixed_file(candidate.input, candidate.outcome)
        candidate.bucket = buckets.file_named if is_named else buckets.file_unnamed
    return candidate


def tell_apart(failure: Candidate, twins: Sequence[Case | Candidate]) -> None:
    """Two bugs can print the same, such as a bare "Segmentation fault", but no two cases may.

    A fix that was ported to another branch, with small changes, stays a repeat.
    """
    if twins and not any(_is_same_fix(failure, twin) for twin in twins):
        failure.input += f"\n[failure {str(failure.fingerprint)[:6]}]"


def _is_same_fix(failure: Candidate, twin: Case | Candidate) -> bool:
    same_files = diffs.changed_paths(twin.outcome) == diffs.changed_paths(failure.outcome)
    same_title = twin.title == words.shorten(failure.title, store.MAX_TITLE)
    return twin.fix_commit == failure.fix_commit or (same_title and same_files)


def false_alarm(
    tried: Try, about: Description, buckets: MinedBuckets | None, scrubber: Scrubber
) -> Candidate | None:
    """Only where the passing run really holds error-like lines."""
    if not any(logs.alarming_lines(tried.passing_log)):
        return None
    origin = Origin.PASSING_RUN
    candidate = _candidate(origin, tried, tried.passing_log, about, _NOTHING_BROKEN, scrubber)
    alarms = list(logs.alarming_lines(candidate.input))
    if not alarms:
        return None
    candidate.commit, candidate.title = tried.fix.hash, f"Passing run: {alarms[0].strip()}"
    # A test prints the same lines at every later commit, and they make one case, not twenty.
    shapes = sorted({_NUMBERS.sub("0", line.strip()) for line in alarms})
    candidate.fingerprint = hashlib.sha256("\n".join(shapes).encode()).hexdigest()
    candidate.bucket = buckets.passing if buckets else None
    return candidate


def _candidate(
    origin: Origin, tried: Try, log: str, about: Description, outcome: str, scrubber: Scrubber
) -> Candidate:
    log = logs.without_the_fix(log, tried.fix.hash, about.subject)
    # Scrubbed whole, since a cut could part a secret from the name that gives it away.
    texts = map(clean, (about.subject, log, outcome))
    (title, log, outcome), carry = scrubber.scrub_remembering("", *texts)
    return Candidate(
        origin=origin,
        title=title,
        input=excerpts.shortened(log, INPUT_LIMIT),
        outcome=outcome,
        carry=carry,
        date=tried.fix.date,
        fix_commit=tried.fix.hash,
    )
