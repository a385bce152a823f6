import json
import shutil
import zipfile

import pytest

from tests.scripted_harbor import RECORDED
from trial.errors import Refused
from trial.tools import Remedy, ToolError, Usage
from trial.tools.kinds.harbor import read_trial


@pytest.fixture
def trial(tmp_path):
    return shutil.copytree(RECORDED, tmp_path / "case-1__x")


def ending_with(trial, name, at="2000-01-01", **changes):
    result = json.loads((trial / "result.json").read_text()) | changes
    error = {"exception_type": name, "exception_message": "Why.", "occurred_at": at}
    (trial / "result.json").write_text(json.dumps(result | {"exception_info": error}))
    return trial


def test_a_recorded_trial_reads_like_a_local_agents_run(trial, tmp_path):
    reply = read_trial(trial)

    assert reply.text == "src/calc.py subtracted, and now it adds."
    assert reply.usage == Usage(("stand-in-1",), 1200, 200, 80, 0.25)
    assert reply.steps[1].action == "Ran: sed -i 's/a - b/a + b/' src/calc.py"
    assert reply.steps[2].result == "OK"
    assert reply.patch.endswith("-    return a - b\n+    return a + b\n")
    assert round(reply.seconds, 1) == 7.3
    zipped = shutil.make_archive(tmp_path / "job", "zip", tmp_path, trial.name)
    assert read_trial(zipfile.Path(zipped) / trial.name) == reply


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("ApiRateLimitError", Remedy.WAIT),
        ("ApiOverloadedError", Remedy.RETRY),
        ("NonZeroAgentExitCodeError", Remedy.RETRY),
        ("ContextWindowExceededError", Remedy.FAIL),
        ("ApiUsageLimitError", Remedy.PAUSE),
        ("AgentAuthenticationError", Remedy.PAUSE),
        ("NetworkConnectionError", Remedy.PAUSE),
        ("SomethingNewError", Remedy.PAUSE),
    ],
)
def test_a_failure_keeps_what_was_done_and_spent(trial, name, remedy):
    with pytest.raises(ToolError, match=f"{name}: Why") as raised:
        read_trial(ending_with(trial, name))

    error = raised.value
    assert (error.remedy, error.usage.cost, len(error.steps)) == (remedy, 0.25, 3)
    assert "+    return a + b" in error.writes and "approved" in error.writes


def test_an_agent_that_could_not_be_installed_is_not_blamed(trial):
    with pytest.raises(ToolError, match="install_hosts") as raised:
        read_trial(ending_with(trial, "NonZeroAgentExitCodeError", agent_execution=None))

    assert raised.value.remedy is Remedy.PAUSE


def test_a_time_out_and_a_fault_of_the_verifier_leave_an_answer(trial):
    assert read_trial(ending_with(trial, "AgentTimeoutError")).cut_off
    assert read_trial(ending_with(trial, "RewardFileNotFoundError", at="2999-01-01")).patch


@pytest.mark.parametrize("text", ["", "[1]", "{}", '{"agent_info": 1, "schema_version": 2}'])
def test_a_result_of_another_form_is_refused(trial, text):
    (trial / "result.json").write_text(text)

    with pytest.raises(Refused, match=r"result\.json of case-1__x is not as Harbor 0\.26"):
        read_trial(trial)


def test_a_link_that_an_agent_left_is_not_followed(trial, tmp_path):
    (trial / "agent").rename(tmp_path / "elsewhere")
    (trial / "agent").symlink_to(tmp_path / "elsewhere")

    assert read_trial(trial).steps == ()
