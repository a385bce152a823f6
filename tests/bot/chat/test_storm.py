"""Whatever goes wrong around a trial, its report is that of a calm one."""

import asyncio

import pytest

from db.tables.scoring import Card
from tests.bot import mishaps
from tests.bot.harness import BEN, CY, GROUP, OWNER, make_cases
from tests.bot.mishaps import KEY, KEY_NAME, UnsteadyServer, wait_until
from tests.bot.once import once
from tests.bot.storm import Storm, figures

pytestmark = pytest.mark.slow


@pytest.fixture
async def team(team):
    team.expects_errors = True
    team.secrets = team.secrets | {KEY_NAME: KEY}
    team.read_files = lambda: (team.services.settings, team.secrets)
    team.tool.key, team.tool.respond = KEY, mishaps.calm_reply
    await team.start(tools={"local": team.tool_settings("tool", api_key_env=KEY_NAME)})
    team.load(make_cases(3, 2, 2))
    return team


async def lock(team):
    """Its runs begin only once time passes."""
    team.clock.advance(minutes=60 - team.clock.now().minute)
    await team.lock(f"/trial attempts=8 start={team.clock.now():%H}:01")


async def score(team, storm, events=()):
    """Three judges race through the trial, with one of the events after each round."""
    await wait_until(team, lambda: team.json()["state"] == "scoring")
    events = list(events)
    while team.json()["state"] != "closed":
        for judge in (OWNER, BEN, CY):
            storm.act(judge)
        if storm.happens():
            await asyncio.sleep(storm.rng.random() / 30)
            await team.start()
        await team.settle()
        if events:
            await events.pop()(team, storm)
        team.clock.advance(seconds=5)
        await team.settle("scores", "news")
    assert events == []
    return figures(team.json())


@once
async def calm_trial(team):
    await lock(team)
    return await score(team, Storm(team.world, 1, wildness=0))


@pytest.mark.parametrize("seed", [1, 2, 3])
async def test_a_stormy_trial_gives_the_report_of_a_calm_one(team, seed):
    calm = await calm_trial(team)

    await lock(team)
    storm = Storm(team.world, seed, wildness=0.15)
    team.tool.respond = server = UnsteadyServer(team.clock, storm.rng)
    for fault in storm.rng.sample([mishaps.wrong_key, mishaps.every_call_rejected], 2):
        await fault(team)
    events = [mishaps.outage_after_a_note, mishaps.stuck_download_and_a_flood]
    stormy = await score(team, storm, storm.rng.sample([*events, mishaps.clock_set_back], 3))

    assert calm["tools"][0]["results"]["overall"]["correct"] == 4
    assert stormy == calm
    assert server.sent.keys() == {"limit", "blank", "aborted", "overloaded"}
    assert min(card.seconds for card in team.rows(Card)) >= 0
    await wait_until(team, lambda: "Trial 2: " in team.heard(GROUP))
