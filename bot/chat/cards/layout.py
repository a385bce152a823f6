"""Fitting a card's sections into a few messages."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from bot.chat.cards.sections import Kind, Section, sections
from bot.markdown.chat import Part
from bot.telegram import html
from trial.scoring.blind import BlindAnswer

_MOST_MESSAGES = 3
_HEADINGS = 80  # characters kept free in each message, for the count and a section's title
_MOST_TAGS = 88  # Telegram ignores those past 100, and the headings and the question have some
_GAP = Markup("\n\n")


class Layout(NamedTuple):
    messages: list[Markup]  # the last leaves room for the question
    shortened: set[Kind]


class _Placed(NamedTuple):
    title: str  # of its section
    opens_section: bool
    part: Part


def layout(blind: BlindAnswer, question_length: int) -> Layout:
    """Everything whole if that fits. Else sections give way one by one, the answer last of all."""
    found = sections(blind, html.MAX_TEXT - 2 * _HEADINGS - question_length)
    shortened = {section.kind for section in found if section.whole is None}
    may_give_way = sorted(s.kind for s in found if s.short and s.kind not in shortened)
    while True:
        if shortened:  # with a file there anyway, a folded log would only take up a message
            shortened |= {kind for kind in may_give_way if _is_folded_log(kind, blind)}
        groups = _grouped(_placed(found, shortened), question_length)
        if len(groups) <= _MOST_MESSAGES or not may_give_way:
            return Layout([_message(group) for group in groups], shortened)
        shortened.add(may_give_way.pop(0))


def _is_folded_log(kind: Kind, blind: BlindAnswer) -> bool:
    return kind is Kind.CHECK or (kind is Kind.INPUT and not blind.rubric.prose_inputs)


def _placed(found: Sequence[Section], shortened: set[Kind]) -> list[_Placed]:
    placed = []
    for section in found:
        parts = section.short if section.kind in shortened else section.whole
        placed += [_Placed(section.title, n == 0, part) for n, part in enumerate(parts or ())]
    return placed


def _grouped(placed: Sequence[_Placed], question_length: int) -> list[list[_Placed]]:
    """Filled from the end, so that as much as possible stands right above the buttons."""
    groups: list[list[_Placed]] = [[]]
    room, tags = html.MAX_TEXT - _HEADINGS - question_length, _MOST_TAGS
    for each in reversed(placed):
        drawn = _drawn(each)
        size, its_tags = html.length(drawn), drawn.count("</")
        if groups[0] and (size > room or its_tags > tags):
            groups.insert(0, [])
            room, tags = html.MAX_TEXT - _HEADINGS, _MOST_TAGS
        groups[0].insert(0, each)
        room, tags = room - size, tags - its_tags
    return groups


def _drawn(placed: _Placed) -> Markup:
    if placed.opens_section:
        return _GAP + _titled(placed.title, placed.part)
    return placed.part.gap + placed.part.html


def _message(group: Sequence[_Placed]) -> Markup:
    first, *rest = group
    title = first.title if first.opens_section else f"{first.title}, continued"
    return Markup().join([_titled(title, first.part), *map(_drawn, rest)])


def _titled(title: str, part: Part) -> Markup:
    """Underlined, which Markdown never is, so that an answer cannot forge a section."""
    return Markup("<b><u>{}</u></b>\n{}").format(title, part.html)
