"""Which answer a judge gets next."""

import random
import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any

from sqlalchemy import BigInteger, bindparam, true
from sqlmodel import Session, col, func, or_, select

from db.tables.runs import Answer, Run
from db.tables.scoring import AnswerState, Card, CardState, Round
from db.tables.trials import Trial, TrialState
from trial import team, trials
from trial.errors import Refused
from trial.plan import Plan
from trial.scoring import cards, stages, waits

_WINDOW = 100  # answers weighed for one deal, which keeps it quick in a large trial
_APART = 8  # cards that should lie between two answers to one case

_AnswerAndCase = tuple[int, int]


def _has_card(judge: Any, round_: Round, *where: Any) -> Any:
    mine = select(Card.id).filter_by(answer_id=Answer.id, judge_id=judge, round=round_)
    return mine.where(*where).exists()


# Built once: building a statement takes longer than running it, and a judge is waiting.
_JUDGE = bindparam("judge", type_=BigInteger)
_MINE = (Card.trial_id == bindparam("trial"), Card.judge_id == _JUDGE)
_DONE = Card.state == CardState.DONE
_IN_TRIAL = Answer.trial_id == bindparam("trial")
_WANTED = Answer.wanted == true()
_DISPUTED = Answer.state == AnswerState.DISPUTED
_NOT_BARRED = col(Answer.id).not_in(bindparam("barred", expanding=True))
_ANSWERS = select(Answer.id, Answer.case_id).where(_IN_TRIAL).limit(_WINDOW)

_OPEN_CARD = (
    select(Card)
    .join(Trial)
    .where(Card.state == CardState.OPEN, Card.judge_id == _JUDGE, Trial.state == TrialState.SCORING)
)
_WANTED_COUNT = select(func.count()).where(_IN_TRIAL, _WANTED)
_MY_COUNTS = (
    select(Card.state, func.count(), func.count().filter(col(Card.wanted)))
    .where(*_MINE, Card.round == Round.FIRST_LOOK)
    .group_by(Card.state)
)
_RECENT_CASES = (
    select(Answer.case_id)
    .join(Card)
    .where(*_MINE, _DONE)
    .order_by(col(Card.step).desc())
    .limit(_APART)
)
_PUT_BACK = (
    select(Card)
    .join(Answer)
    .where(*_MINE, Card.state == bindparam("state"))
    .where(
        or_(
            (col(Card.round) == Round.FIRST_LOOK) & _WANTED & _NOT_BARRED,
            (col(Card.round) == Round.SECOND_LOOK) & _DISPUTED,
        )
    )
    .order_by(col(Card.step), col(Card.touched_at))
    .limit(1)
)
_UNSEEN = _ANSWERS.where(_WANTED, _NOT_BARRED, ~_has_card(_JUDGE, Round.FIRST_LOOK))
_UNSEEN_FROM_CUT = _UNSEEN.where(Answer.shuffle >= bindparam("cut")).order_by(col(Answer.shuffle))
_UNSEEN_BEFORE_CUT = _UNSEEN.where(Answer.shuffle < bindparam("cut")).order_by(col(Answer.shuffle))
_THIRD_SCORE_WAITS = (
    select(Card.id)
    .filter_by(answer_id=Answer.id, round=Round.FIRST_LOOK)
    .where(col(Card.waits_until).is_not(None))
    .exists()
)
_MY_DISPUTES = _ANSWERS.where(
    _DISPUTED, _has_card(_JUDGE, Round.FIRST_LOOK, _DONE), ~_THIRD_SCORE_WAITS
)


