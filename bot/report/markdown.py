"""Reads a tool's Markdown into paragraphs, code and tables.

A judge must see all that the tool wrote, so a character goes only where it can be nothing but
markup. All else stays as it was typed: HTML, backslashes, a glob's stars, `>>>`, `__init__`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode as Node
from markupsafe import Markup, escape

from bot.report.document import Code

_LONGEST_PARSED = 100_000  # characters; more would take seconds, and is shown as typed
_LANGUAGE = re.compile(r"\w[\w+#.-]{0,19}", re.ASCII)
_DIFF_START = re.compile(r"diff --git |--- .*\n\+\+\+ |@@ -\d")
_DIFF_LINE = re.compile(r"[-+ @\\]|diff |index |(new|deleted) file ")
_LINK = re.compile(r"(?<![\w\]])!?\[([^\[\]\n]{1,200})\](\(https?://)")
# They reorder the text around them, or carry text that no screen shows.
_UNSEEN = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_BLOCK_MARKUP = set("|-:#`~ \t\n")  # of tables, headings and fences

_TAGS = {"strong": "b", "em": "i", "s": "s"}  # alike in Telegram's HTML and a browser's
_BEFORE_EMPHASIS = re.compile(r"[\s(\[\"]|[^\x00-\x7f]|$")  # Chinese puts no space there
_AFTER_EMPHASIS = re.compile(r"[\s)\]\"':;,!?-]|\.(?!\w)|[^\x00-\x7f]|$")
_PHRASE = re.compile(r"[^\W_]+[,:]? (\S+ ){2,}[^\W_]+[.:!?]?")  # four words or more


@dataclass(frozen=True)
class StyledText:
    text: str
    tags: tuple[str, ...] = ()

    def html(self) -> Markup:
        html = escape(self.text)
        for tag in self.tags:
            html = Markup("<{0}>{1}</{0}>").format(tag, html)
        return html


@dataclass(frozen=True)
class Paragraph:
    spans: list[StyledText]
    marker: str = ""  # a list item's bullet or number
    list_depth: int = 0
    is_heading: bool = False


@dataclass(frozen=True)
class Table:
    header: list[list[StyledText]]
    rows: list[list[list[StyledText]]]

    @property
    def texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in (self.header, *self.rows)]

    def as_paragraphs(self) -> list[Paragraph]:
        """For a narrow screen: a paragraph for each row, with a line for each cell."""
        headings = self.texts[0]
        if not self.rows:
            return [Paragraph([StyledText(" | ".join(headings))])]
        paragraphs = []
        for row in self.rows:
            spans: list[StyledText] = []
            for heading, cell in zip(headings, row, strict=True):
                label = [StyledText(f"{heading}:", ("b",)), StyledText(" ")] if heading else []
                spans += [StyledText("\n"), *label, *cell]
            paragraphs.append(Paragraph(spans[1:]))
        return paragraphs


Block = Paragraph | Code | Table


def read(text: str) -> list[Block]:
    text = revealed(text)
    if len(text) > _LONGEST_PARSED:
        return [Paragraph([StyledText(text)])]
    lines, blocks = text.split("\n"), list[Block]()
    # Such lists are the lines of a diff, whose signs are their meaning.
    keep_bullets = re.search(r"^[ \t]*\+ ", text, re.MULTILINE) is not None
    for node in Node(_parser().parse(text)).children:
        start, end = node.map or (0, 0)
        source = "\n".join(lines[start:end]).rstrip()
        blocks += _blocks(node, keep_bullets) if _is_sound(node, source) else [Code(source)]
    return blocks


def revealed(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNSEEN.sub(lambda unseen: f"<U+{ord(unseen[0]):04X}>", text)


@cache
def _parser() -> MarkdownIt:
    """Only the rules named here apply, so that no other can hide or change a character."""
    parser = MarkdownIt("zero", {"maxNesting": 20})
    parser.enable(["code", "fence", "heading", "hr", "list", "table"])
    parser.enable(["backticks", "emphasis", "strikethrough"])
    parser.block.ruler.before("table", "diff", _unfenced_diff, {"alt": ["paragraph"]})
    return parser


def _unfenced_diff(state: StateBlock, first: int, last: int, only_looking: bool) -> bool:
    if not _DIFF_START.match(state.src, state.bMarks[first]):
        return False
    if not only_looking:
        end = first + 1
        while end < last and _DIFF_LINE.match(state.src, state.bMarks[end]):
            end += 1
        token = state.push("fence", "code", 0)
        token.info, token.map = "diff", [first, end]
        token.content = state.getLines(first, end, 0, False)
        state.line = end
    return True


def _is_sound(block: Node, source: str) -> bool:
    """Whether the parser kept all of a block, and what it took for markup is markup.

    It drops a row's extra cells and whatever is nested too deep, and reads a crontab's
    `* * * * *` as a rule or as lists in lists.
    """
    kept = []
    for node in block.walk():
        if node.type == "list_item":
            first = node.children[0] if node.children else None
            if first is None or first.type in ("bullet_list", "hr"):
                return False
            kept += [node.info, node.markup]
        elif node.type in ("inline", "fence", "code_block"):
            if node.type == "fence" and not node.content.strip():
                return False
            kept += [node.info, node.content]
    return set(Counter(source) - Counter("".join(kept))) <= _BLOCK_MARKUP


def _blocks(node: Node, keep_bullets: bool) -> Iterator[Block]:
    inner = (block for child in node.children for block in _blocks(child, keep_bullets))
    match node.type:
        case "paragraph" | "heading":
            spans = _spans(node.children[0]) or [StyledText(node.markup)]
            yield Paragraph(spans, is_heading=node.type == "heading")
        case "fence" | "code_block":
            yield _code(node)
        case "hr":
            yield Paragraph([StyledText("———")])
        case "table":
            rows = [row for part in node.children for row in part.children]
            header, *body = ([_spans(cell.children[0]) for cell in row.children] for row in rows)
            yield Table(header, body)
        case "list_item":
            is_typed = node.info or keep_bullets
            yield from _item(f"{node.info}{node.markup}" if is_typed else "•", list(inner))
        case _:
            yield from inner


def _item(marker: str, blocks: list[Block]) -> Iterator[Block]:
    first = blocks[0]
    if isinstance(first, Paragraph) and not first.marker:
        blocks[0] = replace(first, marker=marker)
    else:
        blocks.insert(0, Paragraph([], marker))
    for block in blocks:
        if isinstance(block, Paragraph):
            block = replace(block, list_depth=block.list_depth + 1)
        yield block


def _code(node: Node) -> Code:
    text, info = node.content.rstrip("\n"), node.info.strip()
    if _LANGUAGE.fullmatch(info):
        return Code(text, info)
    if info:  # words on the fence's own line, or a traceback's ~~~^^^
        return Code(f"{node.markup}{node.info}\n{text}")
    return Code(text, "diff" if _DIFF_START.match(text) else "")


def _spans(parent: Node, tags: tuple[str, ...] = ()) -> list[StyledText]:
    spans: list[StyledText] = []
    nodes = [node for node in parent.children if node.type != "text" or node.content]
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        if node.type == "code_inline":
            spans.append(StyledText(node.content, ("code",)))
        elif node.type not in _TAGS:
            spans.append(StyledText(_LINK.sub(r"\1 \2", node.content), tags))
        elif _is_emphasis(node, spans[-1].text if spans else "", following):
            spans += _spans(node, tuple(dict.fromkeys([*tags, _TAGS[node.type]])))
        else:
            spans += [
                StyledText(node.markup, tags),
                *_spans(node, tags),
                StyledText(node.markup, tags),
            ]
    return spans


def _is_emphasis(node: Node, before: str, following: Node | None) -> bool:
    """Not the stars of `2*3*4` or `**/a/**`, nor the underscores of `__init__`.

    One star or underscore around less than a sentence stays, since nothing tells `*not*` from the
    glob `*cache*`, and a judge reads the first well enough as it was typed.
    """
    after = "" if following is None else following.content or following.markup
    if not (_BEFORE_EMPHASIS.match(before[-1:]) and _AFTER_EMPHASIS.match(after)):
        return False
    leaves = [each for each in node.walk(include_self=False) if each.token]
    inside = "".join(each.markup + each.content + each.markup for each in leaves)
    if node.markup not in ("**", "~~"):
        is_sentence = inside.endswith((".", ":", "!", "?")) or not (before or following)
        return is_sentence and _PHRASE.fullmatch(inside) is not None
    is_path = inside.startswith(("/", "*")) or inside.endswith(("/", "\\", "*"))
    is_in_stars = node.parent is not None and node.parent.type == "em" and not before
    return not (is_path or is_in_stars) and any(map(str.isalnum, inside))


def _text(spans: list[StyledText]) -> str:
    return "".join(span.text for span in spans)
