"""A trial's way from its runs, over scoring, to the close; and which answers people get."""

from collections import Counter
from collections.abc import Set
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Text, bindparam, cast
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, delete, func, select, update

from db.tables.runs import Answer, AnswerCheck, AssistantMark, Pause, Run, RunState
from db.tables.scoring import VETO_ONLY, AnswerState, Card, CardState, Round
from db.tables.trials import Trial, TrialCase, TrialKind, TrialState
from trial import team, trials
from trial.graders import marks
from trial.plan import Plan, remaining_tools
from trial.results import evidence
from trial.results.figures import Verdict
from trial.results.pooled import pooled_figures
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


def advance(session: Session, trial: Trial, now: datetime) -> None:
    """Go as far as the trial can: from the runs to the assistant, to scoring, to the close."""
    is_calling = trial.state in trials.CALLING
    if is_calling and not trials.is_waiting_for(session, trial, Run, AnswerCheck):
        marks.request(session, trial)
        if not trials.is_waiting_for(session, trial, AssistantMark):
            _end_calls(session, trial, now)
    if trial.state == TrialState.SCORING and _is_fully_scored(session, trial):
        trial.state, trial.closed_at = TrialState.CLOSED, now


def withdraw(session: Session, trial: Trial, tool: str, now: datetime) -> None:
    """The others go on without it. It gets no result, and the report says why it left."""
    trials.require_withdrawable(session, trial, tool)
    reason = session.get_one(Pause, (trial.id, tool)).reason
    trial.withdrawn = trial.withdrawn | {tool: reason}
    ended = {"state": RunState.FAILED, "error": "withdrawn", "worker": None, "ended_at": now}
    for table in (Run, AnswerCheck):
        waiting = update(table).filter_by(trial_id=trial.id, tool=tool, state=RunState.WAITING)
        session.exec(waiting.values(ended))
    trials.resume(session, trial, [tool])
    advance(session, trial, now)


def close_early(session: Session, trial: Trial, now: datetime) -> None:
    """The scores that still wait for Undo count. If they settle all, it is an ordinary close."""
    trials.require(trial, "closed early", TrialState.SCORING)
    waiting = select(Card).where(Card.trial_id == trial.id, col(Card.waits_until).is_not(None))
    for card in session.exec(waiting).all():
        card.waits_until = None
        cards.update_answer(session, card.answer_id)
    trial.closed_early = not _is_fully_scored(session, trial)
    trial.state, trial.closed_at = TrialState.CLOSED, now


def _is_fully_scored(session: Session, trial: Trial) -> bool:
    """Tests see no veto, so a tool that would pass on their word first has its answers read."""
    if session.exec(_UNSETTLED, params={"trial": trial.id}).first() is not None:
        return False
    assistant = Plan.of(trial).assistant
    if assistant is None or not assistant.is_check:
        return True
    results = pooled_figures(session, trial, evidence.load_unclosed(session, trial))
    tools = [each.tool for each in results if each.unwatched and each.verdict is not Verdict.FAIL]
    if tools:
        unread = update(Answer).filter_by(trial_id=trial.id, state=AnswerState.UNREAD)
        unread = unread.where(col(Answer.id).in_(trials.answers_of(trial.id, tools)))
        session.exec(unread.values(state=AnswerState.VETO_OPEN, wanted=True))
        alert_judges(session)
    return not tools


def _end_calls(session: Session, trial: Trial, now: datetime) -> None:
    session.exec(delete(Pause).where(col(Pause.trial_id) == trial.id))
    if trial.kind != TrialKind.TRIAL:
        trial.state = TrialState.ENDED
        return
    trial.served_models = trials.all_models(session, trial)
    trial.state, trial.opened_at = TrialState.SCORING, now
    open_scoring(session, trial, marks.veto_flagged(session, trial))


def open_scoring(session: Session, trial: Trial, veto_flagged: Set[int] = frozenset()) -> None:
    """Take out of the queue the answers that people need not score.

    `veto_flagged` holds the answers on which the assistant fails a veto mark. People get those as
    ordinary cards, also outside the sample.
    """
    plan = Plan.of(trial)
    earlier = _earlier_marks(session, trial) if plan.reuse else {}
    given = set(session.exec(trials.answers_of(trial.id, remaining_tools(trial))))
    answers = select(Answer.id, Answer.check_passed, TrialCase.sampled).join(TrialCase)
    changes = []
    for answer_id, check_passed, is_sampled in session.exec(
        answers.where(Answer.trial_id == trial.id)
    ).all():
        kept = earlier.get(answer_id)
        is_known_to_fail_veto = kept is not None and plan.rubric.fails_veto(kept)
        is_chosen = is_sampled or answer_id in veto_flagged or is_known_to_fail_veto
        if plan.is_screening or not is_chosen or answer_id not in given:
            state, kept = AnswerState.UNREAD, None
        elif kept is not None:
            state = AnswerState.REUSED
        elif plan.check_decides and not check_passed:
            # Its case is lost already, so only a veto is left to look for.
            state = AnswerState.VETO_OPEN if plan.rubric.vetoes else AnswerState.UNREAD
        else:
            continue
        is_wanted = state == AnswerState.VETO_OPEN
        changes.append({"id": answer_id, "state": state, "marks": kept, "wanted": is_wanted})
    if changes:
        session.exec(update(Answer), params=changes)


def alert_judges(session: Session) -> None:
    """Let idle judges hear of new cards now, however lately they were reminded."""
    for member in team.judges(session):
        member.reminded_at = None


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
    return {answer: kept for answer, kept in session.exec(settled_before) if kept is not None}
