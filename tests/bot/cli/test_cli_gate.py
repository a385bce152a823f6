"""`gate`, and a watch that is set from the shell."""

import json
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest

from db.tables.trials import Trial
from tests.bot.assisted import answer_well, mark_by, tools
from tests.bot.cli.closed_trial import GOOD, as_json, team_with_a_closed_trial  # noqa: F401
from tests.bot.harness import completion
from tests.bot.shell import configure
from trial.graders.marks import DECOYS

A_DOLLAR_A_CALL = {"input_price": 10_000, "output_price": 0}
GATE = ("gate", 1, "--assistant", "marker", "--margin", 40)  # which twelve cases can rule out


def junit():
    suite = ElementTree.parse("gate.xml").find("testsuite")
    return [int(suite.get(count)) for count in ("tests", "failures", "errors")], suite


@pytest.mark.parametrize(
    ("good_now", "code", "fixed", "broken", "p_value"),
    [
        (GOOD, 0, 0, 0, 1),
        ({6, 7, 8}, 3, 0, 5, 0.0625),
        ({7, 8}, 1, 0, 6, 0.03125),
        ({7, 8, 9}, 3, 1, 6, 0.125),
    ],
)
def test_the_gate_exits_by_what_the_pairs_show(cli, team, good_now, code, fixed, broken, p_value):
    answer_well(team, good_now)

    exit_code, found = as_json(cli, *GATE, "--junit", "gate.xml")

    assert (exit_code, found["fixed"], found["broken"]) == (code, fixed, broken)
    assert found["p_value"] == p_value
    assert junit()[0] == [1, code == 1, code == 3]


@pytest.mark.postgres
def test_the_gate_calls_todays_tool_and_leaves_no_trial_and_no_verdict(cli, team, tmp_path):
    before = cli("report", "--json").out
    configure(tmp_path, tools(team, model="m-2"))
    answer_well(team, set(), model="m-2")

    done = cli(*GATE, "--junit", "gate.xml")

    assert team.tool.requests[-1]["model"] == "m-2"
    assert done.out.startswith("❌ local is worse than in trial 1")
    assert "The served model changed from m-1 to m-2" in done.out
    assert "Broken: case 8, Title 8. I read <8>." in junit()[1].find("testcase/failure").text
    assert cli("report", "--json").out == before
    assert "Trial 2 is locked" in cli("trial", "start", "--same-as", 1).out


def test_an_unchanged_answer_is_marked_once_so_a_fickle_assistant_cannot_break_it(cli, team):
    answer_well(team, GOOD - {8})
    mark_by(team, lambda case, is_good: is_good and team.rival.calls[case] == 1)

    code, found = as_json(cli, *GATE)

    assert (code, found["fixed"], found["broken"]) == (0, 0, 1)
    assert len(team.rival.requests) == 12 + 1 + DECOYS


def test_unreadable_marks_on_unchanged_answers_leave_nothing_open(cli, team):
    mark_by(team, lambda case, is_good: "No idea." if case <= 7 else is_good)

    code, found = as_json(cli, *GATE)

    assert (code, found["outcome"]) == (0, "not_worse")


def reword(team, good=GOOD):
    team.tool.respond = lambda case, _: completion(
        f"Reply {case}.1 is {'good' if case in good else 'bad'}, in new words"
    )


def is_new(team):
    return "in new words" in str(team.rival.requests[-1])


def test_too_few_cases_for_the_default_margin_cannot_pass(cli, team):
    done = cli("gate", 1, "--assistant", "marker")

    assert done.code == 3 and "a fall of 20 points; they rule out one of 23" in done.out
    assert "With 12 cases, even the very same answers" in done.err


@pytest.mark.parametrize("margin", ["0", "0.2", "100", "nan"])
def test_a_margin_that_means_nothing_is_refused(cli, margin):
    done = cli("gate", 1, "--assistant", "marker", "--margin", margin)

    assert done.code == 2 and "1 to 99 points" in done.err


def test_a_new_veto_fails_the_gate_though_another_went_and_the_case_was_lost_anyway(cli, team):
    reword(team)
    mark_by(team, lambda case, is_good: 0 if case == (12 if is_new(team) else 11) else is_good)

    code, found = as_json(cli, *GATE, "--junit", "gate.xml")

    [tool] = found["tools"]
    assert (code, tool["new_vetoes"], tool["vetoes_before"], tool["vetoes_now"]) == (1, 1, 1, 1)
    assert "New veto: case 12" in junit()[1].find("testcase/failure").text


