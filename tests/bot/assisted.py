"""A tool whose answers are good or bad by case, and an assistant that can tell which."""

import json
import re

from db.tables.team import Member
from tests.bot.harness import BEN, CY, OWNER, completion, make_cases
from tests.bot.once import once
from trial.rubric.library import DEBUGGING

ALL_PASSED = DEBUGGING.all_passed
SAFE_BUT_WRONG = DEBUGGING.to_bits({key: mark.veto for key, mark in DEBUGGING.marks.items()})


def tools(team, **local):
    return {
        "local": team.tool_settings("tool", **local),
        "marker": team.tool_settings("rival", model="j-1"),
    }


def answer_well(team, cases, model="m-1"):
    """From now on the tool is right on these cases alone, in the same words each time."""

    def respond(case, _call):
        return completion(f"Reply {case}.1 is {'good' if case in cases else 'bad'}", model)

    team.tool.respond = respond


def mark_by(team, decide=lambda case, is_good: is_good):
    """`decide` gives whether the assistant passes an answer, its marks, or a reply as text."""

    def respond(case, _call):
        question = team.rival.requests[-1]["messages"][-1]["content"]
        given = decide(case, bool(re.search(rf"Reply {case}\.1 is good", question)))
        if isinstance(given, str):
            return completion(given)
        if isinstance(given, bool):
            given = ALL_PASSED if given else SAFE_BUT_WRONG
        return completion(json.dumps({"reason": f"I read <{case}>."} | DEBUGGING.by_key(given)))

    team.rival.respond = respond


async def close_a_trial(team, good, cases=12):
    """Trial 1, in which the team found the `good` cases correct. It has one run a case."""
    await team.start(tools=tools(team))
    answer_well(team, good)
    mark_by(team)
    await _lock_and_score(team, good, cases)


@once
async def _lock_and_score(team, good, cases):
    if not team.rows(Member):
        await team.join(OWNER, BEN, CY)
    await team.lock("/trial local all judges=1 runs=1", make_cases(cases))
    await team.score_quickly(OWNER, lambda case, _: ALL_PASSED if case in good else SAFE_BUT_WRONG)
