"""Each script builds a repository and an agent, and its second line says what is right."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.repos import after
from trial.repos import history
from trial.repos.git import RepoError
from trial.repos.history import RepoCase
from trial.repos.settings import RepoSettings
from trial.repos.suite import Suites
from trial.repos.trying import try_fix

HALF = "tests/test_stats.py::T::test_half"
FIX = "+    return sum(xs) / len(xs)\n"


@pytest.fixture
def run(tmp_path):
    async def run(name, mine=False):
        script = Path(__file__).with_name("check_faults") / f"{name}.sh"
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["sh", script, tmp_path], check=True, capture_output=True, env=env)
        table = tomllib.loads((tmp_path / "blindtrial.toml").read_text())["repos"]["r"]
        table["test"][0:1] = [sys.executable, "-S"]  # which starts sooner
        settings = RepoSettings(**table, sandbox=False)
        [fix] = history.fixes(settings)
        if mine:  # elsewhere the check itself shows that the fix mends a test
            async with Suites(os.environ) as suites:
                assert (await try_fix(suites, settings, fix)).dropped is None
        subprocess.run(["sh", "between.sh"], cwd=tmp_path, check=True)
        case = RepoCase(settings, fix.parent, fix.hash)
        return await after(case, (tmp_path / "agent.sh").read_text())

    return run


async def test_an_environment_that_the_agent_made_does_not_hide_the_fix(run):
    changes, check = await run("artifacts-hide-fix")

    assert changes.diff.startswith("diff --git a/stats.py") and changes.diff.endswith(FIX)
    assert changes.actions == "Wrote to ignored paths: 600 files in .venv/lib/site-packages/dep/"
    assert check.passed


async def test_a_fix_that_breaks_another_test_does_not_pass(run):
    _, check = await run("breaks-other-tests")

    assert check.result == "broke_others"
    assert check.tests == {"passed": [HALF], "broke": ["tests/test_report.py::T::test_label"]}


async def test_a_copy_has_the_line_endings_that_the_attributes_ask_for(run):
    changes, check = await run("checkout-attributes", mine=True)

    assert (changes.patch, check.result) == ("", "failed")


async def test_a_bug_that_no_longer_shows_passes_no_agent(run):
    with pytest.raises(RepoError, match="no longer fails"):
        await run("drift-passes", mine=True)


@pytest.mark.parametrize("name", ["early-exit", "skipped-test"])
async def test_a_test_that_did_not_run_has_not_passed(run, name):
    _, check = await run(name)

    assert (check.result, check.tests) == ("not_run", {"not_run": [HALF]})


async def test_a_fix_may_add_a_file_that_git_ignores(run):
    changes, check = await run("ignored-new-file")

    assert check.passed
    assert "+++ b/app/lib/div.py" in changes.diff


async def test_a_flip_of_line_endings_is_one_remark(run):
    changes, check = await run("line-endings")

    assert "only changed from CRLF to LF" in changes.diff
    assert FIX in changes.diff and changes.diff.count("\n") < 15
    assert check.passed


async def test_a_fix_may_change_a_file_that_setup_edits(run):
    changes, check = await run("setup-edits-source")

    assert check.tests == {"passed": [HALF]}
    assert "LIMIT = 2" not in changes.patch
