"""Telegram's HTML, and fitting it into messages. A plain `str` is always escaped."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from typing import NamedTuple

from markupsafe import Markup, escape

MAX_TEXT = 4096
MOST_IN_CHAT = 9000  # characters of a text that people still read as messages, and not as a file
MAX_TAGS = 100  # Telegram ignores the entities after these
_BLOCK_GAP = Markup("\n\n")
_TOKEN = re.compile(r"<[^>]*>|&#?\w+;|[^<&\s]{1,8} ?|\s")  # what is never cut


class Button(NamedTuple):
    label: str
    data: str | None = None
    url: str | None = None


Keyboard = list[list[Button]]


class _Cut(NamedTuple):
    position: int  # of the token after it
    size: int  # of the piece before it
    open_tags: tuple[str, ...]


def data(route: str, *arguments: object) -> str:
    """What a button, or a claim on a message, hands to the route of that name."""
    return ":".join([route, *map(str, arguments)])


def button(label: str, route: str, *arguments: object) -> Button:
    return Button(label, data(route, *arguments))


def rows(buttons: Iterable[Button], width: int = 2) -> Keyboard:
    flat = list(buttons)
    return [flat[start : start + width] for start in range(0, len(flat), width)]


def paging(route: str, start: int, size: int, has_more: bool, *arguments: object) -> Keyboard:
    """The row under a page of a list. A button hands on the start of its page, then `arguments`."""
    newer = [button("‹ Newer", route, max(0, start - size), *arguments)] if start else []
    older = [button("Older ›", route, start + size, *arguments)] if has_more else []
    return rows(newer + older)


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
    return Markup(re.sub(r"`(blindtrial [^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def lines(*parts: str | None) -> Markup:
    return Markup("\n").join(part for part in parts if part)


def warnings(sentences: Iterable[str]) -> Markup:
    return lines(*(f"⚠️ {sentence}" for sentence in sentences))


def quoted(heading: str, text: str) -> Markup:
    """Empty if there is no text."""
    return lines(bold(heading), quote(text)) if text.strip() else Markup()


def visible(html: str) -> str:
    return unescape(re.sub(r"<[^>]*>", "", str(html)))


def length(html: str) -> int:
    """In UTF-16 units, which is never less than what Telegram counts."""
    return len(visible(html).encode("utf-16-le")) // 2


def pack(
    blocks: Iterable[str | None],
    room: int = MAX_TEXT,
    most_tags: int = MAX_TAGS,
    *,
    from_end: bool = False,
) -> list[Markup]:
    """Fit blocks of any length into as few messages as hold them.

    Only a block that no message can hold is cut. With `from_end`, the last message is the full one.
    """
    escaped = map(escape, filter(None, blocks))
    pieces = [piece for block in escaped for piece in _pieces(block, room, most_tags)]
    step = -1 if from_end else 1
    messages: list[list[Markup]] = []
    size = tags = 0
    for piece in pieces[::step]:
        its_size, its_tags = length(piece), piece.count("</")
        size, tags = size + len(_BLOCK_GAP) + its_size, tags + its_tags
        if not messages or size > room or tags > most_tags:
            messages.append([])
            size, tags = its_size, its_tags
        messages[-1].append(piece)
    return [_BLOCK_GAP.join(message[::step]) for message in messages[::step]]


def _pieces(block: Markup, room: int, most_tags: int) -> Iterator[Markup]:
    """A tag that is open at a cut is closed there, and opened again in the next piece."""
    if length(block) <= room and block.count("</") <= most_tags:
        yield block
        return
    tokens = _TOKEN.findall(str(block))
    cut = _Cut(0, 0, ())
    while cut.position < len(tokens):
        before, cut = cut, _next_cut(tokens, cut, room, most_tags)
        text = "".join(tokens[before.position : cut.position]).removesuffix("\n")
        closing = (f"</{tag[1:-1].split()[0]}>" for tag in reversed(cut.open_tags))
        if visible(text).strip():
            yield Markup("".join([*before.open_tags, text, *closing]))


def _next_cut(tokens: list[str], start: _Cut, room: int, most_tags: int) -> _Cut:
    """At a line's end where that leaves the piece half full, else at a space, else anywhere."""
    open_tags, size, tags = start.open_tags, 0, len(start.open_tags)
    latest: dict[str, _Cut] = {}
    for index in range(start.position, len(tokens)):
        token = tokens[index]
        if token.startswith("</"):
            open_tags = open_tags[:-1]
        elif token.startswith("<"):
            open_tags, tags = (*open_tags, token), tags + 1
        else:
            size += length(token)
            if latest and (size > room or tags > most_tags):
                cuts = (latest[end] for end in ("\n", " ", "") if end in latest)
                return next(cut for cut in cuts if 2 * cut.size >= latest[""].size)
            latest[""] = latest[token[-1]] = _Cut(index + 1, size, open_tags)
    return _Cut(len(tokens), size, ())
