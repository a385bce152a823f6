"""The runs of a tool under trial."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select, update

from db.tables.case_texts import text_of
from db.tables.runs import Attempt, Run
from db.tables.trials import TrialCase
from trial.graders.check import Checker
from trial.repos.checkout import checkout
from trial.repos.git import RepoError
from trial.repos.history import RepoCase
from trial.runs import answers
from trial.runs.leases import CallTable, Traces
from trial.runs.work import Job, Work
from trial.tools import Reply, Tool, failures
from trial.tools.toolbox import Toolbox
from trial.workspace.folders import finish_in_thread

_FACTS = ("fingerprint", "response_id", "finish_reason", "reasoning", "cached", "prompt_cut")


@dataclass(frozen=True)
class RunJob(Job):
    """It holds neither outcome, bucket nor title, which the tool must not see."""

    input: str
    repo: str | None
    commit: str | None
    fix_commit: str | None


class ToolRuns(Work[RunJob, Reply]):
    job_type = RunJob
    table = CallTable(
        Run,
        Attempt,
        "run_id",
        revision=col(TrialCase.revision).label("revision"),
        columns=(
            text_of(TrialCase.input_id),
            TrialCase.repo,
            TrialCase.commit,
            TrialCase.fix_commit,
        ),
    )

    async def prepare(self, toolbox: Toolbox) -> int:
        self._toolbox = toolbox
        self._settings = await toolbox.as_locked(self.plan.tool(self.tool), self.plan.rubric.prompt)
        return self._settings.concurrency

    async def call(self, job: RunJob) -> Reply:
        with self.connection(self._settings, self._toolbox) as tool:
            return await self._ask(tool, job)

    async def _ask(self, tool: Tool, job: RunJob) -> Reply:
        name = job.repo
        if not (name and job.commit and job.fix_commit and self.plan.tool(self.tool).gets_checkout):
            return await tool.ask(job.input)
        locked = self.plan.repos.get(name)
        settings = await finish_in_thread(lambda: self._toolbox.repo_as_locked(name, locked))
        case, reply = RepoCase(settings, job.commit, job.fix_commit), Reply("")
        try:
            secrets, scrubber = self._toolbox.secrets, self._toolbox.scrubber
            async with checkout(case, secrets, scrubber) as workspace:
                reply = await tool.work_in(workspace, job.input)
            async with aclosing(Checker(secrets, scrubber)) as checker:
                check = await checker.check(case, await checker.baseline(case), reply.patch or "")
        except RepoError as error:
            fault = failures.NO_CHECKOUT.error(str(error))
            raise replace(fault, writes=reply.writes, usage=reply.usage) from None
        return replace(reply, check_passed=check.passed, check_log=check.log)

    def _store_replies(
        self, session: Session, replies: Sequence[tuple[RunJob, Reply, Traces]], now: datetime
    ) -> list[dict[str, Any]]:
        whole = []
        for job, reply, traces in replies:
            if traces.writes:
                actions = answers.with_earlier_writes(reply.actions, traces.writes)
                reply = replace(reply, actions=actions)
            whole.append((job.case_id, reply))
            answers.start_gap(session, self.plan, job.case_id, self.tool, now)
        answer_ids = answers.add(session, self.trial_id, whole, self.rng)
        return [
            {"answer_id": answer_id} | {name: getattr(reply, name) for name in _FACTS}
            for answer_id, (_, reply) in zip(answer_ids, whole, strict=True)
        ]

    def _after_failing(self, session: Session, job: RunJob, traces: Traces, now: datetime) -> None:
        answers.start_gap(session, self.plan, job.case_id, self.tool, now)
        if traces.writes:
            writes_alone = Reply("", actions=answers.with_earlier_writes("", traces.writes))
            [answer_id] = answers.add(
                session, self.trial_id, [(job.case_id, writes_alone)], self.rng
            )
            self.leases.let_go(session, job.id, answer_id=answer_id)

    def _reopen(self, session: Session, row_ids: Sequence[int], now: datetime) -> None:
        reopened = col(Run.id).in_(row_ids)
        session.exec(update(Run).where(reopened).values(answer_id=None))
        answers.delete_unused(session, self.trial_id)
        super()._reopen(session, row_ids, now)
        if self.plan.gap:
            cases = session.exec(select(Run.case_id).where(reopened, Run.number == 1)).all()
            seconds = update(Run).filter_by(tool=self.tool, number=2, ended_at=None)
            session.exec(seconds.where(col(Run.case_id).in_(cases)).values(due_at=None))
