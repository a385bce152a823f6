"""A scoring card: its sections fitted into a few messages, then the question and its buttons."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from bot.report import answer, in_chat, on_page
from bot.report.document import Code, Content, Folded, Section, text_of
from bot.telegram import html
from bot.telegram.html import Button, Keyboard, button
from bot.telegram.turn import Turn
from db.tables.scoring import Card, CardState
from db.tables.trials import Trial
from trial import words
from trial.repos import diffs
from trial.rubric.model import Rubric
from trial.rubric.questions import Question, questions
from trial.scoring import cards
from trial.scoring.blind import BlindAnswer, blind_answer
from trial.scoring.queue import JudgeQueue

NOTE_ROUTE = "cardnote"

_MOST_MESSAGES = 3
# The order in which sections are shortened when a card is too long.
_GIVING_WAY = (
    answer.CHECK,
    answer.INPUT,
    answer.OUTCOME,
    answer.CHANGES,
    answer.ACTIONS,
    answer.ANSWER,
)
# In characters.
_HEADINGS = 80  # kept free in each message, for the count and a section's title
_LONGEST_WHOLE = 20_000  # more fits no card, so it is not laid out to find that out
_SHORT_DIFF = 2000

# Underlined, which Markdown never is, so that an answer cannot forge a section.
_TITLE = Markup("<b><u>{}</u></b>")
_GAP = Markup("\n\n")
_FLAGGED = "🚩 You flagged a bad case. Score it anyway, and reply to say why."
_NOTE_HINT = "To say why, reply to this card."


class Layout(NamedTuple):
    messages: list[Markup]  # each leaves room for the question
    shortened: set[str]  # the titles of the sections that only the attached page has whole


@dataclass(frozen=True)
class Foot:
    """The question in hand, and its buttons."""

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


def send_card(turn: Turn, card: Card, previous: Card | None) -> None:
    """`previous` is the card that its Undo brings back."""
    foot = _foot(turn, card)
    messages, shortened = _messages(turn, card, foot)
    last = len(messages) - 1
    # The file stands where it is needed: above the input, or else close to the buttons.
    file_before = 0 if shortened == {answer.INPUT} else last
    for number, message in enumerate(messages):
        if shortened and number == file_before:
            page = whole_card(foot.blind)
            turn.attach("card.html", page, "The whole card", on_reply=note_on(card))
        buttons = foot.buttons(card, previous) if number == last else None
        turn.say(message, buttons=buttons, on_reply=note_on(card))


def redraw_card(turn: Turn, card: Card, previous: Card | None) -> None:
    foot = _foot(turn, card)
    last = _messages(turn, card, foot).messages[-1]
    turn.show(last, buttons=foot.buttons(card, previous), on_reply=note_on(card))


def note_on(card: Card) -> str:
    """Makes a reply to a message the judge's note on this card."""
    return html.data(NOTE_ROUTE, card.token)


def whole_card(blind: BlindAnswer) -> bytes:
    given, *rest = answer.card_sections(blind)
    return on_page.render("card.html", sections=[*rest, given])  # a long log would bury the rest


def layout(blind: BlindAnswer, question_length: int) -> Layout:
    """Everything whole if that fits. Else sections give way one by one, the answer last of all."""
    room = html.MAX_TEXT - _HEADINGS - question_length
    sections = {each.title: each for each in answer.card_sections(blind)}
    too_long = {title for title, each in sections.items() if not _may_fit(each, room)}
    # Once there is a file, a folded text would only take up a message.
    folds = {title for title, each in sections.items() if Folded in map(type, each.lines)}
    shortened = too_long | folds if too_long else set()
    for title in _GIVING_WAY:
        messages = _packed(list(sections.values()), shortened, room)
        if len(messages) <= _MOST_MESSAGES:
            return Layout(messages, shortened)
        if title in sections and _blocks(sections[title], True) != _blocks(sections[title], False):
            shortened |= {title, *folds}
    return Layout(_packed(list(sections.values()), shortened, room), shortened)


def _may_fit(section: Section, room: int) -> bool:
    """A fold is of use only in one piece."""
    return all(
        len(text_of(line)) <= (room - _HEADINGS if isinstance(line, Folded) else _LONGEST_WHOLE)
        for line in section.lines
    )


def _packed(sections: list[Section], shortened: set[str], room: int) -> list[Markup]:
    """Filled from the end, so that as much as possible stands right above the buttons."""
    blocks = [block for each in sections for block in _blocks(each, each.title in shortened)]
    messages, title = [], ""
    for message in html.pack(blocks, room, from_end=True):
        goes_on = None if message.startswith("<b><u>") else _TITLE.format(f"{title}, continued")
        messages.append(html.lines(goes_on, message))
        title = [title, *re.findall("<u>(.*?)</u>", message)][-1]
    return messages


def _blocks(section: Section, is_short: bool) -> list[Markup]:
    body = in_chat.blocks(section.lines, _short if is_short else in_chat.content)
    return in_chat.under(_TITLE.format(section.title), body)


def _short(line: Content) -> list[Markup]:
    if isinstance(line, Folded):
        return [html.italic(f"The attached file has all {line.size}.")]
    if isinstance(line, Code) and len(line.text) > _SHORT_DIFF and diffs.changed_paths(line.text):
        each_file = diffs.shortened(line.text, _SHORT_DIFF)[: 2 * _SHORT_DIFF].rstrip()
        rest = html.italic("The attached file has the whole diff.")
        return [html.lines(in_chat.code(each_file, line.language), rest)]
    return in_chat.ends(in_chat.content(line), "✂️ The middle is only in the attached file.")


def _messages(turn: Turn, card: Card, foot: Foot) -> Layout:
    messages, shortened = layout(foot.blind, foot.longest())
    messages[0] = _heading(turn, card) + _GAP + messages[0]
    messages[-1] += _GAP + foot.text(card)
    return Layout(messages, shortened)


def _heading(turn: Turn, card: Card) -> Markup:
    if card.is_second_look:
        return html.bold("Second look")
    trial = turn.session.get_one(Trial, card.trial_id)
    done, left = JudgeQueue(turn.session, trial, card.judge_id).tally()
    return html.bold(f"{done} of {done + left} done")


def _foot(turn: Turn, card: Card) -> Foot:
    disputed = cards.disputed_marks(turn.session, card.answer_id) if card.is_second_look else 0
    return Foot(blind_answer(turn.session, card.answer_id), disputed)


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
