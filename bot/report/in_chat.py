"""A document as blocks of Telegram's HTML. `html.pack` fits them into messages."""

from collections.abc import Callable, Iterable, Sequence

from markupsafe import Markup

from bot.report.document import Aside, Code, Content, Folded, Markdown, Quote, Section, text_of
from bot.report.markdown import read, revealed, styled
from bot.telegram import html

_END = 700  # characters in a piece of a text whose middle is left out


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
            return [html.quote(styled(revealed(text)))]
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
    return [code(b.text, b.language) if isinstance(b, Code) else b for b in read(text)]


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
