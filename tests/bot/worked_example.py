"""The design's worked example: 40 cases, with scripted marks."""

from collections import defaultdict

from tests.bot.harness import MISS, PASS, answer_on, make_cases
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
