"""A document as HTML for a page, which links to nothing and loads nothing."""

from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

from bot.report.document import Aside, Code, Content, Folded, Markdown, Quote
from bot.report.markdown import read, revealed
from bot.telegram.html import visible

_LONGEST_COLOURED = 50_000  # characters; a lexer can be slow
_LANGUAGES = {alias for _, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases}
_PROSE = Markup('<p class="prose">{}</p>')

_templates = Environment(
    loader=PackageLoader("bot.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> bytes:
    """In a template, `show` sets a section's lines."""
    return _templates.get_template(template).render(values, show=show, Code=Code).encode()


def show(lines: Iterable[Content], unfolded: bool = False) -> Markup:
    return Markup().join(_content(line, unfolded) for line in lines)


def _content(line: Content, unfolded: bool) -> Markup:
    match line:
        case str():
            return Markup("<p>{}</p>").format(line)
        case Aside(text):
            return Markup('<p class="aside">{}</p>').format(text)
        case Markdown(text):
            blocks = (_code(b) if isinstance(b, Code) else _PROSE.format(b) for b in read(text))
            return Markup().join(blocks)
        case Quote(text):
            return _PROSE.format(revealed(text))
        case Code():
            return _code(line)
        case Folded():
            whole = _numbered(line, line.first_number) if unfolded else _code(Code(line.text))
            details = Markup("<details{}><summary>{}</summary>{}</details>")
            return details.format(" open" if unfolded else "", line.label, whole)


def _numbered(log: Folded, first_number: int | None) -> Markup:
    """With its key lines marked, and a link to each."""
    if first_number is None:
        return _code(Code(log.text))
    link = Markup('<a href="#line-{0}">{0}</a>')
    links = Markup(", ").join(map(link.format, log.key_numbers))
    lines = Markup().join(
        Markup('<li id="line-{}">{}</li>').format(number, line)
        if number in log.key_numbers
        else Markup("<li>{}</li>").format(line)
        for number, line in enumerate(revealed(log.text).split("\n"), first_number)
    )
    go_to = Markup("<p>Go to line {}.</p>").format(links) if links else ""
    return Markup('{}<ol class="log" start="{}">{}</ol>').format(go_to, first_number, lines)


def _code(code: Code) -> Markup:
    language = code.language
    label = Markup('<span class="md-language">{}</span>').format(language) if language else ""
    coloured = _coloured(revealed(code.text), language.lower())
    return Markup('<pre class="md-code">{}<code>{}</code></pre>').format(label, coloured)


def _coloured(text: str, language: str) -> Markup:
    if language not in _LANGUAGES or len(text) > _LONGEST_COLOURED:
        return escape(text)
    lexer = get_lexer_by_name(language, stripnl=False)
    html = highlight(f"{text}\n", lexer, HtmlFormatter(nowrap=True)).removesuffix("\n")
    return Markup(html) if visible(html) == text else escape(text)  # a few lexers rewrite it
