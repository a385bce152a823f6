"""`gate` and `calibrate`."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest

from bot.cli import assistant
from tests.bot.assisted import answer_well, close_a_trial, mark_by, tools
from tests.bot.harness import OWNER, completion, make_cases
from tests.bot.shell import configure
from trial.graders.marks import DECOYS
from trial.plan import Plan
from trial.results.assisted import Errors
from trial.results.calibration import Calibration

GOOD = set(range(1, 9))
GATE = ("gate", 1, "--assistant", "marker", "--margin", 40)  # which twelve cases can rule out
CALIBRATE = ("calibrate", 1, "--assistant", "marker")


@pytest.fixture
async def team(team, tmp_path):
    """With trial 1 closed at 8 of 12 cases, and no bot running."""
    await close_a_trial(team, GOOD)
    await team.stop()
    configure(tmp_path, tools(team))
    return team


def as_json(cli, *command):
    done = cli(*command, "--json")
    return done.code, json.loads(done.out)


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


def test_the_gate_calls_a_remote_tool_itself(cli, team, tmp_path):
    configure(tmp_path, tools(team, remote=True))

    assert cli(*GATE).code == 0


def test_calibrate_holds_the_assistants_marks_against_the_teams(cli, team):
    before, calls = cli("report", "--json").out, len(team.tool.requests)
    mark_by(team, lambda case, is_good: case == 12 or (is_good and case > 2))

    code, found = as_json(cli, *CALIBRATE)

    assert (code, found["answers"], found["false_passes"], found["false_fails"]) == (0, 12, 1, 2)
    # They agree on 9 of 12, and chance gives (7 × 8 + 5 × 4) / 144.
    assert found["marks"]["localization"]["kappa"] == pytest.approx(32 / 68)
    assert (cli("report", "--json").out, len(team.tool.requests)) == (before, calls)


@pytest.mark.parametrize(
    ("decide", "told"),
    [
        (lambda _, is_good: is_good, "marker is worth using"),
        (lambda *_: True, "marker is not worth using"),
        (lambda case, is_good: "Hmm." if case > 2 else is_good, "10 replies of 12 could not"),
        (lambda _, is_good: not is_good, "marker is not worth using"),
    ],
)
def test_calibrate_says_in_words_whether_the_assistant_is_worth_using(cli, team, decide, told):
    mark_by(team, decide)

    assert told in cli(*CALIBRATE).out


def test_calibrate_leads_with_the_cause_when_no_reply_can_be_read(cli, team):
    mark_by(team, lambda *_: "Hmm.")

    told = cli(*CALIBRATE).out

    assert told.startswith("No reply of marker could be read") and "kappa" not in told


def test_a_calibration_that_was_held_up_goes_on_without_asking_twice(cli, team, tmp_path):
    settings = tools(team)
    settings["marker"]["concurrency"] = 1
    configure(tmp_path, settings)
    working = team.rival.respond
    team.rival.respond = lambda *call: (
        working(*call) if len(team.rival.requests) <= 5 else httpx.Response(401)
    )
    assert "goes on from the marks given so far" in cli(*CALIBRATE).err
    team.rival.respond = working

    assert as_json(cli, *CALIBRATE)[1]["answers"] == 12
    assert len(team.rival.requests) == 13


def test_two_calibrations_at_once_both_give_the_result(cli, team, monkeypatch):
    others, work_off = [], assistant.work_off

    def while_another_runs(*calls):
        monkeypatch.setattr(assistant, "work_off", work_off)
        others.append(as_json(cli, *CALIBRATE))
        return work_off(*calls)

    monkeypatch.setattr(assistant, "work_off", while_another_runs)

    code, found = as_json(cli, *CALIBRATE)

    assert (code, found["answers"], len(team.rival.requests)) == (0, 12, 12)
    assert others == [(code, found)]


def test_an_assistant_that_misses_a_veto_is_never_worth_using():
    cases = [(True, True), (False, False)] * 20
    exact = Calibration(Plan.model_construct(), Errors.of(cases), {}, cases, 0, 3, missed_vetoes=0)

    assert (exact.worth, replace(exact, missed_vetoes=1).worth) == ("clear", "none")


def test_a_watch_is_set_from_a_shell_and_warns_of_a_model_that_marks_itself(cli, team):
    told = cli("trial", "repeat", 1, 7, "--assistant", "local").out

    assert "is watched every 7 days" in told and "the model on trial" in told
    assert json.loads(cli("report", "--json").out)["watch"]["assistant"] == "local"


@pytest.fixture
async def vetoed_throughout(team):
    """Trial 2, in which the assistant's vetoes sent people two answers beyond the sample."""
    await team.start()
    mark_by(team, lambda *_: 0)
    await team.lock(
        "/trial local all judges=1 runs=1 assistant=marker sample=30", make_cases(20, first=13)
    )
    await team.score_quickly(OWNER, lambda *_: 0)
    await team.stop()


def test_calibrate_counts_the_vetoes_that_the_team_found_outside_the_sample(
    cli, team, vetoed_throughout
):
    mark_by(team, lambda *_: True)

    _, found = as_json(cli, "calibrate", 2, "--assistant", "marker")

    assert (found["answers"], found["vetoes"], found["missed_vetoes"]) == (30, 32, 32)
    assert found["worth"] == "none"
