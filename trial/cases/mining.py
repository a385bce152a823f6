"""Mining a repository: which commits to try, trying them side by side, and what came of each."""

import asyncio
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import date, tzinfo
from functools import partial

from sqlmodel import Session, col, select

from db.engine import Database
from db.tables.cases import Case
from db.tables.repos import Candidate, DropReason, MinedCommit, Origin
from trial.cases import candidates, store, triage
from trial.errors import Refused
from trial.repos import diffs, history, logs
from trial.repos.git import CannotStart, RepoError
from trial.repos.history import Description, Fix
from trial.repos.settings import RepoSettings
from trial.repos.trying import Try, open_suite, try_fix
from trial.rubric.model import MinedBuckets
from trial.secrets import Scrubber
from trial.text import clean, excerpts
from trial.workspace.folders import finish_in_thread

INPUT_LIMIT = 30_000  # characters, which most models can read beside a prompt
OUTCOME_DIFF_LIMIT = 20_000
DROPPED_LOG_LIMIT = 20_000

_MESSAGE_LIMIT = 4_000
_NOTHING_BROKEN = (
    "Nothing is broken, and nothing needs to change. This run passed: the lines that look like "
    "errors are printed by tests that pass."
)
_NUMBERS = re.compile(r"0x[0-9a-f]+|\d+")


@dataclass
class MiningCount:
    found: int = 0
    dropped: Counter[DropReason] = field(default_factory=Counter)
    false_alarms: int = 0  # candidates made of passing runs; they are no part of `found`
    tried_before: int = 0  # passed over, since an earlier run tried them
    errors: Counter[tuple[DropReason, str]] = field(default_factory=Counter)  # the runner's own

    @property
    def tried(self) -> int:
        return self.found + self.dropped.total()


@dataclass
class Miner:
    name: str
    settings: RepoSettings
    secrets: Mapping[str, str] = field(repr=False)
    database: Database
    scrubber: Scrubber
    buckets: MinedBuckets | None
    tally: MiningCount = field(default_factory=MiningCount)

    async def untried(
        self, since: date | None, most: int | None, zone: tzinfo, *, retry: bool
    ) -> list[Fix]:
        """Newest first. A dropped commit counts as untried with `retry`, or under new settings."""
        query = select(MinedCommit.fix_commit, MinedCommit.dropped, MinedCommit.settings_hash)
        current = _settings_hash(self.settings)
        with self.database.read() as session:
            done = {
                commit
                for commit, dropped, used in session.exec(query.filter_by(repo=self.name))
                if dropped is None or (used == current and not retry)
            }
        fixes, chosen = history.fixes(self.settings, since, zone), list[Fix]()
        # One at a time, so that Ctrl-C is heard in a long history.
        while len(chosen) != most and (fix := await finish_in_thread(lambda: next(fixes, None))):
            if fix.hash in done:
                self.tally.tried_before += 1
            else:
                chosen.append(fix)
        return chosen

    async def mine(
        self, fixes: Sequence[Fix], jobs: int, on_tried: Callable[[MinedCommit], None]
    ) -> None:
        """Each commit is stored as it ends, so a stop loses only those under way."""
        waiting, storing = iter(fixes), asyncio.Lock()

        async def work() -> None:
            async with aclosing(await open_suite(self.settings, self.secrets)) as suite:
                for fix in waiting:
                    tried = await try_fix(suite, fix)
                    async with storing:
                        on_tried(await finish_in_thread(partial(self._store, tried)))

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(jobs, len(fixes))):
                    workers.create_task(work())
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    def _store(self, tried: Try) -> MinedCommit:
        try:
            about = history.describe(self.settings, tried.fix)
        except CannotStart:
            raise
        except RepoError as error:  # a partial clone has the commit, but not its files
            about, tried = Description(), Try(tried.fix, DropReason.UNREADABLE, str(error))
        row, cause = self._row(tried, about)
        failure = None if tried.dropped else self._failure(tried, about)
        false_alarm = self._false_alarm(tried, about)
        with self.database.write() as session:
            if failure:
                _tell_apart(failure, candidates.with_input(session, failure.input))
            if failure and not candidates.offer(session, failure):
                row.dropped, row.log = DropReason.DUPLICATE, failure.input
            has_false_alarm = false_alarm is not None and candidates.offer(session, false_alarm)
            _remember(session, row)
        if row.dropped:
            self.tally.dropped[row.dropped] += 1
            if cause:
                self.tally.errors[row.dropped, cause] += 1
        else:
            self.tally.found += 1
        self.tally.false_alarms += has_false_alarm
        return row

    def _scrubbed(self, *texts: str) -> list[str]:
        """Whole, since a cut could part a secret from the name that gives it away."""
        return self.scrubber.for_output.scrub_together(*map(clean, texts))

    def _row(self, tried: Try, about: Description) -> tuple[MinedCommit, str]:
        """With the runner's own error, if one dropped the commit."""
        log = tried.log if tried.dropped else ""
        message, log, error = self._scrubbed(about.message, log, tried.error)
        row = MinedCommit(
            repo=self.name,
            fix_commit=tried.fix.hash,
            date=tried.fix.date,
            subject=excerpts.one_line(message.partition("\n")[0], store.MAX_TITLE),
            settings_hash=_settings_hash(self.settings),
            dropped=tried.dropped,
            log=excerpts.shortened(log, DROPPED_LOG_LIMIT),
        )
        return row, logs.first_error(error)

    def _failure(self, tried: Try, about: Description) -> Candidate:
        log = logs.without_the_fix(tried.log, tried.fix.hash, about.message.partition("\n")[0])
        # Far more than is kept, so that what is kept was scrubbed among its neighbours.
        diff = diffs.for_judges(about.diff, 20 * OUTCOME_DIFF_LIMIT)
        log, message, diff = self._scrubbed(log, about.message, diff)
        outcome = f"{message[:_MESSAGE_LIMIT]}\n\n{diffs.shortened(diff, OUTCOME_DIFF_LIMIT)}"
        title = message.partition("\n")[0]
        candidate = self._candidate(Origin.FIX, tried.fix, title, log, outcome.strip("\n"))
        candidate.commit, candidate.fingerprint = tried.fix.parent, about.fingerprint
        if self.buckets:
            is_named = triage.lead_to_the_fix(candidate.input, candidate.outcome)
            candidate.bucket = self.buckets.file_named if is_named else self.buckets.file_unnamed
        return candidate

    def _false_alarm(self, tried: Try, about: Description) -> Candidate | None:
        """Only where the passing run really holds error-like lines."""
        if not any(logs.alarming_lines(tried.passing_log)):
            return None
        subject = about.message.partition("\n")[0]
        [log] = self._scrubbed(logs.without_the_fix(tried.passing_log, tried.fix.hash, subject))
        candidate = self._candidate(Origin.PASSING_RUN, tried.fix, "", log, _NOTHING_BROKEN)
        alarms = list(logs.alarming_lines(candidate.input))
        if not alarms:
            return None
        candidate.commit, candidate.title = tried.fix.hash, f"Passing run: {alarms[0].strip()}"
        # A test prints the same lines at every later commit, and they make one case, not twenty.
        shapes = sorted({_NUMBERS.sub("0", line.strip()) for line in alarms})
        candidate.fingerprint = hashlib.sha256("\n".join(shapes).encode()).hexdigest()
        candidate.bucket = self.buckets.passing if self.buckets else None
        return candidate

    def _candidate(self, origin: Origin, fix: Fix, title: str, log: str, outcome: str) -> Candidate:
        return Candidate(
            origin=origin,
            title=title,
            input=excerpts.shortened(log, INPUT_LIMIT),
            outcome=outcome,
            date=fix.date,
            repo=self.name,
            fix_commit=fix.hash,
        )


