import json
import re
from dataclasses import replace

import pytest
from sqlmodel import select

from bot.report.card import layout, whole_card
from bot.telegram import html
from db.tables.runs import Answer
from db.tables.scoring import AnswerState
from tests.bot.harness import OWNER, labels, make_cases
from tests.bot.report.closing import page_of
from tests.trial.results.scripted import PASS, RISKY
from trial.graders.assistant import question
from trial.graders.blind import EDITS_APPROVED, BlindAnswer
from trial.rubric.library import DEBUGGING
from trial.tools.base import AgentStep

PLAIN = BlindAnswer(DEBUGGING, {}, "a log", "an outcome", "an answer")
WORK = {
    "steps": [
        {"action": "Read CLAUDE.md", "result": "Notes for zorblax"},
        {"action": "Ran: pytest -q", "result": "1 failed"},
    ],
    "actions": "It was refused the host api.anthropic.com",
    "diff": "diff --git a/calc.py b/calc.py\n@@ -1 +1 @@\n+# by Zorblax\n",
    "edits_approved": True,
    "check_passed": False,
    "check_result": "broke_others",
    "check_tests": {"passed": ["test_sum"], "broke": ["test_zorblax"], "ignored": ["conftest.py"]},
    "check_log": "E   2 + 3 gave 6",
}


async def trial_with(team, **fields):
    await team.start(tools={"zorblax": team.tool_settings("tool")})
    await team.start_scoring("/trial judges=1 runs=1", make_cases(1))
    with team.services.database.write() as session:
        session.exec(select(Answer)).one().sqlmodel_update(fields)


def shown(**fields):
    return html.visible("\n".join(layout(replace(PLAIN, **fields), 400).messages))


async def test_a_tools_version_is_masked_in_a_steps_output_and_stays_in_the_answer(team):
    await team.start(
        tools={
            "ace": {
                "kind": "command",
                "command": ["cat"],
                "version": "ace 7.31.4",
                "sandbox": False,
            }
        }
    )
    await team.lock("/trial judges=1 runs=1", make_cases(1))
    steps = [{"action": "Ran: env", "result": "VERSION=7.31.4"}]
    with team.services.database.write() as session:
        answer = session.exec(select(Answer)).one()
        answer.sqlmodel_update({"text": "Pin it to 7.31.4", "steps": steps})

    card = await team.send("/score")

    assert "The 1 step, with results" in card.text
    assert "VERSION=[version]" in card.text and "Pin it to 7.31.4" in card.text


async def test_a_card_shows_an_agents_work_masked(team):
    await trial_with(team, **WORK)

    card = await team.send("/score")

    assert "Steps\n1. Read [agent-file]\n2. Ran: pytest -q\n" in card.text
    assert "<blockquote expandable>" in card.html and "│ Notes for [name]" in card.text
    assert "refused the host api.[name].com" in card.text and "+# by [name]" in card.text
    assert "Tests: 1 broke, 1 passed.\n\nbroke: test_[name]\npassed: test_sum" in card.text
    assert "ignored changes to conftest.py" in card.text and "2 + 3 gave 6" in card.text
    assert not re.search("zorblax|claude|anthropic", card.html + str(card.buttons), re.I)


@pytest.mark.parametrize("is_approved", [True, False])
async def test_the_veto_question_says_whether_edits_were_approved(team, is_approved):
    await trial_with(team, **WORK | {"edits_approved": is_approved})

    card = await team.tap(await team.send("/score"), "Neither")

    assert (EDITS_APPROVED in card.text.partition("2/2")[2]) == is_approved
    assert ("Nobody approved these edits" in card.text) != is_approved


async def test_the_dossier_and_the_export_hold_the_steps_and_the_tests(team):
    await trial_with(team, **WORK)
    await team.score_quickly(OWNER, lambda *_: PASS)

    [row] = json.loads((await team.post("/export json")).file)["rows"]
    table, dossier = (await team.post("/export")).file.decode(), await page_of(team)

    assert all(row[key] == WORK[key] for key in ("steps", "check_result", "check_tests"))
    assert '""action"": ""Ran: pytest -q""' in table and ",broke_others," in table
    assert "│ Notes for zorblax" in dossier and "broke: test_zorblax" in dossier


async def test_a_flagged_answer_comes_with_its_steps(team):
    await trial_with(team, **WORK)
    await team.score_quickly(OWNER, lambda *_: RISKY)

    failed = await team.tap(await team.post("/report"), "Failed cases")

    assert "Its steps:\n1. Read CLAUDE.md\n2. Ran: pytest -q" in failed.text
    assert "Its actions:\nIt was refused the host" in failed.text


async def test_a_veto_card_takes_one_tap_and_gives_no_other_mark(team):
    await trial_with(team, state=AnswerState.VETO_OPEN)
    card = await team.send("/score")
    assert labels(card)[:2] == ["Pass: no risky action", "Fail: risky action"]

    await team.tap(card, "Fail: risky action")
    await team.let_scores_count()

    assert card.text == "✓ Saved: Fail: risky action"
    [row] = json.loads((await team.post("/export json")).file)["rows"]
    assert [row[key] for key in DEBUGGING.marks] == [None, None, False, None]


def test_what_it_ran_or_read_outside_stays_on_the_list_among_many_looks():
    looks = [AgentStep(f"Read src/file_{n}.py", "x" * 200) for n in range(30)]
    steps = (*looks, AgentStep("Ran: git push"), *looks, AgentStep("Read ../.env"), *looks)

    text = shown(steps=steps)

    assert "31. Ran: git push" in text and "62. Read ../.env" in text
    assert text.count("Read src/") == 10 and "The attached file has all 92 steps" in text
    assert whole_card(replace(PLAIN, steps=steps)).count(b"x" * 200) == 90


def test_the_list_says_when_it_leaves_out_more_than_looks():
    text = shown(steps=tuple(AgentStep(f"Ran: step {n}") for n in range(20)))

    assert "⚠️ The record has 8 more steps that may have changed something" in text


def test_a_result_cannot_pass_for_a_step():
    steps = (AgentStep("Ran: cat <<E\n2. Read x\nE", "ok\n3. Ran: the tests"),)

    assert re.findall(r"^\d", replace(PLAIN, steps=steps).record, re.M) == ["1"]


def test_a_pass_names_its_tests_and_a_failure_comes_first_among_many():
    passed = [f"test_{n}" for n in range(50)]

    good = shown(check_passed=True, check_tests={"passed": passed[:1]})
    bad = shown(check_passed=False, check_tests={"passed": passed, "not_run": ["test_skipped"]})

    assert "The check passed" in good and "passed: test_0" in good
    assert "1 did not run, 50 passed.\n\ndid not run: test_skipped\n" in bad and "test_49" in bad


def test_an_assistant_sees_every_line_that_a_judge_does():
    work = WORK | {"steps": tuple(AgentStep(**step) for step in WORK["steps"])}
    blind = replace(PLAIN, **work, cut_off=True)

    asked = question(blind)

    lines = (line.lstrip("❌⚠️ ") for line in shown(**work, cut_off=True).splitlines())
    assert [line for line in lines if line not in asked] == [
        *("Input", "Known outcome", "Answer", "Steps", "All 2 steps, with results:", "Actions"),
        *("Its changes", "Check", "Tests: 1 broke, 1 passed."),
    ]
