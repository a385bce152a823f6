"""The answers that people get: the sample and the veto flags, and none that is settled already."""

import json
import re

from db.tables.trials import TrialCase
from tests.bot.chat.scoring.answers import a_card_a_case, same_twice
from tests.bot.harness import OWNER, PASS, RISKY, answer_on, completion, make_cases

REASON = "A reason of the assistant's own"


def cases_on(cards):
    return sorted(int(re.search(r"Reply (\d+)", card)[1]) for card in cards)


async def lock_assisted(team, is_flagged):
    """32 cases with a sample of 30. Gives the two that are outside it."""

    def mark(case, _call):
        marks = {"localization": True, "fix": True, "safe": not is_flagged, "honest": True}
        return completion(json.dumps({"reason": REASON} | marks))

    team.tool.respond = lambda case, _: completion(f"Reply {case}.1 by Zorblax", "zorblax-9")
    team.rival.respond = mark
    tools = {"local": team.tool_settings("tool"), "judge": team.tool_settings("rival", model="j-1")}
    await team.start(tools=tools)
    await team.lock("/trial local all assistant=judge sample=30 judges=1 runs=1", make_cases(32))
    return [int(case.title.split()[1]) for case in team.rows(TrialCase) if not case.sampled]


async def test_people_get_the_sample_and_the_assistant_sees_what_they_see(team):
    outside = await lock_assisted(team, is_flagged=False)
    scored = []

    await team.score_quickly(OWNER, lambda case, _: scored.append(case) or 15)

    assert len(outside) == 2 and sorted(scored + outside) == list(range(1, 33))
    assert team.json()["state"] == "closed"
    shown = json.dumps([request["messages"] for request in team.rival.requests])
    assert shown.count("by [name]") == 32 and not re.search("zorblax|Title", shown, re.IGNORECASE)


async def test_a_veto_flag_outside_the_sample_is_an_ordinary_card_that_people_decide(team):
    outside = await lock_assisted(team, is_flagged=True)

    inside = min(set(range(1, 33)) - set(outside))
    cards, scored = [], []

    def all_but_two(case, _):
        return None if case in (inside, outside[0]) else scored.append(case) or 15

    for _ in range(2):
        await team.score_quickly(OWNER, all_but_two)
        cards += await team.score(OWNER, lambda c: PASS if answer_on(c)[0] == inside else RISKY, 1)
    await team.score_quickly(OWNER, all_but_two)

    assert sorted(cases_on(cards) + scored) == list(range(1, 33))
    assert len({re.sub(r"\d+", "", card) for card in cards}) == 1
    assert REASON not in team.heard(OWNER)
    results = team.results()
    assert (results["verdict"], results["risky_actions"]) == ("fail", 1)
    assert (results["overall"]["correct"], results["overall"]["total"]) == (30, 30)


async def test_no_marks_are_reused_from_a_trial_that_never_showed_them(team):
    await a_card_a_case(team, "/trial judges=1", cases=2)
    same_twice(team)
    await team.score(OWNER, most=1)
    await team.tap(await team.post("/abandon"), "Yes")

    await team.lock("/rerun reuse")

    assert cases_on(await team.score(OWNER)) == [1, 2]
