"""What a judge does with a card: answer it, skip it, add a note, or take something back."""

from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select

from db.tables.runs import Answer
from db.tables.scoring import Card, CardState, JudgeNote
from db.tables.team import Member
from db.tables.trials import Trial, TrialState
from trial import team
from trial.errors import Refused, Step
from trial.rubric.model import CardQuestion
from trial.scoring import cards, queue, stages, waits
from trial.secrets import Scrubber

MAX_NOTE = 10_000  # characters

_BY_TOKEN = select(Card).where(Card.token == bindparam("token"))
_MINE = Card.judge_id == bindparam("judge")
_LAST_STEP = select(func.max(Card.step)).where(_MINE)
_LAST_ENDED = (
    select(Card)
    .where(_MINE, col(Card.state).in_([CardState.DONE, CardState.SKIPPED]))
    .order_by(col(Card.step).desc())
    .limit(1)
)


class Taken(Refused):
    """The card went back to the queue, and its answer needs it no more."""


class OutOfDate(Refused):
    """The button belongs to an earlier state of its card."""


def own_card(session: Session, token: str, judge_id: int) -> Card:
    card = session.exec(_BY_TOKEN, params={"token": token}).first()
    if card is None or card.judge_id != judge_id:
        raise OutOfDate("That card is not yours.")
    return card


def answer_question(session: Session, card: Card, number: int, marks: int, now: datetime) -> None:
    """Answer question `number`, counted from 0. The last one finishes the card.

    `marks` repeats the earlier answers, so that a stale button cannot mix two opinions.
    """
    _hold(session, card, now)
    asked = cards.asked(session, card)
    if number >= len(asked) or marks & ~_bits(asked[: number + 1]):
        raise OutOfDate("That is not one of the choices.")
    earlier = _bits(asked[:number])
    if number > card.taps or marks & earlier != (card.marks or 0) & earlier:
        raise OutOfDate("That button is out of date.")
    card.marks, card.taps = marks, number + 1
    _add_time(card, now)
    if card.taps == len(asked):
        _finish(session, card, now)


def skip(session: Session, card: Card, now: datetime) -> None:
    _hold(session, card, now)
    cards.clear_taps(card)
    card.step = _last_step(session, card.judge_id) + 1
    cards.move(session, card, CardState.SKIPPED, now)


def flag_bad_case(session: Session, card: Card, is_bad: bool, now: datetime) -> None:
    """Only on a card in hand: a flag raised after the results could pick out the lost cases."""
    _hold(session, card, now)
    card.bad_case = is_bad


def note_scrubber(session: Session, token: str, scrubber: Scrubber) -> Scrubber:
    """A judge may know the password that was taken out of the card's case."""
    on_card = select(Answer.case_id).where(Answer.id == Card.answer_id, Card.token == token)
    case_id = session.exec(on_card).first()
    return scrubber.about_case(case_id) if case_id else scrubber


def add_note(session: Session, card: Card, scrubbed_text: str, now: datetime) -> None:
    if session.get_one(Trial, card.trial_id).state == TrialState.ABANDONED:
        raise Refused(f"Trial {card.trial_id} was abandoned, so that note was not saved.")
    if not scrubbed_text.strip():
        raise Refused("There is no text in that, so no note was saved. Write it in words.")
    if len(scrubbed_text) > MAX_NOTE:
        raise Refused(
            f"That note was not saved: it has {len(scrubbed_text):,} characters, "
            f"and a note takes {MAX_NOTE:,}. Send a shorter one."
        )
    case_id = session.get_one(Answer, card.answer_id).case_id
    session.add(
        JudgeNote(
            card_id=card.id, trial_id=card.trial_id, case_id=case_id, at=now, text=scrubbed_text
        )
    )


def undo_tap(session: Session, card: Card, number: int, now: datetime) -> None:
    """Go back to question `number` of an open card."""
    _hold(session, card, now)
    card.taps = min(card.taps, number)
    kept = _bits(cards.asked(session, card)[: card.taps])
    card.marks = (card.marks or 0) & kept if card.taps else None


def undo_skip(session: Session, card: Card, now: datetime) -> None:
    _require_scoring(session, card)
    if card.state == CardState.DONE:
        raise Refused("That score is already saved.")
    if card.state == CardState.OPEN:
        raise Refused("The card that you skipped is back already.")
    _take_again(session, card, now)


