"""End a manual tool's run with what a person brought. It is stored like any tool's answer."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NewType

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

# Only `prepare` makes one, so what is stored has been scrubbed.
Supplied = NewType("Supplied", Reply)

_NO_ANSWER = "no answer"  # the cause that the report counts such a run under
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


def prepare(brought: Sequence[tuple[Reply, LockedCase, str]], scrubber: Scrubber) -> list[Supplied]:
    """Each reply comes with its case, and with a text that may show what in it is a secret.

    Slow, so it belongs before the transaction.
    """
    apart = [(_taken_apart(reply, case), case, shown) for reply, case, shown in brought]
    rows = ((shown, r.patch or "", r.reasoning or "", r.text, r.actions) for r, _, shown in apart)
    scrubbed = scrubber.for_output.scrub_rows([*map(clean, row)] for row in rows)
    supplied = []
    for (reply, case, _), (*_, reasoning, text, actions) in zip(apart, scrubbed, strict=True):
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


def end_runs(
    session: Session,
    endings: Sequence[tuple[Run, Supplied | None]],
    by: int | None,
    now: datetime,
    rng: random.Random,
) -> None:
    """Runs of one tool. Without an answer, one ends as an error. The last opens scoring."""
    trial, tool = session.get_one(Trial, endings[0][0].trial_id), endings[0][0].tool
    plan, replies = Plan.of(trial), [(run.case_id, reply) for run, reply in endings if reply]
    waiting.require_running(trial)
    answer_ids = iter(answers.add(session, trial.id, tool, replies, rng))
    for run, reply in endings:
        run.ended_at, run.supplied_by = now, by
        if reply:
            run.state, run.answer_id = RunState.ANSWERED, next(answer_ids)
            _note_facts(run, reply)
        else:
            run.state, run.error = RunState.FAILED, _NO_ANSWER
    session.flush()
    for run, _ in endings:
        answers.start_gap(session, plan, run.case_id, tool, now)
    stages.advance(session, trial, now)


def can_reopen(session: Session, trial_id: int) -> bool:
    """Once the last run has ended, judges or the assistant may have any answer before them."""
    trial = session.get_one(Trial, trial_id)
    return trial.state in trials.CALLING and trials.is_waiting_for(session, trial, Run)


def reopen(session: Session, run: Run) -> None:
    run.state = RunState.WAITING
    run.answer_id = run.error = run.ended_at = run.supplied_by = None
    _note_facts(run, Reply(""))
    session.flush()
    answers.delete_unused(session, run.trial_id)
    if Plan.of(session.get_one(Trial, run.trial_id)).gap:  # it starts when this run ends again
        following = update(Run).filter_by(case_id=run.case_id, tool=run.tool, number=run.number + 1)
        session.exec(following.filter_by(state=RunState.WAITING).values(due_at=None))


def _note_facts(run: Run, reply: Reply) -> None:
    run.sqlmodel_update(vars(reply.usage) | {"served_model": reply.usage.served_model})
    for name in ("seconds", "response_id", "finish_reason", "reasoning"):
        setattr(run, name, getattr(reply, name))
