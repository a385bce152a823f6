"""The real runner on a real database, with no chat. Only the network and the clock are fakes."""

import asyncio
import random
from collections import Counter

import httpx
import pytest

from bot import planning
from bot.services import wire
from bot.settings import Settings
from db.tables.runs import Pause, Run
from db.tables.trials import Trial
from tests.bot.harness import FakeTool, Team
from trial import trials
from trial.runs.runner import Runner
from trial.runs.work import Worker


class Rig:
    """`tool` and `rival` answer at the addresses that `model` gives."""

    load, rows, stored, until = Team.load, Team.rows, Team.stored, Team.until
    app = None  # no bot runs, so `until` has no jobs to wake

    def __init__(self, clock, database_url):
        self.clock, self._settings = clock, {"database_url": database_url}
        self.tool, self.rival, self.services = FakeTool(), FakeTool(), None

    def model(self, name="tool", **more):
        return {"kind": "openai", "url": f"http://127.0.0.1:9/{name}/v1", "model": "m-1"} | more

    def start(self, alone=True, **changes):
        """Start a worker, or restart it, with these settings from now on."""
        if self.services:
            self.services.database.close()
        self._settings |= changes
        self.services = wire(Settings(**self._settings), {}, self.clock, random.Random(1))
        self.runner = self.another_runner(alone)

    def another_runner(self, alone=True):
        database, toolbox = self.services.database, self.services.toolbox
        return Runner(Worker(database, lambda: toolbox, self.clock, random.Random(1), alone=alone))

    async def lock(self, records=(), tools=("local",), **terms):
        """Lock a trial of all the cases, and make the calls that are due."""
        self.load(records)
        given = {"tools": list(tools), "all_cases": True} | terms
        choices = planning.choose(self.services, given)
        proposed = await asyncio.to_thread(planning.propose, self.services, choices)
        planning.lock_now(self.services, proposed)
        await self.work()

    async def work(self, **after):
        self.clock.advance(**after)
        await self.runner.tick()
        async with asyncio.timeout(60):
            while self.runner.pools:
                await asyncio.wait(self.runner.pools.values())

    async def wait_while_running(self, step=10):
        for _ in range(90):
            if self.state == "running":
                await self.work(seconds=step)

    async def resume(self):
        with self.services.database.write() as session:
            trials.resume(session, trials.get(session))
        await self.work()

    @property
    def state(self):
        return self.rows(Trial)[-1].state

    @property
    def why_paused(self):
        [pause] = self.rows(Pause)
        return pause.reason

    def by_state(self, table=Run):
        return Counter(row.state for row in self.rows(table))


@pytest.fixture
async def rig(clock, database_url, monkeypatch, caplog):
    rig = Rig(clock, database_url)

    def transport(url, _secrets):
        return httpx.MockTransport((rig.rival if "/rival/" in url else rig.tool).answer)

    monkeypatch.setattr("trial.tools.web.open_transport", transport)
    rig.start(tools={"local": rig.model()})
    yield rig
    await rig.runner.stop()
    rig.services.database.close()
    errors = [record.message for record in caplog.get_records("call") if record.levelno >= 40]
    assert errors == getattr(rig, "expected_errors", [])
