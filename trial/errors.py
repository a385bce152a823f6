"""The one error that people are meant to read."""

from enum import Enum, auto


class Step(Enum):
    """What to do after a refusal. Chat and shell each put it in their own words."""

    START_TRIAL = auto()
    ADD_CASES = auto()
    LIST_CASES = auto()
    SEE_REPORT = auto()
    NAME_RUBRIC = auto()
    NAME_TOOL = auto()
    RERUN = auto()
    RESUME = auto()
    SCORE = auto()
    ADD_TOOL = auto()
    REVIEW = auto()
    SCREEN = auto()
    MINE = auto()
    RAISE_BUDGET = auto()
    ABANDON = auto()


class Refused(Exception):
    """A request that cannot be met, in plain text: the cause, then the next step.

    Where that step is a command, the text gives the cause alone and `step` names the rest.
    """

    def __init__(self, message: str, step: Step | None = None) -> None:
        super().__init__(message)
        self.step = step
