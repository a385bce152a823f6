"""Mining a repository: which commits to try, trying them side by side, and what came of each."""

import asyncio
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, tzinfo

from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from db.engine import Database
from db.tables.cases import Case
from db.tables.repos import Candidate, DropReason, MinedCommit, Origin
from trial.cases import candidates, store, triage
from trial.repos import diffs, history
from trial.repos.git import Git
from trial.repos.history import Fix
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suites
from trial.repos.trying import Try, first_error, sealed_if_possible, try_fix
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
        settings = await finish_in_thread(sealed_if_possible, self.settings)

        async def work() -> None:
            for fix in waiting:
                tried = await try_fix(suites, settings, fix)
                async with storing:
                    on_tried(await finish_in_thread(self._store, fix, tried))

        try:
            async with Suites(self.secrets) as suites, asyncio.TaskGroup() as workers:
                for _ in range(jobs):
                    workers.create_task(work())
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    def _store(self, fix: Fix, tried: Try) -> MinedCommit:
        message = history.message(Git(self.settings.path), fix)
        failure = None if tried.dropped else self._failure(fix, message, tried.log)
        false_alarm = self._false_alarm(fix, message, tried.passing_log)
        message, log, error = self._scrubbed(message, "" if failure else tried.log, tried.error)
        row = MinedCommit(
            repo=self.name,
            fix_commit=fix.hash,
            date=fix.date,
            subject=excerpts.one_line(message.partition("\n")[0], store.MAX_TITLE),
            settings_hash=_settings_hash(self.settings),
            dropped=tried.dropped,
            log=excerpts.shortened(log, DROPPED_LOG_LIMIT),
        )
        with self.database.write() as session:
            if failure and not _offer_failure(session, failure):
                row.dropped, row.log = DropReason.DUPLICATE, failure.input
            has_false_alarm = false_alarm is not None and candidates.offer(session, false_alarm)
            _remember(session, row)
        self.tally.false_alarms += has_false_alarm
        if not row.dropped:
            self.tally.found += 1
        else:
            self.tally.dropped[row.dropped] += 1
            if cause := first_error(error):
                self.tally.errors[row.dropped, cause] += 1
        return row

    def _scrubbed(self, *texts: str) -> list[str]:
        """Whole, since a cut could part a secret from the name that gives it away."""
        return self.scrubber.for_output.scrub_together(*map(clean, texts))

    def _failure(self, fix: Fix, message: str, log: str) -> Candidate:
        diff, fingerprint = history.change(Git(self.settings.path), fix)
        # Far more than is kept, so that what is kept was scrubbed among its neighbours.
        diff = diffs.for_judges(diff, 20 * OUTCOME_DIFF_LIMIT)
        log, message, diff = self._scrubbed(
            triage.without_the_fix(log, fix.hash, message), message, diff
        )
        log = excerpts.shortened(log, INPUT_LIMIT)
        outcome = f"{message[:_MESSAGE_LIMIT]}\n\n{diffs.shortened(diff, OUTCOME_DIFF_LIMIT)}"
        bucket = None
        if self.buckets:
            is_named = triage.lead_to_the_fix(log, outcome)
            bucket = self.buckets.file_named if is_named else self.buckets.file_unnamed
        return Candidate(
            origin=Origin.FIX,
            bucket=bucket,
            title=excerpts.one_line(message.partition("\n")[0], store.MAX_TITLE),
            input=log,
            outcome=outcome.strip("\n"),
            date=fix.date,
            repo=self.name,
            commit=fix.parent,
            fix_commit=fix.hash,
            fingerprint=fingerprint,
        )

    def _false_alarm(self, fix: Fix, message: str, log: str) -> Candidate | None:
        """Only where the passing run really holds error-like lines."""
        if not any(triage.alarming_lines(log)):
            return None
        [log] = self._scrubbed(triage.without_the_fix(log, fix.hash, message))
        log = excerpts.shortened(log, INPUT_LIMIT)
        if not (alarms := [line.strip() for line in triage.alarming_lines(log)]):
            return None
        # A test prints the same lines at every later commit, and they make one case, not twenty.
        shapes = sorted({_NUMBERS.sub("0", line) for line in alarms})
        return Candidate(
            origin=Origin.PASSING_RUN,
            bucket=self.buckets.passing if self.buckets else None,
            title=f"Passing run: {alarms[0]}",
            input=log,
            outcome=_NOTHING_BROKEN,
            date=fix.date,
            repo=self.name,
            commit=fix.hash,
            fix_commit=fix.hash,
            fingerprint=hashlib.sha256("\n".join(shapes).encode()).hexdigest(),
        )


def _offer_failure(session: Session, failure: Candidate) -> bool:
    """Two bugs can print the same, such as a bare "Segmentation fault", but no two cases may.

    A fix that was ported to another branch, with small changes, stays a repeat.
    """

    def is_same_fix(twin: Case | Candidate) -> bool:
        same_files = diffs.changed_paths(twin.outcome) == diffs.changed_paths(failure.outcome)
        return twin.fix_commit == failure.fix_commit or (twin.title == failure.title and same_files)

    twins = candidates.with_input(session, failure.input)
    if twins and not any(map(is_same_fix, twins)):
        failure.input += f"\n[failure {str(failure.fingerprint)[:6]}]"
    return candidates.offer(session, failure)


def dropped_commits(session: Session, repo: str) -> Sequence[MinedCommit]:
    """Newest first. A log is read only when it is asked for."""
    query = select(MinedCommit).filter_by(repo=repo).where(col(MinedCommit.dropped).is_not(None))
    query = query.order_by(col(MinedCommit.date).desc(), col(MinedCommit.id))
    return session.exec(query.options(defer(MinedCommit.log))).all()  # type: ignore[arg-type]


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
