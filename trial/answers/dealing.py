"""Share a manual tool's runs out among members, one at a time."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from sqlmodel import Session, case, col, delete, select, update

from db.tables.runs import Deal, DealState, Run, RunState
from db.tables.trials import Trial, TrialCase
from trial import trials
from trial.answers import storing, waiting
from trial.answers.storing import Supplied
from trial.answers.waiting import WaitingTool
from trial.errors import Refused
from trial.files.rows import MAX_CASE_BYTES, MB
from trial.secrets import Piece, Scrubber
from trial.tools import Reply

HELD = timedelta(minutes=30)  # then a run goes to whoever asks next, and a saved reply stands
_ANSWERED = "That run has its answer already, and keeps it. Yours was not used."


@dataclass(frozen=True)
class Task:
    """What a member is asked to fetch. They never see its case's outcome, bucket or title."""

    tool: WaitingTool
    case: TrialCase
    run_number: int

    @property
    def question(self) -> str:
        return "\n\n".join(filter(None, (self.tool.prompt, self.case.input)))

    @property
    def name(self) -> str:
        return f"case {self.case.case_id}, run {self.run_number}"


def task_of(session: Session, deal: Deal) -> Task:
    run = session.get_one(Run, deal.run_id)
    tool = waiting.manual_tool(session.get_one(Trial, run.trial_id), run.tool)
    return Task(tool, session.get_one(TrialCase, run.case_id), run.number)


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


def deal_next(session: Session, tool: WaitingTool, user_id: int, now: datetime) -> Deal | None:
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
        .where(*tool.waiting(now), col(Run.id).not_in(held))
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


def leave(deal: Deal, state: DealState, now: datetime) -> None:
    """Skipped or handed back, without what was gathered."""
    deal.state, deal.at = state, now
    clear(deal)


def last_saved(session: Session, user_id: int) -> Deal | None:
    saved = select(Deal).filter_by(user_id=user_id, state=DealState.SAVED).where(Deal.text != "")
    return session.exec(saved.order_by(col(Deal.at).desc(), col(Deal.id).desc()).limit(1)).first()


def repeated(session: Session, deal: Deal, text: str) -> str | None:
    """What `text` repeats word for word. When copying fails, the clipboard keeps what it had."""
    task, said = task_of(session, deal), text.split()
    if said in (task.question.split(), task.case.input.split()):
        return "the question"
    last = last_saved(session, deal.user_id)
    if last and last.id != deal.id and said in (last.text.split(), last_words(last)):
        return f"what you sent for {task_of(session, last).name}"
    return None


def parts(deal: Deal) -> list[tuple[int, str]]:
    """The messages that its text was made from, each with its id."""
    lines = deal.text.split("\n")
    if sum(count for _, count in deal.parts) != len(lines):  # a redaction can take lines out
        return [(0, deal.text)]
    remaining = iter(lines)
    return [(source, "\n".join(islice(remaining, count))) for source, count in deal.parts]


def last_words(deal: Deal) -> list[str]:
    return parts(deal)[-1][1].split()


def add(
    deal: Deal, pieces: list[Piece], message_id: int, scrubber: Scrubber, *, is_rest: bool = False
) -> bool:
    """Gather one more message, and say whether it held a secret. `is_rest` of a split paste."""
    counts = [[source, text.count("\n") + 1] for source, text in parts(deal) if deal.text]
    if is_rest and counts:
        whole, counts, message_id = scrubber.join(deal.text, pieces), counts[:-1], 0
    else:  # nothing was cut in two, so its first word is not the rest of a secret
        first = f"{deal.text}\n\n" + pieces[0].text.lstrip("\n")
        whole = scrubber.join("", [Piece(first), *pieces[1:]])
    if len(whole.text.encode()) > MAX_CASE_BYTES:
        raise Refused(f"With that, the reply is over {MAX_CASE_BYTES // MB} MB. It was left out.")
    deal.text = whole.text.rstrip()
    new_lines = deal.text.count("\n") + 1 - sum(count for _, count in counts)
    deal.parts = [*counts, [message_id, new_lines]]
    return whole.held_secret


def replace(deal: Deal, message_id: int, edited: str, scrubber: Scrubber) -> bool:
    """Follow the edit of one of its messages, and say whether that held a secret."""
    earlier, held_secret = parts(deal), False
    clear(deal)
    for source, text in earlier:
        piece = Piece(edited if source == message_id else text)
        held_secret |= add(deal, [piece], source, scrubber)
    return held_secret


def clear(deal: Deal) -> None:
    deal.text, deal.parts = "", []


def keep(session: Session, gathered: Deal, now: datetime) -> Deal:
    """Store what was gathered. The run is then theirs, and held anew."""
    deal = session.merge(gathered)
    _open(session, deal, now)
    return deal


def get(session: Session, deal_id: int, user_id: int) -> Deal:
    deal = session.get(Deal, deal_id)
    if deal is None or deal.user_id != user_id:
        raise Refused("That trial takes no more answers, so nothing was changed.")
    run = session.get_one(Run, deal.run_id)
    waiting.require_running(session.get_one(Trial, run.trial_id))
    if deal.state != DealState.SAVED and run.state != RunState.WAITING:
        raise Refused(f"{_ANSWERED} Send /answer for the next.")
    return deal


def prepared(session: Session, deal: Deal, scrubber: Scrubber) -> Supplied | None:
    """Its text as an answer, if it has any. Slow, so it belongs before the transaction."""
    run = session.get_one(Run, deal.run_id)
    [locked] = waiting.cases_of(session, run.trial_id, run.case_id)
    return storing.prepare([(Reply(deal.text), locked, "")], scrubber)[0] if deal.text else None


def save(
    session: Session, deal: Deal, supplied: Supplied | None, now: datetime, rng: random.Random
) -> int:
    """End the run with `supplied`, made of the deal's text. Gives the deal's new revision."""
    run = _locked_run(session, deal)
    if run.state != RunState.WAITING:
        raise Refused(_ANSWERED)
    revision = deal.revision + 1
    deal.state, deal.at, deal.revision = DealState.SAVED, now, revision
    storing.end_runs(session, [(run, supplied)], deal.user_id, now, rng)
    _forget_ended(session)
    return revision


def take_back(session: Session, deal: Deal, now: datetime) -> None:
    """Let a member mend a slip. The run waits again, until the deal is saved anew."""
    run = _locked_run(session, deal)
    if deal.state != DealState.SAVED:
        raise Refused("That reply was taken back, so nothing was changed.")
    if now - deal.at > HELD or not storing.can_reopen(session, run.trial_id):
        raise Refused("It is too late to change that reply, so it stays as it was saved.")
    storing.reopen(session, run)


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
