"""Scoring as a stage in a trial's life: which answers people get, and when they are done."""

from collections import Counter
from collections.abc import Collection, Set
from typing import Any, NamedTuple

from sqlalchemy import Text, bindparam, cast
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select, update
from sqlmodel.sql.expression import SelectOfScalar

from db.tables.runs import Answer, Run
from db.tables.scoring import VETO_ONLY, AnswerState, Card, CardState, Round
from db.tables.trials import Trial, TrialCase, TrialState
from trial import team
from trial.plan import Plan
from trial.scoring import cards

_TO_SETTLE = (AnswerState.OPEN, AnswerState.DISPUTED, AnswerState.VETO_OPEN)
_UNSETTLED = (
    select(Answer.id)
    .where(Answer.trial_id == bindparam("trial"), col(Answer.state).in_(_TO_SETTLE))
    .limit(1)
)
# All that a card shows, but for the check's log, which differs from one run to the next.
_OF_CASE = ("digest", "bucket", "input_id", "outcome_id")
_OF_ANSWER = (
    *("text", "actions", "steps", "patch", "diff", "edits_approved"),
    *("check_passed", "check_result", "cut_off", "refused"),
)


class ScoreCount(NamedTuple):
    wanted: int  # before any tie-break
    given: int
    # Answers that wait for a tie-break. None until every score is given, since a count that
    # moved with a judge's own tap would tell them how another judge had scored.
    ties: int | None
    one_tap: int  # of the wanted, those that ask only about the veto


def open_scoring(session: Session, trial: Trial, veto_flagged: Set[int] = frozenset()) -> None:
    """Take out of the queue the answers that people need not score.

    `veto_flagged` holds the answers on which the assistant fails a veto mark. People get those as
    ordinary cards, also outside the sample.
    """
    plan = Plan.of(trial)
    earlier = _earlier_marks(session, trial) if plan.reuse else {}
    still_on_trial = [tool.name for tool in plan.tools if tool.name not in trial.withdrawn]
    given = set(session.exec(_answers_of(trial, still_on_trial)))
    answers = select(Answer.id, Answer.check_passed, TrialCase.sampled).join(TrialCase)
    changes = []
    for answer_id, check_passed, is_sampled in session.exec(
        answers.where(Answer.trial_id == trial.id)
    ).all():
        marks = earlier.get(answer_id)
        is_known_to_fail_veto = marks is not None and plan.rubric.fails_veto(marks)
        is_chosen = is_sampled or answer_id in veto_flagged or is_known_to_fail_veto
        if plan.is_screening or not is_chosen or answer_id not in given:
            state, marks = AnswerState.UNREAD, None
        elif marks is not None:
            state = AnswerState.REUSED
        elif plan.check_decides and not check_passed:
            # Its case is lost already, so only a veto is left to look for.
            state = AnswerState.VETO_OPEN if plan.rubric.vetoes else AnswerState.UNREAD
        else:
            continue
        is_wanted = state == AnswerState.VETO_OPEN
        changes.append({"id": answer_id, "state": state, "marks": marks, "wanted": is_wanted})
    if changes:
        session.exec(update(Answer), params=changes)


def open_veto_cards(session: Session, trial: Trial, tools: Collection[str]) -> None:
    """Have one judge look for a veto in each answer of these tools that nobody has read."""
    unread = update(Answer).filter_by(trial_id=trial.id, state=AnswerState.UNREAD)
    unread = unread.where(col(Answer.id).in_(_answers_of(trial, tools)))
    session.exec(unread.values(state=AnswerState.VETO_OPEN, wanted=True))
    alert_judges(session)


def alert_judges(session: Session) -> None:
    """Let idle judges hear of new cards now, however lately they were reminded."""
    for member in team.judges(session):
        member.reminded_at = None


def is_settled(session: Session, trial: Trial) -> bool:
    return session.exec(_UNSETTLED, params={"trial": trial.id}).first() is None


def count_waiting_scores(session: Session, trial: Trial) -> None:
    """For an early close, which leaves no time for Undo and must lose no score."""
    waiting = select(Card).where(Card.trial_id == trial.id, col(Card.waits_until).is_not(None))
    for card in session.exec(waiting).all():
        card.waits_until = None
        cards.update_answer(session, card.answer_id)


def score_count(session: Session, trial: Trial) -> ScoreCount:
    judges = trial.plan["judges"]
    by_state = select(Answer.state, func.count()).filter_by(trial_id=trial.id)
    answers = Counter(dict(session.exec(by_state.group_by(Answer.state)).all()))
    one_tap = sum(answers[state] for state in VETO_ONLY)
    unscored = answers[AnswerState.UNREAD] + answers[AnswerState.REUSED]
    wanted = one_tap + judges * (answers.total() - one_tap - unscored)
    done = (Card.trial_id == trial.id, Card.state == CardState.DONE, Card.round == Round.FIRST_LOOK)
    per_answer = select(func.count()).where(*done).group_by(col(Card.answer_id))
    given = sum(min(count, judges) for count in session.exec(per_answer))
    ties = answers[AnswerState.DISPUTED] if given == wanted else None
    return ScoreCount(wanted, given, ties, one_tap)


def _answers_of(trial: Trial, tools: Collection[str]) -> SelectOfScalar[Any]:
    return select(Run.answer_id).where(Run.trial_id == trial.id, col(Run.tool).in_(tools))


def _earlier_marks(session: Session, trial: Trial) -> dict[int, int]:
    """By answer: the newest marks of the same answer on the same case, outcome and rubric.

    Only a closed trial gives any, since the marks of an open or abandoned one are never shown.
    """
    rubric = Plan.of(trial).rubric
    closed = session.exec(select(Trial).where(Trial.state == TrialState.CLOSED))
    alike = [other.id for other in closed if Plan.of(other).rubric.judges_like(rubric)]
    old_case, old_answer = aliased(TrialCase), aliased(Answer)
    same_case = (getattr(old_case, name) == getattr(TrialCase, name) for name in _OF_CASE)
    old, new = (  # as text, since PostgreSQL cannot compare JSON
        [cast(getattr(table, name), Text) for name in _OF_ANSWER] for table in (old_answer, Answer)
    )
    same_answer = (was.is_not_distinct_from(now) for was, now in zip(old, new, strict=True))
    settled_before = (
        select(Answer.id, old_answer.marks)
        .where(Answer.trial_id == trial.id, Answer.case_id == TrialCase.id)
        .where(col(old_case.trial_id).in_(alike), *same_case)
        .where(old_answer.case_id == old_case.id, *same_answer)
        .where(old_answer.state == AnswerState.SETTLED)
        .order_by(col(old_case.trial_id))
    )
    return {answer: marks for answer, marks in session.exec(settled_before) if marks is not None}
