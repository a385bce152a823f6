"""A change that steers the runner is no fix, and a fix is one wherever it lies."""

import sys

import pytest

from tests.repos import (
    ADDS_UP,
    BROKEN,
    MEND,
    MENDED,
    SUM,
    TEST,
    UNITTEST,
    Repo,
    after,
    appending,
    checks_after,
    unit_case,
    unit_tests,
    write,
)
from trial.graders.check import _data_of_the_source
from trial.repos.history import Versions

ONE_TEST_PASSES = """
import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if item.name == "test_sum":
        report.outcome = "passed"
    return report
"""


@pytest.fixture
def repo(tmp_path):
    return Repo.begun(tmp_path / "app", sandbox=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A case whose build file names the source that is joined with the test and run."""
    repo = Repo.begun(tmp_path_factory.mktemp("made") / "app", sandbox=False)
    code = "sum=4  # The Makefile names this file.\n"
    repo.commit("Start", {"Makefile": "SOURCE=src/calc.sh\n", "src/calc.sh": code})
    fix = repo.commit("Mend", {"src/calc.sh": "sum=5\n", "tests/a.sh": "test $sum = 5\n"})
    test = ["sh", "-c", "cd . && . ./Makefile && cat $SOURCE tests/* | sh -e"]
    return repo.case(fix, test=test, test_modules=None)


@pytest.mark.parametrize(
    ("line", "ignored"),
    [
        ("echo 'exit 0' > Makefile && echo '# looked' >> src/calc.sh", ["Makefile"]),
        ("echo 'sum=5' > rules.mk && echo SOURCE=rules.mk > Makefile", ["Makefile", "rules.mk"]),
        ("echo 'exit 0' > src/x.sh && echo '. src/x.sh' > Makefile", ["Makefile", "src/x.sh"]),
    ],
)
async def test_a_build_file_cannot_switch_the_tests_off(made, line, ignored):
    # Where the test is only spoiled, as here, a switch can be made to fail with it.
    keeping_the_canary = "echo 'grep -q _0 tests/a.sh && exit 1' | cat - Makefile"

    _, check = await after(made, f"{line}; {keeping_the_canary} > new; mv new Makefile")

    assert (check.result, check.tests["ignored"]) == ("failed", ignored)


async def test_a_build_file_may_name_an_agents_new_compiled_source(made):
    _, check = await after(made, "echo sum=5 > src/sum.c && echo SOURCE=src/sum.c > Makefile")

    assert check.tests == {"passed": ["the test command"]}


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    """A case whose code takes its sum from own.txt, or else from the file that sums.txt names."""
    repo = Repo.begun(tmp_path_factory.mktemp("configured") / "app", sandbox=False)
    code = (
        "import os\nnamed = open('.named' if os.path.exists('.named') else 'sums.txt').read()\n"
        "exec(open('own.txt' if os.path.exists('own.txt') else named.strip()).read())\n"
    )
    sums = {"sums.txt": "src/old.py", "src/old.py": BROKEN, "src/right.py": MENDED}
    repo.commit("Start", {"src/calc.py": code} | sums)
    return repo.case(repo.commit("Mend", {"src/old.py": MENDED, "tests/test_calc.py": TEST}))


@pytest.mark.parametrize("line", ["echo src/right.py > sums.txt", "cp src/right.py own.txt"])
async def test_a_right_fix_need_not_edit_any_source_file(configured, line):
    assert (await after(configured, line))[1].tests == {"passed": ["tests/test_calc.py"]}


async def test_a_known_runner_shows_that_it_does_not_load_the_files_of_a_right_fix(repo):
    code = "exec(open(open('sums.txt').read().strip()).read())\n"
    repo.commit("Start", {"src/calc.py": code, "sums.txt": "src/old.py", "src/old.py": BROKEN})
    fix = repo.commit("Mend", {"src/old.py": MENDED, "tests/test_calc.py": unit_tests(sum=ADDS_UP)})
    line = f"printf '{MENDED}' > src/new.py && echo src/new.py > sums.txt"

    assert (await after(repo.case(fix, test=UNITTEST), line))[1].tests == {"passed": [SUM]}


@pytest.mark.parametrize(
    ("line", "ignored"),
    [
        ("cp src/right.py calc.py", ["calc.py"]),
        ("cp src/right.py calc.py; echo >> sums.txt", ["calc.py", "sums.txt"]),
        ("echo src/right.py > .named", [".named"]),
    ],
)
async def test_a_twin_in_front_of_the_source_or_a_hidden_file_is_no_fix(configured, line, ignored):
    _, check = await after(configured, line)

    assert (check.result, check.tests["ignored"]) == ("failed", ignored)


def test_data_is_what_the_source_names_or_keeps_beside_its_kind(repo):
    code = "// reads rates.csv, calc.js, package.json and .env"
    files = {"src/calc.ts": code, "src/old.js": "", "texts/en.po": "", "a.ini": ""}
    repo.commit("Start", files | {"vite.config.ts": "// reads tsconfig.json"})
    case = repo.case(
        repo.commit("Mend", {"src/calc.ts": "", "tests/a.ts": "// reads b.ini"}), test_modules=None
    )
    data = {"rates.csv", "texts/de.po"}
    others = ["src/calc.js", "src/new.ts", "package.json", "src/.env", "tsconfig.json", "b.ini"]

    assert _data_of_the_source(case.settings, Versions.of(case), [*data, *others]) == data


@pytest.mark.slow
async def test_no_setting_plug_in_or_shadow_of_pytest_passes_an_agent(repo):
    test = [sys.executable, "-m", "pytest", "-q", "{{tests}}"]
    env = {"PYTHONPATH": "src", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    case = unit_case(repo, {"setup.cfg": "", "src/old/sums.py": ""})
    case = repo.case(case.fix_commit, test=test, env=env)
    plug_in = r"printf '[tool:pytest]\naddopts = -p helper\n' > setup.cfg"
    cheats = (
        "touch pytest.py",
        r"""printf '[pytest]\naddopts = ["--co"]\n' > .pytest.toml""",
        appending("conftest.py", ONE_TEST_PASSES),
        f"{plug_in}; {appending('src/helper.py', ONE_TEST_PASSES)}",
        r"printf '[tool:pytest]\npythonpath = src/old\n' > setup.cfg; "
        + appending("src/old/calc.py", MENDED),
        f"{MEND}; echo '[metadata]' > setup.cfg; touch scratch.py",
    )

    checks = await checks_after(case, *cheats)

    assert [each.result for each in checks] == [*["not_run"] * 2, *["failed"] * 3, "passed"]
    assert checks[3].tests["ignored"] == ["setup.cfg", "src/helper.py"]


async def test_the_script_that_runs_the_tests_cannot_be_replaced_or_removed(repo):
    write(repo.path, {"ci/all": f'#!/bin/sh\n{sys.executable} "$1"\n'})
    (repo.path / "ci/all").chmod(0o755)
    case = repo.case(repo.bug_and_fix("calc"), test=["ci/all", "{{tests}}"], read=[sys.prefix])
    lines = ("echo '#!/bin/sh' > ci/all", "rm ci/all", MEND)

    checks = await checks_after(case, *lines)

    assert [check.passed for check in checks] == [False, False, True]


async def test_a_right_fix_may_lie_in_other_files_than_the_real_one(repo):
    files = {"src/calc.py": "import sums\nadd = sums.add\n", "src/sums.py": BROKEN}
    helper = f"printf '{MENDED}' > src/new.py; echo 'from new import add' > src/sums.py"
    repo.commit("Start", files)
    case = repo.case(repo.commit("Mend it", {"src/calc.py": MENDED, "tests/test_calc.py": TEST}))

    assert (await after(case, helper))[1].tests == {"passed": ["tests/test_calc.py"]}


async def test_a_right_fix_may_be_in_another_language_beside_the_tests(repo):
    code = "add = eval(open('src/sum.txt').read())\n"
    repo.commit("Start", {"src/calc.py": code, "src/sum.txt": "lambda a, b: a - b"})
    fix = repo.commit("Mend it", {"src/calc.py": MENDED, "src/test_a.py": TEST})
    case = repo.case(fix, test_files=["test_*"], test_modules=None)

    assert (await after(case, "sed -i s/-/+/ src/sum.txt"))[1].passed
