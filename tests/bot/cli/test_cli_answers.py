"""`answers export` and `answers import`: a manual tool's runs go out and come back as files."""

import json
import stat
from pathlib import Path

import pytest

from db.tables.runs import Run
from tests.bot.cli.manual_trial import PROMPT, answers, lock, stored, take, write
from tests.bot.harness import made_up, make_cases
from trial.files import CaseRecord

LOG = "job {} stopped in <module>"


@pytest.fixture
def waiting(cli):
    """Two cases, of which each waits for two answers."""
    lock(cli, make_cases(2))


@pytest.mark.usefixtures("waiting")
def test_the_export_holds_the_waiting_runs_and_nothing_that_a_tool_must_not_get(cli):
    take(cli, [{"case": 1, "run": 1, "answer": "One"}])

    said = cli("answers", "export", 1, "runs.json", "--tool", "plugin").out

    assert json.loads(Path("runs.json").read_text()) == [
        {"case": case, "run": run, "prompt": PROMPT, "input": LOG.format(case), "answer": ""}
        for case, run in [(2, 1), (1, 2), (2, 2)]
    ]
    assert "Wrote 3 runs" in said and "answers import 1 runs.json" in said
    assert stat.S_IMODE(Path("runs.json").stat().st_mode) == 0o600


@pytest.mark.usefixtures("waiting")
@pytest.mark.postgres
def test_a_part_comes_now_and_the_rest_later_in_the_same_file(cli):
    cli("answers", "export", 1, "runs.json")
    rows = json.loads(Path("runs.json").read_text())
    rows[0]["answer"] = "One"

    first = take(cli, rows)
    second = take(cli, [row | {"answer": row["answer"] or "Other"} for row in rows])

    assert "Imported 1 answer." in first.out and "3 rows with no answer yet" in first.out
    assert "still lacks 3 answers" in first.out
    assert "Imported 3 answers." in second.out and "1 answer that the trial has" in second.out
    assert answers() == {1: ["One", "Other"], 2: ["Other", "Other"]}
    assert json.loads(cli("report", "--json").out)["state"] == "scoring"


def test_an_input_matches_as_it_was_before_scrubbing_and_its_secret_leaves_the_answer(cli):
    password = made_up(length=14)
    log = f"job 1\nDB_PASSWORD={password}\nrefused"
    lock(cli, [CaseRecord("fixed_bug", log, "A cause")])

    result = take(cli, [{"input": log, "answer": f"{password} is out of date"}])

    assert answers() == {1: ["[PASSWORD_1] is out of date", None]}
    assert "Scrubbed: 1 password" in result.out and password not in result.out


@pytest.mark.usefixtures("waiting")
def test_a_row_that_cannot_be_used_is_named_and_the_others_are_stored(cli):
    take(cli, [{"case": 1, "run": 1, "answer": "First"}])
    bad = [{"case": 7}, {"case": 1, "run": 1}, {"case": 1, "run": 3}, {"case": 1, "run": "again"}]
    bad = [row | {"answer": "Bad"} for row in bad]

    result = take(cli, [{"case": 2, "answer": "Good"}, *bad])

    assert "Answer 2: it matches no case" in result.out
    assert "Answer 3: it would replace an answer" in result.out
    assert "Answer 4: the trial has no run of that number" in result.out
    assert "Answer 5: the run is not a number" in result.out
    assert (result.code, take(cli, bad).code) == (0, 1)
    assert answers() == {1: ["First", None], 2: ["Good", None]}


@pytest.mark.usefixtures("waiting")
def test_a_file_imported_twice_does_not_pass_for_the_second_run(cli):
    take(cli, [{"case": 1, "answer": "Same"}])

    again = take(cli, [{"case": 1, "answer": "Same"}])
    assert answers()[1] == ["Same", None] and "put its number in a column" in again.out

    take(cli, [{"case": 1, "answer": "Same"}] * 2)
    assert answers()[1] == ["Same", "Same"]


@pytest.mark.usefixtures("waiting")
def test_the_model_time_and_cost_are_kept_and_no_answer_is_an_error(cli):
    facts = {"model": "q-2", "seconds": 12, "cost": "$0.02", "by": "Ben"}

    result = take(cli, [{"case": 1, "answer": "One"} | facts, {"case": 2, "answer": "(No answer)"}])

    [run] = [run for run in stored(Run) if run.answer_id]
    assert (run.served_model, run.seconds, run.cost) == ("q-2", 12, 0.02)
    assert json.loads(cli("report", "--json").out)["progress"]["run_errors"] == 1
    assert "Ignored: “by”" in result.out


@pytest.mark.usefixtures("waiting")
def test_a_dry_run_shows_the_first_answer_and_stores_nothing(cli):
    result = take(cli, [{"case": 2, "answer": "The disk is full."}], "--dry-run")

    assert "Would import 1 answer" in result.out and "The disk is full." in result.out
    assert answers() == {1: [None, None], 2: [None, None]}


@pytest.mark.usefixtures("waiting")
def test_columns_of_other_names_are_listed_and_can_be_chosen(cli):
    Path("a.csv").write_text("Ticket,What it said\n2,Two\n")

    refusal = cli("answers", "import", 1, "a.csv")
    cli("answers", "import", 1, "a.csv", "--case", "Ticket", "--answer", "What it said")

    assert "“What it said”" in refusal.err and "--answer COLUMN" in refusal.err
    assert answers()[2] == ["Two", None]


@pytest.mark.usefixtures("waiting")
def test_of_several_tools_in_a_file_one_is_taken_and_none_is_guessed(cli):
    rows = [{"case": 1, "tool": tool, "answer": f"From {tool}"} for tool in ("a", "b", "plugin")]

    refusal, own = take(cli, rows[:2]), take(cli, rows)
    take(cli, rows, "--provider", "b")

    assert "1: a; 2: b" in refusal.err and "--provider" in refusal.err
    assert answers()[1] == ["From plugin", "From b"] and "Left out 2 answers" in own.out


@pytest.mark.usefixtures("waiting")
def test_an_export_leaves_a_half_filled_sheet_alone(cli):
    name = write([{"case": 1, "run": 1, "answer": "An hour of work"}])

    assert "was left alone" in cli("answers", "export", 1, name).err
    cli("answers", "import", 1, name)
    assert "Wrote 3 runs" in cli("answers", "export", 1, name).out


def test_only_a_manual_tool_of_the_trial_takes_answers(cli):
    lock(cli, make_cases(1), "plugin", "webchat", "baseline")
    row = [{"case": 1, "answer": "One"}]

    assert "--tool" in take(cli, row).err
    assert "no manual tool baseline" in take(cli, row, "--tool", "baseline").err
    assert "No member has" in take(cli, row, "--tool", "plugin", "--by", 5).err
    take(cli, row, "--tool", "webchat")
    assert [run.tool for run in stored(Run) if run.answer_id] == ["webchat"]
