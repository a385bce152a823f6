"""Runs and checks that Harbor makes, in batches.

A batch is a folder and a process that outlive ours. A task is named for one attempt at one call,
so the next worker finds it, running or ended, and pays for nothing twice.
"""

import asyncio
import subprocess
import threading
from abc import abstractmethod
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

import psutil
from sqlalchemy import func, select
from sqlmodel import Session, col

from db.engine import Database
from db.tables.runs import AT_ONCE, RunState
from db.tables.trials import Trial, TrialCase
from trial.errors import Refused
from trial.harbor import write_task
from trial.plan import hash_of
from trial.repos import diffs, patches
from trial.repos.git import RepoError
from trial.repos.history import RepoCase
from trial.repos.results import Result
from trial.runs.checking import Checking
from trial.runs.leases import CallTable, Job, Leases
from trial.runs.tool_runs import ToolRuns
from trial.runs.work import Work
from trial.text import clean
from trial.tools import Reply, ToolError, Usage, failures
from trial.tools.fields import as_text, dig, items, paragraphs
from trial.tools.kinds.harbor import HarborSettings, complaint, last_lines, read_json, read_trial
from trial.tools.usage import priced
from trial.workspace.folders import finish_in_thread, remove_tree

LOOK_AGAIN = 0.5  # seconds


