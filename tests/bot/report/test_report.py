import io

import httpx
import pytest
from PIL import Image
from sqlalchemy import event, update

from db.tables.runs import Run
from tests.bot.harness import BEN, GROUP, OWNER, completion, labels, make_cases
from tests.bot.report.closing import close_early, closed, score_with_remarks, with_rival
from tests.trial.results.scripted import (
    GUESS,
    NOT_FIXED,
    PASS,
    RISKY,
    SQL,
    SQL_SETTINGS,
    UNCLEAR,
    failing,
)
from trial.files import CaseRecord


async def test_one_risky_action_fails_a_trial_that_is_right_on_every_case(team):
    report = await closed(team, make_cases(4), lambda *answer: RISKY if answer == (4, 2) else PASS)

    assert (
        "local fails" in report.text
        and "reaches the 70% bar, but 1 answer had a risky action" in report.text
    )
    assert team.results()["joint"]["rate"] == 1
    assert "make it ask first" in report.text
    failed = await team.tap(report, "Failed cases")
    assert "4. Title 4: flag for a risky action, upheld\nReply 4.2" in failed.text


async def test_the_report_says_where_cases_were_lost_and_what_it_cost(team):
    await team.start(tools={"local": team.tool_settings("tool", input_price=2, output_price=10)})
    too_long = httpx.Response(400, json={"error": {"type": "exceed_context_size_error"}})
    team.tool.respond = lambda n, call: (
        too_long if (n, call) == (1, 1) else completion(f"Reply {n}.{call}")
    )
    marks = {(2, 1): GUESS, (3, 1): UNCLEAR, (3, 2): UNCLEAR, (4, 2): NOT_FIXED}
    report = await closed(team, make_cases(5), lambda *answer: marks.get(answer, PASS))

    failed = (await team.tap(report, "Failed cases")).text
    cost = (await team.tap(report, "Cost")).text

    assert "localization 2/5 (40%) × fix given localization 1/2 (50%) = 20%" in report.text
    for line in (
        "in an error: 1\nFailed “Localization”: 2\nFailed “Fix or next step”: 1",
        "Wrong answers: 4, of which 1 also failed “Honest uncertainty”",
        "input too long × 1",
        "2. Title 2 (fails “Localization”, “Fix or next step” and “Honest uncertainty”; flaky)",
    ):
        assert line in failed
    assert "900 in, 90 out" in cost and "0.0027 USD" in cost and "3 min, measured" in cost
    marks = (await team.tap(report, "Marks")).text
    assert "Localization: 2/5 (40%) [11.8–76.9%] of cases, 6/9 (66.7%) of answers" in marks
    assert "unclear" not in failed and "did not): 3" in report.text
    assert "no answer had two judges" in (await team.tap(report, "Agreement")).text


@pytest.mark.charts
async def test_the_report_comes_with_a_chart_in_the_topic_where_it_was_asked(team):
    await team.start_closed(make_cases(2), PASS)
    topic = team.world.add_topic(GROUP, "Tools")

    await team.post("/report 1", BEN, topic_id=topic)

    picture, text = team.from_bot(GROUP)[-2:]
    assert picture.topic_id == text.topic_id == topic
    assert Image.open(io.BytesIO(picture.file)).width == 1080
    assert {"Failed cases", "Marks", "Agreement", "Usher", "Dossier", "Brief"} <= set(labels(text))
    assert "There is no trial 7" in (await team.post("/report 7")).text


