from contextlib import nullcontext

import pytest
import respx

from bot.http import serving
from tests.bot.double.api import IN_PROCESS, bot_api, connect
from tests.bot.harness import BEN, CY, OWNER, Team
from tests.bot.once import once

_join = once(Team.join)


def _run_once(jobs):
    """The test moves the time and wakes the jobs. A tick of the real clock would race with it."""
    for job in jobs.values():
        job.wake()
    return nullcontext()


@pytest.fixture
async def bare(clock, database_url, request, monkeypatch):
    """A local Telegram with nothing started or set up."""
    team = Team(clock, database_url)
    monkeypatch.setattr("bot.app.scheduled", _run_once)
    if {"shell", "cli"} & {*request.fixturenames}:  # a command has an event loop of its own
        telegram = serving(bot_api(team.world), "127.0.0.1", 0)
    else:
        connect(team.world, monkeypatch)
        telegram = nullcontext(IN_PROCESS)
    async with telegram as team.url:
        with respx.mock(assert_all_called=False) as network:
            for name, tool in (("tool", team.tool), ("rival", team.rival)):
                network.post(f"{IN_PROCESS}/{name}/v1/chat/completions").side_effect = tool.answer
            network.route(host="127.0.0.1").pass_through()
            try:
                yield team
            finally:
                await team.stop()
    assert team.world.rejected == [], "the bot broke one of Telegram's limits"


@pytest.fixture
async def team(bare, caplog):
    """A group that is set up, with three members who have joined."""
    await bare.start()
    await _join(bare, OWNER, BEN, CY)
    yield bare
    if not getattr(bare, "expects_errors", False):
        assert [r.message for r in caplog.get_records("call") if r.levelname == "ERROR"] == []
