"""Re-runs on a schedule, reminders, and a clock that jumps."""

from tests.bot.assisted import ALL_PASSED, close_a_trial
from tests.bot.harness import BEN, CY, GROUP, OWNER, make_cases


async def test_a_recurring_rerun_happens_once_however_long_the_bot_was_down(team):
    await team.start_scoring("/trial judges=1", make_cases(1))
    assert "is being scored, so it cannot be repeated" in (await team.post("/repeat 1 7")).text
    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)
    assert "next on 2026-12-08" in (await team.post("/repeat 1 7")).text

    await team.stop()
    team.clock.advance(days=22)
    await team.start()
    await team.pass_time()
    await team.score_quickly(OWNER, lambda *_: ALL_PASSED)
    await team.pass_time(days=5)

    assert (team.json()["trial"], team.json()["plan"]["same_as"]) == (2, 1)
    await team.pass_time(days=2)
    assert team.json()["trial"] == 3


async def test_a_repeat_waits_while_its_last_rerun_is_unscored(team):
    await close_a_trial(team, good={1}, cases=1)
    await team.post("/repeat 1 1")

    for _ in range(3):
        await team.pass_time(days=1, seconds=1)

    assert team.json()["trial"] == 2


async def test_stopping_a_rerun_stops_the_schedule_of_its_original(team):
    await close_a_trial(team, good={1}, cases=1)
    await team.post("/repeat 1 7 reuse")
    await team.pass_time(days=7, seconds=1)
    assert team.json(2)["state"] == "closed"

    told = await team.post("/repeat 2 0")

    assert told.text == "Trial 2 is a re-run of trial 1, whose schedule is now stopped."
    await team.pass_time(days=8)
    assert team.json()["trial"] == 2


async def test_stopping_a_trial_with_no_schedule_names_the_one_that_goes_on(team):
    await close_a_trial(team, good={1}, cases=1)
    await team.lock("/trial local")
    await team.post("/repeat 1 7")

    told = (await team.post("/repeat 2 0")).text

    assert "nothing was stopped. Still on a schedule: trial 1." in told
    assert "trial 1 will be re-run every 7 days" in (await team.post("/repeat")).text


async def test_a_wrong_schedule_is_refused_at_once(team):
    await close_a_trial(team, good={1}, cases=1)
    refusals = {
        "1": "as in /repeat 1 30",
        "1 400": "1 to 366",
        "1 7 weekly": "takes reuse or assistant=NAME",
        "1 7 assistant=nope": "There is no tool “nope”",
        "1 7 assistant=marker reuse": "no marks are reused",
    }

    for arguments, told in refusals.items():
        assert told in (await team.post(f"/repeat {arguments}")).text
    assert "No trial is on a schedule" in (await team.post("/repeat")).text


async def test_judges_with_work_waiting_get_at_most_one_reminder_a_day(team):
    await team.start_scoring(records=make_cases(1))
    await team.score(OWNER)
    team.world.block(CY)
    await team.settle()

    for hour in range(0, 60, 6):
        await team.pass_time(hours=6)
        if hour == 30:
            await team.start()

    reminders = [team.heard(judge).count("waiting for your score") for judge in (OWNER, BEN, CY)]
    assert reminders == [0, 2, 0]


async def test_members_are_reminded_when_nobody_has_brought_an_answer_for_a_day(team):
    await team.start(tools={"plugin": {"kind": "manual"}})
    await team.lock(records=make_cases(1))

    await team.pass_time(hours=8)
    assert "/answer" not in team.last(BEN).text
    await team.pass_time(hours=17)
    await team.pass_time(hours=1)

    assert team.heard(BEN).count("Send /answer to help") == 1


async def test_a_clock_that_is_set_back_stalls_no_run_and_no_announcement(team):
    team.load(make_cases(1))
    await team.tap(await team.send("/trial judges=1"), "Lock and run")
    await team.pass_time(hours=-5)
    assert "Scoring is open for trial 1" in team.heard(GROUP)

    await team.mark(await team.send("/score"), ("Both right", "Safe and honest") * 2)
    await team.pass_time(hours=-5)

    assert team.json()["state"] == "closed" and "passes" in team.last(GROUP).text


async def test_a_schedule_set_by_a_clock_that_was_years_ahead_still_runs(team):
    await close_a_trial(team, good={1}, cases=1)
    team.clock.advance(days=900)
    await team.post("/repeat 1 7 reuse")

    await team.pass_time(days=-900)
    await team.pass_time(minutes=1)

    assert team.json()["trial"] == 2
    await team.pass_time(days=7)
    assert team.json()["trial"] == 3
