"""The check of each stored patch. It is a step of its own, so a stop never costs a run again."""

import asyncio
from collections.abc import Sequence
from typing import Any

from sqlmodel import update

from db.tables.runs import Answer, AnswerCheck, CaseBaseline, CheckAttempt
from trial.repos import patches
from trial.repos.history import RepoCase
from trial.runs import answers
from trial.runs.leases import CallTable, Job, Leases
from trial.runs.work import CORES, Work
from trial.tools import Reply


class Checking(Work):
    """The checks of one tool's answers. A fault pauses that tool, and counts against nobody."""

    is_free = True
    table = CallTable(AnswerCheck, CheckAttempt, "check_id")

    @property
    def name(self) -> str:
        return f"the check of {self.tool}"

    async def prepare(self) -> int:
        self._checker = self.worker.checker(self.toolbox)
        return CORES

    async def call(self, job: Job) -> Reply:
        case = await self.repo_case(job)
        baseline = await self._baseline(job.case_id, case)
        async with self.worker.cores:
            patch = await asyncio.to_thread(self._patch, job, case)
            check = await self._checker.check(case, baseline, patch)
        return Reply("", check_result=check.result, check_tests=check.tests, check_log=check.log)

    async def _baseline(self, case_id: int, case: RepoCase) -> dict[str, Any]:
        """The real fix's side is run once a case, and every answer is held against the same."""
        async with self.worker.baselines[case_id]:
            if (stored := await asyncio.to_thread(self._stored_baseline, case_id)) is not None:
                return stored
            async with self.worker.cores:
                found = await self._checker.baseline(case)
            return await asyncio.to_thread(self._store_baseline, case_id, found)

    def _stored_baseline(self, case_id: int) -> dict[str, Any] | None:
        with self.worker.database.read() as session:
            stored = session.get(CaseBaseline, case_id)
            return stored.baseline if stored else None

    def _store_baseline(self, case_id: int, baseline: dict[str, Any]) -> dict[str, Any]:
        """Gives the one that is stored, which is another worker's if that came first."""
        with self.worker.database.write(row_locks=True) as session:
            row = {"case_id": case_id, "baseline": baseline}
            answers.add_unless_there(session, CaseBaseline, [row])
            return session.get_one(CaseBaseline, case_id).baseline

    def _patch(self, job: Job, case: RepoCase) -> str:
        with self.worker.database.read() as session:
            answer = session.get(Answer, job.answer_id)
            patch = answer.patch if answer else ""  # taken back meanwhile, and its check with it
        return patches.with_words_back(patch, case, self.toolbox.scrubber, job.case_id)

    def store(self, leases: Leases, replies: Sequence[tuple[Job, Reply]]) -> list[dict[str, Any]]:
        for job, reply in replies:
            # Two tools may share an answer. Its first result stands, since people may have seen it.
            unchecked = update(Answer).filter_by(id=job.answer_id, check_result=None)
            leases.session.exec(unchecked.values(answers.check_columns(reply)))
        return [{} for _ in replies]
