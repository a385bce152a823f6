"""A tool's text as Telegram's HTML, in pieces that each fit a message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup
from rich.cells import cell_len

from bot.markdown.blocks import Block, Code, Paragraph, Span, Style, Table, plain
from bot.markdown.reading import read, revealed
from bot.telegram.html import length

__all__ = ["Part", "code", "fixed_width", "length", "log", "parts", "pieces", "render"]

_PHONE_WIDTH = 34  # fixed-width characters in a message
_MOST_TAGS = 80  # Telegram ignores entities past 100, and a card adds a few of its own
# Outside code, Telegram makes /word a command that one tap sends, and @word a mention.
_TAPPABLE = re.compile(r"(https?://\S+)|(?<![\w/])[/@]\w(?:[\w/@.~-]*[\w/])?")


@dataclass(frozen=True)
class Part:
    """What is never cut. `gap` stands before it, unless it opens a piece."""

    html: Markup
    gap: str = ""


def render(text: str) -> Markup:
    """In one piece, whatever its length."""
    whole = parts(text, room=max(2 * len(text), 4096))
    return Markup().join(part.gap + part.html for part in whole).lstrip("\n")


def parts(text: str, room: int) -> list[Part]:
    return list(_parts(read(text), room))


def pieces(text: str, room: int) -> list[Markup]:
    """Each has at most `room` UTF-16 units of text. Only code longer than that is cut."""
    done: list[list[str]] = []
    used = tags = 0
    for part in parts(text, room):
        size, its_tags = length(part.html), part.html.count("</")
        if not done or used + len(part.gap) + size > room or tags + its_tags > _MOST_TAGS:
            done.append([part.html])
            used, tags = size, its_tags
        else:
            done[-1] += [part.gap, part.html]
            used, tags = used + len(part.gap) + size, tags + its_tags
    return [piece for piece in map(Markup().join, done) if piece.strip()]


def log(text: str) -> Markup:
    return code(text, "")


def code(text: str, language: str) -> Markup:
    shown = fixed_width(text)
    if language:
        return Markup('<pre><code class="language-{}">{}</code></pre>').format(language, shown)
    return Markup("<pre>{}</pre>").format(shown)


def fixed_width(text: str) -> str:
    """Telegram would make one space of a tab, and so undo a log's columns."""
    return revealed(text).expandtabs(4)


def _parts(blocks: list[Block], room: int) -> Iterator[Part]:
    was_in_list = False
    for block in (narrow for wide in blocks for narrow in _narrowed(wide)):
        is_in_list = isinstance(block, Paragraph) and block.list_depth > 0
        gap = "\n" if was_in_list and is_in_list else "\n\n"
        was_in_list = is_in_list
        if isinstance(block, Code):
            text = fixed_width(block.text) if block.text.strip() else block.language
            yield from (Part(code(cut, block.language), gap) for cut in _cut(text, room))
        else:
            for html in _fitted(_spans(block), room):
                yield Part(html, gap)
                gap = ""


def _narrowed(block: Block) -> Iterator[Paragraph | Code]:
    """Telegram has no tables: a narrow one is aligned as code, a wide one goes row by row."""
    if not isinstance(block, Table):
        yield block
        return
    rows = [[plain(cell) for cell in row] for row in (block.header, *block.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > _PHONE_WIDTH:
        yield from block.as_paragraphs()
        return
    rows.insert(1, ["-" * width for width in widths])
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    )
    yield Code("\n".join("  ".join(row).rstrip() for row in padded))


def _spans(paragraph: Paragraph) -> Iterator[Span]:
    indent = "   " * (paragraph.list_depth - 1 if paragraph.marker else paragraph.list_depth)
    marker = paragraph.marker and f"{paragraph.marker} "
    yield Span("▎" * paragraph.quote_depth + indent + marker)
    for span in _joined(paragraph.spans):
        if Style.CODE in span.styles:
            yield span
            continue
        styles = (Style.BOLD,) if paragraph.is_heading else span.styles
        start = 0
        for found in _TAPPABLE.finditer(span.text):
            if not found[1]:
                yield Span(span.text[start : found.start()], styles)
                yield Span(found[0], (Style.CODE,))
                start = found.end()
        yield Span(span.text[start:], styles)


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in spans:
        if joined and joined[-1].styles == span.styles:
            joined[-1] = Span(joined[-1].text + span.text, span.styles)
        else:
            joined.append(span)
    return joined


def _fitted(spans: Iterator[Span], room: int) -> list[Markup]:
    """The paragraph whole if a message can hold it, else in the bits that may go apart."""
    bits = [Span(cut, span.styles).html() for span in spans for cut in _cut(span.text, room)]
    whole = Markup().join(bits)
    fits = length(whole) <= room and whole.count("</") <= _MOST_TAGS
    return [whole] if fits else bits


def _cut(text: str, room: int) -> Iterator[str]:
    """At a line's end where possible, else at a space."""
    start = 0
    while start < len(text):
        units = text[start : start + room].encode("utf-16-le")[: 2 * room]
        end = start + max(1, len(units.decode("utf-16-le", errors="ignore")))
        if end < len(text):
            halfway = (start + end) // 2
            end = text.rfind("\n", halfway, end) + 1 or text.rfind(" ", halfway, end) + 1 or end
        yield text[start:end]
        start = end
