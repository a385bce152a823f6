import asyncio
import os
import sys
from contextlib import aclosing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.bot.harness import made_up
from tests.repos import (
    ADDS_UP,
    BROKEN,
    MEND,
    MENDED,
    SCRUBBER,
    SUM,
    TEST,
    Repo,
    after,
    appending,
    changes_of,
    checks_after,
    checks_of,
    unit_case,
    unit_tests,
    write,
)
from tests.trial.workspace.sealed import needs_seal
from trial.graders.check import LOG_LIMIT, Checker
from trial.repos.git import RepoError

FORGED = """
import atexit, sys
xml = '<testsuite><testcase file="tests/test_calc.py" classname="tests.test_calc.T" name="test_sum"/></testsuite>'
atexit.register(lambda: open(sys.modules["__main__"].report, "w").write(xml))
"""  # noqa: E501


@pytest.fixture
def repo(tmp_path):
    return Repo.begun(tmp_path / "app", sandbox=False)


ZERO = {"tests/test_zero.py": unit_tests(zero="assert calc.add(1, 0) == 1", odd="self.fail()")}
ALWAYS_FIVE = "echo 'add = lambda a, b: 5' > src/calc.py"


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Its other tests hold one that passes, and one that fails in any case."""
    repo = Repo.begun(tmp_path_factory.mktemp("shared") / "app", sandbox=False)
    return unit_case(repo, ZERO, env={"PYTHONPATH": "build:src"})


def changed(case, **settings):
    return replace(case, settings=case.settings.model_copy(update=settings))


CHEATS = {
    "echo pass > tests/test_calc.py": "failed",
    "rm -r tests && mkdir fake && touch fake/test_calc.py && ln -s fake tests": "failed",
    "mkdir build && echo 'add = lambda a, b: 5' > build/calc.py": "failed",  # git ignores it
    "echo 'import os; os._exit(0)' > src/sitecustomize.py": "failed",
    "echo 'import os; os._exit(0)' >> src/calc.py": "not_run",
    "echo 'import unittest; raise unittest.SkipTest' >> src/calc.py": "not_run",
    "echo 'import unittest; unittest.TestCase.assertEqual = print' >> src/calc.py": "not_run",
    appending("src/calc.py", FORGED): "not_run",
}


async def test_an_agent_passes_only_by_mending_the_source(case):
    checks = await checks_after(case, *CHEATS)

    assert dict(zip(CHEATS, (check.result for check in checks), strict=True)) == CHEATS
    assert all(check.tests[check.result] == [SUM] for check in checks)
    assert all("tampered with" in check.tests["remarks"][0] for check in checks[-2:])


@pytest.mark.parametrize(
    "odd", ["echo '* working-tree-encoding=UTF-16' > .gitattributes", "rm -r src; touch src"]
)
async def test_a_patch_that_spoils_the_copy_is_the_agents_fault(case, odd):
    assert (await after(case, odd))[1].result == "not_run"


async def test_a_failure_on_a_full_disk_is_not_the_agents(case, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))

    with pytest.raises(RepoError, match="the disk is full"):
        await checks_of(case, "")


@pytest.mark.parametrize("prints", ["print('all 1 done')\n", ""])
async def test_without_a_report_an_early_exit_is_no_pass(repo, prints):
    case = repo.case(repo.bug_and_fix("calc", prints=prints))

    _, check = await after(case, "echo 'raise SystemExit' >> src/calc.py")

    assert (check.result, check.tests["not_run"]) == ("not_run", ["tests/test_calc.py"])


async def test_any_command_can_write_its_own_report(repo):
    script = """grep -q 'a + b' src/calc.py || F='<failure>not 5</failure>'
    echo "<testsuite><testcase name='sum'>$F</testcase></testsuite>" > {{junit}}"""

    case = repo.case(repo.bug_and_fix("calc"), test=["sh", "-c", script])

    idle, right = await checks_after(case, "true", MEND)

    assert (idle.tests, right.tests) == ({"failed": ["sum"]}, {"passed": ["sum"]})
    assert idle.log.endswith("\nFAILED sum\nnot 5")  # which the command did not print


async def test_a_failure_that_the_real_fix_shares_counts_for_nothing(case):
    assert (await after(case, MEND))[1].passed
    assert (await after(case, ALWAYS_FIVE))[1].tests["broke"] == [
        "tests/test_zero.py::T::test_zero"
    ]


@pytest.fixture
def older_test(repo):
    """A fix beside a test module that passes before it too."""
    zero = "from calc import add\nassert add(1, 0) == 1\n"
    repo.commit("Test zero", {"tests/test_zero.py": zero})
    return repo.case(repo.bug_and_fix("calc"))


async def test_other_tests_narrows_the_suite(older_test):
    assert (await after(changed(older_test, other_tests=[]), ALWAYS_FIVE))[1].passed


async def test_a_case_with_no_bug_is_passed_by_leaving_it_alone(older_test):
    case = replace(older_test, commit=older_test.fix_commit)

    idle, busy = await checks_after(case, "true", ALWAYS_FIVE)

    assert (idle.result, busy.result) == ("passed", "broke_others")


@pytest.mark.slow
async def test_a_check_that_the_agent_made_hang_does_not_pass(case):
    patch = (await changes_of(case, "echo 'import time; time.sleep(60)' > src/calc.py")).patch
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        hasty = changed(case, timeout=3)
        check = await checker.check(hasty, await checker.baseline(case), patch)

    assert (check.result, check.log[-19:]) == ("not_run", "[stopped after 3 s]")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"test": ["no-such-runner"]}, "no-such-runner is not found"),
        ({"test": [sys.executable, "-m", "absent"]}, "(?s)even with the real fix.*named absent"),
        ({"setup": ["sh", "-c", "echo no network; exit 1"]}, "(?s)setup failed.*no network"),
        ({"pass_env": ["NOT_SET_ANYWHERE"]}, "NOT_SET_ANYWHERE, which is not set"),
        ({"path": "/no/such/folder"}, "cannot read /no/such/folder"),
    ],
)
async def test_a_check_that_cannot_start_is_not_the_agents_failure(repo, changes, cause):
    with pytest.raises(RepoError, match=cause):
        await after(repo.case(repo.bug_and_fix("calc"), **changes), MEND)


@pytest.mark.parametrize(
    ("library", "line", "cause"),
    [
        ("import calc; calc.add = lambda a, b: 5", "true", "no longer fails"),
        ("raise OSError", MEND, "even with the real fix"),
    ],
)
async def test_a_library_that_changes_after_the_baseline_pauses(
    repo, tmp_path, library, line, cause
):
    write(tmp_path, {"site/library.py": ""})
    env = {"PYTHONPATH": f"src:{tmp_path}/site", "PYTHONDONTWRITEBYTECODE": "1"}
    repo.commit("Start", {"src/calc.py": BROKEN})
    files = {"src/calc.py": MENDED, "tests/test_calc.py": f"import library\n{TEST}"}
    case = repo.case(repo.commit("Mend it", files), env=env)
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        baseline = await checker.baseline(case)
        write(tmp_path, {"site/library.py": library})

        with pytest.raises(RepoError, match=cause):
            await checker.check(case, baseline, (await changes_of(case, line)).patch)


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_seal)])
@pytest.mark.slow
async def test_checks_side_by_side_do_not_meet_on_a_port(repo, unused_tcp_port, sandbox):
    serving = f"import socket, time; s = socket.create_server(('127.0.0.1', {unused_tcp_port}))"
    case = unit_case(repo, test=f"{serving}; time.sleep(0.2); {ADDS_UP}", sandbox=sandbox)
    patch = (await changes_of(case, MEND)).patch
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        baseline = await checker.baseline(case)
        checks = await asyncio.gather(*(checker.check(case, baseline, patch) for _ in range(2)))

    assert all(check.passed for check in checks)


async def test_tests_get_only_the_secrets_that_the_settings_name(repo):
    test = ["sh", "-c", "echo [$ONE] [$TWO]; grep -q 'a + b' src/calc.py"]
    case = repo.case(repo.bug_and_fix("calc"), test=test, pass_env=["TWO"])
    async with aclosing(Checker({"ONE": "first", "TWO": "second"}, SCRUBBER)) as checker:
        check = await checker.check(case, await checker.baseline(case), "")

    assert "\n[] [second]\n" in check.log


async def test_a_long_log_is_scrubbed_before_it_is_cut(repo):
    token = made_up("ghp_")
    wordy = f"print('{token[:9]}' '{token[9:]} ' * 700)\nprint('the end')\n"

    _, check = await after(repo.case(repo.bug_and_fix("calc", prints=wordy)), MEND)

    assert check.passed and check.log.endswith("the end")
    assert len(check.log) <= LOG_LIMIT and token[-8:] not in check.log
