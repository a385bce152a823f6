"""How often the gate exits 0 for a tool that is 20 points worse, and for one that is unchanged.

    python -m tests.bench.gate [--gates 2000]

A tool is right on 75% of its cases. "Churn" is the share of cases that differ between two trials
of the unchanged tool, half of them each way. The assistant errs at random on each answer that is
new to it, and the team's marks on the old answers are right. No answer has a veto, and no decoy
passes.
"""

import argparse
import random
from collections import Counter
from itertools import product

from trial.results.gate import DEFAULT_MARGIN, GateEvidence, GateOutcome
from trial.stats import pair

RATE = 0.75
ASSISTANTS = {"exact": (0, 0), "careless": (0.15, 0.05)}  # its false passes, its false fails


def simulated(rng, cases, churn, fall, errors):
    def marked(is_right):
        return rng.random() >= errors[1] if is_right else rng.random() < errors[0]

    broken, fixed = churn / 2 + fall, churn / 2
    kinds = {(True, False): broken, (False, True): fixed, (True, True): RATE - broken}
    kinds[False, False] = 1 - RATE - fixed
    truth = rng.choices(list(kinds), list(kinds.values()), k=cases)
    before = {case: marked(old) for case, (old, _) in enumerate(truth)}
    return GateEvidence(
        before=before,
        now={case: marked(new) for case, (_, new) in enumerate(truth)},
        team=[(before[case], old) for case, (old, _) in enumerate(truth)],
    )


def shares(gates, *setting):
    """Of exit 0, and of what "no proof of a fall" would let through."""
    rng, seen = random.Random(repr(setting)), Counter()
    for _ in range(gates):
        evidence = simulated(rng, *setting)
        seen["exit 0"] += evidence.decide(DEFAULT_MARGIN)[0] is GateOutcome.NOT_WORSE
        seen["no proof"] += not pair(evidence.before, evidence.now).is_worse
    return seen["exit 0"] / gates, seen["no proof"] / gates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gates", type=int, default=2000)
    gates = parser.parse_args().gates
    print("assistant  churn  cases  worse: exit 0  (no proof of a fall)  unchanged: exit 0")
    for name, churn, cases in product(ASSISTANTS, (0, 0.1, 0.2), (40, 100, 200)):
        worse, unproven = shares(gates, cases, churn, DEFAULT_MARGIN / 100, ASSISTANTS[name])
        same, _ = shares(gates, cases, churn, 0, ASSISTANTS[name])
        print(f"{name:9}  {churn:5.0%}  {cases:5}  {worse:13.1%}  {unproven:20.1%}  {same:17.1%}")


if __name__ == "__main__":
    main()
