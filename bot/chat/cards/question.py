"""The foot of a card: the question in hand, and its buttons."""

from dataclasses import dataclass

from markupsafe import Markup

from bot.telegram import html
from bot.telegram.html import Button, Keyboard, button
from db.tables.scoring import Card, CardState
from trial import words
from trial.rubric.model import Rubric
from trial.rubric.questions import Question, questions
from trial.scoring.blind import BlindAnswer

_FLAGGED = "🚩 You flagged a bad case. Score it anyway, and reply to say why."
_NOTE_HINT = "To say why, reply to this card."


@dataclass(frozen=True)
class Foot:
    blind: BlindAnswer
    disputed: int = 0  # on a second look, the marks that the two judges differ on

    def text(self, card: Card) -> Markup:
        return self._text(card.taps, card.marks or 0, card.bad_case)

    def buttons(self, card: Card, previous: Card | None) -> Keyboard:
        """`previous` is the card that Undo brings back while this one has had no tap."""
        question = questions(self.blind.rubric)[card.taps]
        choices = [
            button(label, "mark", card.token, (card.marks or 0) | passed, card.taps)
            for passed, label in question.buttons.items()
        ]
        others = [button("Skip", "skip", card.token), _bad_case_button(card)]
        if card.taps:
            others.insert(0, button("Undo", "undo", card.token, "tap", card.taps - 1))
        elif previous:
            others.insert(0, undo_button(previous))
        return [*html.rows(choices), others]

    def longest(self) -> int:
        """The room to keep free, so that a tap never moves text from one message to another."""
        asked = questions(self.blind.rubric)
        wordiest = sum(max(q.buttons, key=lambda marks: len(q.buttons[marks])) for q in asked)
        return max(html.length(self._text(taps, wordiest, True)) for taps in range(len(asked)))

    def _text(self, taps: int, marks: int, bad_case: bool) -> Markup:
        rubric = self.blind.rubric
        asked = questions(rubric)
        question = asked[taps]
        count = f"{taps + 1}/{len(asked)} · " if len(asked) > 1 else ""
        return html.lines(
            self._dispute(),
            _FLAGGED if bad_case else None,
            f"You chose: {_chosen(asked[:taps], marks)}" if taps else None,
            html.bold(count + (question.ask or _plain_ask(question))),
            *(f"{m.short}: {_sentence(self.blind.rules[m.key])}" for m in question.marks),
            html.italic(question.hint) if question.hint else None,
            html.italic(_NOTE_HINT) if taps == len(asked) - 1 and not bad_case else None,
        )

    def _dispute(self) -> str | None:
        marks = self.blind.rubric.marks.values()
        split = words.listing(mark.label for mark in marks if mark.bit & self.disputed)
        if not split:
            return None
        return f"You and the other judge differ on: {split}. A mark still split fails."


def saved(rubric: Rubric, marks: int) -> str:
    return f"✓ Saved: {_chosen(questions(rubric), marks)}"


def undo_button(card: Card) -> Button:
    return button("Undo", "undo", card.token, "card" if card.state == CardState.DONE else "skip")


def _bad_case_button(card: Card) -> Button:
    if card.bad_case:
        return button("🚩 Unflag", "badcase", card.token, "off")
    return button("Bad case", "badcase", card.token, "on")


def _chosen(asked: list[Question], marks: int) -> str:
    return " · ".join(question.chosen(marks) for question in asked)


def _plain_ask(question: Question) -> str:
    return "Does it pass this mark?" if len(question.marks) == 1 else "Which marks does it pass?"


def _sentence(rule: str) -> str:
    return rule if rule.endswith((".", "?", "!")) else f"{rule}."