def deal(session: Session, judge_id: int, now: datetime, rng: random.Random) -> Card | None:
    """The judge's open card, or a new one: ordinary ones, then second looks, then skipped ones."""
    waits.end_due(session, now)
    if card := open_card(session, judge_id):
        card.touched_at = now
        return card
    queues = _queues(session, judge_id)
    ordinary = (queue.put_back(CardState.RETURNED) or queue.new_card(rng) for queue in queues)
    skipped = (queue.put_back(CardState.SKIPPED) for queue in queues)
    if card := next(filter(None, chain(ordinary, skipped)), None):
        cards.clear_taps(card)
        cards.move(session, card, CardState.OPEN, now)
    return card


def offer_second_looks(session: Session, trial: Trial) -> None:
    """From now on, two judges who differ need not wait for a third."""
    trials.require(trial, "reconciled", TrialState.SCORING)
    if trial.plan["judges"] == 1:
        raise Refused(f"Trial {trial.id} has one judge for each answer, so nobody can differ.")
    trial.reconcile = True
    stages.alert_judges(session)


def hand_over(session: Session, card: Card, now: datetime) -> None:
    """Make `card` its judge's one open card."""
    if other := open_card(session, card.judge_id):
        cards.move(session, other, CardState.RETURNED, now)
    cards.move(session, card, CardState.OPEN, now)


def open_card(session: Session, judge_id: int) -> Card | None:
    return session.exec(_OPEN_CARD, params={"judge": judge_id}).first()


def has_work(session: Session, judge_id: int) -> bool:
    return any(queue.has_work() for queue in _queues(session, judge_id))


def last_active(session: Session, trial_id: int, judge_id: int) -> datetime | None:
    """When the judge last did something in a trial. A card that timed out was not their doing."""
    newest = select(func.max(Card.touched_at)).filter_by(trial_id=trial_id, judge_id=judge_id)
    return session.exec(newest.where(Card.state != CardState.RETURNED)).one()


def _queues(session: Session, judge_id: int) -> list["JudgeQueue"]:
    scoring = trials.in_state(session, TrialState.SCORING)
    return [JudgeQueue(session, trial, judge_id) for trial in scoring]


class JudgeQueue:
    """One judge's view of one trial's answers."""

    def __init__(self, session: Session, trial: Trial, judge_id: int) -> None:
        self._session, self._trial, self._judge_id = session, trial, judge_id

    def tally(self) -> tuple[int, int]:
        """The judge's finished cards, and those that they could still be given.

        Second looks are left out: a total that rose after a tap would show a disagreement.
        """
        cards_by_state, wanted_by_state = Counter[str](), Counter[str]()
        for state, count, wanted in self._rows(_MY_COUNTS):
            cards_by_state[state], wanted_by_state[state] = count, wanted
        [wanted] = self._rows(_WANTED_COUNT)
        already_mine = wanted_by_state[CardState.DONE] + wanted_by_state[CardState.OPEN]
        to_take = wanted - already_mine - len(self._barred)
        return cards_by_state[CardState.DONE], cards_by_state[CardState.OPEN] + to_take

    def has_work(self) -> bool:
        _, left = self.tally()
        return bool(left or self._to_reconcile(~_has_card(_JUDGE, Round.SECOND_LOOK, _DONE)))

    def put_back(self, state: CardState) -> Card | None:
        return next(iter(self._rows(_PUT_BACK, state=state, barred=self._barred)), None)

    def new_card(self, rng: random.Random) -> Card | None:
        round_ = Round.FIRST_LOOK
        if not (answers := self._unseen(rng)):
            round_ = Round.SECOND_LOOK
            answers = self._to_reconcile(~_has_card(_JUDGE, Round.SECOND_LOOK))
        if not answers:
            return None
        return Card(
            token=secrets.token_hex(8),
            trial_id=self._trial.id,
            answer_id=self._choose(answers, rng),
            judge_id=self._judge_id,
            round=round_,
            touched_at=self._trial.locked_at,
        )

    @cached_property
    def _barred(self) -> list[int]:
        return _barred_answers(self._session, self._trial, self._judge_id)

    def _unseen(self, rng: random.Random) -> list[_AnswerAndCase]:
        """From a random cut in the shuffled answers. Tie-breaks are among them, and look alike."""
        cut = rng.getrandbits(31)
        rows = self._rows(_UNSEEN_FROM_CUT, cut=cut, barred=self._barred)
        if len(rows) < _WINDOW:
            rows += self._rows(_UNSEEN_BEFORE_CUT, cut=cut, barred=self._barred)
        return rows

    def _to_reconcile(self, condition: Any) -> list[_AnswerAndCase]:
        """The judge's disputes that no third member can decide, or all if an owner asked."""
        statement = _MY_DISPUTES.where(condition)
        if not self._trial.reconcile:
            for member in team.judges(self._session):
                statement = statement.where(_has_card(member.user_id, Round.FIRST_LOOK, _DONE))
        return self._rows(statement)

    def _choose(self, answers: Sequence[_AnswerAndCase], rng: random.Random) -> int:
        oldest_first = reversed(self._rows(_RECENT_CASES))
        recency = {case_id: rank for rank, case_id in enumerate(oldest_first, 1)}
        # Cases with the most answers left go first, or two of one case could end up last.
        left = Counter(case for _, case in answers)
        ranked = (
            (recency.get(case, 0), -left[case], rng.random(), answer) for answer, case in answers
        )
        return min(ranked)[-1]

    def _rows(self, statement: Any, **more: object) -> list[Any]:
        names = {"trial": self._trial.id, "judge": self._judge_id, **more}
        return list(self._session.exec(statement, params=names))


