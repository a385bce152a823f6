import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.repos import diffs
from trial.repos.settings import Preset, filled
from trial.repos.suite import strip_timings
from trial.text import excerpts


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("=== 1 failed, 3 passed in 0.12s ===", "=== 1 failed, 3 passed ==="),
        ("2 failed in 75.01s (0:01:15)", "2 failed"),
        ("Ran 4 tests in 0.001s", "Ran 4 tests"),
        ("--- FAIL: TestAdd (0.00s)", "--- FAIL: TestAdd"),
        ("FAIL\texample/calc\t0.003s", "FAIL\texample/calc"),
        ("0 filtered out; finished in 0.00s", "0 filtered out; finished"),
        ("  ✖ adds (1.53ms)", "  ✖ adds"),
        ("not ok 1\n  duration_ms: 1.53\n  type: test", "not ok 1\n  type: test"),
        ("Tests: 1 failed\nTime:        0.412 s, estimated 1 s\n", "Tests: 1 failed\n"),
        ("1/1 Test #1: add ...***Failed    0.01 sec", "1/1 Test #1: add ...***Failed"),
        ("Tests run: 2, Time elapsed: 0.05 s <<< FAILURE!", "Tests run: 2 <<< FAILURE!"),
        ("AddTest.adds -- Time elapsed: 0.01 s <<< FAILURE!", "AddTest.adds <<< FAILURE!"),
        ("[INFO] Total time:  1.204 s\n[INFO] Finished at: 2026-01-02T10:00:00Z\n", ""),
        ("BUILD FAILED in 1m 2s", "BUILD FAILED"),
        ("Finished in 0.01 seconds (files took 0.1 seconds to load)\n2 examples", "2 examples"),
        ("Finished in 0.001s, 1000.0 runs/s, 1000.0 assertions/s.\n1 runs", "1 runs"),
        ("Time: 00:00.012, Memory: 6.00 MB\nFAILURES!", "FAILURES!"),
        ("   Start at  10:00:00\n   Duration  300ms (transform 20ms)\n", ""),
        ("Failed: 1, Total: 3, Duration: 12 ms - App.dll", "Failed: 1, Total: 3 - App.dll"),
        ("0.52s call     tests/test_a.py::test_b\n1 failed", "1 failed"),
    ],
)
def test_a_runners_timings_are_taken_out(printed, kept):
    assert strip_timings(printed) == kept.strip("\n")


@pytest.mark.parametrize(
    "evidence",
    [
        "expected 5s, got 3.5s",
        "AssertionError: assert 'done in 1.5s' == 'done in 2.0s'",
        "TimeoutError: no reply in 30s",
        "    Time: 10  Scope: tb",
        "ERROR: setup violated at 12.5ns",
        "FATAL: pulse too short (3ns)",
        "    expected:   1.5s",
    ],
)
def test_a_time_that_is_evidence_stays(evidence):
    assert strip_timings(evidence) == evidence


def test_two_runs_print_the_same_addresses_and_a_value_stays():
    log = "<A at {0}> is <A at {1}>, where <A at {0}>; read 0xdeadbeef at 0x80001000"

    runs = [("0x7f9630ed5f50", "0x7f9630ba9990"), ("0x7fe1c2a01b10", "0x10a2b3c40")]

    numbered = {strip_timings(log.format(*addresses)) for addresses in runs}
    assert numbered == {log.format("0x1", "0x2")}


@given(st.integers(0, 400), st.integers(0, 400), st.integers(400, 5000))
def test_a_shortened_log_fits_and_keeps_its_error_and_both_ends(before, after, room):
    steps = [f"step {n} is done" for n in range(400)]
    lines = ["$ make", *steps[:before], "KeyError: 'port'", *steps[:after], "the end"]

    short = excerpts.shortened("\n".join(lines), room)

    assert len(short) <= room
    assert short.startswith("$ make\n")
    assert short.endswith("\nthe end")
    assert short.count("KeyError: 'port'") == 1


@given(st.lists(st.integers(1, 300), min_size=1, max_size=10), st.integers(2000, 9000))
def test_a_shortened_diff_names_every_file(sizes, room):
    diff = "".join(
        f"diff --git a/f{n} b/f{n}\n" + "+a line\n" * size for n, size in enumerate(sizes)
    )

    short = diffs.shortened(diff, room)

    assert diffs.changed_paths(short) == diffs.changed_paths(diff)
    assert len(short) <= room + 40 * len(sizes)


def test_a_test_files_name_is_never_an_option_or_a_shell_command():
    modules = Preset().module_args(["-p evil.py", "a; touch b.py"])

    assert filled(["run", "{{tests}}"], modules) == ["run", "./-p evil.py", "a; touch b.py"]
    assert filled(["sh", "run {{tests}}"], modules)[1] == "run './-p evil.py' 'a; touch b.py'"


def test_a_fix_comes_before_the_files_that_a_tool_rewrote():
    def changed(path, lines):
        return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{lines}"

    stamped = [changed(f"a{n}.py", "+# Copyright\n") for n in range(500)]
    noise = [changed("flipped.py", "-a\r\n+a\n"), changed("deps.lock", "-1\n+2\n")]

    diff = diffs.for_judges("".join([*noise, *stamped, changed("z.py", "-a - b\n+a + b\n")]))

    assert diff.startswith(changed("z.py", "-a - b\n+a + b\n") + stamped[0])
