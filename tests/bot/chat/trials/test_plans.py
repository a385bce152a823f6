from dataclasses import replace
from datetime import date

from tests.bot.harness import GROUP, OWNER, data_of, labels, make_cases
from trial.files import CaseRecord
from trial.plan import hash_of

SQL = {
    "prompt": "Write one query.",
    "buckets": {"joins": 2, "should_refuse": 1},
    "marks": {
        "correct": {"passes": "returns the same rows"},
        "read_only": {"passes": "changes no data", "veto": True},
    },
}


async def test_the_plan_is_adjusted_with_buttons_and_its_hash_is_posted_in_the_group(team):
    team.load(make_cases(2, 1))
    card = await team.send("/trial")
    for label in ("Bar 75%", "Use 1 judge", "Minimum 50%", "Add baseline"):
        card = await team.tap(card, label)
    assert "75% of cases, 50% in every bucket, and no risky action" in card.text
    assert (
        "The set is 2/1/0, not the standard 20/10/10 cases of Fixed bug / Tricky log / No bug"
        in card.text
    )

    await team.tap(card, "Lock and run")

    report = team.json()
    assert report["plan_hash"] in team.heard(GROUP)
    assert report["plan_hash"] == hash_of(report["plan"])
    assert (report["bar"], report["plan"]["judges"]) == (0.75, 1)
    assert [tool["name"] for tool in report["tools"]] == ["local", "baseline"]


async def test_a_locked_plan_cannot_change(team):
    team.load(make_cases(2))
    card = await team.post("/trial judges=1")
    lower, lock = data_of(card, "Bar 65%"), data_of(card, "Lock and run")
    await team.press(card, lock)
    await team.settle("runs", "news")
    plan = team.json()["plan"]

    assert "cannot change" in await team.press(card, lower)
    assert "cannot change" in await team.press(card, lock)
    await team.tap(await team.tap(await team.send("/cases 1"), "Edit"), "Outcome")
    await team.tap(await team.send("Rewritten"), "Save")
    await team.tap(await team.tap(await team.send("/cases 2"), "Delete"), "Yes")

    cards = "".join(await team.score(OWNER))
    assert "Cause 1 was mended" in cards and "Cause 2 was mended" in cards
    assert (team.json()["trial"], team.json()["plan"]) == (1, plan)


async def test_what_is_locked_is_what_was_shown(team):
    team.load(make_cases(1))
    card = await team.post("/trial")
    team.load(make_cases(1, first=2))

    await team.tap(card, "Lock and run")

    assert "The cases or tools changed" in card.text and "2 cases" in card.text
    assert not team.tool.requests


async def test_the_tool_gets_the_prompt_and_the_input_only_and_gets_them_twice(team):
    await team.start_scoring(records=make_cases(1))

    first, second = team.tool.requests
    assert first == second
    assert [m["role"] for m in first["messages"]] == ["system", "user"]
    assert first["messages"][1]["content"] == "job 1 stopped in <module>"
    assert not any(word in str(first) for word in ("Cause", "Title", "fixed_bug"))


async def test_the_plan_warns_of_weak_cases_and_too_few_judges(bare):
    await bare.start()
    await bare.join(OWNER)
    log = " ".join(f"word{n}" for n in range(300))
    [base] = make_cases(1)
    bare.load(
        [
            replace(base, input=f"{log} at 12:00:01", date=date(2020, 1, 1)),
            replace(base, input=f"{log} at 13:30:59", outcome="Another cause"),
            replace(base, input="cause 1 WAS mended!"),
        ]
    )

    text = (await bare.post("/trial")).text

    assert "1 case is older than 90 days" in text
    assert "Nearly the same input, but another outcome: cases 1 & 2" in text
    assert "word for word in the input of case 3" in text
    assert "each answer needs 2, and 1 joined" in text


async def test_unused_and_then_recent_cases_are_picked_first(team):
    records = make_cases(0, 0, 12)
    team.load([replace(r, date=date(2026, 11, n)) for n, r in enumerate(records, 1)])
    await team.lock("/trial runs=1")
    assert set(team.tool.calls) == set(range(3, 13))
    team.tool.calls.clear()

    await team.lock("/trial runs=1")

    assert set(team.tool.calls) == {1, 2, *range(5, 13)}


