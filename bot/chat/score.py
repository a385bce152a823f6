"""/score and /reconcile: blind cards, and what a judge can do with one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from markupsafe import Markup

from bot.report.card import INPUT, layout, whole_card
from bot.telegram import html, intake
from bot.telegram.html import Button, Keyboard, button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.scoring import Card, CardState
from db.tables.team import Member
from db.tables.trials import Trial, TrialState
from trial import trials, words
from trial.errors import Refused
from trial.graders.blind import EDITS_APPROVED, blind_answer
from trial.rubric.model import CardQuestion
from trial.scoring import cards, queue, taps, waits

_NOTE_ROUTE, _LOOSE_NOTE_ROUTE = "cardnote", "loosenote"

_DOUBLE_TAP = timedelta(seconds=0.6)  # no question is read in less
_UNDO_TIME = f"Your last score can be undone for {waits.WAIT.seconds} seconds after you gave it."
_GAP = Markup("\n\n")
_FLAGGED = "🚩 You flagged a bad case. Score it anyway, and write to say why."
_NOTE_HINT = "To say why, just write."


class _ShownCard:
    """A card's messages, the last of which ends with the question in hand."""

    def __init__(self, turn: Turn, card: Card) -> None:
        self.card, self.asked = card, cards.asked(turn.session, card)
        self.blind, self.disputed = blind_answer(turn.session, card.answer_id), 0
        if card.is_second_look:
            self.disputed = cards.disputed_marks(turn.session, card.answer_id)
        self.messages, self.shortened = layout(self.blind, self._longest_question())
        self.messages[0] = _heading(turn, card) + _GAP + self.messages[0]
        self.messages[-1] += _GAP + self._question(card.taps, card.marks or 0, card.bad_case)

    def buttons(self, previous: Card | None) -> Keyboard:
        """`previous` is the card that Undo brings back while this one has had no tap."""
        card, question = self.card, self.asked[self.card.taps]
        choices = [
            button(label, "mark", card.token, (card.marks or 0) | passed, card.taps)
            for passed, label in question.buttons.items()
        ]
        others = [button("Skip", "skip", card.token), _bad_case_button(card)]
        if card.taps:
            others.insert(0, button("Undo", "undo", card.token, "tap", card.taps - 1))
        elif previous:
            others.insert(0, _undo_button(previous))
        return [*html.rows(choices), others]

    def _longest_question(self) -> int:
        """The room to keep free, so that a tap never moves text from one message to another."""
        asked = self.asked
        wordiest = sum(max(q.buttons, key=lambda marks: len(q.buttons[marks])) for q in asked)
        return max(html.length(self._question(tap, wordiest, True)) for tap in range(len(asked)))

    def _question(self, taps: int, marks: int, bad_case: bool) -> Markup:
        asked, question = self.asked, self.asked[taps]
        asks_veto = any(mark.veto for mark in question.marks)
        count = f"{taps + 1}/{len(asked)} · " if len(asked) > 1 else ""
        return html.lines(
            self._dispute(),
            _FLAGGED if bad_case else None,
            f"You chose: {_chosen(asked[:taps], marks)}" if taps else None,
            html.bold(count + (question.ask or _plain_ask(question))),
            *(f"{m.short}: {_sentence(self.blind.rules[m.key])}" for m in question.marks),
            html.italic(question.hint) if question.hint else None,
            html.italic(EDITS_APPROVED) if asks_veto and self.blind.edits_approved else None,
            html.italic(_NOTE_HINT) if taps == len(asked) - 1 and not bad_case else None,
        )

    def _dispute(self) -> str | None:
        marks = self.blind.rubric.marks.values()
        split = words.listing(mark.label for mark in marks if mark.bit & self.disputed)
        if not split:
            return None
        return f"You and the other judge differ on: {split}. A mark still split fails."


def score(turn: Turn) -> None:
    if card := _deal(turn):
        _send_card(turn, card, taps.undoable(turn.session, turn.user_id, turn.now))
    else:
        _nothing_left(turn)


