"""Scrubbing and storing what judges will score, whether a worker or a person brought it."""

import functools
import hashlib
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel, col

from db.tables.runs import AT_ONCE, Answer, AnswerCheck, CheckAttempt, Run, RunState
from trial.plan import Plan, hash_of
from trial.runs.leases import AnyRow
from trial.secrets import Scrubber
from trial.text import clean
from trial.tools.base import AgentStep, Reply, ToolError, Usage
from trial.tools.failures import INTERRUPTED
from trial.tools.fields import paragraphs

NOTE_LIMIT = 1500  # characters kept of an error or of a name that a server gives
_SHORT = 2000  # characters
_SHOWN = ("text", "actions", "cut_off", "refused", "diff", "edits_approved")
_NO_ANSWER = AgentStep("This attempt ended with no answer")
_STOPPED = AgentStep("Blindtrial was stopped here, through no fault of the tool")

_answer = SQLModel.metadata.tables["answer"]
_OF_CASES = select(_answer.c.case_id, _answer.c.digest, _answer.c.id).where(
    _answer.c.case_id.in_(bindparam("cases", expanding=True))
)


def is_short(result: Reply | ToolError) -> bool:
    """Whether a loaded scrubber needs only milliseconds for it."""
    if isinstance(result, ToolError) or result.steps:
        return False
    return sum(map(len, _texts(result))) <= _SHORT


def scrubbed_reply(reply: Reply, scrubber: Scrubber, case_id: int) -> Reply:
    """This can take seconds. The patch and the tests' names are scrubbed where they are made."""
    texts, steps = _scrubbed_with_steps(_texts(reply), reply.steps, scrubber.about_case(case_id))
    text, actions, diff, check_log, reasoning = texts
    return replace(
        reply,
        text=text.strip(),
        actions=actions.strip(),
        steps=steps,
        diff=diff,
        check_log=check_log,
        reasoning=reasoning or None,
        usage=_scrubbed_usage(reply.usage, scrubber),
        fingerprint=_scrubbed_name(reply.fingerprint, scrubber),
        finish_reason=_scrubbed_name(reply.finish_reason, scrubber),
        # Only ever compared with other ids, so a hash serves and needs no scrubbing.
        response_id=reply.response_id and hash_of(reply.response_id)[:16],
    )


def scrubbed_error(error: ToolError, scrubber: Scrubber) -> ToolError:
    texts, steps = _scrubbed_with_steps((error.message, error.writes), error.steps, scrubber)
    message, writes = texts[0][:NOTE_LIMIT], texts[1].strip()
    usage = _scrubbed_usage(error.usage, scrubber)
    return replace(error, message=message, writes=writes, steps=steps, usage=usage)


def _texts(reply: Reply) -> tuple[str, ...]:
    return reply.text, reply.actions, reply.diff, reply.check_log, reply.reasoning or ""


def _scrubbed_with_steps(
    texts: Sequence[str], steps: Sequence[AgentStep], scrubber: Scrubber
) -> tuple[list[str], tuple[AgentStep, ...]]:
    """Together, so that a secret which is recognised in one part leaves them all."""
    of_steps = [text for step in steps for text in (step.action, step.result)]
    scrubbed = scrubber.scrub_together(*map(clean, [*texts, *of_steps]))
    of_steps = scrubbed[len(texts) :]
    whole_steps = map(AgentStep, of_steps[::2], of_steps[1::2])
    return scrubbed[: len(texts)], tuple(step.shortened() for step in whole_steps)


def _scrubbed_usage(usage: Usage, scrubber: Scrubber) -> Usage:
    models = (_scrubbed_name(name, scrubber) for name in usage.served_models)
    return replace(usage, served_models=tuple(filter(None, models)))


@functools.lru_cache(maxsize=256)
def _scrubbed_name(name: str | None, scrubber: Scrubber) -> str | None:
    return name and scrubber.scrub(clean(name))[:NOTE_LIMIT]


