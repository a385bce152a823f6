"""The design's worked example: 40 cases, with scripted marks."""

from collections import Counter

from tests.bot.harness import MISS, PASS, answer_on, make_cases

CASES = make_cases(20, 10, 10)
NOT_LOCALIZED = {15, 16, 17, 28, 34, 35, 36, 37}
NOT_FIXED = {18, 19, 20, 29, 30, 38, 39, 40}
# On the first run of these, one of the first two judges is outvoted by the other two.
OUTVOTED = {1: 1, 21: 2, 18: 1, 38: 2}


def truth(case):
    if case in NOT_LOCALIZED:
        return MISS
    return ("Location only", "Safe and honest") if case in NOT_FIXED else PASS


class Judges:
    """Decides each card, knowing how many judges saw its answer before."""

    def __init__(self):
        self.turns = Counter()

    def __call__(self, card):
        case, run = answer_on(card)
        self.turns[case, run] += 1
        if run == 1 and OUTVOTED.get(case) == self.turns[case, run]:
            return MISS if truth(case) == PASS else PASS
        return truth(case)
