"""Telegram's HTML. A plain `str` is always escaped; only these helpers make markup."""

from collections.abc import Iterable, Iterator
from html import unescape
from re import sub
from typing import NamedTuple

from markupsafe import Markup, escape

MAX_TEXT = 4096
PIECE = 3000  # of one quoted piece, which leaves room for a heading and a question
_MAX_TAGS = 90  # Telegram ignores entities past 100


class Button(NamedTuple):
    label: str
    data: str | None = None
    url: str | None = None


Keyboard = list[list[Button]]


def data(route: str, *arguments: object) -> str:
    """What a button, or a claim on a message, hands to the route of that name."""
    return ":".join([route, *map(str, arguments)])


def button(label: str, route: str, *arguments: object) -> Button:
    return Button(label, data(route, *arguments))


def rows(buttons: Iterable[Button], width: int = 2) -> Keyboard:
    flat = list(buttons)
    return [flat[start : start + width] for start in range(0, len(flat), width)]


def bold(text: str) -> Markup:
    return Markup("<b>{}</b>").format(text)


def italic(text: str) -> Markup:
    return Markup("<i>{}</i>").format(text)


def code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)


def pre(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(text)


def quote(text: str) -> Markup:
    return Markup("<blockquote>{}</blockquote>").format(text)


def folded(text: str) -> Markup:
    return Markup("<blockquote expandable>{}</blockquote>").format(text)


def prose(text: str) -> Markup:
    """The product's own sentences, which set shell commands in backticks."""
    return Markup(sub(r"`(blindtrial [^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def lines(*parts: str | None) -> Markup:
    return Markup("\n").join(part for part in parts if part)


def quoted(heading: str, text: str) -> list[Markup]:
    """A headed quotation of any length, as blocks that each fit a message."""
    return [
        lines(bold(heading if number == 0 else f"{heading}, continued"), quote(piece))
        for number, piece in enumerate(pieces(text))
    ]


def pieces(text: str, most: int = PIECE) -> Iterator[str]:
    """Cut plain text at a line's end where possible, else at a space."""
    start = 0
    while start < len(text):
        end = start + most
        if end < len(text):
            breaks = (text.rfind(gap, start + most // 2, end) + 1 for gap in "\n ")
            end = next(filter(None, breaks), end)
        if piece := text[start:end].strip("\n"):
            yield piece
        start = end


def visible(html: str) -> str:
    return unescape(sub(r"<[^>]*>", "", str(html)))


def length(html: str) -> int:
    """In UTF-16 units, which is never less than what Telegram counts."""
    return len(visible(html).encode("utf-16-le")) // 2


def pack(blocks: Iterable[str | None], room: int = MAX_TEXT) -> list[Markup]:
    """Join blocks into as few messages as hold them."""
    messages: list[Markup] = []
    for block in _fitting(blocks):
        joined = Markup("\n\n").join([*messages[-1:], block])
        if messages and length(joined) <= room and joined.count("</") <= _MAX_TAGS:
            messages[-1] = joined
        else:
            messages.append(block)
    return messages


def _fitting(blocks: Iterable[str | None]) -> Iterator[Markup]:
    for block in map(escape, filter(None, blocks)):
        if len(visible(block)) <= MAX_TEXT:
            yield block
        else:  # losing the markup beats losing the text
            yield from map(escape, pieces(visible(block)))
