"""The runs of a tool under trial: a workspace where the case has one, the tool, and its answer."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, func, select, update

from db.tables.runs import Attempt, Run, RunState
from db.tables.trials import TrialCase
from trial.repos.checkout import checkout
from trial.runs import answers
from trial.runs.leases import CallTable, Job, Leases
from trial.runs.work import Work
from trial.tools import Reply

FROM_A_CACHE = (
    "Two runs of a case came with the same reply id, so a cache answered in place of the model. "
    "Neither counts. Turn off the gateway's response cache."
)
_FACTS = ("fingerprint", "response_id", "finish_reason", "reasoning")
_REPLY_ID = col(Run.response_id)
_WITH_AN_ID = (Run.tool == bindparam("name"), _REPLY_ID.is_not(None))
_REPEATED_IDS = (
    select(_REPLY_ID)
    .where(col(Run.case_id).in_(bindparam("cases", expanding=True)), *_WITH_AN_ID)
    .group_by(_REPLY_ID)
    .having(func.count() > 1)
)
_ALL_IDS = (
    select(Run.id, _REPLY_ID, TrialCase.input_id)
    .join(TrialCase)
    .where(Run.trial_id == bindparam("trial"), *_WITH_AN_ID)
)


class ToolRuns(Work):
    table = CallTable(Run, Attempt, "run_id")
    _ids_are_unique = True

    async def prepare(self) -> int:
        locked = self.plan.tool(self.tool)
        return self.connect(await self.toolbox.as_locked(locked, self.plan.rubric.prompt))

    async def call(self, job: Job) -> Reply:
        has_origin = job.repo and job.commit and job.fix_commit
        if not (has_origin and self.plan.tool(self.tool).gets_checkout):
            return await self.connection.ask(job.input)
        case, toolbox = await self.repo_case(job), self.toolbox
        async with checkout(case, toolbox.secrets, toolbox.scrubber, job.case_id) as workspace:
            return await self.connection.work_in(workspace, job.input)

    def store(self, leases: Leases, replies: Sequence[tuple[Job, Reply]]) -> list[dict[str, Any]]:
        by_case = [(job.case_id, reply) for job, reply in replies]
        answer_ids = answers.add(leases.session, self.trial_id, self.tool, by_case, self.worker.rng)
        return [
            {"answer_id": answer_id} | {name: getattr(reply, name) for name in _FACTS}
            for answer_id, (_, reply) in zip(answer_ids, replies, strict=True)
        ]

    def after_answers(self, leases: Leases, replies: Sequence[tuple[Job, Reply]]) -> None:
        for job, _ in replies:
            answers.start_gap(leases.session, self.plan, job.case_id, self.tool, leases.now)
        cases = [job.case_id for job, reply in replies if reply.response_id]
        if cases and (copies := self._from_a_cache(leases, cases)):
            self.reopen(leases, copies)
            leases.pause(FROM_A_CACHE)

    def after_failing(self, leases: Leases, job: Job, deeds: Reply) -> None:
        answers.start_gap(leases.session, self.plan, job.case_id, self.tool, leases.now)
        if deeds.actions or deeds.steps:
            leases.let_go(job.id, **self.store(leases, [(job, deeds)])[0])

    def reopen(self, leases: Leases, row_ids: Sequence[int]) -> None:
        leases.let_go(*row_ids, state=RunState.WAITING, answer_id=None, response_id=None)
        super().reopen(leases, row_ids)
        answers.delete_unused(leases.session, self.trial_id)
        if self.plan.gap:  # it starts when the case's first run ends again
            firsts = select(Run.case_id).where(col(Run.id).in_(row_ids), Run.number == 1)
            cases = col(Run.case_id).in_(leases.session.exec(firsts).all())
            seconds = update(Run).filter_by(tool=self.tool, number=2, ended_at=None)
            leases.session.exec(seconds.where(cases).values(due_at=None))

    def _from_a_cache(self, leases: Leases, cases: Sequence[int]) -> list[int]:
        """All of the tool's runs that share a reply's id, if one of `cases` has such runs.

        Some servers give every reply one id, or one of a few. So a repeat counts only while no
        two inputs have shared an id.
        """
        if not (self._ids_are_unique and leases.query(_REPEATED_IDS, cases=cases)):
            return []
        runs = leases.query(_ALL_IDS)
        times = Counter(run.response_id for run in runs)
        self._ids_are_unique = len({(run.response_id, run.input_id) for run in runs}) == len(times)
        if not self._ids_are_unique or len(times) == 1:
            return []
        # The first too, since it may be a copy of an earlier trial's.
        return [run.id for run in runs if times[run.response_id] > 1]
