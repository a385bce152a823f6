"""A document as blocks of Telegram's HTML. `html.pack` fits them into messages."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from markupsafe import Markup
from rich.cells import cell_len

from bot.report.document import Aside, Code, Content, Folded, Markdown, Quote, Section, text_of
from bot.report.markdown import Paragraph, StyledText, Table, read, revealed
from bot.telegram import html

_PHONE_WIDTH = 34  # fixed-width characters in a message
_END = 700  # characters in a piece of a text whose middle is left out
# Outside code, Telegram makes /word a command that one tap sends, and @word a mention.
_TAPPABLE = re.compile(r"(https?://\S+)|(?<![\w/])[/@]\w(?:[\w/@.~-]*[\w/])?")


def sections(document: Iterable[Section]) -> list[Markup]:
    found = []
    for title, lines, folded in document:
        body = [html.folded("\n".join(map(text_of, lines)))] if folded and lines else blocks(lines)
        found += under(html.bold(title) if title else None, body)
    return found


def under(heading: Markup | None, body: Sequence[Markup]) -> list[Markup]:
    """The heading joins the first block, so that no message ends with it."""
    return [html.lines(heading, *body[:1]), *body[1:]]


def content(line: Content) -> list[Markup]:
    match line:
        case str():
            return [html.prose(line)]
        case Aside(text):
            return [html.italic(text)]
        case Markdown(text):
            return markdown(text)
        case Quote(text):
            return [html.quote(_paragraph(Paragraph([StyledText(revealed(text))])))]
        case Code(text, language):
            return [code(text, language)]
        case Folded(text):
            whole = html.folded(html.code(fixed_width(text)))
            return [html.lines(html.italic(f"{line.label}:"), whole)]


def blocks(
    lines: Iterable[Content], draw: Callable[[Content], list[Markup]] = content
) -> list[Markup]:
    """Our own sentences stay together, and with the text that they follow."""
    found: list[Markup] = []
    for line in lines:
        if found and isinstance(line, str | Aside):
            found[-1] = html.lines(found[-1], *draw(line))
        else:
            found += draw(line)
    return found


def markdown(text: str) -> list[Markup]:
    """A block for each paragraph, list, table and piece of code."""
    narrow = (each for block in read(text) for each in _narrowed(block))
    found = []
    for is_list, run in groupby(narrow, lambda b: isinstance(b, Paragraph) and b.list_depth > 0):
        drawn = [code(b.text, b.language) if isinstance(b, Code) else _paragraph(b) for b in run]
        found += [html.lines(*drawn)] if is_list else drawn
    return found


def code(text: str, language: str = "") -> Markup:
    shown = fixed_width(text)
    if language:
        return Markup('<pre><code class="language-{}">{}</code></pre>').format(language, shown)
    return html.pre(shown)


def fixed_width(text: str) -> str:
    """Telegram would make one space of a tab, and so undo a log's columns."""
    return revealed(text).expandtabs(4)


def ends(whole: list[Markup], gap: str) -> list[Markup]:
    """The start of a long text, then `gap`, then more of its end: a risky step tends to be last."""
    pieces = html.pack(whole, _END)
    return whole if len(pieces) <= 4 else [pieces[0], html.bold(gap), *pieces[-3:]]


def _narrowed(block: Paragraph | Code | Table) -> Sequence[Paragraph | Code]:
    """Telegram has no tables: a narrow one is aligned as code, a wide one goes row by row."""
    if not isinstance(block, Table):
        return [block]
    rows = block.texts
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > _PHONE_WIDTH:
        return block.as_paragraphs()
    rows.insert(1, ["-" * max(width, 1) for width in widths])
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    )
    return [Code("\n".join("  ".join(row).rstrip() for row in padded))]


def _paragraph(paragraph: Paragraph) -> Markup:
    indent = "   " * (paragraph.list_depth - 1 if paragraph.marker else paragraph.list_depth)
    spans = [StyledText(indent + (paragraph.marker and f"{paragraph.marker} "))]
    for tags, alike in groupby(paragraph.spans, lambda span: span.tags):
        text = "".join(span.text for span in alike)
        if "code" in tags:
            spans.append(StyledText(text, tags))
        else:
            spans += _untappable(StyledText(text, ("b",) if paragraph.is_heading else tags))
    return Markup().join(span.html() for span in spans if span.text)


def _untappable(span: StyledText) -> Iterator[StyledText]:
    start = 0
    for found in _TAPPABLE.finditer(span.text):
        if not found[1]:
            yield StyledText(span.text[start : found.start()], span.tags)
            yield StyledText(found[0], ("code",))
            start = found.end()
    yield StyledText(span.text[start:], span.tags)
