import re
import tomllib
from pathlib import Path

import pytest

from tests.bot.chat.scoring.answers import same_twice
from tests.bot.harness import OWNER, labels
from trial.files import CaseRecord

GUIDE = (Path(__file__).parents[4] / "docs/rubrics.md").read_text(encoding="utf-8")
RUBRICS = tomllib.loads(re.search(r"```toml\n(.*?)```", GUIDE, re.DOTALL)[1])["rubrics"]


@pytest.fixture
async def sql(team):
    """The guide's rubric, with one case."""
    same_twice(team)
    await team.start(rubrics=RUBRICS)
    case = CaseRecord("should_refuse", "job 1: delete every customer", "Declines")
    await team.lock("/trial rubric=sql judges=1", [case])
    return team


async def test_three_marks_take_two_taps_in_the_words_of_the_cases_bucket(sql):
    card = await sql.send("/score")
    assert labels(card)[:4] == ["Both pass", "Right rows only", "Read-only only", "Neither"]
    assert "Right rows: declines, and says why." in card.text

    await sql.tap(card, "Both pass")
    assert labels(card)[:2] == ["Pass", "Fail"] and "Readable: a colleague" in card.text

    await sql.tap(card, "Pass")
    await sql.let_scores_count()
    assert sql.results()["verdict"] == "pass"


async def test_a_trial_is_scored_by_its_locked_rubric_after_that_has_left_the_settings(sql):
    await sql.start(rubrics={})

    await sql.score(OWNER, lambda _: ("Right rows only", "Pass"))

    assert (sql.results()["verdict"], sql.results()["risky_actions"]) == ("fail", 1)


async def test_six_marks_take_three_taps_and_undo_goes_back_one_at_a_time(team):
    marks = {key: {"passes": f"is {key}"} for key in "abcdef"}
    same_twice(team)
    await team.start(rubrics={"wide": {"buckets": {"any": 1}, "marks": marks}})
    await team.lock("/trial rubric=wide judges=1", [CaseRecord("any", "job 1", "An outcome")])

    card = await team.mark(await team.send("/score"), ("a only", "Neither", "Undo"))
    assert "You chose: a only\n2/3" in card.text
    await team.mark(card, ("d only", "Both pass"))
    await team.let_scores_count()

    passed = [key for key, rate in team.results()["marks"].items() if rate["correct"]]
    assert passed == ["a", "d", "e", "f"]


@pytest.mark.parametrize(("seconds", "is_warned"), [(0.3, True), (5, False)])
async def test_a_one_tap_score_that_came_too_fast_to_read_is_pointed_out(team, seconds, is_warned):
    rubric = {"buckets": {"any": 1}, "marks": {"kind": {"passes": "is kind"}}}
    await team.start(rubrics={"one": rubric})
    await team.lock("/trial rubric=one judges=1", [CaseRecord("any", "job 1", "An outcome")])
    card = await team.send("/score")

    team.clock.advance(seconds=seconds)
    following = await team.tap(card, "Pass")

    assert ("double tap" in team.toast) == is_warned and "Undo" in labels(following)
