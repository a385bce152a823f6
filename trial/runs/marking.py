"""The assistant's calls, one for each answer."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from db.tables.runs import AssistantAttempt, AssistantMark
from trial.graders.assistant import Grade, Grader, by_check, by_model, instructions
from trial.graders.blind import BlindAnswer, blind_answer
from trial.runs.leases import CallTable, Job, Leases
from trial.runs.work import Work
from trial.text import excerpts
from trial.tools import Reply
from trial.tools.fields import paragraphs

REASON_LIMIT = 2000


class Marking(Work):
    table = CallTable(AssistantMark, AssistantAttempt, "mark_id")
    is_free = True  # the check is; a model's settings say whether it is

    async def prepare(self) -> int:
        assert self.plan.assistant
        if self.plan.assistant.is_check:
            self._grader: Grader = by_check
            return 8  # it only reads stored results
        prompt = self.plan.assistant_prompt or instructions(self.plan.rubric)
        settings = await self.toolbox.assistant_as_locked(self.plan.assistant, prompt)
        preface = "" if settings.takes_prompt else prompt

        async def ask(question: str) -> Reply:
            return await self.connection.ask(paragraphs(preface, question))

        self._grader = partial(by_model, ask)
        return self.connect(settings)

    async def call(self, job: Job) -> Grade:
        return await self._grader(await asyncio.to_thread(self._blind, job))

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
            for reply in (cast(Grade, reply) for _, reply in replies)
        ]
