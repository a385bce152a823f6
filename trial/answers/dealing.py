"""Share a manual tool's runs out among members, one at a time."""

import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlmodel import Session, case, col, delete, select, update

from db.tables.answers import Deal, DealState
from db.tables.cases import Case
from db.tables.runs import Run, RunState
from db.tables.trials import Trial, TrialCase
from trial import trials
from trial.answers import storing, waiting
from trial.answers.waiting import ManualTool
from trial.errors import Refused
from trial.secrets import Scrubbed

HELD = timedelta(minutes=30)  # then a run goes to whoever asks next, and a saved reply stands


@dataclass(frozen=True)
class Task:
    """What a member needs to fetch an answer: never the outcome, bucket or title."""

    tool: ManualTool
    case_number: int
    run_number: int
    input: str = field(repr=False)
    carry: str  # a secret of the case goes from its answer too, should the tool know the original

    @property
    def question(self) -> str:
        return "\n\n".join(filter(None, (self.tool.prompt, self.input)))

    def is_repeated_by(self, text: str) -> bool:
        """When copying the reply fails, the clipboard still holds what was put to the tool."""
        return text.split() in (self.question.split(), self.input.split())


def task_of(session: Session, deal: Deal) -> Task:
    run = session.get_one(Run, deal.run_id)
    tool = waiting.manual_tool(session.get_one(Trial, run.trial_id), run.tool)
    locked = session.get_one(TrialCase, run.case_id)
    carry = deal.carry or session.exec(select(Case.carry).filter_by(id=locked.case_id)).first()
    return Task(tool, locked.case_id, run.number, locked.input, carry or "")


def open_deal(session: Session, user_id: int) -> Deal | None:
    """It stays theirs past `HELD` as well, until someone else has answered the run."""
    query = (
        select(Deal)
        .join(Run)
        .join(Trial, col(Trial.id) == Run.trial_id)
        .where(Deal.user_id == user_id, Deal.state == DealState.OPEN)
        .where(Run.state == RunState.WAITING, col(Trial.state).in_(trials.CALLING))
    )
    return session.exec(query).first()


def deal_next(session: Session, tool: ManualTool, user_id: int, now: datetime) -> Deal | None:
    """Their open run, else one that nobody holds. A run that they skipped comes last."""
    waiting.lock(session, tool.trial_id)
    _forget_ended(session)
    held = select(Deal.run_id).where(
        Deal.user_id != user_id, Deal.state == DealState.OPEN, Deal.at > now - HELD
    )
    is_skipped = col(Deal.state) == DealState.SKIPPED
    free = (
        select(Run.id, Deal)
        .outerjoin(Deal, (col(Deal.run_id) == Run.id) & (col(Deal.user_id) == user_id))
        .where(*tool.due(now), col(Run.id).not_in(held))
        .order_by(
            case((col(Deal.state) == DealState.OPEN, 0), (is_skipped, 2), else_=1),
            case((is_skipped, Deal.at)),
            col(Run.number),
            col(Run.case_id),
        )
    )
    if (found := session.exec(free.limit(1)).first()) is None:
        return None
    run_id, earlier = found
    deal = earlier or Deal(run_id=run_id, user_id=user_id, at=now)
    _open(session, deal, now)
    return deal


def hand_back(session: Session, user_id: int) -> None:
    theirs = update(Deal).filter_by(user_id=user_id, state=DealState.OPEN)
    session.exec(theirs.values(state=DealState.LEFT))


def skip(deal: Deal, now: datetime) -> None:
    deal.state, deal.at = DealState.SKIPPED, now


def get(session: Session, deal_id: int, user_id: int) -> Deal:
    deal = session.get(Deal, deal_id)
    if deal is None or deal.user_id != user_id:
        raise Refused("That trial takes no more answers, so nothing was changed.")
    return deal


def save(
    session: Session,
    deal: Deal,
    text: Scrubbed,
    supplied: storing.Supplied | None,
    now: datetime,
    rng: random.Random,
) -> int:
    """End the run with `supplied`, which was made of `text`. Gives the deal's new revision."""
    run = _locked_run(session, deal)
    if run.state != RunState.WAITING:
        raise Refused("That run has its answer already, and keeps it. Yours was not used.")
    revision = deal.revision + 1
    deal.state, deal.at, deal.revision = DealState.SAVED, now, revision
    deal.text, deal.carry = text.text, text.carry
    storing.end_run(session, run, supplied, deal.user_id, now, rng)
    _forget_ended(session)
    return revision


def take_back(session: Session, deal: Deal, now: datetime) -> None:
    """Let a member mend a slip. The run is then theirs again."""
    run = _locked_run(session, deal)
    if deal.state != DealState.SAVED:
        raise Refused("That reply was taken back, so nothing was changed.")
    if now - deal.at > HELD or not storing.can_reopen(
        session, session.get_one(Trial, run.trial_id)
    ):
        raise Refused("It is too late to change that reply, so it stays as it was saved.")
    storing.reopen(session, run)
    deal.text = ""
    _open(session, deal, now)


def _open(session: Session, deal: Deal, now: datetime) -> None:
    hand_back(session, deal.user_id)
    deal.state, deal.at = DealState.OPEN, now
    session.add(deal)
    session.flush()


def _locked_run(session: Session, deal: Deal) -> Run:
    run = session.get_one(Run, deal.run_id)
    waiting.lock(session, run.trial_id)
    session.refresh(run)
    return run


def _forget_ended(session: Session) -> None:
    running = select(Trial.id).where(col(Trial.state).in_(trials.CALLING))
    is_running = select(Run.id).where(Run.id == Deal.run_id, col(Run.trial_id).in_(running))
    session.exec(delete(Deal).where(~is_running.exists()))
