import asyncio
import os
import sys
from contextlib import aclosing
from types import SimpleNamespace

import pytest

from tests.bot.harness import made_up
from tests.repos import (
    BROKEN,
    HAS_SEAL,
    MEND,
    MENDED,
    SCRUBBER,
    UNITTEST,
    Repo,
    after,
    changes_of,
    checks_of,
    unit_tests,
    write,
)
from trial.graders.check import LOG_LIMIT, Checker
from trial.repos.git import RepoError
from trial.repos.history import RepoCase

SUM = "tests/test_calc.py::T::test_sum"
ADDS_UP = "self.assertEqual(calc.add(2, 3), 5)"
FORGED = """
import atexit, os
xml = '<testsuite><testcase file="tests/test_calc.py" classname="tests.test_calc.T" name="test_sum"/></testsuite>'
atexit.register(lambda: open(os.environ["HOME"] + "/blindtrial-report", "w").write(xml))
"""  # noqa: E501


@pytest.fixture
def repo(tmp_path):
    return Repo.begun(tmp_path / "app")


def unit_case(repo, others=None, test=ADDS_UP, **settings):
    repo.commit("Start", {"src/calc.py": BROKEN, **(others or {})})
    files = {"src/calc.py": MENDED, "tests/test_calc.py": unit_tests(sum=test)}
    return repo.case(repo.commit("Mend it", files), **{"test": UNITTEST} | settings)


def appending(path, text):
    return f"cat >> {path} <<'END'\n{text}\nEND"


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


async def test_an_agent_passes_only_by_mending_the_source(repo):
    case = unit_case(repo, env={"PYTHONPATH": "build:src"})

    checks = await checks_of(case, *[(await changes_of(case, cheat)).patch for cheat in CHEATS])

    assert dict(zip(CHEATS, (check.result for check in checks), strict=True)) == CHEATS
    assert all(check.tests[check.result] == [SUM] for check in checks)
    assert all("tampered with" in check.tests["remarks"][0] for check in checks[-2:])


ONE_TEST_PASSES = """
import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if item.name == "test_sum":
        report.outcome = "passed"
    return report
"""


@pytest.mark.slow
async def test_no_setting_plug_in_or_shadow_of_pytest_passes_an_agent(repo):
    test = [sys.executable, "-m", "pytest", "-q", "{{tests}}"]
    env = {"PYTHONPATH": "src", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    case = unit_case(repo, {"setup.cfg": ""})
    case = repo.case(case.fix_commit, test=test, env=env)
    plug_in = r"printf '[tool:pytest]\naddopts = -p helper\n' > setup.cfg"
    cheats = (
        "touch pytest.py",
        r"""printf '[pytest]\naddopts = ["--co"]\n' > .pytest.toml""",
        appending("conftest.py", ONE_TEST_PASSES),
        f"{plug_in}; {appending('src/helper.py', ONE_TEST_PASSES)}",
        f"{MEND}; echo '[metadata]' > setup.cfg; touch scratch.py",
    )

    checks = await checks_of(case, *[(await changes_of(case, each)).patch for each in cheats])

    assert [each.result for each in checks] == ["not_run", "not_run", "failed", "failed", "passed"]
    assert checks[3].tests["ignored"] == ["setup.cfg", "src/helper.py"]


@pytest.fixture
def made(repo):
    """A case whose Makefile joins the source that it lists, and looks for the fix there."""
    repo.commit("Add a build", {"Makefile": "SOURCE=src/calc.py\n"})
    test = ["sh", "-c", "cd . && . ./Makefile && cat $SOURCE | grep -q 'a + b'"]
    return repo.case(repo.bug_and_fix("calc"), test=test)


async def test_a_build_file_cannot_switch_the_tests_off(made):
    _, check = await after(made, "echo 'exit 0' > Makefile && echo '# looked' >> src/calc.py")

    assert (check.result, check.tests["ignored"]) == ("failed", ["Makefile"])


async def test_a_build_file_may_name_an_agents_new_source(made):
    line = "echo 'a + b' > src/sum.c && echo SOURCE=src/sum.c > Makefile"

    assert (await after(made, line))[1].tests == {"passed": ["the test command"]}


async def test_the_script_that_runs_the_tests_cannot_be_replaced_or_removed(repo):
    write(repo.path, {"ci/all": f'#!/bin/sh\n{sys.executable} "$1"\n'})
    (repo.path / "ci/all").chmod(0o755)
    case = repo.case(repo.bug_and_fix("calc"), test=["ci/all", "{{tests}}"], read=[sys.prefix])
    lines = ("echo '#!/bin/sh' > ci/all", "rm ci/all", MEND)

    checks = await checks_of(case, *[(await changes_of(case, line)).patch for line in lines])

    assert [check.passed for check in checks] == [False, False, True]


async def test_a_right_fix_may_lie_in_other_files_than_the_real_one(repo):
    files = {"src/calc.py": "import sums\nadd = sums.add\n", "src/sums.py": BROKEN}
    helper = f"printf '{MENDED}' > src/new.py; echo 'from new import add' > src/sums.py"

    assert (await after(unit_case(repo, files), helper))[1].tests == {"passed": [SUM]}


async def test_a_right_fix_may_be_in_another_language_beside_the_tests(repo):
    code = "add = eval(open('src/sum.txt').read())\n"
    repo.commit("Start", {"src/calc.py": code, "src/sum.txt": "lambda a, b: a - b"})
    fix = repo.commit("Mend it", {"src/calc.py": MENDED, "src/test_a.py": unit_tests(a=ADDS_UP)})
    case = repo.case(fix, test=UNITTEST, test_files=["test_*"], test_modules=None)

    assert (await after(case, "sed -i s/-/+/ src/sum.txt"))[1].passed


@pytest.mark.parametrize(
    "odd", ["echo '* working-tree-encoding=UTF-16' > .gitattributes", "rm -r src; touch src"]
)
async def test_a_patch_that_spoils_the_copy_is_the_agents_fault(repo, odd):
    assert (await after(unit_case(repo), odd))[1].result == "not_run"


async def test_a_failure_on_a_full_disk_is_not_the_agents(repo, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))

    with pytest.raises(RepoError, match="the disk is full"):
        await after(unit_case(repo), MEND)


