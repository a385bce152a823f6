"""Taking a secret out of what is stored already.

A person points one out: what would change, who may change it, and the change. Or the scrubber
learns one late, and the `Sweeper` takes it out unasked.
"""

import json
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from typing import NamedTuple

from sqlmodel import Session, col, delete, select, update

from db import backup
from db.engine import Database
from db.tables.cases import Case
from db.tables.runs import AT_ONCE
from db.tables.secrets import KnownSecret, RedactionRequest
from db.tables.trials import NUMBERED, Trial, TrialCase
from trial.errors import Refused
from trial.secrets import stored, values
from trial.secrets.memory import Hashes, Known, Memory, home_in_case
from trial.secrets.spans import REDACTED
from trial.secrets.spellings import Secret, without
from trial.secrets.stored import Derived, Place

log = logging.getLogger(__name__)

_REQUEST_LIFE = timedelta(days=7)
_BLIND_STATES = ("running", "paused", "scoring")
# A text that was scrubbed just before the secret was learnt may be stored just after the sweep.
_SECOND_SWEEP = timedelta(minutes=2)
_BATCH = 50  # rows in one transaction, so that no other writer waits long
_QUICK = 1.0  # seconds
_REST = 9  # times the length of a slow sweep
_QUICK_TO_PURGE = 20 * 2**20  # bytes


class Person(NamedTuple):
    user_id: int | None
    is_owner: bool


OPERATOR = Person(None, is_owner=True)  # whoever has the shell has the database


@dataclass(frozen=True)
class Survey:
    """What one person's redaction would change. Nothing has changed yet."""

    secret: Secret
    case_id: int | None  # None for every case
    by: Person
    allowed: list[Place]
    for_owner: list[Place]
    other_cases: list[int]  # these hold the text too, and stay as they are
    plans: list[int]  # the trials whose locked plan holds it
    blind_trials: set[int]  # those within reach whose answers nobody may know yet

    def shown(self, found: Iterable[Place]) -> list[Place]:
        """Even a count of answers would let a judge test a guess at a masked name."""
        return [p for p in found if not (p.is_result and p.trial_id in self.blind_trials)]

    @property
    def needs_owner(self) -> bool:
        return not self.by.is_owner and bool(self.for_owner or self.blind_trials)

    @property
    def needs_a_look(self) -> bool:
        """False only for a text that is no word, and stands nowhere but in the case named."""
        if self.case_id is None or self.needs_owner or not values.is_distinctive(self.secret.text):
            return True
        return not all(
            place.case_id == self.case_id or place.is_unsent or place.is_private_to(self.by.user_id)
            for place in self.allowed
        )

    @property
    def is_swept(self) -> bool:
        """Whether it then leaves every other row. A member decides that only of a sure secret."""
        text = self.secret.text
        is_disputable = self.needs_owner or (self.other_cases and not values.is_never_a_name(text))
        return _is_one_secret(text) and not is_disputable

    @property
    def leaves_nothing(self) -> bool:
        return self.is_swept or not (self.needs_owner or self.other_cases)

    def require_a_match(self) -> None:
        """Refuse a text that is not there, unless saying so would be a free look at answers."""
        if self.blind_trials and self.needs_a_look:
            return
        found = [*self.allowed, *self.for_owner]
        if self.case_id is not None and all(place.case_id != self.case_id for place in found):
            raise Refused(
                f"Case {self.case_id} and its answers do not hold that text. "
                "Copy it exactly and try again."
            )
        if not found:
            raise Refused("Nothing holds that text. Copy it exactly and try again.")


def survey(session: Session, text: str, case_id: int | None, by: Person) -> Survey:
    """Beside their own case, a member may change only what nobody else has seen."""
    secret = Secret(text)
    found = list(stored.find(session, lambda value: [secret] if secret.is_in(value) else []))
    # What is plainly a secret belongs in no case, whichever one was named.
    # Those cases' answers are left to the sweep, since their trials may be blind.
    reaches_others = by.is_owner and _is_one_secret(text)
    in_reach = [
        place
        for place in found
        if case_id is None
        or place.case_id in (None, case_id)
        or (reaches_others and not place.is_result)
    ]
    own_case = may_change(session, case_id, by)

    def is_allowed(place: Place) -> bool:
        in_own_case = own_case and place.case_id == case_id
        return by.is_owner or in_own_case or place.is_private_to(by.user_id)

    # A member could otherwise put a guess into their own case, and learn which answers hold it.
    told = (place for place in found if by.is_owner or not place.is_result)
    holding = {place.case_id for place in told if place.case_id not in (None, case_id)}
    return Survey(
        secret=secret,
        case_id=case_id,
        by=by,
        allowed=[place for place in in_reach if is_allowed(place)],
        for_owner=[place for place in in_reach if not is_allowed(place)],
        other_cases=[] if case_id is None or reaches_others else sorted(filter(None, holding)),
        plans=_plans_holding(session, secret),
        blind_trials=_blind_trials(session, case_id),
    )