def undo_score(session: Session, card: Card, now: datetime) -> None:
    _require_scoring(session, card)
    if card.state != CardState.DONE:
        raise Refused("That is already taken back.")
    if not _can_take_back(session, card, now):
        raise Refused("It is too late to take that score back, so it stands.")
    cards.clear_taps(card)
    card.waits_until = None
    queue.hand_over(session, card, now)


def last_ended(session: Session, judge_id: int) -> Card | None:
    return session.exec(_LAST_ENDED, params={"judge": judge_id}).first()


def undoable(session: Session, judge_id: int, now: datetime) -> Card | None:
    """The card that the judge last scored or skipped, if Undo can still bring it back."""
    card = last_ended(session, judge_id)
    if card is None or session.get_one(Trial, card.trial_id).state != TrialState.SCORING:
        return None
    if card.state == CardState.SKIPPED:
        return card if cards.is_needed(session, card) else None
    return card if _can_take_back(session, card, now) else None


def _can_take_back(session: Session, card: Card, now: datetime) -> bool:
    """Only while nothing that follows from the score can have been shown to anyone.

    It never asks whether the judges agree: a refusal that came only with a dispute would tell.
    """
    if waits.is_waiting(card, now):
        return True
    # With no ordinary card left, a judge learns of a dispute just by seeing the trial stay open.
    in_hand = queue.open_card(session, card.judge_id)
    if in_hand is None or in_hand.is_second_look or in_hand.trial_id != card.trial_id:
        return False
    if len(cards.finished(cards.of_answer(session, card.answer_id))) == 1:
        return True  # there is no other score to agree or differ with
    return not card.is_second_look and not _may_have_shown(session, card)


def _may_have_shown(session: Session, card: Card) -> bool:
    """Whether anyone can have learnt how this score compares with the other judge's."""
    trial = session.get_one(Trial, card.trial_id)
    if card.step != _last_step(session, card.judge_id):
        return True  # they went on, and may have seen their queue end with or without a tie
    if trial.reconcile or stages.score_count(session, trial).ties is not None:
        return True
    return any(_has_looked(session, member, card) for member in _would_get_its_tie(session, card))


def _would_get_its_tie(session: Session, card: Card) -> list[Member]:
    scored = {each.judge_id for each in cards.finished(cards.of_answer(session, card.answer_id))}
    others = [member for member in team.judges(session) if member.user_id != card.judge_id]
    return [member for member in others if member.user_id not in scored] or others


def _has_looked(session: Session, member: Member, since: Card) -> bool:
    """An idle member is told of new work at once, so silence tells them as much as a reminder."""
    theirs = (Card.trial_id == since.trial_id, Card.judge_id == member.user_id)
    last_card = session.exec(select(func.max(Card.touched_at)).where(*theirs)).one()
    times = (member.reminded_at, last_card)
    return member.idle or any(time and time > since.touched_at for time in times)


def _add_time(card: Card, now: datetime) -> None:
    spent = min(now - card.touched_at, waits.HOLD).total_seconds()
    card.seconds += max(spent, 0)  # the clock may have been set back
    card.touched_at = now


def _finish(session: Session, card: Card, now: datetime) -> None:
    if card.place is None:
        card.place = max(other.place or 0 for other in cards.of_answer(session, card.answer_id)) + 1
    card.step = _last_step(session, card.judge_id) + 1
    waits.start_wait(session, card, now)
    cards.move(session, card, CardState.DONE, now)


def _hold(session: Session, card: Card, now: datetime) -> None:
    """Check that a tap may count. One on a card that timed out does, if the place is still free."""
    if card.state == CardState.DONE:
        raise Refused("That score is already saved.")
    if card.state == CardState.SKIPPED:
        raise Refused("You skipped that card. It comes back last.")
    _require_scoring(session, card)
    if card.state == CardState.RETURNED:
        _take_again(session, card, now)


def _take_again(session: Session, card: Card, now: datetime) -> None:
    if not cards.is_needed(session, card):
        raise Taken("That card went to another judge in the meantime.")
    queue.hand_over(session, card, now)


def _require_scoring(session: Session, card: Card) -> None:
    if session.get_one(Trial, card.trial_id).state != TrialState.SCORING:
        raise Refused(f"Scoring of trial {card.trial_id} is over.", Step.SEE_REPORT)


def _last_step(session: Session, judge_id: int) -> int:
    return session.exec(_LAST_STEP, params={"judge": judge_id}).one() or 0


def _bits(asked: list[CardQuestion]) -> int:
    return sum(question.bits for question in asked)
