"""Taking a newly learnt secret out of what was stored before anyone knew it for one."""

import logging
import time
from datetime import datetime, timedelta
from functools import cache
from itertools import islice

from sqlmodel import col, select, update

from db import backup
from db.engine import Database
from db.tables.runs import AT_ONCE
from db.tables.secrets import KnownSecret
from trial.secrets import redaction, stored
from trial.secrets.memory import Hashes, Memory
from trial.secrets.spellings import Secret, without_markup
from trial.secrets.stored import Derived
from trial.secrets.view import View

log = logging.getLogger(__name__)

# A text that was scrubbed just before the secret was learnt may be stored just after the sweep.
_SECOND_SWEEP = timedelta(minutes=2)
_BATCH = 50  # rows in one transaction, so that no other writer waits long
_QUICK = 1.0  # seconds
_REST = 9  # times the length of a slow sweep
_QUICK_TO_PURGE = 20 * 2**20  # bytes


class Sweeper:
    """One pass serves all the secrets that wait, and reads beside the writers.

    It rests after a slow pass, so it takes a tenth of the time at most, however many come.
    """

    def __init__(self, database: Database, memory: Memory, derived: Derived) -> None:
        self._database, self._memory, self._derived = database, memory, derived
        self._rests_until = 0.0

    def tick(self, now: datetime) -> None:
        start = time.monotonic()
        if start >= self._rests_until:
            self.sweep(now)
            if (seconds := time.monotonic() - start) > _QUICK:
                self._rests_until = time.monotonic() + _REST * seconds

    def sweep(self, now: datetime) -> None:
        """A secret stays due until it has left the files too, so a crash skips none."""
        self._memory.save()
        is_due = col(KnownSecret.sweep_at) <= now
        with self._database.read() as session:
            due = session.exec(select(KnownSecret).where(is_due)).all()
            if not due:
                return
            search = _Search(self._memory.hashes(due))
            places = list(stored.find(session, search))
        self._rewrite(places)
        backup.rewrite_copies(self._database, search.cleared)
        if not self._clean_files(has_changed=bool(places)):
            log.warning("Old rows could not be cleared from the database's files. Trying again.")
            self._rests_until = time.monotonic() + 60
            return
        these = update(KnownSecret).where(col(KnownSecret.id) <= max(r.id for r in due), is_due)
        with self._database.write() as session:
            session.exec(these.where(col(KnownSecret.sweep_at) > AT_ONCE).values(sweep_at=None))
            session.exec(these.values(sweep_at=now + _SECOND_SWEEP))

    def _rewrite(self, places: list[stored.Place]) -> None:
        of_usher = (place for place in places if place.table.name.startswith("usher_"))
        for secret in {each.secret for place in of_usher for each in place.held}:
            with self._database.write() as session:
                self._derived.forget(session, secret.text)
        waiting = iter(places)
        noted: set[int] = set()
        while batch := list(islice(waiting, _BATCH)):
            with self._database.write() as session:
                noted |= stored.rewrite(session, batch, self._derived, noted)
                for secret in {each.secret for place in batch for each in place.held}:
                    redaction.empty_requests(session, secret)

    def _clean_files(self, has_changed: bool) -> bool:
        """Also with no change here: a draft drops a secret from its earlier messages by itself."""
        path = self._database.path
        if has_changed or (path and path.stat().st_size < _QUICK_TO_PURGE):
            return backup.purge(self._database)
        return backup.flush_log(self._database)


class _Search:
    def __init__(self, hashes: Hashes) -> None:
        self._hashes = hashes
        self._secret = cache(Secret)

    def __call__(self, text: str, markup: bool) -> list[Secret]:
        found = {
            secret
            for reading in View(without_markup(text) if markup else text).readings()
            for secret, known in self._hashes.find(reading).items()
            if known.everywhere
        }
        # The longest first, since one may hold another.
        return [self._secret(secret) for secret in sorted(found, key=len, reverse=True)]

    def cleared(self, text: str) -> str:
        for secret in self(text, False):
            text = secret.removed_from(text)
        return text
