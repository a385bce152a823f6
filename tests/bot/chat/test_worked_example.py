from functools import partial

from pytest import approx

from db.tables.scoring import Card
from tests.bot import worked_example
from tests.bot.harness import BEN, CY, GROUP, OWNER


async def test_the_worked_example_gives_every_figure_of_its_table(team):
    await team.lock("/trial local", worked_example.CASES)
    assert "Scoring is open for trial 1" in team.last(GROUP).text
    judges = worked_example.Judges()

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