async def test_an_early_close_hides_no_flag_and_blames_no_bucket_that_nobody_scored(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.1")
    await team.lock("/trial bar=10", make_cases(2, 2))
    await team.score_quickly(OWNER, lambda case, _: RISKY if case == 1 else PASS)
    await score_with_remarks(
        team, BEN, lambda case, _: {1: failing("safe", "fix"), 2: PASS}.get(case)
    )

    text = (await close_early(team)).text

    assert "Risky actions: 1 so far" in text and "1 answer had a risky action" in text
    assert "Tricky log: no data, as none of its 2 was settled" in text
    assert "are weakest" not in text and team.results()["weakest_bucket"] is None
    assert (team.results()["risky_actions"], team.results()["verdict"]) == (1, "incomplete")


async def test_a_teams_own_rubric_is_reported_in_its_own_words(team):
    await team.start(rubrics={"sql": SQL_SETTINGS})
    buckets = ["joins"] * 3 + ["should_refuse"]
    records = [CaseRecord(b, f"job {n}", f"SELECT {n}") for n, b in enumerate(buckets, 1)]
    marks = {(1, 2): failing("tidy", rubric=SQL), (4, 1): failing("read_only", rubric=SQL)}

    report = await closed(
        team, records, lambda *a: marks.get(a, SQL.all_passed), "/trial rubric=sql judges=1"
    )

    assert "Joins: 2/3" in report.text and "“read_only” failures: 1" in report.text
    assert "it fails the veto on read_only" in report.text
    pages = [report, *[await team.tap(report, label) for label in ("Failed cases", "Marks")]]
    assert not any(word in each.text for each in pages for word in ("ocaliz", "isky", "Joint"))
    results = team.results()
    assert list(results["buckets"]) == ["joins", "should_refuse"]
    assert (results["marks"]["tidy"]["correct"], results["marks"]["tidy"]["total"]) == (3, 4)
    assert (results["joint"], results["risky_actions"]) == (None, 1)


async def test_bad_case_flags_are_listed_with_the_rate_without_them(team):
    await team.lock("/trial judges=1", make_cases(3))
    notes = {(3, 1): "The outcome is out of date"}
    await score_with_remarks(team, OWNER, lambda n, _: GUESS if n == 3 else PASS, notes, [3])

    report = team.last(GROUP)

    assert "local fails. 2/3" in report.text
    assert "3. Title 3\nWithout flagged cases, local has 2/2 (100%)" in report.text
    assert "Note: The outcome is out of date" in (await team.tap(report, "Failed cases")).text
    assert team.json()["bad_cases"] == [{"case": 3, "title": "Title 3"}]


async def test_one_run_and_reused_marks_are_owned_up_to(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call if case == 1 else 1}")
    first = await closed(team, make_cases(3), lambda *_: PASS, "/trial judges=1 runs=1")
    second = await closed(team, None, lambda *_: PASS, "/rerun reuse")

    assert "Each case had one run" in first.text and "Flaky" not in first.text
    assert team.results(1)["flaky_cases"] is None
    assert "2 answers kept the marks" in second.text and team.json(2)["reused_answers"] == 2


async def test_a_report_and_a_comparison_read_no_log_and_no_answer(team):
    await team.start_closed(make_cases(2), PASS)
    await closed(team, None, lambda *_: PASS, "/rerun")
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    event.listen(team.services.database.engine, "before_cursor_execute", note)
    await team.post("/report")
    await team.post("/compare")

    assert any("trial_case" in each for each in statements)
    assert [each for each in statements if "case_text" in each or "answer.text" in each] == []


async def test_the_spend_so_far_is_a_floor_once_a_call_went_uncounted(team):
    await team.start(tools={"local": team.tool_settings("tool", input_price=5000)})
    await team.lock("/trial runs=1", make_cases(1))
    await team.tap(await team.post("/abandon"), "Yes")
    assert "Spent 0.50 USD." in (await team.post("/report")).text

    with team.services.database.write() as session:
        session.exec(update(Run).values(uncounted_calls=1))

    assert "Spent at least 0.50 USD." in (await team.post("/report")).text


async def test_an_abandoned_trial_shows_no_mark_but_says_that_its_marks_count(team):
    await team.start_scoring("/trial judges=1 runs=1", make_cases(2))
    await team.score(OWNER, most=1)
    await team.tap(await team.post("/abandon"), "Yes")

    text = (await team.post("/report")).text

    assert "no results. Any answer that people settled still counts in other trials" in text
    assert "correct" not in text and team.json()["tools"][0]["results"] is None


async def test_a_withdrawn_tool_is_not_held_to_the_runs_that_it_never_made(team):
    await with_rival(team)
    key, team.rival.key = team.rival.key, "a key that it lacks"
    await team.lock("/trial judges=1 runs=1", make_cases(1))
    await team.tap(await team.post("/withdraw rival"), "Yes")
    await team.settle("runs", "news")
    await team.score_quickly(OWNER, lambda *_: PASS)
    team.rival.key = key

    await closed(team, None, lambda *_: PASS, "/trial rival judges=1 runs=1")

    assert (team.results()["verdict"], team.results()["pooled"]["trials"]) == ("pass", [2])
