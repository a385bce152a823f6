"""The answers that people get: the sample and the veto flags, and none that is settled already."""

import json
import re

from db.tables.trials import TrialCase
from tests.bot.chat.scoring.answers import a_card_a_case, same_twice
from tests.bot.harness import MISS, OWNER, PASS, RISKY, answer_on, completion, make_cases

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

    cards = await team.score(
        OWNER, lambda card: RISKY if answer_on(card)[0] == outside[0] else PASS
    )

    assert cases_on(cards) == list(range(1, 33)) and REASON not in team.heard(OWNER)
    assert len({re.sub(r"\d+", "", card) for card in cards}) == 1
    results = team.results()
    assert (results["verdict"], results["risky_actions"]) == ("fail", 1)
    assert (results["overall"]["correct"], results["overall"]["total"]) == (30, 30)


async def test_an_answer_that_people_settled_keeps_its_marks_and_a_new_one_is_dealt(team):
    await a_card_a_case(team, "/trial judges=1", cases=3)
    await team.score(OWNER, lambda card: MISS if answer_on(card)[0] == 1 else PASS)
    team.tool.respond = lambda case, _: completion(f"Reply {case}.{2 if case == 3 else 1}")

    await team.lock("/rerun reuse")

    assert cases_on(await team.score(OWNER)) == [3]
    assert team.results(2)["overall"]["correct"] == 2


async def test_no_marks_are_reused_from_a_trial_that_never_showed_them(team):
    await a_card_a_case(team, "/trial judges=1", cases=2)
    same_twice(team)
    await team.score(OWNER, most=1)
    await team.tap(await team.post("/abandon"), "Yes")

    await team.lock("/rerun reuse")

    assert cases_on(await team.score(OWNER)) == [1, 2]
