"""The assistant's calls, one for each answer."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session

from db.engine import Database
from db.tables.runs import AssistantAttempt, AssistantMark
from trial.graders.assistant import CheckGrader, Grader, ModelGrader, instructions
from trial.graders.blind import BlindAnswer, blind_answer
from trial.plan import Plan, PlannedTool
from trial.runs.leases import ANSWER_REVISION, CallTable, Traces
from trial.runs.work import Job, Work
from trial.text import excerpts
from trial.tools import Reply, Usage
from trial.tools.fields import paragraphs
from trial.tools.toolbox import Toolbox

REASON_LIMIT = 2000
_STORED_RESULTS_AT_ONCE = 8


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
        revision=ANSWER_REVISION,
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
        self._grader: Grader = CheckGrader()

    async def prepare(self, toolbox: Toolbox) -> int:
        if self._assistant.is_check:
            self.is_free = True
            return _STORED_RESULTS_AT_ONCE
        prompt = self.plan.assistant_prompt or instructions(self.plan.rubric)
        settings = await toolbox.assistant_as_locked(self._assistant, prompt)
        self.is_free = settings.is_free
        preface = "" if settings.takes_prompt else prompt

        async def ask(question: str) -> Reply:
            with self.connection(settings, toolbox) as tool:
                return await tool.ask(paragraphs(preface, question))

        self._grader = ModelGrader(ask)
        return settings.concurrency

    async def call(self, job: MarkJob) -> MarkedReply:
        grade = await self._grader.grade(await asyncio.to_thread(self._blind, job))
        return MarkedReply(
            text=grade.reason,
            marks=grade.marks,
            usage=Usage.total([reply.usage for reply in grade.replies]),
        )

    def _blind(self, job: MarkJob) -> BlindAnswer:
        with self._database.read() as session:
            return blind_answer(session, job.answer_id)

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
                "reason": excerpts.cut(reply.text, REASON_LIMIT, scrubbed=False),
            }
            for _, reply, _ in replies
        ]
