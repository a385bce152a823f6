"""Whoever supplied an answer judges it only if too few others can."""

import re

from tests.bot.harness import BEN, CY, GROUP, OWNER, PASS, RISKY, make_cases
from tests.bot.once import once

SUPPLIED = "The plug-in blames the cache."


async def supply(team, judges):
    """A head-to-head on one case, with the manual tool's answer brought by Ben."""
    await team.start(tools={"plugin": {"kind": "manual"}, "local": team.tool_settings("tool")})
    await _lock_and_bring(team, judges)


@once
async def _lock_and_bring(team, judges):
    await team.lock(f"/trial plugin local runs=1 judges={judges}", make_cases(1))
    await team.send("/answer", BEN)
    await team.tap(await team.send(SUPPLIED, BEN), "Done")
    await team.pass_time(minutes=5)


async def gets_it(team, judge):
    return any(SUPPLIED in card for card in await team.score(judge))


async def test_a_supplier_scores_the_other_answers_and_hears_why_there_are_no_more(team):
    await supply(team, judges=2)

    [card] = await team.score(BEN)

    assert card.startswith("0 of 1 done") and SUPPLIED not in card
    assert "Answers that you supplied go to other judges" in team.last(BEN).text
    assert await gets_it(team, OWNER) and await gets_it(team, CY)
    assert team.json()["state"] == "closed"


async def test_a_supplier_judges_their_answer_when_only_one_other_can(team):
    await supply(team, judges=2)
    team.world.leave(CY, GROUP)

    assert await gets_it(team, BEN) and await gets_it(team, OWNER)
    assert team.json()["state"] == "closed"


async def test_a_supplier_is_spared_when_one_other_judge_is_enough(team):
    await supply(team, judges=1)
    team.world.leave(CY, GROUP)

    assert not await gets_it(team, BEN) and await gets_it(team, OWNER)


async def test_a_supplier_steps_in_when_a_judge_leaves(team):
    await supply(team, judges=2)
    assert not await gets_it(team, BEN)

    team.world.leave(CY, GROUP)
    await team.settle()

    assert await gets_it(team, BEN)


async def test_a_supplier_breaks_a_tie_that_nobody_else_can_and_the_report_says_so(team):
    await supply(team, judges=2)
    await team.score(BEN)
    await team.score(OWNER)
    await team.score(CY, lambda card: RISKY if SUPPLIED in card.text else PASS)

    assert await gets_it(team, BEN)
    assert re.search("1 answer was .*supplied", team.heard(GROUP))
