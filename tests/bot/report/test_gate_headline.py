import pytest

from bot.report.gate import headline
from trial.results.gate import GateDoubt, GatedTool, GateOutcome, GateResult


@pytest.mark.parametrize(
    ("doubt", "said"),
    [
        (GateDoubt.TOO_FEW_CASES, "⚠️ Since trial 1, local fell from 5/6 to 0/6."),
        (GateDoubt.NO_ANSWERS, "⚠️ The gate could not tell"),
        (GateDoubt.UNREADABLE_MARKS, "⚠️ The gate could not tell"),
    ],
)
def test_the_headline_shows_a_fall_that_may_be_noise(doubt, said):
    counts = {"cases": 6, "correct_before": 5, "correct_now": 0, "fixed": 0, "broken": 5}
    tool = GatedTool.model_construct(
        name="local", outcome=GateOutcome.UNKNOWN, doubt=doubt, **counts
    )

    assert headline(GateResult(trial=1, assistant="marker", tools=[tool])).startswith(said)
