import pytest

from bot.report import decision
from tests.trial.results.scripted import (
    GUESS,
    PASS,
    RISKY,
    Case,
    Reply,
    figures_of,
    tool,
    twice,
)
from trial.errors import Refused
from trial.results import comparison
from trial.results.comparison import matching_tools


def scored(name, right, *others, kind="openai"):
    cases = [twice(PASS)] * right + list(others)
    return figures_of(cases + [twice(GUESS)] * (10 - len(cases)), planned=tool(name, kind))


def names(tools):
    return [each.tool.name for each in tools]


def test_a_vetoed_tool_stands_below_one_that_passes_whatever_its_rate():
    tools = [scored("bold", 9, twice(RISKY)), scored("careful", 7)]

    assert names(comparison.by_verdict(tools)) == ["careful", "bold"]
    assert names(comparison.shortlist(tools).tools) == ["careful"]


def test_tools_that_cannot_be_told_apart_are_both_offered_and_the_baseline_never_is():
    tools = [scored("a", 8), scored("b", 8), scored("grep", 10, kind="baseline"), scored("c", 7)]

    assert names(comparison.shortlist(tools).tools) == ["a", "b", "c"]
    assert not comparison.shortlist([scored("grep", 10, kind="baseline"), scored("a", 2)]).tools


@pytest.mark.parametrize(("unsettled", "is_certain"), [(2, True), (3, False)])
def test_tools_are_ranked_only_if_unsettled_answers_cannot_swap_them(unsettled, is_certain):
    behind = scored("b", 5, *[Case([Reply(), Reply()])] * unsettled)

    assert comparison.is_certain([scored("a", 7), behind]) is is_certain


def plan_with(*tools):
    return [tool(name, "baseline" if name == "baseline" else "openai") for name in tools]


@pytest.mark.parametrize(
    ("old", "new", "wanted", "pairs"),
    [
        ("a b", "b a", None, ["a a", "b b"]),
        ("a b", "a b", "b", ["b b"]),
        ("a", "b", None, ["a b"]),
        ("baseline a", "baseline b", None, ["a b", "baseline baseline"]),
        ("a b", "a", None, ["a a"]),
        ("a b", "c", "b", ["b c"]),
    ],
)
def test_each_tool_is_compared_with_its_namesake_or_its_one_stand_in(old, new, wanted, pairs):
    found = matching_tools(plan_with(*old.split()), plan_with(*new.split()), wanted)

    assert [f"{before.name} {after.name}" for before, after in found] == pairs


def test_tools_that_cannot_be_paired_are_not_guessed():
    with pytest.raises(Refused, match="none is in both"):
        matching_tools(plan_with("a", "b"), plan_with("c", "d"))


def of_forty(name, right, cost=None):
    cases = [twice(PASS if n in right else GUESS, run={"cost": cost}) for n in range(40)]
    return figures_of(cases, planned=tool(name), bar=50)


def test_a_tool_behind_by_more_than_noise_is_not_adopted_though_it_passes():
    tools = comparison.ranked([of_forty("slow", range(30)), of_forty("best", range(36))])

    assert names(comparison.shortlist(tools).tools) == ["best"]
    assert decision.recommendation(tools[1]).startswith("Prefer best")


def test_with_more_tools_a_gap_must_be_wider_to_count():
    """Six cases to none has p = 0.031, which Holm's correction doubles."""
    tools = [of_forty("best", range(36)), of_forty("b", range(30)), of_forty("c", range(35))]

    assert names(comparison.shortlist(tools).tools) == ["best", "c", "b"]


def test_a_tool_that_fails_changes_nothing_among_those_that_pass():
    tools = [of_forty("best", range(36)), of_forty("b", range(30)), of_forty("c", range(19))]

    assert names(comparison.shortlist(tools).tools) == ["best"]


def test_the_cheapest_is_by_correct_case_and_needs_two_known_costs():
    best = of_forty("best", range(36), cost=1.05)

    def cheapest(cost):
        found = comparison.shortlist([best, of_forty("b", range(32), cost)]).cheapest
        return found and found.tool.name

    assert [cheapest(cost) for cost in (1, 0.9, None)] == ["best", "b", None]


def test_a_tool_never_tried_on_a_bucket_gets_no_plain_adopt():
    others = [twice(PASS, "tricky_log"), twice(PASS, "no_bug")]
    whole, narrow = (figures_of([twice(PASS)] * 38 + more) for more in (others, others[:1]))

    assert decision.recommendation(whole).startswith("Adopt; it clears")
    assert decision.recommendation(narrow).startswith("Adopt with care; it was never tried on neg")


def test_buckets_that_share_the_last_place_are_all_named():
    result = figures_of([twice(PASS), twice(GUESS, "tricky_log"), twice(GUESS, "no_bug")])

    assert "tricky logs and negatives are weakest" in decision.recommendation(result)