def apply(session: Session, found: Survey, memory: Memory, derived: Derived) -> list[int]:
    """Change all that is allowed, and give the numbers of the trials that changed.

    Make the survey in the same transaction, and follow the commit with `db.backup.purge`.
    """
    text = found.secret.text
    if found.by.is_owner:
        derived.forget(session, text)
    changed = stored.rewrite(session, found.allowed, derived)
    if values.is_distinctive(text):
        # An owner who clears every case vouches for it, though it may look like a name.
        is_vouched_for = found.by.is_owner and found.case_id is None and len(text) >= 6
        cases = filter(None, (found.case_id, *(place.case_id for place in found.allowed)))
        lines = (each.line for place in found.allowed if not place.is_result for each in place.held)
        homes = {*map(home_in_case, cases), *memory.up_to_date().first_homes(lines)[REDACTED]}
        known = Known(REDACTED, is_vouched_for or _is_one_secret(text), frozenset(homes))
        memory.learn(text, known, sweep=found.is_swept)
    if found.leaves_nothing:
        empty_requests(session, found.secret)
    return sorted(number for number in changed if number > 0)  # a gate has no number


def empty_requests(session: Session, secret: Secret) -> None:
    for request in session.exec(select(RedactionRequest)):
        if secret.is_in(request.text):
            request.text = ""


def is_locked(session: Session, case_id: int) -> bool:
    copies = select(TrialCase.id).where(TrialCase.case_id == case_id)
    return session.exec(copies.limit(1)).first() is not None


def may_change(session: Session, case_id: int | None, by: Person) -> bool:
    """An owner may change any case. A member may change their own, until a trial holds it."""
    if by.is_owner or case_id is None:
        return by.is_owner
    author = session.exec(select(Case.submitted_by).filter_by(id=case_id)).first()
    return author == by.user_id and not is_locked(session, case_id)


def _is_one_secret(text: str) -> bool:
    """As opposed to a word, a name or a phrase, which other cases may hold with good reason."""
    return values.goes_everywhere(text) and len(text.split()) == 1


def _plans_holding(session: Session, secret: Secret) -> list[int]:
    plans = session.exec(select(Trial.id, Trial.plan).where(NUMBERED).order_by(col(Trial.id)))
    return [number for number, plan in plans if secret.is_in(json.dumps(plan))]


def _blind_trials(session: Session, case_id: int | None) -> set[int]:
    query = select(TrialCase.trial_id).join(Trial).where(col(Trial.state).in_(_BLIND_STATES))
    if case_id is not None:
        query = query.where(TrialCase.case_id == case_id)
    return set(session.exec(query.distinct()))


def keep_request(
    session: Session, found: Survey, user_id: int, now: datetime, derived: Derived
) -> RedactionRequest:
    """A redaction that waits for a tap. Only a text that is stored already is written down."""
    prune_requests(session, now)
    # These would go out while the question waits behind them, and are the asker's alone.
    unsent = [p for p in found.allowed if p.is_unsent and p.is_private_to(user_id)]
    stored.rewrite(session, unsent, derived)
    is_stored = any(place not in unsent for place in (*found.allowed, *found.for_owner))
    request = RedactionRequest(
        user_id=user_id,
        case_id=found.case_id,
        text=found.secret.text if is_stored else "",
        asked_at=now,
    )
    session.add(request)
    session.flush()
    return request


def get_request(session: Session, number: int, by: Person, now: datetime) -> RedactionRequest:
    request = session.get(RedactionRequest, number)
    if request is None or request.asked_at < now - _REQUEST_LIFE:
        raise Refused("That redaction is done, cancelled or out of date.")
    if request.user_id != by.user_id and not by.is_owner:
        raise Refused("That is someone else's redaction.")
    return request


def prune_requests(session: Session, now: datetime) -> None:
    session.exec(
        delete(RedactionRequest).where(col(RedactionRequest.asked_at) < now - _REQUEST_LIFE)
    )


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
            search = _search_for(self._memory.hashes(due))
            places = list(stored.find(session, search))
        self._rewrite(places)
        backup.rewrite_copies(self._database, lambda text: without(search(text), text))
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
                    empty_requests(session, secret)

    def _clean_files(self, has_changed: bool) -> bool:
        """Also with no change here: a draft drops a secret from its earlier messages by itself."""
        path = self._database.path
        if has_changed or (path and path.stat().st_size < _QUICK_TO_PURGE):
            return backup.purge(self._database)
        return backup.flush_log(self._database)


def _search_for(hashes: Hashes) -> stored.Search:
    secret_of = cache(Secret)

    def search(text: str) -> list[Secret]:
        found = (secret for secret, known in hashes.find(text).items() if known.everywhere)
        # The longest first, since one may hold another.
        return [secret_of(secret) for secret in sorted(found, key=len, reverse=True)]

    return search
