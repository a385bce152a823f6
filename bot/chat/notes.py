"""/note: the team's facts and decisions, to write, read, edit and delete."""

import re

from bot.chat.signals import PAGE, when
from bot.telegram import html, intake
from bot.telegram.html import button
from bot.telegram.route import Route
from bot.telegram.turn import Turn, or_close
from db.tables.usher import Note
from trial import words
from trial.errors import Refused
from trial.text import excerpts
from usher import notes, watcher

_IN_LIST = 300  # characters of a note
_DELETED = "Note {} is deleted. You can undo that for a day."
_VIEW, _DELETE = ("view", "show"), ("delete", "del", "remove", "rm")
_EDIT = ("edit", "change", "correct", "amend", "rewrite", "revise")
_UNCLEAR = ("fix", "update", "replace", "set")  # "update 3 broke the build" may be a note
_RESTORE = ("restore", "undo")
# "edit 3", "delete note #5.": a note that only begins with such a verb has no number next.
_ORDER = re.compile(
    rf"\s*(?P<verb>{'|'.join((*_VIEW, *_EDIT, *_DELETE, *_RESTORE, *_UNCLEAR))})(?:\s+note)?"
    r"(?:\s+#?(?P<number>[0-9]{1,9})[.:,]?(?!\S)|\s*\Z)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\s*(?:note\s+)?#?([0-9]{1,9})\s*", re.IGNORECASE)


def note(turn: Turn) -> None:
    turn.services.usher.require_on()
    if order := _ORDER.match(turn.text):
        _obey(turn, order)
    elif number := _NUMBER.fullmatch(turn.text):
        _show(turn, int(number[1]))
    elif turn.text.strip().lower() == "list":
        _list(turn, 0)
    elif (text := intake.receive(turn, quoted=_quotes(turn, turn.text))).strip():
        saved, is_new = notes.add_note(turn.session, text, turn.user_id, turn.here, turn.now)
        said = f"Saved as note {saved.id}." if is_new else f"That is note {saved.id} already."
        _say_when_it_fires(turn, saved, said)
    else:
        _list(turn, 0)


def take_text(turn: Turn) -> None:
    with or_close("note"):
        edited = notes.get_note(turn.reader, turn.number(0))
    _edit(turn, edited.id, intake.receive(turn, quoted=False))


def delete(turn: Turn) -> None:
    start, number = turn.number(0), turn.number(1)
    notes.delete_note(turn.session, number, turn.now)
    turn.toast = f"Note {number} is deleted."
    _list(turn, start, deleted=number)


def end_rest(turn: Turn) -> None:
    resting = notes.get_note(turn.session, turn.number(0))
    watcher.end_rest(turn.session, turn.here, resting.id)
    turn.show(
        f"Note {resting.id} is saved, and can fire here now. Write or /ask something that "
        "bears on it, then look at /signals."
    )


def _obey(turn: Turn, order: re.Match[str]) -> None:
    verb, rest = order["verb"].lower(), turn.text[order.end() :].strip()
    if order["number"] is None:
        verb = "edit" if verb in _UNCLEAR else verb
        raise Refused(f"Give the note's number, as in /note {verb} 3. /note lists them.")
    number = int(order["number"])
    if verb in _EDIT:
        text = intake.receive(turn, after_words=len(order[0].split()), quoted=_quotes(turn, rest))
        if text.strip():
            _edit(turn, number, text)
        else:
            _ask_for_text(turn, number)
    elif verb in _UNCLEAR:
        raise Refused(
            f"Nothing has changed. To change note {number}, send /note edit {number} and its new "
            "text. To save those words as a note, begin them another way."
        )
    elif rest:
        raise Refused(
            f"Nothing has changed. To {verb} a note, send one number and no more, as in "
            f"/note {verb} {number}. To save those words as a note, begin them another way."
        )
    elif verb in _RESTORE:
        _restore(turn, number)
    elif verb in _VIEW:
        _show(turn, number)
    else:
        notes.delete_note(turn.session, number, turn.now)
        turn.say(_DELETED.format(number), buttons=[[button("Undo", "note-back", number)]])


