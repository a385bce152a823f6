"""`calibrate`."""

from dataclasses import replace

import httpx
import pytest

from bot.cli import assistant
from tests.bot.assisted import mark_by, tools
from tests.bot.cli.closed_trial import as_json, team_with_a_closed_trial  # noqa: F401
from tests.bot.harness import OWNER, make_cases
from tests.bot.shell import configure
from trial.plan import Plan
from trial.results.assisted import Calibration, Errors

CALIBRATE = ("calibrate", 1, "--assistant", "marker")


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
