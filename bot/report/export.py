"""A closed trial as rows from which every figure can be recomputed.

The columns are public: add new ones at the end, and never change the others.
"""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy.orm import defer, selectinload
from sqlmodel import Session, col, select

from db.tables.runs import Answer, Run
from db.tables.scoring import VETO_ONLY
from db.tables.trials import Trial, TrialCase
from trial.errors import Refused
from trial.files.writing import as_text_cell, serialized
from trial.plan import shown_plan
from trial.results import evidence
from trial.results.evidence import UNMARKED, AnswerRow, CardRow, Remark
from trial.rubric.model import Rubric

Row = dict[str, Any]

_RUN_COLUMNS = (
    *("error", "served_model", "fingerprint", "finish_reason", "input_tokens", "output_tokens"),
    *("seconds", "cached", "prompt_cut"),
)


def export(session: Session, trial: Trial, form: str) -> bytes:
    if form not in ("csv", "json"):
        raise Refused("An export is csv or json. Choose one of the two.")
    found = evidence.load(session, trial)
    evidence.require_answers_open(session, trial)
    runs = (
        select(TrialCase, Run, Answer)
        .join_from(TrialCase, Run)
        .outerjoin(Answer, col(Run.answer_id) == Answer.id)
        .where(Run.trial_id == trial.id)
        .order_by(col(TrialCase.case_id), col(Run.tool), col(Run.number))
        .options(defer(Run.reasoning), selectinload(TrialCase.outcome_text))  # type: ignore[arg-type]
    )
    rows = []
    for case, run, answer in session.exec(runs):
        judged = found.answers.get(run.answer_id or 0)
        rows += [_row(found.plan.rubric, case, run, answer, judged, *by) for by in _judges(judged)]
    if form == "json":
        whole = {"trial": trial.id, "plan_hash": trial.plan_hash, "plan": shown_plan(trial.plan)}
        whole |= {"closed_early": trial.closed_early, "rows": rows}
        return json.dumps(whole, indent=1, ensure_ascii=False).encode()
    return serialized([{name: _cell(row[name]) for name in row} for row in rows], ".csv")


def _judges(answer: AnswerRow | None) -> Iterator[tuple[str | None, CardRow | None, Remark | None]]:
    """One for each score, and for each judge who left a remark and no score; at least one."""
    if not (answer and (answer.cards or answer.remarks)):
        yield None, None, None
        return
    remarks = {remark.judge: remark for remark in answer.remarks}
    for card in answer.cards:
        yield card.judge, card, remarks.pop(card.judge, None)
    for judge, remark in remarks.items():
        yield judge, None, remark


def _row(
    rubric: Rubric,
    case: TrialCase,
    run: Run,
    answer: Answer | None,
    judged: AnswerRow | None,
    judge: str | None,
    card: CardRow | None,
    remark: Remark | None,
) -> Row:
    assistant = judged.assistant if judged and judged.assistant is not UNMARKED else None
    before_marks = {
        "trial": case.trial_id,
        "tool": run.tool,
        "case": case.case_id,
        "bucket": case.bucket,
        "title": case.title,
        "run": run.number,
        "answer_id": run.answer_id,
        "judge": judge,
        "round": card and card.round,
        "place": card and card.place,
    }
    after_marks = {
        "judge_seconds": card and card.seconds,
        **_marks(rubric, "settled_", answer.marks if answer else None),
        "date": run.ended_at and run.ended_at.isoformat(),
        **{name: getattr(run, name) for name in _RUN_COLUMNS},
        "cut_off": answer and answer.cut_off,
        "outcome": case.outcome,
        "answer": answer and answer.text,
        "actions": answer and answer.actions,
        "note": remark.note if remark and remark.note else None,
        "bad_case": None if judge is None else remark is not None and remark.bad_case,
        "answer_state": answer and answer.state,
        "refused": answer and answer.refused,
        "cost": run.cost,
        "diff": answer and answer.diff,
        "check_passed": answer and answer.check_passed,
        "in_sample": case.sampled,
        **_marks(rubric, "assistant_", assistant.marks if assistant else None),
        "assistant_reason": assistant and assistant.reason,
        "unreadable_reply": assistant and not assistant.is_readable,
        "steps": answer and answer.steps,
        "check_result": answer and answer.check_result,
        "check_tests": answer and answer.check_tests,
        "cached_tokens": run.cached_tokens,
    }
    taken = before_marks.keys() | after_marks.keys()
    given = _marks(rubric, "", card.marks if card else None)
    if answer and answer.state in VETO_ONLY:  # its judge was asked for no other mark
        given |= {key: None for key, mark in rubric.marks.items() if not mark.veto}
    # A team may well call a mark "answer" or "outcome".
    marks = {f"mark_{key}" if key in taken else key: passed for key, passed in given.items()}
    return before_marks | marks | after_marks


def _marks(rubric: Rubric, prefix: str, marks: int | None) -> dict[str, bool | None]:
    return {
        prefix + key: None if marks is None else mark.passed(marks)
        for key, mark in rubric.marks.items()
    }


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else None
    return as_text_cell(value) if isinstance(value, str) else value
