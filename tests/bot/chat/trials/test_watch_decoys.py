import re

from db.tables.trials import WatchRun
from tests.bot.assisted import ALL_PASSED, answer_well, mark_by, tools
from tests.bot.harness import OWNER, make_cases

NEGATIVES = set(range(3, 15))


async def test_negatives_that_would_share_an_answer_are_not_each_others_decoys(team):
    await team.start(tools=tools(team))
    answer_well(team, range(1, 15))
    await team.lock("/trial local all judges=1 runs=1", make_cases(2, 0, 12))
    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)
    await team.post("/repeat 1 7 assistant=marker")

    def fits(case, is_good):
        given_to = int(re.search(r"Reply (\d+)\.", str(team.rival.requests[-1]))[1])
        return is_good or {case, given_to} <= NEGATIVES

    mark_by(team, fits)
    await team.pass_time(days=7, seconds=1)
    await team.settle("runs", "news")

    [run] = team.rows(WatchRun)
    assert (run.result["decoys"], run.result["decoys_passed"]) == (10, 0)
