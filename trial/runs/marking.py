"""The assistant's calls, one for each answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from db.tables.runs import AssistantAttempt, AssistantMark
from trial.graders.assistant import CheckGrader, Grader, ModelGrader, instructions
from trial.graders.blind import BlindAnswer, blind_answer
from trial.runs.leases import CallTable, Job, Leases
from trial.runs.work import Work
from trial.text import excerpts
from trial.tools import Reply, Usage
from trial.tools.fields import paragraphs

REASON_LIMIT = 2000


@dataclass(frozen=True)
class MarkedReply(Reply):
    """Its text is the assistant's reason, or the whole reply where `marks` could not be read."""

    marks: int | None = None


class Marking(Work):
    table = CallTable(AssistantMark, AssistantAttempt, "mark_id")
    is_free = True  # the check is; a model's settings say whether it is
    _grader: Grader = CheckGrader()

    async def prepare(self) -> int:
        assert self.plan.assistant
        if self.plan.assistant.is_check:
            return 8  # it only reads stored results
        prompt = self.plan.assistant_prompt or instructions(self.plan.rubric)
        settings = await self.toolbox.assistant_as_locked(self.plan.assistant, prompt)
        preface = "" if settings.takes_prompt else prompt
        self._grader = ModelGrader(lambda text: self.connection.ask(paragraphs(preface, text)))
        return self.connect(settings)

    async def call(self, job: Job) -> MarkedReply:
        grade = await self._grader.grade(await asyncio.to_thread(self._blind, job))
        usage = Usage.total([reply.usage for reply in grade.replies])
        return MarkedReply(grade.reason, marks=grade.marks, usage=usage)

    def _blind(self, job: Job) -> BlindAnswer:
        with self.worker.database.read() as session:
            return blind_answer(session, job.answer_id)

    def store(self, leases: Leases, replies: Sequence[tuple[Job, Reply]]) -> list[dict[str, Any]]:
        return [
            {
                "marks": reply.marks or 0,
                "unreadable": reply.marks is None,
                "reason": excerpts.cut(reply.text, REASON_LIMIT),
            }
            for reply in (cast(MarkedReply, reply) for _, reply in replies)
        ]