class _InBatches(Work):
    async def prepare(self) -> int:
        settings = await self.toolbox.as_locked(self.plan.tool(self.tool), self.plan.rubric.prompt)
        assert isinstance(settings, HarborSettings)  # its kind is locked too
        self._harbor, self._root = settings, _root(self.worker.database)
        self.is_free |= settings.is_free
        self._next: dict[str, Job] = {}  # by the name of its task
        return settings.concurrency

    def claim(self, leases: Leases, most: int) -> list[Job]:
        """One worker at a time drives Harbor, and it first takes up what the last one left."""
        if leases.holder in leases.holders():
            # Harbor takes much memory, so it is not started anew for each slot that comes free.
            return leases.claim(most) if most * 2 >= self._harbor.concurrency else []
        if leases.query(self.table.any_leased):
            return []
        left = {task.name for task in self._root.glob("*/tasks/*")}
        # Only its own: another tool's tasks may be under way.
        own = _names(leases.session, self.table, trial_id=self.trial_id, tool=self.tool)
        leases.let_go(*(row for row, name in own.items() if name in left), due_at=AT_ONCE)
        return leases.claim(most)

    async def call(self, job: Job) -> Reply:
        try:
            return await finish_in_thread(self._read, await self._trial(job), job)
        except RepoError:
            raise
        except (Refused, OSError) as error:
            raise failures.NO_HARBOR.error(str(error)) from None

    @abstractmethod
    def _write(self, task: Path, case: RepoCase, job: Job) -> None: ...

    @abstractmethod
    def _options(self) -> tuple[list[str], dict[str, str]]:
        """More arguments and variables for `harbor run`."""

    @abstractmethod
    def _read(self, trial: Path, job: Job) -> Reply: ...

    async def _trial(self, job: Job) -> Path:
        """The folder that Harbor leaves for this job."""
        # Not in a thread, so that the jobs of one claim all come here before their batch begins.
        with self.worker.database.read() as session:
            name = _names(session, self.table, id=job.id).get(job.id)
        if name is None:  # the trial was closed just now
            raise failures.INTERRUPTED.error()
        for begun in self._root.glob(f"*/tasks/{name}"):
            if trial := await _ended(begun.parents[1], name):
                return trial
        self._next[name] = job
        if len(self._next) == 1:
            self._starting = asyncio.create_task(self._start())
        batch, faults = await self._starting
        if name in faults:
            raise faults[name]
        if trial := await _ended(batch, name):
            return trial
        log = (batch / "harbor.log").read_bytes()[-8000:].decode(errors="replace")
        raise failures.NO_HARBOR.error(f"It ended with no result:\n{last_lines(log)}")

    async def _start(self) -> tuple[Path, dict[str, Exception]]:
        """The next batch, and the fault of each task that could not be written."""
        jobs, self._next, faults = self._next, {}, dict[str, Exception]()
        batch = self._root / f"{min(jobs)}.{token_hex(4)}"
        self._root.mkdir(mode=0o700, exist_ok=True)
        for name, job in jobs.items():
            task = batch / "tasks" / name
            try:
                await finish_in_thread(self._write, task, await self.repo_case(job), job)
            except (RepoError, ToolError) as error:
                faults[name] = error
                remove_tree(task)
        if len(faults) == len(jobs):
            return batch, faults
        harbor, (options, variables) = self._harbor, self._options()
        command = [*harbor.program(), "run", "--path", "tasks", "--env", harbor.environment]
        command += ["--jobs-dir", ".", "--job-name", "job", "--yes", "--quiet"]
        command += ["--n-concurrent", str(len(jobs)), *harbor.environment_options, *options]
        with (batch / "harbor.log").open("wb") as log:
            started = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=batch,
                env=harbor.variables(self.toolbox.secrets) | variables | {"COLUMNS": "200"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        (batch / "pid").write_text(str(started.pid))
        threading.Thread(target=started.wait, daemon=True).start()
        return batch, faults


class HarborRuns(_InBatches, ToolRuns):
    """The task holds no verifier, and so nothing of the fix."""

    def _write(self, task: Path, case: RepoCase, job: Job) -> None:
        harbor, scrubber = self._harbor, self.toolbox.scrubber
        text = paragraphs(harbor.prompt or "", job.input)
        write_task(
            task, case, text, scrubber, timeout=harbor.timeout, hosts=harbor.hosts, with_fix=False
        )

    def _options(self) -> tuple[list[str], dict[str, str]]:
        harbor = self._harbor
        options = ["--agent", harbor.agent, "--disable-verification"]
        options += ["--model", harbor.model] if harbor.model else []
        options += (f"--allow-environment-host={host}" for host in harbor.install_hosts)
        return [*options, *harbor.agent_options], {}

    def _read(self, trial: Path, job: Job) -> Reply:
        try:
            reply = read_trial(trial)
        except ToolError as error:
            raise replace(error, usage=self._priced(error.usage)) from None
        usage, scrubber = self._priced(reply.usage), self.toolbox.scrubber.about_case(job.case_id)
        if reply.patch is None:
            lost = failures.NO_HARBOR.error("The agent's changes could not be collected.")
            raise replace(lost, usage=usage, steps=reply.steps)
        patch = patches.storable(diffs.as_bytes(reply.patch), scrubber)
        return replace(reply, usage=usage, patch=patch, diff=diffs.for_judges(patch))

    def _priced(self, usage: Usage) -> Usage:
        """Harbor's cost is in dollars and at list prices, so the team's own prices win."""
        harbor = self._harbor
        if not harbor.in_dollars or (harbor.input_price, harbor.output_price) != (None, None):
            usage = replace(usage, cost=None)
        return priced(usage, "", harbor)


class HarborChecks(_InBatches, Checking):
    """A task for each stored patch, so a fault of the image never costs a run again."""

    def _write(self, task: Path, case: RepoCase, job: Job) -> None:
        write_task(task, case, "Do nothing.", self.toolbox.scrubber, patch=self._patch(job, case))

    def _options(self) -> tuple[list[str], dict[str, str]]:
        secrets, repos = self.toolbox.secrets, map(self.toolbox.repos.get, self.plan.repos)
        names = (name for repo in repos if repo for name in repo.secret_names())
        return ["--agent", "nop"], {name: failures.required(secrets, name) for name in names}

    def _read(self, trial: Path, job: Job) -> Reply:
        check = read_json(trial, "verifier/check.json")
        if fault := as_text(dig(check, "fault")):
            hint = "If the tests need a committed secret, list its file in not_secret."
            raise RepoError(f"In its image: {fault}\n{hint}")
        if dig(check, "result") not in tuple(Result):
            raise failures.NO_HARBOR.error(complaint(read_json(trial, "result.json")))
        scrub = self.toolbox.scrubber.for_output.scrub_together
        tests = {
            kind: scrub(*(clean(as_text(name)) for name in items(names)))
            for kind, names in check["tests"].items()
        }
        return Reply("", check_result=check["result"], check_tests=tests, check_log=check["log"])


def clear_ended(database: Database, patience: float = 0) -> None:
    """Harbor's files are not scrubbed, so a batch goes once no call waits for it.

    `patience` is the seconds to wait for a Harbor that still runs.
    """
    if not (batches := list(_root(database).glob("*"))):
        return
    with database.read() as session:
        wanted = {
            *_names(session, ToolRuns.table).values(),
            *_names(session, Checking.table).values(),
        }
    for batch in batches:
        if wanted.isdisjoint([batch.stem, *(task.name for task in batch.glob("tasks/*"))]):
            with suppress(psutil.Error):
                if running := _process(batch):
                    _let_it_end(batch, running)
                    running.wait(patience)
            if not _process(batch):
                remove_tree(batch)


def _let_it_end(batch: Path, running: psutil.Process) -> None:
    """Asked once, Harbor removes its containers. A second signal would cut that short."""
    if not (batch / "stopped").exists():
        (batch / "stopped").touch()
        running.terminate()


def _root(database: Database) -> Path:
    return Path(f"{database.path or database.url.database}.harbor").absolute()


def _names(session: Session, table: CallTable, **columns: object) -> dict[int, str]:
    """For each call that waits and has these values, the name of the task for its next attempt."""
    rows, attempts = table.rows, table.attempts
    made = select(func.count()).where(attempts.c[table.call_key] == rows.c.id).scalar_subquery()
    query = (
        select(rows.c.id, col(Trial.locked_at), col(TrialCase.revision), made)
        .select_from(rows.join(TrialCase).join(Trial, col(Trial.id) == rows.c.trial_id))
        .where(rows.c.state == RunState.WAITING, col(Trial.closed_at).is_(None))
        .where(*(rows.c[name] == value for name, value in columns.items()))
    )
    found = session.connection().execute(query)
    return {row[0]: f"{rows.name}-{hash_of(repr(tuple(row)))[:16]}" for row in found}


async def _ended(batch: Path, name: str) -> Path | None:
    """The folder of the task's trial, or None if Harbor ends without one."""
    while True:
        is_running = _process(batch) is not None
        result = next(batch.glob(f"job/{name}__*/result.json"), None)
        if is_running:  # also after a result, since Harbor then goes over the files once more
            await asyncio.sleep(LOOK_AGAIN)
        if result or not is_running:
            return result.parent if result else None


def _process(batch: Path) -> psutil.Process | None:
    """Its folder tells it from a later process with the same id."""
    with suppress(OSError, ValueError, psutil.Error):
        found = psutil.Process(int((batch / "pid").read_text()))
        return found if batch.samefile(found.cwd()) else None
    return None