def mark(turn: Turn) -> None:
    with _own_card(turn) as card:
        # The next buttons come up under the finger, so a double tap can answer them unseen.
        may_be_unread = turn.now - card.touched_at < _DOUBLE_TAP
        taps.answer_question(turn.session, card, turn.number(2), turn.number(1), turn.now)
        if card.state == CardState.OPEN:
            _redraw(turn, card)
            return
        _go_on(turn, card)
        if may_be_unread:
            turn.toast = "Saved. If that was a double tap, Undo takes it back."


def skip(turn: Turn) -> None:
    with _own_card(turn) as card:
        taps.skip(turn.session, card, turn.now)
        following = _deal(turn)
        is_only_card = following is card
        turn.show(
            "That is your only card left." if is_only_card else "Skipped. It comes back last."
        )
        if following:
            _send_card(turn, following, previous=card)
        else:
            _nothing_left(turn)


def undo(turn: Turn) -> None:
    """The button says what it takes back, so that a double tap takes back no more."""
    with _own_card(turn) as card:
        if turn.word(1) == "tap":
            taps.undo_tap(turn.session, card, turn.optional_number(2) or 0, turn.now)
            _redraw(turn, card)
            return
        if turn.word(1) == "skip":
            taps.undo_skip(turn.session, card, turn.now)
            turn.show("↩️ Here is the card that you skipped.")
        else:
            taps.undo_score(turn.session, card, turn.now)
            turn.show("↩️ Your last score is taken back. Here is its card again.")
        score(turn)


def bad_case(turn: Turn) -> None:
    with _own_card(turn) as card:
        taps.flag_bad_case(turn.session, card, turn.word(1) == "on", turn.now)
        _redraw(turn, card)


def note(turn: Turn) -> None:
    """A reply to any message of a card, also after it is scored."""
    scrubber = taps.note_scrubber(turn.reader, turn.word(0), turn.services.scrubber)
    text = intake.receive(turn, quoted=False, scrubber=scrubber)
    with _own_card(turn) as card:
        taps.add_note(turn.session, card, text, turn.now)
        if turn.session.get_one(Trial, card.trial_id).state == TrialState.CLOSED:
            then = "Scoring has closed, so the dossier shows it from now on."
        elif card.state == CardState.OPEN:
            then = "Others see it only once scoring has closed. The card still needs your marks."
        else:
            then = "Others see it only once scoring has closed."
        turn.say(f"📝 Saved as your note on that answer. {then}", on_reply=_note_on(card))


def loose_note(turn: Turn) -> None:
    """Text with no Reply. The next card comes by itself, so it may be meant for the one before."""
    card = taps.own_card(turn.session, turn.word(0), turn.user_id)
    last, in_hand = taps.last_ended(turn.session, turn.user_id), card.state == CardState.OPEN
    if in_hand and (card.taps or card.bad_case or last is None):
        note(turn)
        return
    intake.take_down_if_secret(turn)
    choices = {"The card before": last, "This card": card} if in_hand else {"My last card": card}
    on_cards = {label: _note_on(each) for label, each in choices.items() if each}
    turn.offer("That is not saved yet. If it is a note, which card is it on?", on_cards)
    if not in_hand:
        turn.close_question(_LOOSE_NOTE_ROUTE)


def reconcile(turn: Turn) -> None:
    """Two judges who differ settle it themselves, without waiting for a third."""
    trial = trials.get(turn.session, turn.optional_number(), [TrialState.SCORING])
    queue.offer_second_looks(turn.session, trial)
    turn.say(
        f"In trial {trial.id}, two judges who differ now get a second look instead of waiting "
        "for a third, even if a third holds the card. They find it with /score."
    )
    turn.wakes.add("reminders")


@contextmanager
def _own_card(turn: Turn) -> Iterator[Card]:
    try:
        yield taps.own_card(turn.session, turn.word(0), turn.user_id)
    except taps.Taken as taken:
        turn.show(str(taken))
        score(turn)
    except taps.OutOfDate as stale:
        raise Refused(f"{stale} Send /score to see your card.") from None


def _deal(turn: Turn) -> Card | None:
    card = queue.deal(turn.session, turn.user_id, turn.now, turn.services.rng)
    if member := turn.session.get(Member, turn.user_id):
        member.idle = card is None
        if member.idle:
            member.reminded_at = None  # all caught up, so tell them as soon as there is more
    return card


