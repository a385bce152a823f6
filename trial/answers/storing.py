"""End a manual tool's run with what a person brought. It is stored like any tool's answer."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session, update

from db.tables.runs import Run, RunState
from db.tables.trials import Trial
from trial import trials
from trial.answers import waiting
from trial.answers.waiting import LockedCase
from trial.plan import Plan
from trial.repos import diffs, patches
from trial.runs import answers
from trial.scoring import stages
from trial.secrets import Scrubber
from trial.text import clean
from trial.tools import Reply
from trial.tools.endings import split_reasoning
from trial.tools.fields import paragraphs

_NO_ANSWER = "no answer"  # the cause that the report counts such a run under
_FACTS = ("seconds", "response_id", "finish_reason", "reasoning")
_USED = ("served_model", "cost", "input_tokens", "cached_tokens", "output_tokens")
# A unified diff, from a file's header to the last line that can belong to one.
_DIFF = re.compile(
    r"""^(?: diff\ --git\ .*\n | ---\ .*\n \+\+\+\ .*\n (?=@@) )
    (?: [ +\\@-] .*\n
      | (?: diff | index | (?:old|new|deleted)(?:\ file)?\ mode | (?:rename|copy)\ (?:from|to)
          | (?:dis)?similarity\ index | Binary\ files )\ .*\n
      | GIT\ binary\ patch\n (?: (?:literal|delta)\ \d+\n (?:.+\n)+ \n? )+
      | (?:\r?\n)++ (?=[ +@-])  # empty lines of a file, which have lost their space on the way
    )*+""",
    re.MULTILINE | re.VERBOSE,
)
_EMPTY_FENCE = re.compile(r"^```\w*\n\s*```\n", re.MULTILINE)


@dataclass(frozen=True)
class Supplied:
    """Only `prepare` makes one, so what is stored has been scrubbed."""

    reply: Reply


def prepare(
    brought: Sequence[tuple[Reply, LockedCase, Sequence[str]]], scrubber: Scrubber
) -> list[Supplied]:
    """Each reply comes with its case, and with texts that may show what in it is a secret.

    Slow, so it belongs before the transaction.
    """
    replies = [_taken_apart(reply, case) for reply, case, _ in brought]
    rows = (
        [
            *map(
                clean,
                (*context, reply.patch or "", reply.reasoning or "", reply.text, reply.actions),
            )
        ]
        for reply, (_, _, context) in zip(replies, brought, strict=True)
    )
    supplied = []
    scrubbed = scrubber.for_output.scrub_rows(rows)
    for reply, (_, case, _), texts in zip(replies, brought, scrubbed, strict=True):
        *_, reasoning, text, actions = texts
        patch = reply.patch and patches.storable(
            diffs.as_bytes(reply.patch), scrubber.about_case(case.id)
        )
        whole = replace(reply, text=text, actions=actions, reasoning=reasoning)
        whole = replace(whole, patch=patch if case.has_check else None)
        if patch:  # the case asks for a change, so a diff is no risky action
            whole = replace(whole, diff=diffs.for_judges(patch), edits_approved=True)
        supplied.append(Supplied(answers.scrubbed_reply(whole, scrubber, case.id)))
    return supplied


def _taken_apart(reply: Reply, case: LockedCase) -> Reply:
    """Reasoning is set apart as in any answer, and so is a diff that can be checked."""
    text, reasoning = reply.text, ""
    if not _DIFF.match(text):  # in a diff, a tag of reasoning is a line of code
        text, reasoning = split_reasoning(text, case.input)
    reply = replace(reply, text=text, reasoning=paragraphs(reply.reasoning or "", reasoning))
    if not case.has_check or reply.patch is not None:
        return reply
    text += "" if text.endswith("\n") else "\n"
    # Saved on Windows, every line ends so. A diff of such a file has it in that file's lines only.
    if (first := _DIFF.search(text)) and first[0].partition("\n")[0].endswith("\r"):
        text = text.replace("\r\n", "\n")
    patch = diffs.as_text("".join(_DIFF.findall(text)).encode(errors="replace"))
    if not patch:
        return replace(reply, patch="" if case.needs_diff else None)
    return replace(reply, text=_EMPTY_FENCE.sub("", _DIFF.sub("", text)), patch=patch)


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
        run.state, run.answer_id = RunState.ANSWERED, answer_id
        run.sqlmodel_update({name: getattr(supplied.reply, name) for name in _FACTS})
        run.sqlmodel_update({name: getattr(supplied.reply.usage, name) for name in _USED})
        run.served_models = list(supplied.reply.usage.served_models)
    run.ended_at, run.supplied_by = now, by
    session.flush()
    answers.start_gap(session, Plan.of(trial), run.case_id, run.tool, now)
    stages.advance(session, trial, now)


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