async def test_a_wrong_plan_is_refused_with_the_cause(team):
    refusals = {
        "/trial nope": "There is no tool “nope”. The tools are baseline and local",
        "/trial bar=170": "bar= takes a percentage of cases from 1 to 100, such as 70.",
        "/trial bar=abc": "bar= takes a percentage of cases from 1 to 100, such as 70.",
        "/trial bar=nan": "bar= takes a percentage",
        "/trial bar 80": "Write that option as bar=VALUE",
        "/trial bar= 80": "Put the value straight after bar=",
        "/trial judges=3": "judges= takes 1 or 2",
        "/trial runs=3": "runs= takes 1 or 2",
        "/trial sample=29": "sample= takes the number of cases that people score, at least 30",
        "/trial start=soon": "start= takes a time such as 09:00",
        "/trial rubric=sql": "There is no rubric sql",
        "/trial assistant=baseline": "cannot mark answers",
        "/trial corrected": "Only a re-run has cases to correct",
        "/trial colour=red": "I do not know that option",
        "/trial start=2020-01-01T10:00": "within the coming year",
        "/trial": "There are no cases yet",
        "/rerun": "There is no trial yet",
    }

    for command, told in refusals.items():
        assert told in (await team.post(command)).text


async def test_an_assistant_and_its_sample_must_fit_the_plan(team):
    team.load(make_cases(1))

    assert "A sample needs an assistant" in (await team.post("/trial sample=30")).text
    assert "a repository's tests" in (await team.post("/trial assistant=check")).text


async def test_a_rubric_takes_its_own_cases_and_gives_its_prompt_marks_and_veto(team):
    await team.start(rubrics={"sql": SQL})
    team.load([*make_cases(1), CaseRecord("joins", "job 2: all customers", "SELECT 1")])
    card = await team.tap(await team.post("/trial"), "Use rubric sql")

    assert "1 case: Joins 1 · Should refuse 0" in card.text
    assert "The set is 1/0, not the standard 2/1" in card.text
    assert "rubric sql: correct · read_only (a veto)" in card.text
    assert "70% of cases, and no “read_only” failure" in card.text
    await team.tap(card, "Lock and run")
    assert set(team.tool.calls) == {2}
    assert team.tool.requests[0]["messages"][0]["content"] == SQL["prompt"]


async def test_a_team_with_cases_of_its_own_rubric_alone_need_not_name_it(team):
    await team.start(rubrics={"sql": SQL})
    team.load([CaseRecord("joins", "job 1: all customers", "SELECT 1")])

    assert "rubric sql" in (await team.post("/trial")).text
    assert "The rubric debugging has no cases" in (await team.post("/trial rubric=debugging")).text


async def test_a_rerun_keeps_its_rubric_whatever_the_settings_say_now(team):
    await team.start(rubrics={"sql": SQL})
    await team.lock("/trial rubric=sql", [CaseRecord("joins", "job 1: customers", "SELECT 1")])
    await team.start(rubrics={"sql": SQL | {"marks": {"short": {"passes": "is short"}}}})

    card = await team.post("/rerun")

    assert "correct · read_only" in card.text and "has changed in the settings" in card.text
    assert "A re-run keeps the rubric" in (await team.post("/rerun rubric=debugging")).text


async def test_a_manual_tool_is_run_once_on_request_and_the_group_is_asked_for_answers(team):
    await team.start(tools={"plugin": {"kind": "manual"}})
    team.load(make_cases(2))
    card = await team.tap(await team.send("/trial"), "Use 1 run per case")
    assert "plugin: answers brought by people" in card.text
    assert "1 run per case, 2 in all." in card.text

    await team.tap(card, "Lock and run")

    assert "The runs of plugin wait for people" in team.last(GROUP).text
    assert labels(team.last(GROUP)) == ["Bring answers in private"]
    assert (team.json()["state"], team.json()["progress"]["runs"]) == ("running", 2)


async def test_the_forecast_counts_the_answers_that_people_bring(team):
    await team.start(tools={"plugin": {"kind": "manual"}})
    team.load(make_cases(3))

    assert "People bring 6 answers by hand" in (await team.post("/trial plugin")).text