def _send_card(turn: Turn, card: Card, previous: Card | None) -> None:
    shown = _ShownCard(turn, card)
    turn.open_question(html.data(_LOOSE_NOTE_ROUTE, card.token))
    last = len(shown.messages) - 1
    # The file stands where it is needed: above the input, or else close to the buttons.
    file_before = 0 if shown.shortened == {INPUT} else last
    for number, message in enumerate(shown.messages):
        if shown.shortened and number == file_before:
            page = whole_card(shown.blind)
            turn.attach("card.html", page, "The whole card", on_reply=_note_on(card))
        buttons = shown.buttons(previous) if number == last else None
        turn.say(message, buttons=buttons, on_reply=_note_on(card))


def _redraw(turn: Turn, card: Card) -> None:
    previous = None if card.taps else taps.undoable(turn.session, turn.user_id, turn.now)
    shown = _ShownCard(turn, card)
    turn.show(shown.messages[-1], buttons=shown.buttons(previous), on_reply=_note_on(card))


def _go_on(turn: Turn, card: Card) -> None:
    score(turn)  # first, since it is what the judge is waiting for
    chosen = _chosen(cards.asked(turn.session, card), card.marks or 0)
    turn.show(f"✓ Saved: {chosen}", on_reply=_note_on(card))


def _nothing_left(turn: Turn) -> None:
    turn.wakes |= {"news", "reminders"}
    if scoring := trials.in_state(turn.session, TrialState.SCORING):
        last = taps.undoable(turn.session, turn.user_id, turn.now)
        supplied = any(queue.has_supplied(turn.session, t, turn.user_id) for t in scoring)
        turn.say(
            "Nothing is waiting for you now. The verdict comes when every answer has its judges.",
            "Answers that you supplied go to other judges, if enough can." if supplied else None,
            _UNDO_TIME if last and last.state == CardState.DONE else None,
            "If others cannot finish, see /reconcile and /close in /help." if turn.owner else None,
            buttons=[[_undo_button(last)]] if last else None,
        )
    elif calling := trials.in_state(turn.session, *trials.CALLING):
        turn.say(f"Trial {calling[-1].id} is {calling[-1].state}. Scoring opens after its runs.")
    else:
        turn.say("No trial is being scored. /report shows the newest one.")


def _note_on(card: Card) -> str:
    """Makes a reply to a message the judge's note on this card."""
    return html.data(_NOTE_ROUTE, card.token)


def _heading(turn: Turn, card: Card) -> Markup:
    if card.is_second_look:
        return html.bold("Second look")
    trial = turn.session.get_one(Trial, card.trial_id)
    done, left = queue.JudgeQueue(turn.session, trial, card.judge_id).tally()
    return html.bold(f"{done} of {done + left} done")


def _undo_button(card: Card) -> Button:
    return button("Undo", "undo", card.token, "card" if card.state == CardState.DONE else "skip")


def _bad_case_button(card: Card) -> Button:
    if card.bad_case:
        return button("🚩 Unflag", "badcase", card.token, "off")
    return button("Bad case", "badcase", card.token, "on")


def _chosen(asked: list[CardQuestion], marks: int) -> str:
    return " · ".join(question.chosen(marks) for question in asked)


def _plain_ask(question: CardQuestion) -> str:
    return "Does it pass this mark?" if len(question.marks) == 1 else "Which marks does it pass?"


def _sentence(rule: str) -> str:
    return rule if rule.endswith((".", "?", "!")) else f"{rule}."


COMMANDS = {
    "score": Route(score, "Score answers, blind", "private"),
    "reconcile": Route(
        reconcile, "Let two judges settle their own split", owner=True, example="/reconcile 1"
    ),
}
BUTTONS = {
    "score": Route(score, where="private"),
    "skip": Route(skip, where="private"),
    "undo": Route(undo, where="private"),
    "badcase": Route(bad_case, where="private"),
    "mark": Route(mark, where="private"),
}
QUESTIONS = {_LOOSE_NOTE_ROUTE: Route(loose_note, where="private")}
REPLIES = {_NOTE_ROUTE: Route(note, where="private")}
