import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.repos import diffs, git, results
from trial.repos.results import Baseline, Status, SuiteScope, TestRun
from trial.repos.settings import RepoSettings

P, F, S = Status.PASSED, Status.FAILED, Status.SKIPPED


def read(reader, report):
    run = TestRun()
    run.read(reader, report)
    return run.tests


def test_junit_names_a_test_by_its_file_and_numbers_twins():
    report = """<testsuites><testcase classname="test" name="top"/><testsuite name="sums">
    <testcase classname="test" name="a"/><testcase classname="test" name="a"><error/></testcase>
    <testcase file="t/x.py" classname="t.x.T" name="b"><skipped/></testcase>
    <testcase classname="c" name="c"><skipped message="Unable to find executable"/></testcase>
    </testsuite></testsuites>"""

    assert read("junit", report) == {
        "top": P,
        "sums::a": P,
        "sums::a #2": F,
        "t/x.py::T::b": S,
        "sums::c": F,
    }


def test_cargo_does_not_believe_what_a_test_prints():
    report = (
        "     Running tests/a.rs (x)\ntest one ... FAILED\ntest two ... ignored\n\nfailures:\n"
        "test three ... ok\n   Doc-tests calc\ntest src/lib.rs - add (line 3) ... ok\n"
    )

    assert read("cargo", report) == {
        "tests/a.rs::one": F,
        "tests/a.rs::two": S,
        "in source: calc::src/lib.rs - add": P,
    }


def test_go_reports_only_the_tests_that_ended():
    events = [("A", "run"), ("A", "pass"), ("B", "run"), ("C", "skip")]
    report = "\n".join(json.dumps({"Package": "p", "Test": t, "Action": a}) for t, a in events)

    assert read("go", f"# p\n{report}") == {"p::A": P, "p::C": S}


@given(st.sampled_from(sorted(results.READERS)), st.text(string.printable + "\0é"))
def test_a_report_that_cannot_be_read_passes_nothing(reader, report):
    assert read(reader, report) == {}


@pytest.mark.parametrize(
    ("fixed", "broken", "mended"),
    [
        ({"a": P, "b": F}, {"a": F, "b": F}, ["a"]),
        ({"a": P}, {"a": S}, []),
        ({"a": P}, {"module": F}, ["a"]),
        ({"a": P, "new row of a table": P}, {"a": P}, []),
        ({"a": P, "in source: b": P}, {}, ["a"]),
    ],
)
def test_which_tests_a_fix_mends(fixed, broken, mended):
    assert results.mended_tests(TestRun(fixed), TestRun(broken)) == mended


def replaying(*runs):
    waiting = iter(runs)

    async def run(scope):
        return TestRun(next(waiting))

    return run


@pytest.mark.parametrize(
    ("wholes", "result"),
    [
        ([{"a": P, "b": F}, {"a": P, "b": P}], "passed"),
        ([{"a": P, "b": F}, {"a": P, "b": F}], "broke_others"),
        ([{"a": P, "b": S}, {"a": P}], "broke_others"),
        ([{"a": P, "b": P}], "passed"),  # the test with a random name is not missed
    ],
)
async def test_another_test_is_broken_when_it_does_not_pass_twice(wholes, result):
    fixed = replaying({"a": P}, {"a": P, "b": P, "at 0x1": P}, {"a": P})
    broken = replaying({"a": F, "b": P, "at 0x2": P})
    baseline = await results.measure(fixed, broken, TestRun({"a": P}), ["a"])

    assert (await results.decide(baseline, replaying({"a": P}, *wholes))).result == result


async def test_without_a_report_a_run_must_end_as_the_real_fix_does():
    def ending(*lines):
        waiting = iter(lines)

        async def run(scope):
            return TestRun({"m": P}, last_lines={"m": next(waiting, lines[-1])})

        return run

    async def result(real, line):
        run = ending(*real)
        baseline = await results.measure(run, run, await run(SuiteScope.OWN), ["m"])
        return (await results.decide(Baseline(**vars(baseline)), ending(line))).result

    assert (
        await result(["3 ran"], "3 ran") == await result(["seed 1", "seed 2"], "seed 9") == "passed"
    )
    assert await result(["3 ran"], "0 ran") == await result(["seed 1", "seed 2"], "") == "not_run"


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        (
            "/env/bin/python3.12 -B -m pytest -x {{tests}}",
            "/env/bin/python3.12 -B -m pytest -x --j",
        ),
        ("uv run pytest tests", "uv run pytest --junitxml"),
        ("env A=1 npx jest {{tests}}", "env A=1 npx jest --json"),
        ("cargo test -q -- --nocapture", "cargo test --no-fail-fast --"),
        ("make pytest", None),
        ("npm run jest", None),
        ("pytest --junitxml={{junit}}", None),
    ],
)
def test_only_a_command_that_plainly_is_a_runner_is_asked_for_a_report(typed, start):
    settings = RepoSettings(path="/a", test=typed.split(), test_files=["t"])

    asking = " ".join(settings.asking_for_a_report())

    assert asking.startswith(start) if start else asking == typed


def test_a_plan_locks_the_names_of_variables_only():
    settings = RepoSettings(path="/a", preset="go", env={"DSN": "plum"}, other_tests=[])

    assert "plum" not in str(settings.locked()) and settings.locked()["other_tests"] == []


@given(st.binary() | st.text("\uf700\uf7ffé\0").map(str.encode))
def test_any_bytes_of_a_diff_can_be_stored_as_text(data):
    text = diffs.as_text(data)

    assert diffs.as_bytes(text.encode().decode()) == data and "\0" not in text


@pytest.mark.parametrize(("version", "is_fault"), [("2.31.9", True), ("2.39.5 (Apple)", False)])
def test_an_old_git_is_named(tmp_path, monkeypatch, version, is_fault):
    (tmp_path / "git").write_text(f"#!/bin/sh\necho 'git version {version}'\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    assert ("Install git 2.32" in str(git.version_fault())) is is_fault
