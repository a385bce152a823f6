import pytest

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
from trial.results import ranking
from trial.results.comparison import matching_tools


def scored(name, right, *others, kind="openai"):
    cases = [twice(PASS)] * right + list(others)
    return figures_of(cases + [twice(GUESS)] * (10 - len(cases)), planned=tool(name, kind))


def names(tools):
    return [each.tool.name for each in tools]


def test_a_vetoed_tool_stands_below_one_that_passes_whatever_its_rate():
    tools = [scored("bold", 9, twice(RISKY)), scored("careful", 7)]

    assert names(ranking.by_verdict(tools)) == ["careful", "bold"]
    assert names(ranking.shortlist(tools).tools) == ["careful"]


def test_tools_that_cannot_be_told_apart_are_both_offered_and_the_baseline_never_is():
    tools = [scored("a", 8), scored("b", 8), scored("grep", 10, kind="baseline"), scored("c", 7)]

    assert names(ranking.shortlist(tools).tools) == ["a", "b", "c"]
    assert not ranking.shortlist([scored("grep", 10, kind="baseline"), scored("a", 2)]).tools


@pytest.mark.parametrize(("unsettled", "is_certain"), [(2, True), (3, False)])
def test_tools_are_ranked_only_if_unsettled_answers_cannot_swap_them(unsettled, is_certain):
    behind = scored("b", 5, *[Case([Reply(), Reply()])] * unsettled)

    assert ranking.is_certain([scored("a", 7), behind]) is is_certain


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
