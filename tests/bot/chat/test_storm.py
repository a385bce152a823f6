import asyncio

import httpx
import pytest

from tests.bot.harness import BEN, CY, OWNER, completion, make_cases
from tests.bot.storm import Storm, figures


async def play(team, number, storm):
    """Lock a trial and let three judges race through it."""
    team.tool.respond = lambda n, _: (
        httpx.Response(503) if storm.happens(0.5) else completion(f"Reply {n}.1")
    )
    team.tool.calls.clear()
    while team.json()["state"] != "closed":
        for judge in (OWNER, BEN, CY):
            storm.act(judge)
        if storm.happens():
            await asyncio.sleep(storm.rng.random() / 30)
            await team.start()
        await team.settle()
        team.clock.advance(seconds=5)
        await team.settle("runs", "news")
    return figures(team.json(number)) | {"trial": None, "set_uses": None, "notes": None}


@pytest.mark.parametrize("seed", [1, 2, 3])
async def test_a_stormy_trial_gives_the_report_of_a_calm_one(team, seed):
    team.expects_errors = True
    team.load(make_cases(3, 2, 2))
    reports = []
    for number, wildness in enumerate((0, 0.15), 1):
        team.world.interfere = None
        await team.lock("/trial attempts=20 start=" + f"{team.clock.now():%H}:59")
        team.clock.advance(hours=1)
        reports.append(await play(team, number, Storm(team.world, seed, wildness)))

    calm, stormy = ({**report, "plan": None} for report in reports)
    assert calm["tools"][0]["results"]["overall"]["correct"] == 4
    assert stormy == calm
