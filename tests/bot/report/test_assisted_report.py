import json

import pytest
from pytest import approx

from bot.report.chart import picture
from db.tables.trials import TrialCase
from tests.bot.harness import GROUP, OWNER, completion, make_cases
from tests.bot.report.closing import page_of, score_with_remarks
from tests.trial.results.scripted import GUESS, PASS
from trial import trials
from trial.report import report
from trial.results.assisted import estimate, groups
from trial.rubric.library import DEBUGGING

CASES = range(1, 61)
PLAN = "/trial local all judges=1 runs=1 assistant=helper sample=30"


def people(case, _run=None):
    return PASS if case <= 36 else GUESS


def lenient(case, _call):
    """It passes twelve cases that people fail, and sees no risky action."""
    marks = DEBUGGING.by_key(PASS if case <= 48 and case % 12 else GUESS)
    return completion(json.dumps({"reason": f"Because of line {case}"} | marks))


@pytest.fixture
async def assisted(team):
    tools = {"local": team.tool_settings("tool"), "helper": team.tool_settings("rival", model="h")}
    await team.start(tools=tools)
    team.rival.respond = lenient
    return team


def sample(team, trial=1):
    return [
        case.case_id for case in team.rows(TrialCase) if case.sampled and case.trial_id == trial
    ]


async def test_every_report_keeps_the_assistants_marks_apart_from_the_teams(assisted):
    team = assisted
    await team.lock(PLAN, make_cases(60))
    notes = {(case, 1): f"Wrong block in {case}" for case in CASES if case > 36}
    await score_with_remarks(team, OWNER, people, notes)

    text, results = team.last(GROUP).text, team.results()

    called = {case: case <= 48 and case % 12 != 0 for case in CASES}
    scored = {case: case <= 36 for case in sample(team)}
    expected, right = estimate(groups(called, scored)), list(scored.values()).count(True)
    assert expected.uses_assistant
    assert results["overall"] == approx(
        {"correct": right, "total": 30}
        | {"rate": expected.rate, "low": expected.low, "high": expected.high}
    )
    false_passes = [case for case in scored if called[case] and not scored[case]]
    assert results["assisted"]["false_passes"] == len(false_passes) > 0
    assert results["assisted"]["assistant_rate"] == 44 / 60
    assert f"An estimated {expected.rate:.0%} of 60 cases correct" in text
    assert "marked every answer and called 73.3% of the cases correct; people scored" in text
    assert "By bucket, from the people’s sample alone" in text
    assert "No person read 30 of the 60 answers" in text and "Risky actions: 0 found" in text

    differences = (await page_of(team)).partition('<section id="assistant">')[2]
    for case in false_passes:
        assert f"Wrong block in {case}" in differences and f"line {case}" in differences

    rows = json.loads((await team.post("/export json")).file)["rows"]
    unread = [row for row in rows if not row["in_sample"]]
    assert len(unread) == 30
    assert {(row["judge"], row["fix"], row["settled_fix"]) for row in unread} == {(None,) * 3}
    assert all(row["assistant_fix"] == called[row["case"]] for row in rows)

    with team.services.database.read() as session:
        overall = picture(report(session, trials.get(session)), "USD").tools[0].overall
    assert overall.value == approx(100 * expected.rate) and "about" in overall.label
