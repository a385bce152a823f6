from tests.bot.harness import completion, make_cases
from tests.bot.once import once


def same_twice(team):
    """Both runs of a case give the same words, so each case is one card."""
    team.tool.respond = lambda case, call: completion(f"Reply {case}.1")


@once
async def a_card_a_case(team, command="/trial", cases=1):
    same_twice(team)
    await team.lock(command, make_cases(cases))
