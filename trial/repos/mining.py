"""Mining a repository: which commits to try, trying them side by side, and what came of each."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import date, tzinfo
from functools import partial

from sqlmodel import Session, col, select

from db.engine import Database
from db.tables.repos import Candidate, DropReason, MinedCommit
from trial import words
from trial.cases import candidates, store
from trial.errors import Refused
from trial.repos import history, offers
from trial.repos.copies import RunSeries
from trial.repos.git import RepoError
from trial.repos.history import Description, Fix
from trial.repos.settings import RepoSettings
from trial.repos.trying import Try, try_fix
from trial.rubric.model import MinedBuckets
from trial.secrets import Scrubber
from trial.text import clean, excerpts
from trial.workspace.folders import finish_in_thread

DROPPED_LOG_LIMIT = 20_000


@dataclass
class Tally:
    found: int = 0
    dropped: Counter[DropReason] = field(default_factory=Counter)
    false_alarms: int = 0  # candidates made of passing runs; they are no part of `found`
    tried_before: int = 0  # passed over, since an earlier run tried them
    first_dropped: MinedCommit | None = None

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
    tally: Tally = field(default_factory=Tally)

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
            async with aclosing(RunSeries(self.settings, self.secrets)) as runs:
                for fix in waiting:
                    tried = await try_fix(runs, fix)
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
        except RepoError as error:  # a partial clone has the commit, but not its files
            about, tried = (
                Description("", "", ""),
                Try(tried.fix, DropReason.UNREADABLE, str(error)),
            )
        row, failure = self._row(tried, about), None
        if not tried.dropped:
            failure = offers.failure(tried, about, self.buckets, self.scrubber)
        false_alarm = offers.false_alarm(tried, about, self.buckets, self.scrubber)
        with self.database.write() as session:
            if failure:
                offers.tell_apart(failure, candidates.with_input(session, failure.input))
            if failure and not self._offer(session, failure):
                row.dropped, row.log = DropReason.DUPLICATE, failure.input
            has_false_alarm = false_alarm is not None and self._offer(session, false_alarm)
            _remember(session, row)
        if row.dropped:
            self.tally.dropped[row.dropped] += 1
            if row.dropped != DropReason.DUPLICATE:  # whose log explains nothing
                self.tally.first_dropped = self.tally.first_dropped or row
        else:
            self.tally.found += 1
        if has_false_alarm:
            self.tally.false_alarms += 1
        return row

    def _offer(self, session: Session, candidate: Candidate) -> bool:
        candidate.repo = self.name
        return candidates.offer(session, candidate)

    def _row(self, tried: Try, about: Description) -> MinedCommit:
        log = tried.log if tried.dropped else ""
        subject, log = self.scrubber.scrub_together(clean(about.subject), clean(log))
        return MinedCommit(
            repo=self.name,
            fix_commit=tried.fix.hash,
            date=tried.fix.date,
            subject=words.shorten(subject, store.MAX_TITLE),
            settings_hash=_settings_hash(self.settings),
            dropped=tried.dropped,
            log=excerpts.shortened(log, DROPPED_LOG_LIMIT),
        )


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
    """Whether tests have passed without their fix, and not once failed without it."""
    endings = set(session.exec(select(MinedCommit.dropped).filter_by(repo=repo).distinct()))
    failures = {None, DropReason.DUPLICATE, DropReason.FLAKY}
    return DropReason.PASSES_WITHOUT_FIX in endings and endings.isdisjoint(failures)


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
