"""/redact: removing a text that the scrubber missed. `cases redact` words it the same way."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from sqlmodel import Session

from bot.services import Services
from bot.telegram import html, outbox
from bot.telegram.html import Keyboard, button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db import backup
from db.tables.cases import Case
from db.tables.secrets import RedactionRequest
from db.tables.team import Member
from trial import team, words
from trial.cases import store
from trial.errors import Refused
from trial.secrets import redaction
from trial.secrets.redaction import Person, Survey
from trial.secrets.spellings import MIN_LENGTH
from trial.secrets.stored import Place
from trial.text import clean

_NOUNS = {
    "answer": "answer",
    "draft": "draft",
    "outgoing": "unsent message",
    "exchange": "/ask exchange",
    "usher_note": "note",
    "usher_signal": "signal",
    "usher_event": "group message",
    "candidate": "candidate case",
}
_MOST_EXCERPTS = 6


def ask_redaction(turn: Turn) -> None:
    """For one case, or with no number for all. The text may come with the command."""
    case_id = turn.number(0) if _names_a_case(turn) else None
    typed = turn.text.strip() if turn.incoming.command else ""
    if text := typed if case_id is None else typed.removeprefix(turn.arguments[0]).strip():
        _take(turn, clean(text), case_id)
        return
    if case_id is not None and not redaction.is_locked(turn.reader, case_id):
        store.get(turn.reader, case_id)
    question = f"Send the text to remove from {scope(case_id)}."
    if not redaction.may_change(turn.reader, case_id, _person(turn)):
        question += " Only an owner can redact there, so I will offer to ask one."
    _ask_for_text(turn, case_id, question)


def take_text(turn: Turn) -> None:
    _take(turn, clean(turn.text).strip(), turn.optional_number())


def confirm(turn: Turn) -> None:
    request = redaction.get_request(turn.session, turn.number(0), _person(turn), turn.now)
    if request.with_owners and not turn.owner:
        raise Refused("The owners have been asked. I will tell you what they decide.")
    if not request.text:
        _close(turn, request, "Nothing holds that text any more.")
        return
    found = redaction.survey(turn.session, request.text, request.case_id, _person(turn))
    if not found.needs_owner:
        _close(turn, request, *_redact(turn, found))
        return
    said = _redact(turn, found) if found.allowed else []
    _ask_owners(turn, request)
    turn.show(html.lines(*said), f"{beyond(found)} I have asked them.")


def cancel(turn: Turn) -> None:
    request = redaction.get_request(turn.session, turn.number(0), _person(turn), turn.now)
    _close(turn, request, "That redaction is cancelled.")


def _names_a_case(turn: Turn) -> bool:
    """A number that no case has is the secret itself, such as a PIN, and must not be echoed."""
    first = turn.arguments[0] if turn.arguments else ""
    if not re.fullmatch("#?[0-9]{1,9}", first):
        return False
    if first.startswith("#") or len(first) < MIN_LENGTH or not turn.incoming.command:
        return True
    if first.startswith("0"):
        return False
    return bool(turn.reader.get(Case, int(first))) or redaction.is_locked(turn.reader, int(first))


def _person(turn: Turn) -> Person:
    return Person(turn.user_id, turn.owner)


def _ask_for_text(turn: Turn, case_id: int | None, question: str) -> None:
    turn.ask(html.data("redact", case_id) if case_id else html.data("redact"), question)


def _take(turn: Turn, text: str, case_id: int | None) -> None:
    turn.taken = True
    for part in turn.incoming.content.parts:
        turn.delete(part.message_id)
    try:
        found = redaction.survey(turn.session, text, case_id, _person(turn))
        found.require_a_match()
    except Refused as refusal:  # caught here, so that the message is still deleted
        _ask_for_text(turn, case_id, str(refusal))
        # This is how a redaction comes back whose clean-up was cut short.
        turn.after_commit(partial(clean_files, turn.services))
        return
    turn.close_question("redact")
    # A prompt stays open, so a phrase may be talk from someone who has forgotten it.
    may_be_talk = not turn.incoming.command and len(text.split()) > 1
    if not (found.needs_a_look or may_be_talk):
        turn.say(html.lines(*_redact(turn, found)))
        return
    request = redaction.keep_request(
        turn.session, found, turn.user_id, turn.now, turn.services.derived
    )
    label = "Redact"
    if found.needs_owner:
        label = "Redact mine, ask an owner" if found.allowed else "Ask an owner"
    turn.say(
        html.bold(f"Redact that text from {scope(case_id)}? It cannot be undone."),
        html.lines(*changes(found)),
        beyond(found) if found.needs_owner else None,
        buttons=_buttons(request, label),
    )


def _redact(turn: Turn, found: Survey) -> list[str]:
    turn.after_commit(partial(clean_files, turn.services, found))
    return carry_out(turn.services, turn.session, found)


def _ask_owners(turn: Turn, request: RedactionRequest) -> None:
    request.with_owners = True
    name = turn.session.get_one(Member, turn.user_id).name
    size = words.count(len(request.text), "character")
    as_owner = redaction.survey(turn.session, request.text, request.case_id, redaction.OPERATOR)
    for owner_id in team.owners(turn.session, turn.services.settings.owners):
        turn.say(
            html.bold(f"{name} asks you to redact a text of {size}. It cannot be undone."),
            html.lines(*changes(as_owner)),
            buttons=_buttons(request, "Redact"),
            to=outbox.private(owner_id),
        )


def _close(turn: Turn, request: RedactionRequest, *said: str) -> None:
    turn.show(html.lines(*said))
    if request.user_id != turn.user_id:
        asker = outbox.private(request.user_id)
        turn.say(html.lines("An owner has answered your /redact.", said[0]), to=asker)
    turn.session.delete(request)


def _buttons(request: RedactionRequest, label: str) -> Keyboard:
    return [[button(label, "redact-yes", request.id)], [button("Cancel", "redact-no", request.id)]]


def scope(case_id: int | None) -> str:
    return "every case" if case_id is None else f"case {case_id}"


def changes(found: Survey) -> list[str]:
    """What the person may change, with a few places as they would read afterwards."""
    shown = found.shown(found.allowed)
    # Unsent messages and others' drafts are counted, and not quoted.
    quotable = (
        place
        for place in shown
        if place.excerpt and not place.is_unsent and place.private_to in (None, found.by.user_id)
    )
    excerpts: dict[str, str] = {}
    for place in sorted(quotable, key=lambda place: place.case_id is not None):
        excerpts.setdefault(place.excerpt, f"• {_name(place)}: …{place.excerpt}…")
    lines = [f"It would change {_tally(shown)}."] if shown else []
    lines += list(excerpts.values())[:_MOST_EXCERPTS]
    if found.blind_trials and found.by.is_owner:
        lines.append("Answers in an open trial change too if they hold it; they are not shown.")
    return lines


def beyond(found: Survey) -> str:
    """What only an owner may change."""
    shown = found.shown(found.for_owner)
    parts = [_tally(shown)] if shown else []
    if found.blind_trials:
        parts.append("any answer in an open trial that holds it")
    return f"Only an owner can change {', and '.join(parts)}."


def carry_out(services: Services, session: Session, found: Survey) -> list[str]:
    """Make the change and say so. Once it is committed, call `clean_files`."""
    trials = redaction.apply(session, found, services.memory, services.derived)
    said = [f"Redacted from {scope(found.case_id)}."]
    shown = found.shown(found.allowed)
    if rest := [p for p in shown if p.is_result or p.case_id != found.case_id or not p.case_id]:
        said.append(f"That changed {_tally(rest)}.")
    if trials:
        noun = "trial" if len(trials) == 1 else "trials"
        said.append(f"It is gone from {noun} {words.listing(trials)} too; the report notes that.")
    if found.other_cases:
        others = words.listing(found.other_cases)
        if found.is_swept:
            said.append(f"It is being taken out of case {others} too.")
        else:
            said.append(f"⚠️ It still stands in case {others}. Redact it there as well.")
    if found.plans:
        said.append(
            f"⚠️ It still stands in the locked plan of trial {words.listing(found.plans)}, which "
            "cannot change. Take it out of the settings."
        )
    said.append("Earlier messages, exports and backups still hold it, so rotate the secret.")
    beside = backup.copies_beside(services.database)
    if copies := [c for c in beside if not (found.leaves_nothing and backup.is_from_an_upgrade(c))]:
        names = words.listing(copy.name for copy in copies)
        said.append(f"⚠️ Not changed, beside the database: {names}. Delete what you do not need.")
    return said


def clean_files(services: Services, done: Survey | None = None) -> list[str]:
    """Clear old rows out of the database's files, with no session open. Warns if that fails."""
    if done and done.leaves_nothing:
        backup.rewrite_copies(services.database, done.secret.removed_from)
    if backup.purge(services.database):
        return []
    return [
        "⚠️ The redaction is saved, but old copies of the text may remain in the database's files: "
        "the disk is nearly full, or another program is reading them. Once that is over, redact "
        "the same text again."
    ]


def _tally(found: Sequence[Place]) -> str:
    cases = sorted({p.case_id for p in found if p.case_id is not None and not p.is_result})
    others = Counter(_noun(p) for p in found if p.case_id is None or p.is_result)
    parts = [f"case {words.listing(cases, 10)}"] if cases else []
    parts += [words.count(number, noun) for noun, number in others.items()]
    return ", ".join(parts)


def _name(place: Place) -> str:
    in_case = place.case_id is not None and not place.is_result
    return f"Case {place.case_id}" if in_case else _noun(place).capitalize()


def _noun(place: Place) -> str:
    return _NOUNS.get(place.table.name, "other record")


COMMANDS = {
    "redact": Route(
        ask_redaction,
        "Remove a secret that the scrubber missed",
        "private",
        example="/redact 7\nThen send the text to remove from case 7. With no number, it goes "
        "from every case. You see what else would change, and an owner decides on that.",
        secret_text=True,
    ),
}
QUESTIONS = {"redact": Route(take_text, secret_text=True)}
BUTTONS = {
    "redact": Route(ask_redaction, where="private"),
    "redact-yes": Route(confirm, where="private"),
    "redact-no": Route(cancel, where="private"),
}
