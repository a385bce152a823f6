"""End a manual tool's run with what a person brought. It is stored like any tool's answer."""

import random
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session, update

from db.tables.runs import Run, RunState
from db.tables.trials import Trial
from trial import trials
from trial.answers import waiting
from trial.plan import Plan
from trial.runs import answers
from trial.secrets import Scrubber
from trial.tools import Reply
from trial.tools.endings import split_reasoning

_NO_ANSWER = "no answer"  # the cause that the report counts such a run under
_FACTS = ("seconds", "response_id", "finish_reason", "reasoning")
_USED = ("served_model", "cost", "input_tokens", "cached_tokens", "output_tokens")


@dataclass(frozen=True)
class Supplied:
    """Only `prepare` makes one, so what is stored has been scrubbed."""

    reply: Reply


def prepare(reply: Reply, case_input: str, scrubber: Scrubber) -> Supplied:
    """Slow, so it belongs before the transaction. Reasoning is set apart as in any answer."""
    text, reasoning = split_reasoning(reply.text, case_input)
    return Supplied(
        answers.scrubbed_reply(replace(reply, text=text, reasoning=reasoning), scrubber)
    )


def end_run(
    session: Session,
    run: Run,
    supplied: Supplied | None,
    by: int | None,
    now: datetime,
    rng: random.Random,
) -> None:
    """Without an answer, it ends as an error. The trial's last run opens scoring."""
    trial = session.get_one(Trial, run.trial_id)
    waiting.require_running(trial)
    if supplied is None:
        run.state, run.error = RunState.FAILED, _NO_ANSWER
    else:
        [answer_id] = answers.add(session, trial.id, run.tool, [(run.case_id, supplied.reply)], rng)
        run.state, run.answer_id, run.cached = RunState.ANSWERED, answer_id, supplied.reply.cached
        run.sqlmodel_update({name: getattr(supplied.reply, name) for name in _FACTS})
        run.sqlmodel_update({name: getattr(supplied.reply.usage, name) for name in _USED})
        run.served_models = list(supplied.reply.usage.served_models)
    run.ended_at, run.supplied_by = now, by
    session.flush()
    answers.start_gap(session, Plan.of(trial), run.case_id, run.tool, now)
    trials.advance(session, trial, now)


def can_reopen(session: Session, trial: Trial) -> bool:
    """Once the last run has ended, judges or the assistant may have any answer before them."""
    return trial.state in trials.CALLING and trials.has_waiting_runs(session, trial)


def reopen(session: Session, run: Run) -> None:
    ending = ("answer_id", "ended_at", "supplied_by", "error")
    run.sqlmodel_update(dict.fromkeys([*_FACTS, *_USED, *ending]))
    run.state, run.served_models = RunState.WAITING, []
    session.flush()
    answers.delete_unused(session, run.trial_id)
    if Plan.of(session.get_one(Trial, run.trial_id)).gap:  # it starts when this run ends again
        following = update(Run).filter_by(case_id=run.case_id, tool=run.tool, number=run.number + 1)
        session.exec(following.filter_by(state=RunState.WAITING).values(due_at=None))
