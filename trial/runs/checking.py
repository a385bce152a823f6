"""The check of each stored patch. It is a step of its own, so a stop never costs a run again."""

import asyncio
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, update

from db.engine import Database
from db.tables.runs import Answer, AnswerCheck, CaseBaseline, CheckAttempt
from db.tables.trials import TrialCase
from trial.graders.check import Checker
from trial.plan import Plan
from trial.repos.git import RepoError
from trial.repos.history import RepoCase
from trial.runs import answers
from trial.runs.leases import ANSWER_REVISION, CallTable, Traces
from trial.runs.work import Job, Work
from trial.tools import Reply, Usage, failures
from trial.tools.toolbox import Toolbox

CORES = os.cpu_count() or 1


@dataclass(frozen=True)
class CheckJob(Job):
    answer_id: int
    repo: str
    commit: str
    fix_commit: str


class Turns:
    """What the checks of all tools in one process take turns at."""

    def __init__(self) -> None:
        # More test runs than cores could make a right fix run out of time.
        self.cores = asyncio.Semaphore(CORES)
        self.baselines: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._checkers: list[tuple[Toolbox, Checker]] = []

    def checker(self, toolbox: Toolbox) -> Checker:
        """It outlasts a pool, since its used copies are much quicker to write than new ones."""
        if not self._checkers or self._checkers[-1][0] != toolbox:
            self._checkers.append((toolbox, Checker(toolbox.secrets, toolbox.scrubber)))
        return self._checkers[-1][1]

    async def remove_copies(self) -> None:
        """Only while no check is under way."""
        self.baselines.clear()
        while self._checkers:
            await self._checkers.pop()[1].aclose()


class Checking(Work[CheckJob, Reply]):
    """The checks of one tool's answers. A fault pauses that tool, and counts against nobody."""

    is_free = True
    job_type = CheckJob
    table = CallTable(
        AnswerCheck,
        CheckAttempt,
        "check_id",
        revision=ANSWER_REVISION,
        columns=(AnswerCheck.answer_id, TrialCase.repo, TrialCase.commit, TrialCase.fix_commit),
    )

    def __init__(
        self,
        trial_id: int,
        plan: Plan,
        tool: str,
        rng: random.Random,
        database: Database,
        turns: Turns,
    ) -> None:
        super().__init__(trial_id, plan, tool, rng)
        self._database, self._turns = database, turns

    @property
    def name(self) -> str:
        return f"the check of {self.tool}"

    async def prepare(self, toolbox: Toolbox) -> int:
        self._toolbox, self._checker = toolbox, self._turns.checker(toolbox)
        return CORES

    async def call(self, job: CheckJob) -> Reply:
        case = await self.repo_case(self._toolbox, job.repo, job.commit, job.fix_commit)
        try:
            baseline = await self._baseline(job.case_id, case)
            async with self._turns.cores:
                patch = await asyncio.to_thread(self._patch, job.answer_id)
                check = await self._checker.check(case, baseline, patch)
        except RepoError as error:
            raise failures.NO_CHECKOUT.error(str(error)) from None
        return Reply("", check_result=check.result, check_tests=check.tests, check_log=check.log)

    async def _baseline(self, case_id: int, case: RepoCase) -> dict[str, Any]:
        """The real fix's side is run once a case, and every answer is held against the same."""
        async with self._turns.baselines[case_id]:
            if (stored := await asyncio.to_thread(self._stored_baseline, case_id)) is not None:
                return stored
            async with self._turns.cores:
                found = await self._checker.baseline(case)
            return await asyncio.to_thread(self._store_baseline, case_id, found)

    def _stored_baseline(self, case_id: int) -> dict[str, Any] | None:
        with self._database.read() as session:
            stored = session.get(CaseBaseline, case_id)
            return stored.baseline if stored else None

    def _store_baseline(self, case_id: int, baseline: dict[str, Any]) -> dict[str, Any]:
        """Gives the one that is stored, which is another worker's if that came first."""
        with self._database.write(row_locks=True) as session:
            row = {"case_id": case_id, "baseline": baseline}
            answers.add_unless_there(session, CaseBaseline, [row])
            return session.get_one(CaseBaseline, case_id).baseline

    def _patch(self, answer_id: int) -> str:
        with self._database.read() as session:
            answer = session.get(Answer, answer_id)
            return answer.patch if answer else ""  # taken back meanwhile, and its check with it

    def _store_replies(
        self, session: Session, replies: Sequence[tuple[CheckJob, Reply, Traces]], now: datetime
    ) -> list[dict[str, Any]]:
        for job, reply, _ in replies:
            # Two tools may share an answer. Its first result stands, since people may have seen it.
            unchecked = update(Answer).filter_by(id=job.answer_id, check_result=None)
            session.exec(unchecked.values(answers.check_columns(reply)))
        return [{} for _ in replies]

    def _usage_columns(self, attempts: Sequence[Usage]) -> dict[str, Any]:
        return {}
