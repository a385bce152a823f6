"""What a redaction would change, who may make it, and making it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import Session, col, select

from db.tables.cases import Case
from db.tables.redaction import RedactionRequest
from db.tables.trials import NUMBERED, Trial, TrialCase
from trial.cases.redaction import places
from trial.cases.redaction.matching import Secret
from trial.cases.redaction.places import Place
from trial.errors import Refused
from trial.secrets import Scrubber
from trial.secrets.repeats import is_distinctive

_BLIND_STATES = ("running", "paused", "scoring")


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
        if self.case_id is None or self.needs_owner or not is_distinctive(self.secret.text):
            return True
        return not all(
            place.case_id == self.case_id or place.is_unsent or place.is_private_to(self.by.user_id)
            for place in self.allowed
        )

    def require_a_match(self) -> None:
        """Refuse a text that is not there, unless saying so would be a free look at answers."""
        if self.blind_trials and self.needs_a_look:
            return
        found = [*self.allowed, *self.for_owner]
        if self.case_id is not None and all(place.case_id is None for place in found):
            raise Refused(
                f"Case {self.case_id} and its answers do not hold that text. "
                "Copy it exactly and try again."
            )
        if not found:
            raise Refused("Nothing holds that text. Copy it exactly and try again.")


def survey(session: Session, text: str, case_id: int | None, by: Person) -> Survey:
    """Beside their own case, a member may change only what nobody else has seen."""
    secret = Secret(text)
    found = list(places.find(session, secret))
    in_reach = [p for p in found if case_id is None or p.case_id in (None, case_id)]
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
        other_cases=[] if case_id is None else sorted(filter(None, holding)),
        plans=_plans_holding(session, secret),
        blind_trials=_blind_trials(session, case_id),
    )


def carry_out(
    session: Session, found: Survey, scrubber: Scrubber, forget: Callable[[Session, str], object]
) -> list[int]:
    """Change all that is allowed, and give the numbers of the trials that changed.

    `forget` drops what was derived from a text above this package. Make the survey in the same
    transaction, and follow the commit with `db.backup.purge`.
    """
    if found.by.is_owner:
        caseless = (place for place in found.allowed if place.case_id is None)
        for spelling in {found.secret.text}.union(*(place.spellings for place in caseless)):
            forget(session, spelling)
    places.rewrite(session, found.allowed, found.secret)
    # A later answer or note may bring it again.
    for case_id in {place.case_id for place in found.allowed} - {None}:
        if case := session.get(Case, case_id):
            case.carry = scrubber.with_redacted(case.carry, found.secret.text)
    if not found.needs_owner and not found.other_cases:
        for request in session.exec(select(RedactionRequest)):
            if found.secret.spellings_in(request.text):
                request.text = ""
    # Calls that are out at this moment compare these counts, and are made again.
    for copy_id in {place.copy_id for place in found.allowed} - {None}:
        session.get_one(TrialCase, copy_id).revision += 1
    changed = {place.trial_id for place in found.allowed if place.trial_id is not None}
    for trial_id in changed:
        session.get_one(Trial, trial_id).redactions += 1
    return sorted(changed.intersection(session.exec(select(Trial.id).where(NUMBERED))))


def may_change(session: Session, case_id: int | None, by: Person) -> bool:
    """An owner may change any case. A member may change their own, until a trial holds it."""
    if by.is_owner or case_id is None:
        return by.is_owner
    author = session.exec(select(Case.submitted_by).filter_by(id=case_id)).first()
    return author == by.user_id and not places.is_locked(session, case_id)


def _plans_holding(session: Session, secret: Secret) -> list[int]:
    plans = session.exec(select(Trial.id, Trial.plan).where(NUMBERED).order_by(col(Trial.id)))
    return [number for number, plan in plans if secret.spellings_in(json.dumps(plan))]


def _blind_trials(session: Session, case_id: int | None) -> set[int]:
    query = select(TrialCase.trial_id).join(Trial).where(col(Trial.state).in_(_BLIND_STATES))
    if case_id is not None:
        query = query.where(TrialCase.case_id == case_id)
    return set(session.exec(query.distinct()))
