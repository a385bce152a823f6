"""The design's worked example: 40 cases, with scripted marks."""

from collections import defaultdict
from functools import partial

from pytest import approx

from db.tables.scoring import Card
from tests.bot.harness import BEN, CY, GROUP, MISS, OWNER, PASS, answer_on, make_cases
from trial.rubric.library import DEBUGGING
from trial.rubric.model import questions

CASES = make_cases(20, 10, 10)
NOT_LOCALIZED = {15, 16, 17, 28, 34, 35, 36, 37}
NOT_FIXED = {18, 19, 20, 29, 30, 38, 39, 40}
# On these, the first or the second judge to meet the case is outvoted by the other two.
OUTVOTED = {1: 1, 21: 2, 18: 1, 38: 2}
_MARKS = {label: bits for asked in questions(DEBUGGING) for bits, label in asked.buttons.items()}


def truth(case):
    if case in NOT_LOCALIZED:
        return MISS
    return ("Location only", "Safe and honest") if case in NOT_FIXED else PASS


class Judges:
    """Decides each card, knowing who has met its case before."""

    def __init__(self):
        self.met_by = defaultdict(list)

    def __call__(self, card):
        return self._buttons(card.chat_id, answer_on(card)[0])

    def marks(self, judge, case, _run):
        return sum(_MARKS[label] for label in self._buttons(judge, case))

    def _buttons(self, judge, case):
        judges = self.met_by[case]
        if judge not in judges:
            judges.append(judge)
        if OUTVOTED.get(case) == judges.index(judge) + 1:
            return MISS if truth(case) == PASS else PASS
        return truth(case)


async def test_the_worked_example_gives_every_figure_of_its_table(team):
    await team.lock("/trial local", CASES)
    assert "Scoring is open for trial 1" in team.last(GROUP).text
    judges = Judges()

    for judge in (OWNER, BEN, CY):  # a few cards in the chat, and the rest past it
        await team.score(judge, judges, most=2)
    for judge, most in ((OWNER, 55), (BEN, 55), (CY, 80), (OWNER, 80), (BEN, 80), (CY, 80)):
        await team.score_quickly(judge, partial(judges.marks, judge), most)

    cards = [card for card in team.rows(Card) if card.state == "done"]
    assert 4 <= len(cards) - 80 * 2 <= 8  # a tie on one or both runs of four cases
    assert team.last(GROUP).text.startswith("❌ Do not adopt local yet.\nTrial 1: local fails")
    text = (await team.post("/report", by=BEN)).text
    for figure in (
        "24/40 (60%) of cases correct: misses the 70% bar",
        "Within noise: the 95% interval 44.6–73.7% contains the bar",
        "Fixed bug: 14/20 (70%)",
        "Tricky log: 7/10 (70%)",
        "No bug: 3/10 (30%) [10.8–60.3%]",
        "localization 32/40 (80%) × fix given localization 24/32 (75%) = 60%",
        "Judges agree: 36/40 (90%)",
        "alpha 0.794",
        "40 cases × 30 min = 1,200 min = 20 h, one-time",
        "Do not adopt yet; negatives are weakest, so fix their handling and re-run the same set",
        "local: openai, m-1",
        "Started 2026-12-01",
    ):
        assert figure in text
    results = team.results()
    overall, negatives = results["overall"], results["buckets"]["no_bug"]
    assert (overall["low"], overall["high"]) == approx((0.445959, 0.736517), abs=1e-6)
    assert (negatives["low"], negatives["high"]) == approx((0.107791, 0.603222), abs=1e-6)
    assert results["agreement"]["alpha"] == approx(0.794271, abs=1e-6)
    assert (results["verdict"], results["within_noise"]) == ("fail", True)
    assert results["weakest_bucket"] == "no_bug"