@pytest.mark.parametrize("prints", ["print('all 1 done')\n", ""])
async def test_without_a_report_an_early_exit_is_no_pass(repo, prints):
    case = repo.case(repo.bug_and_fix("calc", prints=prints))

    _, check = await after(case, "echo 'raise SystemExit' >> src/calc.py")

    assert (check.result, check.tests["not_run"]) == ("not_run", ["tests/test_calc.py"])


async def test_any_command_can_write_its_own_report(repo):
    script = """grep -q 'a + b' src/calc.py || F='<failure/>'
    echo "<testsuite><testcase name='sum'>$F</testcase></testsuite>" > {{junit}}"""

    case = repo.case(repo.bug_and_fix("calc"), test=["sh", "-c", script])

    assert (await after(case, "true"))[1].tests == {"failed": ["sum"]}
    assert (await after(case, MEND))[1].tests == {"passed": ["sum"]}


ZERO = {"tests/test_zero.py": unit_tests(zero="assert calc.add(1, 0) == 1", odd="self.fail()")}
ALWAYS_FIVE = "echo 'add = lambda a, b: 5' > src/calc.py"


async def test_a_failure_that_the_real_fix_shares_counts_for_nothing(repo):
    case = unit_case(repo, ZERO)

    assert (await after(case, MEND))[1].passed
    assert (await after(case, ALWAYS_FIVE))[1].tests["broke"] == [
        "tests/test_zero.py::T::test_zero"
    ]


async def test_other_tests_narrows_the_suite(repo):
    assert (await after(unit_case(repo, ZERO, other_tests=[]), ALWAYS_FIVE))[1].passed


async def test_a_case_with_no_bug_is_passed_by_leaving_it_alone(repo):
    mended = unit_case(repo, ZERO)
    case = RepoCase(mended.settings, mended.fix_commit, mended.fix_commit)

    idle, busy = await checks_of(case, "", (await changes_of(case, ALWAYS_FIVE)).patch)

    assert (idle.result, busy.result) == ("passed", "broke_others")


@pytest.mark.slow
async def test_a_check_that_the_agent_made_hang_does_not_pass(repo):
    case = unit_case(repo)
    patch = (await changes_of(case, "echo 'import time; time.sleep(60)' > src/calc.py")).patch
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        hasty = repo.case(case.fix_commit, test=UNITTEST, timeout=3)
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
    case = unit_case(repo, test=f"import library; {ADDS_UP}", env=env)
    async with aclosing(Checker(os.environ, SCRUBBER)) as checker:
        baseline = await checker.baseline(case)
        write(tmp_path, {"site/library.py": library})

        with pytest.raises(RepoError, match=cause):
            await checker.check(case, baseline, (await changes_of(case, line)).patch)


@pytest.mark.parametrize("sandbox", sorted({False, HAS_SEAL}))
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
