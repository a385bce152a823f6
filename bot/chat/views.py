"""A report's sections as blocks of a message."""

from collections.abc import Iterable

from markupsafe import Markup

from bot.report.section import Section
from bot.telegram import html


def sections(parts: Iterable[Section]) -> list[Markup]:
    blocks = []
    for part in parts:
        body = "\n".join(part.lines)
        shown = html.folded(body) if part.folded and body else html.prose(body)
        blocks.append(html.lines(html.bold(part.title) if part.title else None, shown))
    return blocks
