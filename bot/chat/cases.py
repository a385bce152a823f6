"""/cases: the saved cases, to search, view and delete."""

import re
from typing import NamedTuple

from bot.chat.case_views import case_blocks
from bot.telegram import html, intake
from bot.telegram.html import Button, Keyboard, button
from bot.telegram.route import Route
from bot.telegram.turn import Turn
from db.tables.cases import Case
from trial import words
from trial.cases import candidates, store
from trial.errors import Refused
from trial.secrets import redaction
from trial.text import clean, excerpts

_PAGE = 8
_MOST_WORDS = 20  # of a search


class ListPage(NamedTuple):
    """A page of the list. Buttons carry it, so that Back returns to it."""

    start: int = 0
    bucket: str | None = None
    search: str = ""

    @property
    def arguments(self) -> tuple[object, ...]:
        """A search may be for a secret, so a press reads it from the message replied to."""
        if self.bucket:
            return (self.start, "in", self.bucket)
        return (self.start, "found") if self.search else (self.start,)


def show_cases(turn: Turn) -> None:
    if turn.text:
        intake.take_down_if_secret(turn)
    if not turn.private:
        turn.say(_progress(turn), buttons=[[turn.link("View and search in private", "cases")]])
    elif _names_a_case(turn):
        view(turn)
    elif bucket := turn.services.rubrics.parse_bucket(turn.text):
        _show_page(turn, ListPage(bucket=bucket))
    else:
        if len(turn.arguments) > _MOST_WORDS:
            turn.say("That is long, so I searched for a part of it.")
        _show_page(turn, ListPage(search=_search(turn.arguments)))


def _names_a_case(turn: Turn) -> bool:
    """A bare number that no case has may be an exit code or a port to search for."""
    typed = turn.text.strip()
    if not re.fullmatch(r"#?[0-9]{1,9}", typed):
        return False
    return bool(turn.reader.get(Case, turn.number(0))) or not store.search(turn.reader, typed)


def turn_page(turn: Turn) -> None:
    _show_page(turn, _place(turn, 0))


def view(turn: Turn) -> None:
    case, place = store.get(turn.reader, turn.number(0)), _place(turn, 1)
    actions = [
        button("Edit", "edit", case.id),
        button("Redact", "redact", case.id),
        button("Delete", "delete", case.id, "ask", *place.arguments),
    ]
    blocks = case_blocks(turn, case, f"Case {case.id}", turn.here)
    # After a file, the case goes below it and not in the list's place.
    reply = turn.say if turn.outgoing else turn.show
    reply(*blocks, buttons=[actions, [_to("Back", place)]])


def remove(turn: Turn) -> None:
    case, place = store.get(turn.reader, turn.number(0)), _place(turn, 2)
    if not (turn.owner or case.submitted_by == turn.user_id):
        raise Refused(f"Only whoever added case {case.id}, or an owner, can delete it.")
    if turn.arguments[1:2] == ["yes"]:
        turn.session.delete(store.get(turn.session, case.id))
        turn.show(f"Case {case.id} is deleted.", buttons=[[_to("Back", place)]])
        return
    choices = [
        button("Yes, delete", "delete", case.id, "yes", *place.arguments),
        button("Keep", "case", case.id, *place.arguments),
    ]
    kept = "Trials that hold it keep their copy. To remove a secret, use Redact."
    turn.show(
        html.bold(f"Delete case {case.id}: {case.title}?"),
        kept if redaction.is_locked(turn.reader, case.id) else None,
        buttons=[choices],
    )


def _show_page(turn: Turn, place: ListPage) -> None:
    found = store.search(turn.reader, place.search, place.bucket)
    # The last case of the last page may have been deleted.
    place = place._replace(start=min(place.start, max(0, len(found) - 1) // _PAGE * _PAGE))
    keys, label, end = [], turn.services.rubrics.label, place.start + _PAGE
    for number, bucket, title in found[place.start : end]:
        entry = f"{number}. {excerpts.one_line(title, 30)} · {label(bucket)}"
        keys.append([button(entry, "case", number, *place.arguments)])
    _, *which_cases = place.arguments
    keys += html.paging("cases", place.start, _PAGE, end < len(found), *which_cases)
    if place.bucket or place.search:
        which = f"in “{label(place.bucket)}”" if place.bucket else "with those words"
        heading = html.bold(f"{words.count(len(found), 'case')} {which}")
        turn.show(
            heading, buttons=[*keys, [_to("All cases", ListPage())]], as_reply=bool(place.search)
        )
    else:
        turn.show(
            _progress(turn),
            "Add one with /case, or send me a file with many. To search, put words after /cases.",
            buttons=[*keys, *_filters(turn), [button("Template for an import", "template")]],
        )


def _search(asked: list[str]) -> str:
    return clean(" ".join(asked[:_MOST_WORDS]))


def _filters(turn: Turn) -> Keyboard:
    counts, label = store.counts(turn.reader), turn.services.rubrics.label
    order = [*turn.services.rubrics.buckets, *counts]
    in_use = [key for key in dict.fromkeys(order) if counts.get(key)]
    filters = [_to(f"{label(key)} ({counts[key]})", ListPage(bucket=key)) for key in in_use]
    return html.rows(filters, 3) if len(filters) > 1 else []


def _progress(turn: Turn) -> str:
    total = store.counts(turn.reader).total()
    lines = store.progress(turn.reader, turn.services.rubrics)
    if waiting := candidates.waiting_count(turn.reader):
        lines.append(f"Waiting for /review: {words.count(waiting, 'candidate')}")
    return html.lines(html.bold(words.count(total, "case")), *lines)


def _to(label: str, place: ListPage) -> Button:
    return button(label, "cases", *place.arguments)


def _place(turn: Turn, first: int) -> ListPage:
    """Read from a button's arguments, from that one on."""
    start, kind = turn.optional_number(first) or 0, turn.arguments[first + 1 : first + 2]
    if kind == ["found"] and turn.incoming.replied:
        return ListPage(start, search=_search(turn.incoming.replied.text.split()[1:]))
    return ListPage(start, bucket=turn.word(first + 2)) if kind == ["in"] else ListPage(start)


COMMANDS = {
    "cases": Route(
        show_cases,
        "See what is missing; search, view, edit or delete cases",
        example="/cases\n/cases 7\n/cases tricky log\n/cases connection timeout",
        more_help="Give a case's number, a bucket, or words to search for.",
    )
}
BUTTONS = {
    "cases": Route(turn_page, where="private"),
    "case": Route(view, where="private"),
    "delete": Route(remove, where="private"),
}
