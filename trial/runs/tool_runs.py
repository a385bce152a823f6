"""The runs of a tool under trial."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select, update

from db.tables.case_texts import text_of
from db.tables.runs import Attempt, Run, RunState
from db.tables.trials import TrialCase
from trial.repos.checkout import checkout
from trial.repos.git import RepoError
from trial.runs import answers
from trial.runs.leases import CallTable, Leases, Traces
from trial.runs.work import Call, Job, Work
from trial.tools import Reply, Tool, failures
from trial.tools.toolbox import Toolbox

FROM_A_CACHE = (
    "Two runs of a case came with the same reply id, so a cache answered in place of the model. "
    "Neither counts. Turn off the gateway's response cache."
)
_FACTS = ("fingerprint", "response_id", "finish_reason", "reasoning")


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
        self.is_free, self._copies = self._settings.is_free, _Copies(self.leases)
        return self._settings.concurrency

    async def call(self, job: RunJob) -> Reply:
        with self.connection(self._settings, self._toolbox) as tool:
            return await self._ask(tool, job)

    async def _ask(self, tool: Tool, job: RunJob) -> Reply:
        repo, toolbox = job.repo, self._toolbox
        if not (repo and job.commit and job.fix_commit and self.plan.tool(self.tool).gets_checkout):
            return await tool.ask(job.input)
        case = await self.repo_case(toolbox, repo, job.commit, job.fix_commit)
        try:
            async with checkout(case, toolbox.secrets, toolbox.scrubber) as workspace:
                return await tool.work_in(workspace, job.input)
        except RepoError as error:
            raise failures.NO_CHECKOUT.error(str(error)) from None

    def record(self, session: Session, calls: Sequence[Call[RunJob, Reply]], now: datetime) -> None:
        super().record(session, calls, now)
        cases = [call.job.case_id for call in calls if getattr(call.result, "response_id", None)]
        if cases and (copies := self._copies.find(session, cases)):
            self._reopen(session, copies, now)
            self.pause(session, FROM_A_CACHE)

    def _store_replies(
        self, session: Session, replies: Sequence[tuple[RunJob, Reply, Traces]], now: datetime
    ) -> list[dict[str, Any]]:
        whole = [(job.case_id, answers.with_traces(reply, left)) for job, reply, left in replies]
        for case_id, _ in whole:
            answers.start_gap(session, self.plan, case_id, self.tool, now)
        answer_ids = answers.add(session, self.trial_id, self.tool, whole, self.rng)
        return [
            {"answer_id": answer_id} | {name: getattr(reply, name) for name in _FACTS}
            for answer_id, (_, reply) in zip(answer_ids, whole, strict=True)
        ]

    def _after_failing(self, session: Session, job: RunJob, traces: Traces, now: datetime) -> None:
        answers.start_gap(session, self.plan, job.case_id, self.tool, now)
        if traces.deeds:
            deeds = [(job.case_id, answers.with_traces(Reply(""), traces))]
            [answer_id] = answers.add(session, self.trial_id, self.tool, deeds, self.rng)
            self.leases.let_go(session, job.id, answer_id=answer_id)

    def _reopen(self, session: Session, row_ids: Sequence[int], now: datetime) -> None:
        reopened = col(Run.id).in_(row_ids)
        unanswered = {"state": RunState.WAITING, "answer_id": None, "response_id": None}
        session.exec(update(Run).where(reopened).values(unanswered))
        answers.delete_unused(session, self.trial_id)
        super()._reopen(session, row_ids, now)
        if self.plan.gap:
            cases = session.exec(select(Run.case_id).where(reopened, Run.number == 1)).all()
            seconds = update(Run).filter_by(tool=self.tool, number=2, ended_at=None)
            session.exec(seconds.where(col(Run.case_id).in_(cases)).values(due_at=None))


class _Copies:
    """Runs that a cache answered with the reply to another run, id and all.

    Some servers give every reply one id, or one of a few. So a repeat counts only while no two
    inputs have shared an id.
    """

    _ids = col(Run.response_id)
    _REPEATED = (
        select(_ids)
        .where(col(Run.case_id).in_(bindparam("cases", expanding=True)), _ids.is_not(None))
        .where(Run.tool == bindparam("name"))
        .group_by(_ids)
        .having(func.count() > 1)
    )
    _ALL = (
        select(Run.id, _ids, TrialCase.input_id)
        .join(TrialCase)
        .where(Run.trial_id == bindparam("trial"), Run.tool == bindparam("name"))
        .where(_ids.is_not(None))
    )

    def __init__(self, leases: Leases) -> None:
        self._leases, self._ids_are_unique = leases, True

    def find(self, session: Session, cases: Sequence[int]) -> list[int]:
        """All of the tool's runs that share an id, if one of `cases` has such runs."""
        if not (self._ids_are_unique and self._leases.query(session, self._REPEATED, cases=cases)):
            return []
        runs = self._leases.query(session, self._ALL)
        times = Counter(run.response_id for run in runs)
        self._ids_are_unique = len({(run.response_id, run.input_id) for run in runs}) == len(times)
        if not self._ids_are_unique or len(times) == 1:
            return []
        # The first too, since it may be a copy of an earlier trial's.
        return [run.id for run in runs if times[run.response_id] > 1]