def has_place(suppliers: Set[int], holders: Set[int], members: Set[int], needed: int) -> bool:
    """Whether one more supplier may judge an answer that `holders` have scored or are scoring."""
    others = (members | holders) - suppliers
    return len(others) + len(holders & suppliers) < needed


def _barred_answers(session: Session, trial: Trial, judge_id: int) -> list[int]:
    """Whoever supplied an answer knows its tool, so they judge it only if too few others can."""
    plan = Plan.of(trial)
    if not plan.manual_tools:
        return []
    supplied = select(Run.answer_id).filter_by(trial_id=trial.id, supplied_by=judge_id)
    mine = (col(Answer.id).in_(supplied), col(Answer.wanted))
    states = session.exec(select(Answer.id, Answer.state).where(*mine)).all()
    suppliers = select(Answer.id, Run.supplied_by).join(Run).where(*mine, Run.trial_id == trial.id)
    holders = select(Card.answer_id, Card.judge_id).filter_by(round=Round.FIRST_LOOK).join(Answer)
    holders = holders.where(*mine, col(Card.state).in_([CardState.OPEN, CardState.DONE]))
    supplied_by, held_by = _by_answer(session, suppliers), _by_answer(session, holders)
    members = {member.user_id for member in team.judges(session)}
    needed = {answer: cards.judges_needed(state, plan.judges) for answer, state in states}
    return [
        answer
        for answer in needed
        if judge_id not in held_by[answer]
        and not has_place(supplied_by[answer], held_by[answer], members, needed[answer])
    ]


def _by_answer(session: Session, query: Any) -> dict[int, set[int]]:
    people = defaultdict(set)
    for answer_id, user_id in session.exec(query):
        if user_id is not None:
            people[answer_id].add(user_id)
    return people


def has_supplied(session: Session, trial: Trial, member_id: int) -> bool:
    supplied = select(Run.id).filter_by(trial_id=trial.id, supplied_by=member_id)
    return session.exec(supplied.limit(1)).first() is not None


def judged_own(session: Session, trial: Trial) -> int:
    """The answers that were scored by someone who supplied them."""
    answers = select(func.count(col(Card.answer_id).distinct())).where(
        Card.trial_id == trial.id,
        Card.state == CardState.DONE,
        Run.trial_id == trial.id,
        Run.answer_id == Card.answer_id,
        Run.supplied_by == Card.judge_id,
    )
    return session.exec(answers).one()
