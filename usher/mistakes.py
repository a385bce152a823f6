"""A corrected answer becomes a candidate case, so the next trial holds the failures really met."""

from datetime import date

from sqlmodel import Session, select

from db.tables.chat import Exchange
from db.tables.repos import Candidate, Decision, Origin
from trial.cases import candidates, store
from trial.secrets import Scrubber


def as_candidate(
    session: Session, wrong: Exchange, correction: str, scrubber: Scrubber, today: date
) -> Candidate | None:
    """None if the tool gave no answer, or its question is not known. Slow for a long log."""
    questions = _questions_up_to(session, wrong)
    if not (wrong.answer and questions):
        return None
    asked, outcome = scrubber.scrub_together("\n\n".join(questions), correction)
    return Candidate(origin=Origin.CORRECTION, input=asked, outcome=outcome, date=today)


def offer(session: Session, candidate: Candidate) -> bool:
    """Whether it now waits for review. A second correction of an answer joins the first."""
    if candidates.offer(session, candidate):
        return True
    same_question = select(Candidate).filter_by(
        digest=store.digest(candidate.input), origin=Origin.CORRECTION, decision=Decision.WAITING
    )
    first = session.exec(same_question).first()
    if first and candidate.outcome not in first.outcome:
        first.outcome += f"\n\n{candidate.outcome}"
        first.revision += 1
    return first is not None


def _questions_up_to(session: Session, last: Exchange) -> list[str]:
    """A follow-up needs the questions before it. A correction would give the outcome away."""
    questions: list[str] = []
    exchange: Exchange | None = last
    while exchange:
        if exchange.question and not exchange.corrects:
            questions.insert(0, exchange.question)
        exchange = session.get(Exchange, exchange.parent_id) if exchange.parent_id else None
    return questions
