"""Pieces that several handlers show."""

from collections.abc import Iterable

from markupsafe import Markup

from bot.chat import html
from bot.report.section import Section
from trial import words

_UNFOLDED = 1400  # characters of a log that are shown open
_UNFOLDED_LINES = 30
_TAIL = 1000


def sections(parts: Iterable[Section]) -> list[Markup]:
    blocks = []
    for part in parts:
        body = "\n".join(part.lines)
        shown = html.folded(body) if part.folded and body else html.prose(body)
        blocks.append(html.lines(html.bold(part.title) if part.title else None, shown))
    return blocks


def log(text: str, room: int) -> tuple[Markup, bool]:
    """A case's input in at most `room` characters, and whether it must be attached as a file."""
    lines = text.count("\n") + 1
    whole = Markup.escape(text)
    if html.length(whole) + 50 <= room:
        if len(text) <= _UNFOLDED and lines <= _UNFOLDED_LINES:
            return html.lines(html.bold("Input"), html.pre(text)), False
        return html.lines(
            html.bold(f"Input, {words.count(lines, 'line')}"), html.folded(text)
        ), False
    heading = f"Input, {words.count(lines, 'line')}: attached above in full"
    tail = text[-min(_TAIL, max(room, 600) // 2 - 50) :]
    tail = tail.partition("\n")[2].strip() or tail.strip() or "…"
    return html.lines(html.bold(heading), "It ends:", html.folded(tail)), True