def _tell_apart(failure: Candidate, twins: Sequence[Case | Candidate]) -> None:
    """Two bugs can print the same, such as a bare "Segmentation fault", but no two cases may.

    A fix that was ported to another branch, with small changes, stays a repeat.
    """
    if twins and not any(_is_same_fix(failure, twin) for twin in twins):
        failure.input += f"\n[failure {str(failure.fingerprint)[:6]}]"


def _is_same_fix(failure: Candidate, twin: Case | Candidate) -> bool:
    same_files = diffs.changed_paths(twin.outcome) == diffs.changed_paths(failure.outcome)
    same_title = twin.title == excerpts.one_line(failure.title, store.MAX_TITLE)
    return twin.fix_commit == failure.fix_commit or (same_title and same_files)


def dropped_commits(session: Session, repo: str) -> Sequence[tuple[str, date, DropReason, str]]:
    """Hash, date, reason and subject, newest first."""
    query = select(
        col(MinedCommit.fix_commit),
        col(MinedCommit.date),
        col(MinedCommit.dropped),
        col(MinedCommit.subject),
    )
    query = query.filter_by(repo=repo).order_by(col(MinedCommit.date).desc(), col(MinedCommit.id))
    return [
        (commit, day, DropReason(reason), subject)
        for commit, day, reason, subject in session.exec(query)
        if reason
    ]


def dropped_commit(session: Session, repo: str, start_of_hash: str) -> MinedCommit:
    matches = col(MinedCommit.fix_commit).startswith(start_of_hash.lower(), autoescape=True)
    query = select(MinedCommit).filter_by(repo=repo).where(matches)
    rows = session.exec(query.where(col(MinedCommit.dropped).is_not(None)).limit(2)).all()
    if not rows:
        raise Refused(f"No dropped commit of {repo} starts with {start_of_hash}. Check the hash.")
    if len(rows) > 1:
        raise Refused(f"Several commits start with {start_of_hash}. Give more of the hash.")
    return rows[0]


def never_fails(session: Session, repo: str) -> bool:
    """Whether tests have mostly passed without their fix, and not once failed without it."""
    endings = Counter(session.exec(select(MinedCommit.dropped).filter_by(repo=repo)))
    failures = {None, DropReason.DUPLICATE, DropReason.FLAKY}
    is_usual = 2 * endings[DropReason.PASSES_WITHOUT_FIX] > endings.total()
    return is_usual and failures.isdisjoint(endings)


def _remember(session: Session, row: MinedCommit) -> None:
    same = select(MinedCommit).filter_by(repo=row.repo, fix_commit=row.fix_commit)
    earlier = session.exec(same).first()
    if earlier and earlier.dropped is None:  # a second shell has just found it
        return
    if earlier:
        session.delete(earlier)
        session.flush()
    session.add(row)


def _settings_hash(settings: RepoSettings) -> str:
    text = json.dumps(settings.model_dump(mode="json"), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
