import pytest

from trial.cases.triage import SMALL_FIX, Doubt, judge, lead_to_the_fix, names_fixed_file


def outcome(*lines, path="src/calc.py"):
    return "\n".join(["A message", "", f"diff --git a/{path} b/{path}", *lines])


@pytest.mark.parametrize(
    "log",
    [
        "E   AttributeError: module 'calc' has no attribute 'Twice'",
        "TypeError: add() got an unexpected keyword argument 'Twice'",
        "ModuleNotFoundError: No module named 'calc.Twice'",
        "./calc_test.go:5:8: undefined: calc.Twice",
        "TypeError: (0 , _calc.Twice) is not a function",
        "Cannot find module '../src/Twice' from 'calc.test.js'",
        "error[E0599]: no method named `Twice` found for struct `Calc`",
        "  symbol:   method Twice(int)",
    ],
)
def test_a_missing_name_is_a_feature_only_if_the_change_brings_it(log):
    doubt, reason = judge(log, outcome("+Twice = 2"))

    assert (doubt, "use Twice" in reason) == (Doubt.LIKELY_FEATURE, True)
    assert judge(log, outcome("-x.Twice", "+x and x.Twice"))[0] is Doubt.LIKELY_BUG


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["+x = 1"] * SMALL_FIX + ["+# why", "+", "+}"], Doubt.LIKELY_BUG),
        (["+x = 1"] * (SMALL_FIX + 1), Doubt.UNCLEAR),
        (["new file mode 100644", "+x = 1"], Doubt.UNCLEAR),
    ],
)
def test_a_wrong_value_goes_by_the_shape_of_the_diff(lines, expected):
    assert judge("AssertionError: 1 != 2", outcome(*lines))[0] is expected


@pytest.mark.parametrize(
    ("log", "path", "leads"),
    [
        ("    uint_slice_test.go:81: expected 1", "uint_slice.go", True),
        ("    uint_slice_test.go:81: expected 1", "slice.go", False),
        ("FAIL test/plugin/utc.test.js", "src/plugin/utc/index.js", True),
        ("FAIL test/display.test.js", "src/constant.js", False),
        ("panicked at tests/number.rs:4:5", "src/number.rs", True),
        ("$ pytest tests/test_calc.py\ntests/test_app.py:3: Error", "src/calc.py", False),
    ],
)
def test_a_log_leads_to_the_file_that_its_tests_are_named_after(log, path, leads):
    assert bool(lead_to_the_fix(log, outcome(path=path))) is leads


@pytest.mark.parametrize(
    ("log", "is_named"),
    [
        ('File "src/app/core.py", line 3', True),
        ("../src/app/core.py:3", True),
        ("/usr/lib/build/src/app/core.py:3", True),
        ("at add (core.py:3)", True),
        ("src/app/before.py:3", True),
        ("$ cc src/app/core.py\ntests/test_core.py:3", False),
        ("tests/core.py:3", False),
        ("/usr/lib/site-packages/other/core.py:3", False),
    ],
)
def test_a_namesake_of_the_fixed_file_does_not_name_it(log, is_named):
    outcome = (
        "Mend it\n\ndiff --git a/src/app/before.py b/src/app/core.py\n"
        "rename from src/app/before.py\nrename to src/app/core.py\n"
    )

    assert names_fixed_file(log, outcome) is is_named
    assert names_fixed_file(log, "Written by hand") is None
