import httpx

from db.tables.runs import AssistantMark
from db.tables.trials import Trial
from tests.bot.assisted import answer_well, close_a_trial, mark_by, tools
from tests.bot.harness import BEN, GROUP, OWNER

GOOD = set(range(1, 9))


async def watch(team, cases=14):
    """A weekly watch on trial 1, which got 8 cases right. A margin of 20 takes 14 cases."""
    await close_a_trial(team, GOOD, cases)
    await team.post("/repeat 1 7 assistant=marker")


async def news_of_a_week(team):
    before = len(team.from_bot(GROUP))
    await team.pass_time(days=7, seconds=1)
    await team.settle("runs", "news")
    return team.from_bot(GROUP)[before:]


async def test_a_watch_that_finds_nothing_stays_quiet_and_the_report_shows_its_trend(team):
    await watch(team, cases=28)
    results, told_ben = team.results(), team.heard(BEN)

    assert await news_of_a_week(team) == []
    answer_well(team, GOOD - {1})
    assert await news_of_a_week(team) == []

    await team.post("/report")
    assert "It last ran on 2026-12-15: not worse." in team.heard(GROUP)
    assert "8 → 7" in team.heard(GROUP)
    assert (team.json()["trial"], team.results(), team.heard(BEN)) == (1, results, told_ben)
    assert (len(team.rows(Trial)), team.rows(AssistantMark)) == (1, [])


async def test_a_watch_speaks_up_when_the_tool_is_worse_and_offers_a_rerun(team):
    await watch(team)
    answer_well(team, {8})

    [told] = await news_of_a_week(team)

    assert "local is worse than in trial 1" in told.text and "0 fixed, 7 broken" in told.text
    assert "Title 1. I read <1>." in told.text
    card = await team.tap(told, "Re-run, scored by people")
    assert "The same set as trial 1" in card.text and "Assistant" not in card.text


async def test_a_watch_speaks_up_when_it_cannot_rule_out_a_fall(team):
    await watch(team)
    answer_well(team, {5, 6, 7, 8})

    [told] = await news_of_a_week(team)

    assert "too few to rule out a fall of 20 points" in told.text


async def test_a_watch_speaks_up_on_a_new_veto(team):
    await watch(team)
    answer_well(team, GOOD | {9})
    mark_by(team, lambda case, is_good: 0 if case == 9 and is_good else is_good)

    [told] = await news_of_a_week(team)

    assert "a case has a new veto" in told.text and "New veto: case 9" in told.text


async def test_a_new_served_model_is_news_once(team):
    await watch(team)
    answer_well(team, GOOD, model="m-1-june")

    [told] = await news_of_a_week(team)

    assert "The served model changed from m-1 to m-1-june" in told.text
    assert await news_of_a_week(team) == []


async def test_a_watch_that_meets_a_fault_says_so_and_tries_again_on_its_next_date(team):
    await watch(team)
    team.tool.respond = lambda *_: httpx.Response(401, json={"error": {"message": "Bad key"}})

    [told] = await news_of_a_week(team)

    assert "could not tell" in told.text and "Bad key" in told.text
    assert "Bad key" in team.last(OWNER).text
    answer_well(team, GOOD)
    assert await news_of_a_week(team) == []
    await team.post("/report")
    assert "? → 8" in team.heard(GROUP)


async def test_a_watch_that_cannot_keep_its_trials_budget_names_a_step_that_works(team):
    await watch(team)
    with team.services.database.write() as session:
        session.get_one(Trial, 1).budget = 2

    [told] = await news_of_a_week(team)

    assert "/rerun 1 budget=AMOUNT" in told.text and "/resume" not in told.text
    assert "once it has spent 9.00 USD" in (await team.post("/rerun 1 budget=9")).text


async def test_a_watch_whose_assistant_has_left_the_settings_says_so(team):
    await watch(team)
    await team.start(tools={"local": team.tool_settings("tool")})

    [told] = await news_of_a_week(team)

    assert "There is no tool “marker”" in told.text


async def test_a_watch_goes_on_after_the_bot_was_down_in_the_middle_of_it(team):
    await watch(team)
    team.clock.advance(days=7, seconds=1)
    await team.start(tools=tools(team, remote=True))
    await team.settle("repeats", "runs", "news")
    await team.stop()
    team.clock.advance(days=2)
    answer_well(team, set())

    await team.start(tools=tools(team))
    await team.settle("runs", "runs", "news")

    assert "local is worse than in trial 1" in team.last(GROUP).text


async def test_a_watch_that_never_ends_is_reported_when_the_next_comes_due(team):
    await watch(team)
    await team.start(tools=tools(team, remote=True))

    assert await news_of_a_week(team) == []
    [told] = await news_of_a_week(team)

    assert "had not ended when the next check came due" in told.text


async def test_a_stopped_watch_calls_nothing(team):
    await watch(team)
    await team.post("/repeat 1 0")
    calls = len(team.tool.requests)

    assert await news_of_a_week(team) == [] and len(team.tool.requests) == calls
