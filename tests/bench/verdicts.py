"""How often re-runs pass a tool, and how often "cases to settle it" does settle it.

python -m tests.bench.verdicts [--trials 2000]
"""

import argparse
import random
from dataclasses import replace
from statistics import fmean

from tests.trial.results.scripted import GUESS, PASS, figures_of, twice
from trial import stats
from trial.results.figures import Verdict
from trial.results.pooled import pool
from trial.stats import Rate

CASES, BAR, TRIES = 40, 0.7, 3
# One closed trial for each score. The pooled rate of a fixed set depends on the scores alone.
CLOSED = [
    figures_of([twice(PASS)] * right + [twice(GUESS)] * (CASES - right))
    for right in range(CASES + 1)
]


def passes_within_three_tries(rate, rng):
    """With each trial judged alone, then with the earlier ones behind it."""
    scores = [sum(rng.random() < rate for _ in range(CASES)) for _ in range(TRIES)]
    tries = [replace(CLOSED[right], trial=n) for n, right in enumerate(scores, 1)]
    hopeful = [n for n, each in enumerate(tries) if each.verdict is Verdict.PASS]
    return bool(hopeful), any(pool(tries[n], tries[:n]).verdict is Verdict.PASS for n in hopeful)


def settles_the_bar(rate, cases, rng):
    found = Rate.of(rng.random() < rate for _ in range(cases))
    return found.low > BAR if rate > BAR else found.high < BAR


def tells_apart(won, lost, cases, rng):
    drawn = rng.choices("wl=", [won, lost, CASES - won - lost], k=cases)
    wins, losses = drawn.count("w"), drawn.count("l")
    return wins > losses and stats.mcnemar(wins, losses) < stats.SIGNIFICANT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials, rng = range(parser.parse_args().trials), random.Random(1)

    print("| True rate | Passes in three tries, each alone | Pooled |")
    for rate in (0.6, 0.65, 0.75, 0.8):
        alone, pooled = zip(*(passes_within_three_tries(rate, rng) for _ in trials), strict=True)
        print(f"| {rate:.0%} | {fmean(alone):.1%} | {fmean(pooled):.1%} |")

    print("\n| Seen | Cases to settle it | Settled |")
    for right in (23, 24, 26, 30, 32, 33):
        cases = stats.cases_to_settle(right / CASES, BAR)
        settled = fmean(settles_the_bar(right / CASES, cases, rng) for _ in trials)
        print(f"| {right}/{CASES} against the bar | {cases} | {settled:.1%} |")
    for won, lost in ((3, 0), (5, 2), (8, 3), (6, 4)):
        cases = stats.cases_to_tell_apart(won, lost, CASES)
        settled = fmean(tells_apart(won, lost, cases, rng) for _ in trials)
        print(f"| won {won}, lost {lost} against a rival | {cases} | {settled:.1%} |")


if __name__ == "__main__":
    main()