def with_earlier_deeds(reply: Reply, attempts: Sequence[AnyRow]) -> Reply:
    """A clean retry must not hide what the attempts before it did."""
    written, steps = Counter[tuple[str, bool]](), list[AgentStep]()
    for attempt in attempts:
        was_stopped = attempt.result == INTERRUPTED.cause  # with the worker
        if attempt.actions:
            written[attempt.actions, was_stopped] += 1
        if attempt.steps:
            steps += (AgentStep(**step) for step in attempt.steps)
            steps.append(_STOPPED if was_stopped else _NO_ANSWER)
    writes = []
    for (text, was_stopped), times in written.items():
        which = "an attempt" if times == 1 else f"each of {times} attempts"
        ending = "a stop of Blindtrial cut short" if was_stopped else "gave no answer"
        writes.append(f"In {which} that {ending}:\n{text}")
    return replace(reply, actions=paragraphs(reply.actions, *writes), steps=(*steps, *reply.steps))


def add(
    session: Session,
    trial_id: int,
    tool: str,
    replies: Sequence[tuple[int, Reply]],
    rng: random.Random,
) -> list[int]:
    """Store scrubbed replies, each with its case, and give their ids. Equal ones share a row.

    A patch that has had no check gets one queued, in this same transaction.
    """
    if not replies:
        return []
    keys = [(case_id, _digest(reply)) for case_id, reply in replies]
    rows = [
        {name: getattr(reply, name) for name in _SHOWN}
        | {"steps": [vars(step) for step in reply.steps], "patch": reply.patch or ""}
        | check_columns(reply)
        | {"trial_id": trial_id, "case_id": case_id, "digest": digest}
        | {"shuffle": rng.getrandbits(31)}
        for (case_id, digest), (_, reply) in zip(keys, replies, strict=True)
    ]
    # In one order, or two workers that add the same answers could deadlock.
    add_unless_there(session, Answer, sorted(rows, key=lambda row: (row["case_id"], row["digest"])))
    stored = session.connection().execute(_OF_CASES, {"cases": [case_id for case_id, _ in keys]})
    ids = {(case_id, digest): answer_id for case_id, digest, answer_id in stored}
    checks = [
        {"trial_id": trial_id, "case_id": key[0], "answer_id": ids[key], "tool": tool}
        | {"due_at": AT_ONCE}
        for key, (_, reply) in zip(keys, replies, strict=True)
        if reply.patch is not None and reply.check_result is None
    ]
    add_unless_there(session, AnswerCheck, sorted(checks, key=lambda row: row["answer_id"]))
    return [ids[key] for key in keys]


def check_columns(reply: Reply) -> dict[str, Any]:
    result = reply.check_result
    return {
        "check_result": result,
        "check_passed": None if result is None else result == "passed",
        "check_tests": dict(reply.check_tests),
        "check_log": reply.check_log,
    }


def add_unless_there(session: Session, table: type[SQLModel], rows: list[dict[str, Any]]) -> None:
    if rows:
        session.connection().execute(_insert(table, session.connection().dialect.name), rows)


@functools.cache
def _insert(table: type[SQLModel], dialect: str) -> Any:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    return insert.on_conflict_do_nothing()


def start_gap(session: Session, plan: Plan, case_id: int, tool: str, now: datetime) -> None:
    """A run has ended, so the case's next one becomes due after the plan's gap."""
    if plan.gap:
        following = update(Run).filter_by(case_id=case_id, tool=tool, state=RunState.WAITING)
        session.connection().execute(
            following.where(col(Run.due_at).is_(None)).values(
                due_at=now + timedelta(minutes=plan.gap)
            )
        )


def delete_unused(session: Session, trial_id: int) -> None:
    used = select(col(Run.id)).filter_by(case_id=Answer.case_id, answer_id=Answer.id)
    unused = select(col(Answer.id)).where(col(Answer.trial_id) == trial_id, ~used.exists())
    checks = select(col(AnswerCheck.id)).where(col(AnswerCheck.answer_id).in_(unused))
    session.exec(delete(CheckAttempt).where(col(CheckAttempt.check_id).in_(checks)))
    session.exec(delete(AnswerCheck).where(col(AnswerCheck.answer_id).in_(unused)))
    session.exec(delete(Answer).where(col(Answer.id).in_(unused)))


def _digest(reply: Reply) -> str:
    shown = tuple(getattr(reply, name) for name in _SHOWN)
    is_plain = not (reply.refused or reply.diff or reply.steps or reply.patch is not None)
    # A plain answer has the digest that it always had, so it pairs with those of older trials.
    whole = shown[:3] if is_plain else (*shown, reply.steps, reply.patch, reply.check_result)
    return hashlib.sha256(repr(whole).encode()).hexdigest()