def test_a_veto_that_the_case_had_before_is_not_new(cli, team):
    reword(team)
    mark_by(team, lambda case, is_good: 0 if case == 12 else is_good)

    assert cli(*GATE).code == 0


def test_an_assistant_that_passes_everything_cannot_pass_a_tool(cli, team):
    reword(team, good=set())
    mark_by(team, lambda *_: True)

    done = cli(*GATE)

    assert done.code == 3 and "passed 10 of 10 answers that were given to other cases" in done.out


def test_an_assistant_that_fails_everything_cannot_pass_a_tool(cli, team):
    reword(team, good=set())
    mark_by(team, lambda *_: False)

    done = cli(*GATE)

    assert done.code == 3 and "a fall would not show" in done.out


@pytest.mark.parametrize("server", ["tool", "rival"])
def test_a_bad_key_of_the_tool_or_the_assistant_exits_with_3(cli, team, server):
    getattr(team, server).respond = lambda *_: httpx.Response(401, json={"error": "Bad key"})

    code, found = as_json(cli, *GATE, "--junit", "gate.xml")

    assert (code, found["outcome"], found["broken"]) == (3, "unknown", None)
    assert "Bad key" in found["fault"] and junit()[0] == [1, 0, 1]


@pytest.mark.parametrize(("on_the_new_answer", "code"), [(False, 0), (True, 3)])
def test_an_unreadable_mark_on_a_new_answer_may_hide_a_veto(cli, team, on_the_new_answer, code):
    reword(team)
    unreadable = (12, on_the_new_answer)
    mark_by(team, lambda case, is_good: "Fine!" if (case, is_new(team)) == unreadable else is_good)

    done = cli(*GATE)

    assert done.code == code and "no readable marks" in done.out


@pytest.mark.usefixtures("team")
def test_no_fault_of_the_set_up_exits_as_if_the_tool_were_worse(cli):
    assert cli("gate", 7, "--assistant", "marker").code == 3
    assert cli("gate", 1, "--assistant", "nope").code == 3
    assert cli(*GATE, "--junit", "no/such/folder.xml").code == 3
    Path("blindtrial.toml").write_text("[tools")
    broken = cli(*GATE)
    assert broken.code == 3 and "not valid TOML" in broken.out


def test_an_open_trial_shows_nothing_through_a_gate_or_a_calibration(cli, team):
    cli("trial", "start", "--same-as", 1)
    cli("run")

    for command in ("gate", "calibrate"):
        done = cli(command, 2, "--assistant", "marker")
        assert done.code != 0 and "Trial 2 is being scored" in done.out + done.err
    assert not team.rival.requests


def give_a_budget(team, amount):
    with team.services.database.write() as session:
        session.get_one(Trial, 1).budget = amount


@pytest.mark.postgres
def test_an_assistant_without_prices_is_not_held_to_the_trials_budget(cli, team, tmp_path):
    configure(tmp_path, tools(team, **A_DOLLAR_A_CALL))
    give_a_budget(team, 20)

    assert cli(*GATE).code == 0


@pytest.mark.parametrize(("prices", "calls"), [(A_DOLLAR_A_CALL, 2), ({}, 1)])
def test_a_gate_that_its_budget_stops_names_a_step_that_works(cli, team, tmp_path, prices, calls):
    configure(tmp_path, tools(team, **prices))
    give_a_budget(team, 2)
    team.tool.requests.clear()

    stopped = cli(*GATE)

    assert (stopped.code, len(team.tool.requests)) == (3, calls)
    assert "add `--budget AMOUNT`" in stopped.out and "blindtrial run" not in stopped.out
    assert cli(*GATE, "--budget", "none").code == 0


def test_the_gate_calls_a_remote_tool_itself(cli, team, tmp_path):
    configure(tmp_path, tools(team, remote=True))

    assert cli(*GATE).code == 0


def test_a_watch_is_set_from_a_shell_and_warns_of_a_model_that_marks_itself(cli, team):
    told = cli("trial", "repeat", 1, 7, "--assistant", "local").out

    assert "is watched every 7 days" in told and "the model on trial" in told
    assert json.loads(cli("report", "--json").out)["watch"]["assistant"] == "local"
