"""Redaction as chat and shell both word it: what would change, what did, and what is left."""

from collections import Counter
from collections.abc import Sequence

from sqlmodel import Session

from bot.services import Services
from db import backup
from trial import words
from trial.secrets import redaction
from trial.secrets.redaction import Survey
from trial.secrets.stored import Place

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


def redact(services: Services, session: Session, found: Survey) -> list[str]:
    """Make the change and say so. Once it is committed, call `clean_files`."""
    trials = redaction.apply(session, found, services.memory, services.derived)
    said = [f"Redacted from {scope(found.case_id)}."]
    shown = found.shown(found.allowed)
    if rest := [p for p in shown if p.is_result or p.case_id != found.case_id or not p.case_id]:
        said.append(f"That changed {_tally(rest)}.")
    if trials:
        said.append(f"It is gone from trial {words.listing(trials)} too; the report notes that.")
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
