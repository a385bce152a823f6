"""The assistant's calls, one for each answer."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from db.engine import Database
from db.tables.runs import AssistantAttempt, AssistantMark
from db.tables.trials import Trial, TrialCase
from trial.assistant import prompt, reading
from trial.plan import Plan, PlannedTool
from trial.runs.leases import CallTable, Traces
from trial.runs.work import Job, Work
from trial.scoring.blind import blind_answer
from trial.tools import Reply
from trial.tools.fields import clip, paragraphs
from trial.tools.toolbox import Toolbox

REASON_LIMIT = 2000

# A redaction may change an answer and leave its case as it was.
_REDACTIONS = select(Trial.redactions).where(Trial.id == TrialCase.trial_id).scalar_subquery()


@dataclass(frozen=True)
class MarkJob(Job):
    answer_id: int


@dataclass(frozen=True)
class MarkedReply(Reply):
    """Its text is the assistant's reason, or the whole reply where `marks` could not be read."""

    marks: int | None = None


class Marking(Work[MarkJob, MarkedReply]):
    job_type = MarkJob
    table = CallTable(
        AssistantMark,
        AssistantAttempt,
        "mark_id",
        revision=(col(TrialCase.revision) + _REDACTIONS).label("revision"),
        columns=(AssistantMark.answer_id,),
    )

    def __init__(
        self,
        trial_id: int,
        plan: Plan,
        assistant: PlannedTool,
        rng: random.Random,
        database: Database,
    ) -> None:
        super().__init__(trial_id, plan, assistant.name, rng)
        self._assistant, self._database = assistant, database
        self._preface = ""

    async def prepare(self, toolbox: Toolbox) -> int:
        instructions = self.plan.assistant_prompt or prompt.instructions(self.plan.rubric)
        settings = await toolbox.assistant_as_locked(self._assistant, instructions)
        self._preface = "" if settings.takes_prompt else instructions
        self._settings, self._toolbox = settings, toolbox
        return settings.concurrency

    async def call(self, job: MarkJob) -> MarkedReply:
        question = await asyncio.to_thread(self._question, job)
        with self.connection(self._settings, self._toolbox) as tool:
            reply = await tool.ask(paragraphs(self._preface, question))
        found = await asyncio.to_thread(reading.read, reply.text, self.plan.rubric, question)
        return MarkedReply(
            text=reply.text if found is None else found.reason,
            marks=None if found is None else found.marks,
            served_model=reply.served_model,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=reply.cost,
            seconds=reply.seconds,
        )

    def _question(self, job: MarkJob) -> str:
        with self._database.read() as session:
            return prompt.question(blind_answer(session, job.answer_id))

    def _store_replies(
        self,
        session: Session,
        replies: Sequence[tuple[MarkJob, MarkedReply, Traces]],
        now: datetime,
    ) -> list[dict[str, Any]]:
        return [
            {
                "marks": reply.marks or 0,
                "unreadable": reply.marks is None,
            }
            | {"reason": clip(reply.text, REASON_LIMIT)}
            for _, reply, _ in replies
        ]
