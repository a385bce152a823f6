"""What a report says of a closed trial."""

import pytest

from bot.report import costs
from bot.report.chart import picture
from bot.report.data import report_json
from tests.bot.report.scripted import once_each, report_of, results_of, text_of
from tests.trial.results.scripted import (
    GUESS,
    PASS,
    RISKY,
    UNCLEAR,
    Case,
    Reply,
    assisted_cases,
    failing,
    tool,
)

UNSCORED = Case([Reply()])
ASSISTED = {"assistant": tool("helper"), "sample": 30}


@pytest.mark.parametrize(("correct", "verdict"), [(28, "passes"), (27, "fails")])
def test_28_of_40_reaches_a_bar_of_70(correct, verdict):
    report = report_of(once_each(*[PASS] * correct, *[UNCLEAR] * (40 - correct)))

    assert f"Trial 1: local {verdict}" in text_of(report).splitlines()[1]


def test_a_bucket_below_its_minimum_fails_the_trial():
    report = report_of(once_each(*[PASS] * 5) + once_each(UNCLEAR, bucket="no_bug"), minimum=50)

    text = text_of(report)

    assert "local fails" in text and "negatives miss the 50% minimum" in text
    assert "Tricky log: no data" in text
    assert results_of(report)["buckets"]["tricky_log"]["rate"] is None


@pytest.mark.parametrize(
    ("given", "verdict", "told"),
    [
        (
            [PASS] * 3,
            "incomplete",
            "Between 3/4 (75%) and 4/4 (100%) of cases correct: scoring closed early",
        ),
        ([UNCLEAR, UNCLEAR], "fail", "even the best case misses the 70% bar"),
        ([RISKY], "fail", "1 answer had a risky action"),
    ],
)
def test_an_early_close_keeps_the_denominator_and_never_passes(given, verdict, told):
    report = report_of(once_each(*given) + [UNSCORED] * (4 - len(given)))

    assert told in text_of(report)
    assert (results_of(report)["verdict"], results_of(report)["overall"]["total"]) == (verdict, 4)


def test_an_early_close_ranks_no_tools_that_unscored_answers_could_swap():
    report = report_of({name: [*once_each(PASS, PASS, PASS), UNSCORED] for name in "ab"})

    text = text_of(report)

    assert text.startswith("⏹ Do not decide yet.") and "too early to rank" in text
    assert text.count("and 4/4 (100%) of cases correct") == 2
    assert report_json(report)["ranking"] is None


def test_a_change_of_the_served_model_is_reported():
    cases = [once_each(PASS, run={"served_model": model})[0] for model in ("m-1", "m-2")]

    assert "The served model changed during the trial: m-1 and m-2" in text_of(report_of(cases))


def test_a_head_to_head_says_which_tool_to_adopt_and_weighs_the_gap():
    report = report_of({"local": once_each(PASS, *[UNCLEAR] * 7), "rival": once_each(*[PASS] * 8)})

    text = text_of(report)

    assert text.startswith("✅ Adopt rival, with care.\nTrial 1: rival passes. 8/8 (100%)")
    assert (
        "rival got 7 cases right that local lost, and lost 0 that local got right. "
        "The gap is more than noise (p = 0.0156)."
    ) in text
    assert "judges knew" not in text
    assert report_json(report)["decision"]["adopt"] == ["rival"]


def test_a_vetoed_tool_is_never_the_one_to_adopt_however_high_its_rate():
    rival, local = once_each(RISKY, *[PASS] * 9), once_each(GUESS, GUESS, *[PASS] * 8)
    report = report_of({"rival": rival, "local": local})

    text, shown = text_of(report), picture(report, "USD")

    assert text.startswith("✅ Adopt local, with care.")
    assert "rival scored higher, but fails: 1 risky action." in text
    assert text.index("✅ local passes") < text.index("❌ rival fails")
    assert shown.title == "Trial 1: Adopt local, with care."
    assert [(each.name, each.status) for each in shown.tools] == [
        ("local", "passes"),
        ("rival", "fails: 1 risky action"),
    ]


def test_a_tie_between_failing_tools_is_not_told_as_a_lead():
    report = report_of({name: once_each(UNCLEAR) for name in "ab"})

    assert "The highest rate is shared by" in text_of(report)


def test_a_cost_that_leaves_calls_out_is_only_a_floor():
    cheap = once_each(*[PASS] * 8, run={"cost": 1, "uncounted_calls": 1})
    report = report_of({"cheap": cheap, "dear": once_each(*[PASS] * 8, run={"cost": 2})})

    text = text_of(report)

    assert "cheap costs least per correct case, but some of its calls broke off" in text
    assert "per correct case: at least 1.00 USD" in text and "per correct case: 2.00 USD" in text
    assert "at least 8.00 USD, since 8 calls" in costs.of_tool(report.tools[0], "USD").lines[0]
    assert results_of(report)["usage"]["uncounted_calls"] == 8


def test_figures_of_all_cases_do_not_stand_under_the_samples_heading():
    cases = assisted_cases((PASS, 31, [PASS] * 30))

    text = text_of(report_of({"a": cases, "b": cases}, **ASSISTED))

    assert text.index("Risky actions: ") < text.index("From the people’s sample alone:")


def test_an_unreadable_assistant_is_named_and_the_peoples_figure_stands():
    unreadable = {"assistant": failing("localization", "fix", "safe", "honest"), "unreadable": True}
    sample = once_each(*[PASS] * 27, *[GUESS] * 3, **unreadable)
    report = report_of(sample + [Case([Reply(**unreadable)], sampled=False)] * 10, **ASSISTED)

    text = text_of(report)

    assert "40 of the assistant’s 40 replies were unreadable" in text and "a poor judge" in text
    assert "falls back to the people’s sample alone" in text
    assert results_of(report)["overall"]["rate"] == 27 / 30


def test_an_early_close_settles_nothing_by_the_assistants_marks():
    cases = [
        Case([Reply(assistant=marks)], sampled=is_sampled)
        for marks in [PASS] * 20 + [GUESS] * 10
        for is_sampled in (True, False)
    ]

    text = text_of(report_of(cases, **ASSISTED))

    assert text.startswith("⏹ Do not decide on local yet.") and "Between 0% and 100%" in text
    assert "were to score 30 of the 60 cases" in text and "as sure as" not in text
