"""The assistant's marks, kept apart from people's. They never settle an answer."""

from sqlalchemy import ColumnElement
from sqlalchemy.orm import aliased
from sqlmodel import Session, case, col, func, insert, select
from sqlmodel.sql.expression import Select

from db.tables.runs import AT_ONCE, Answer, AssistantMark, RunState
from db.tables.trials import Trial, TrialCase
from trial.plan import Plan

DECOYS = 10

_DECOY = "decoy"  # in place of a digest
_DECOY_POOL = 200  # old answers to choose among


def request(session: Session, trial: Trial, wanted: ColumnElement[bool] | None = None) -> None:
    """Ask for the marks that are lacking on the trial's own answers, or on the `wanted` ones."""
    assistant = Plan.of(trial).assistant
    if assistant is None:
        return
    if wanted is None:
        repeats = _repeats(trial.id).with_only_columns(col(Answer.id)).correlate(None)
        wanted = (col(Answer.trial_id) == trial.id) & col(Answer.id).not_in(repeats)
    asked = select(AssistantMark.answer_id).filter_by(trial_id=trial.id)
    unmarked = select(Answer.id, Answer.case_id).where(wanted, col(Answer.id).not_in(asked))
    rows = [
        {"trial_id": trial.id, "tool": assistant.name, "due_at": AT_ONCE}
        | {"answer_id": answer_id, "case_id": case_id}
        for answer_id, case_id in session.exec(unmarked.order_by(col(Answer.shuffle))).all()
    ]
    if rows:
        session.exec(insert(AssistantMark), params=rows)


def unreadable(session: Session, trial: Trial) -> int:
    is_unread = (col(AssistantMark.state) != RunState.ANSWERED) | col(AssistantMark.unreadable)
    query = select(func.count()).where(AssistantMark.trial_id == trial.id, is_unread)
    return session.exec(query).one()


def veto_flagged(session: Session, trial: Trial) -> set[int]:
    """The answers on which the assistant fails a veto.

    One that it could not mark is among them, or nobody at all would have looked for a veto there.
    """
    rubric = Plan.of(trial).rubric
    given = select(AssistantMark.answer_id, AssistantMark.marks).filter_by(trial_id=trial.id)
    return {answer_id for answer_id, marks in session.exec(given) if rubric.fails_veto(marks)}


def add_decoys(session: Session, gate: Trial, old: ColumnElement[bool]) -> None:
    """Give some of a gate's cases an `old` answer to another case, which ought to fail there.

    A decoy is an answer that no run gave. To the assistant it looks like any other.
    """
    all_passed = Plan.of(gate).rubric.all_passed
    good_first = case((col(Answer.marks) == all_passed, 0), else_=1)
    query = select(Answer, TrialCase).join(TrialCase).where(old, Answer.text != "")
    pool = session.exec(query.order_by(good_first, col(Answer.shuffle)).limit(_DECOY_POOL)).all()
    numbered = select(TrialCase.case_id, TrialCase.id).filter_by(trial_id=gate.id)
    free = dict(session.exec(numbered).all())
    used: list[int] = []
    for own, target in pool:
        # Two negatives may well share an answer, so one from another bucket comes first.
        donors = [
            (its.bucket == target.bucket, answer.marks != all_passed, answer.id in used, place)
            for place, (answer, its) in enumerate(pool)
            if its.outcome != target.outcome and answer.text != own.text
        ]
        if not donors or target.case_id not in free:
            continue
        donor, _ = pool[min(donors)[-1]]
        shown = donor.model_dump(include={"text", "actions", "steps", "diff", "edits_approved"})
        case_id = free.pop(target.case_id)
        session.add(
            Answer(trial_id=gate.id, case_id=case_id, digest=_DECOY, shuffle=own.shuffle, **shown)
        )
        used.append(donor.id)
        if len(used) == DECOYS:
            break


def on_decoys(session: Session, gate_id: int) -> list[int]:
    given = select(AssistantMark.marks).filter_by(trial_id=gate_id).join(Answer)
    return list(session.exec(given.where(Answer.digest == _DECOY)))


def repeated(session: Session, gate_id: int) -> dict[int, int]:
    """For each of a gate's answers that repeats an old one, the id of the old one."""
    return dict(session.exec(_repeats(gate_id)).all())


def _repeats(gate_id: int) -> Select[int, int]:
    """An answer that repeats an old one shares its mark.

    Asked twice, a model may mark the same words differently, and a case would count as broken
    though the tool did just what it did before.
    """
    old, old_case, old_mark = aliased(Answer), aliased(TrialCase), aliased(AssistantMark)
    return (
        select(Answer.id, old.id)
        .where(Answer.trial_id == gate_id, Answer.case_id == TrialCase.id)
        .where(old_mark.trial_id == gate_id, old_mark.answer_id == old.id)
        .where(old.trial_id != gate_id, old.case_id == old_case.id)
        .where(old_case.case_id == TrialCase.case_id, old.digest == Answer.digest)
    )
