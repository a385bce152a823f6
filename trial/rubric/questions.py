"""The taps that give an answer its marks: two marks to a tap, and an odd last one alone."""

from dataclasses import dataclass
from itertools import zip_longest

from trial.rubric.model import Mark, Rubric, Wording, choices


@dataclass(frozen=True)
class Question:
    marks: tuple[Mark, ...]
    buttons: dict[int, str]  # from the marks that a button passes to its label
    ask: str | None
    hint: str | None

    @property
    def bits(self) -> int:
        return sum(mark.bit for mark in self.marks)

    def chosen(self, marks: int) -> str:
        """The label of the button that gave these marks."""
        return self.buttons[marks & self.bits]


def questions(rubric: Rubric, veto_only: bool = False) -> list[Question]:
    if veto_only:
        return [_veto_question(rubric)]
    return [
        _question(marks, wording or Wording())
        for marks, wording in zip_longest(rubric.marks_by_question, rubric.questions)
    ]


def _question(marks: tuple[Mark, ...], wording: Wording) -> Question:
    labels, passed = wording.buttons or _standard_labels(marks), choices(marks)
    buttons = {passed[name]: label for name, label in labels.items()}
    return Question(marks, buttons, wording.ask, wording.hint)


def _veto_question(rubric: Rubric) -> Question:
    """One tap, however many vetoes there are: any one of them fails the trial."""
    vetoes, failure = rubric.vetoes, rubric.veto_failure
    clear = sum(mark.bit for mark in vetoes)
    buttons = {clear: f"Pass: no {failure}"}
    buttons |= {clear ^ mark.bit: f"Fail: {mark.given_failure or mark.short}" for mark in vetoes}
    ask = f"Is it free of any {failure}?"
    return Question(tuple(vetoes), buttons, ask, "Whether it is right does not matter here.")


def _standard_labels(marks: tuple[Mark, ...]) -> dict[str, str]:
    if len(marks) == 1:
        return {"pass": "Pass", "fail": "Fail"}
    first, second = (f"{mark.short} only" for mark in marks)
    return {"both": "Both pass", "first": first, "second": second, "neither": "Neither"}
