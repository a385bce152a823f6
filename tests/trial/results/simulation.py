"""Simulated assisted trials, in which the true rate is known."""

from statistics import fmean
from typing import NamedTuple

from trial.results.assisted import estimate, groups
from trial.stats import Rate

CASES, SAMPLE = 200, 40


class Setting(NamedTuple):
    name: str
    rate: float  # the tool's true rate
    passes_right: float  # the chance that the assistant passes a correct case
    passes_wrong: float

    def case(self, rng):
        """Whether the assistant, then people, call a new case correct."""
        right = rng.random() < self.rate
        return rng.random() < (self.passes_right if right else self.passes_wrong), right

    def cases(self, rng):
        return [self.case(rng) for _ in range(CASES)]


SETTINGS = [
    Setting("perfect", 0.7, 1, 0),
    Setting("good", 0.7, 0.95, 0.1),
    Setting("lenient", 0.6, 0.98, 0.5),
    Setting("harsh", 0.7, 0.6, 0.02),
    Setting("a coin", 0.5, 0.5, 0.5),
    Setting("contrary", 0.7, 0.2, 0.8),
    Setting("good, on a strong tool", 0.9, 0.95, 0.1),
    Setting("passes everything", 0.6, 1, 1),
]


class Coverage(NamedTuple):
    held: float  # the share of trials whose interval held the true rate
    width: float
    effective: float
    sample_held: float  # by people's sample alone
    sample_width: float
    raw_held: float  # by an interval around the assistant's own score


def coverage(setting, trials, rng):
    """`setting` has the true `rate`, and `cases(rng)` to draw the cases of one trial."""
    rows = []
    for _ in range(trials):
        cases = setting.cases(rng)
        assistant = {number: case[0] for number, case in enumerate(cases)}
        people = {number: cases[number][1] for number in rng.sample(range(CASES), SAMPLE)}
        found = estimate(groups(assistant, people))
        sample, raw = Rate.of(people.values()), Rate.of(assistant.values())
        rows.append(
            Coverage(
                held=found.low <= setting.rate <= found.high,
                width=found.high - found.low,
                effective=found.effective,
                sample_held=sample.low <= setting.rate <= sample.high,
                sample_width=sample.high - sample.low,
                raw_held=raw.low <= setting.rate <= raw.high,
            )
        )
    return Coverage(*map(fmean, zip(*rows, strict=True)))