def _quotes(turn: Turn, typed: str) -> bool:
    """The message replied to is the note if nothing else is. Its files always count."""
    replied = turn.incoming.replied
    return bool(replied and (replied.files or not typed.strip()))


def _edit(turn: Turn, number: int, text: str) -> None:
    edited = notes.get_note(turn.session, number)
    before = edited.text
    turn.close_question(html.data("note", number))
    notes.edit_note(turn.session, edited, text, turn.here, turn.now)
    turn.taken = True  # a note is no talk of the group, also when it comes as a plain reply
    _say_when_it_fires(
        turn, edited, html.lines(f"Note {number} is changed. It said:", html.folded(before))
    )


def _say_when_it_fires(turn: Turn, saved: Note, said: str) -> None:
    settings = turn.services.settings.usher
    until = watcher.resting_notes(turn.session, turn.here, settings, turn.now).get(saved.id)
    if turn.private or until is None:
        turn.say(said, "It fires a signal when a message in the group bears on it: see /signals.")
        return
    turn.say(
        said,
        "It fires a silent signal when a message bears on it: see /signals. A note rests for "
        f"{settings.fade_hours:g} h wherever it has just been mentioned, so here it can next "
        f"fire at {when(turn, until)}, and in other topics now.",
        buttons=[[button("Let it fire here now", "note-wake", saved.id)]],
    )


def _restore(turn: Turn, number: int) -> None:
    _card(turn, notes.restore_note(turn.session, number), f"↩️ Note {number} is back")


def _ask_for_text(turn: Turn, number: int) -> None:
    old = notes.get_note(turn.reader, number)
    how = "Send" if turn.private else "Reply to this with"
    turn.ask(
        html.data("note", old.id),
        html.code(old.text),
        f"{how} the whole new text of note {old.id}. A tap on the old one copies it.",
    )


def _show(turn: Turn, number: int, start: int = 0) -> None:
    _card(turn, notes.get_note(turn.reader, number), f"Note {number}", start)


def _card(turn: Turn, shown: Note, heading: str, start: int = 0) -> None:
    turn.show(
        html.bold(heading),
        html.quote(shown.text),
        buttons=[
            [
                button("Edit", "note-edit", shown.id),
                button("Delete", "unnote", start, shown.id),
                button("‹ All notes", "notes", start),
            ]
        ],
    )


def _list(turn: Turn, start: int, deleted: int | None = None) -> None:
    session = turn.session if deleted else turn.reader
    total = notes.count_notes(session)
    last_page = max(0, total - 1) // PAGE * PAGE
    start = min(start, last_page)
    page = notes.list_notes(session, PAGE, start)
    keys = [
        [
            button(f"View {n.id}", "note", start, n.id),
            button(f"Delete {n.id}", "unnote", start, n.id),
        ]
        for n in page
    ]
    undo = [[button("Undo", "note-back", deleted)]] if deleted else []
    turn.show(
        _DELETED.format(deleted) if deleted else None,
        html.lines(
            html.bold(words.count(total, "note") if total else "No notes yet"),
            *(f"{n.id}. {excerpts.one_line(n.text, _IN_LIST)}" for n in page),
        ),
        "Store a fact or decision with /note and its text.",
        # Undo comes last, where a second tap on a Delete that has moved does no harm.
        buttons=keys + html.paging("notes", start, PAGE, start < last_page) + undo,
    )


COMMANDS = {
    "note": Route(
        note,
        "Store a team fact, or list the notes",
        example="/note The frontend is built with pnpm\n/note\n/note 3\n"
        "/note edit 3 The frontend is built with Bun\n/note delete 3",
        more_help=(
            "In that order they store a note, list all, show one, change it and delete it. "
            "A bare /note in reply to a message stores that message."
        ),
    ),
}
QUESTIONS = {"note": Route(take_text)}
BUTTONS = {
    "notes": Route(lambda turn: _list(turn, turn.number(0))),
    "note": Route(lambda turn: _show(turn, turn.number(1), turn.number(0))),
    "note-edit": Route(lambda turn: _ask_for_text(turn, turn.number(0))),
    "unnote": Route(delete),
    "note-back": Route(lambda turn: _restore(turn, turn.number(0))),
    "note-wake": Route(end_rest, where="group"),
}
