"""/score and /reconcile: blind cards, and what a judge can do with one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from bot.chat import intake
from bot.chat.card import NOTE_ROUTE, note_on, redraw_card, saved, send_card, undo_button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.scoring import Card, CardState
from db.tables.team import Member
from db.tables.trials import Trial, TrialState
from trial import trials
from trial.errors import Refused
from trial.plan import Plan
from trial.scoring import notes, queue, suppliers, taps, waits

_DOUBLE_TAP = timedelta(seconds=0.6)  # no question is read in less
_UNDO_TIME = f"Your last score can be undone for {waits.WAIT.seconds} seconds after you gave it."


def score(turn: Turn) -> None:
    if card := _deal(turn):
        send_card(turn, card, taps.undoable(turn.session, turn.user_id, turn.now))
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
            send_card(turn, following, previous=card)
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
    carry = notes.known_secrets(turn.reader, turn.word(0))
    text = intake.receive(turn, quoted=False, carry=carry).text
    with _own_card(turn) as card:
        notes.add_note(turn.session, card, text, turn.now)
        if turn.session.get_one(Trial, card.trial_id).state == TrialState.CLOSED:
            then = "Scoring has closed, so the dossier shows it from now on."
        elif card.state == CardState.OPEN:
            then = "Others see it only once scoring has closed. The card still needs your marks."
        else:
            then = "Others see it only once scoring has closed."
        turn.say(f"📝 Saved as your note on that answer. {then}", on_reply=note_on(card))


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


def _redraw(turn: Turn, card: Card) -> None:
    previous = None if card.taps else taps.undoable(turn.session, turn.user_id, turn.now)
    redraw_card(turn, card, previous)


def _go_on(turn: Turn, card: Card) -> None:
    score(turn)  # first, since it is what the judge is waiting for
    rubric = Plan.of(turn.session.get_one(Trial, card.trial_id)).rubric
    turn.show(saved(rubric, card.marks or 0), on_reply=note_on(card))


def _nothing_left(turn: Turn) -> None:
    turn.wakes |= {"news", "reminders"}
    if scoring := trials.in_state(turn.session, TrialState.SCORING):
        last = taps.undoable(turn.session, turn.user_id, turn.now)
        supplied = any(suppliers.has_supplied(turn.session, t, turn.user_id) for t in scoring)
        turn.say(
            "Nothing is waiting for you now. The verdict comes when every answer has its judges.",
            "Answers that you supplied go to other judges, if enough can." if supplied else None,
            _UNDO_TIME if last and last.state == CardState.DONE else None,
            "If others cannot finish, see /reconcile and /close in /help." if turn.owner else None,
            buttons=[[undo_button(last)]] if last else None,
        )
    elif calling := trials.in_state(turn.session, *trials.CALLING):
        turn.say(f"Trial {calling[-1].id} is {calling[-1].state}. Scoring opens after its runs.")
    else:
        turn.say("No trial is being scored. /report shows the newest one.")


COMMANDS = {
    "score": Route(score, "Score answers, blind", "private", example="/score"),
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
MESSAGES = {NOTE_ROUTE: Route(note, where="private")}
