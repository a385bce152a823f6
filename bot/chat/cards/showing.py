"""Sending a card, and drawing it again after a tap."""

from markupsafe import Markup

from bot.chat.cards import attachment
from bot.chat.cards.layout import Layout, layout
from bot.chat.cards.question import Foot
from bot.chat.cards.sections import Kind
from bot.telegram import html
from bot.telegram.turn import Turn
from db.tables.scoring import Card
from db.tables.trials import Trial
from trial.scoring import cards
from trial.scoring.blind import blind_answer
from trial.scoring.queue import JudgeQueue

NOTE_ROUTE = "cardnote"
_GAP = Markup("\n\n")


def send_card(turn: Turn, card: Card, previous: Card | None) -> None:
    """`previous` is the card that its Undo brings back."""
    foot = _foot(turn, card)
    laid_out = layout(foot.blind, foot.longest())
    messages = _messages(turn, card, laid_out, foot)
    last = len(messages) - 1
    # The file stands where it is needed: above the input, or else close to the buttons.
    file_before = 0 if laid_out.shortened == {Kind.INPUT} else last
    for number, message in enumerate(messages):
        if laid_out.shortened and number == file_before:
            page = attachment.whole_card(foot.blind)
            turn.attach(attachment.FILE_NAME, page, "The whole card", on_reply=note_on(card))
        buttons = foot.buttons(card, previous) if number == last else None
        turn.say(message, buttons=buttons, on_reply=note_on(card))


def redraw_card(turn: Turn, card: Card, previous: Card | None) -> None:
    foot = _foot(turn, card)
    last = _messages(turn, card, layout(foot.blind, foot.longest()), foot)[-1]
    turn.show(last, buttons=foot.buttons(card, previous), on_reply=note_on(card))


def is_one_message(turn: Turn, card: Card) -> bool:
    foot = _foot(turn, card)
    laid_out = layout(foot.blind, foot.longest())
    return len(laid_out.messages) == 1 and not laid_out.shortened


def note_on(card: Card) -> str:
    """Makes a reply to a message the judge's note on this card."""
    return html.data(NOTE_ROUTE, card.token)


def _foot(turn: Turn, card: Card) -> Foot:
    disputed = cards.disputed_marks(turn.session, card.answer_id) if card.is_second_look else 0
    return Foot(blind_answer(turn.session, card.answer_id), disputed)


def _messages(turn: Turn, card: Card, laid_out: Layout, foot: Foot) -> list[Markup]:
    messages = list(laid_out.messages)
    messages[0] = _heading(turn, card) + _GAP + messages[0]
    messages[-1] += _GAP + foot.text(card)
    return messages


def _heading(turn: Turn, card: Card) -> Markup:
    if card.is_second_look:
        return html.bold("Second look")
    trial = turn.session.get_one(Trial, card.trial_id)
    done, left = JudgeQueue(turn.session, trial, card.judge_id).tally()
    return html.bold(f"{done} of {done + left} done")
