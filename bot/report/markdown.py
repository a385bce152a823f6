"""A tool's Markdown as code, and as the HTML that Telegram and a browser both show.

A judge must see all that the tool wrote, so a character goes only where it can be nothing but
markup. All else stays as it was typed: HTML, backslashes, a glob's stars, `>>>`, `__init__`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby, zip_longest

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode as Node
from markupsafe import Markup, escape
from rich.cells import cell_len, set_cell_size

from bot.report.document import Code
from bot.telegram import html

_LONGEST_PARSED = 100_000  # characters; more would take seconds, and is shown as typed
_LANGUAGE = re.compile(r"\w[\w+#.-]{0,19}", re.ASCII)
_DIFF_START = re.compile(r"diff --git |--- .*\n\+\+\+ |@@ -\d")
_DIFF_LINE = re.compile(r"[-+ @\\]|diff |index |(new|deleted) file ")
_LINK = re.compile(r"(?<![\w\]])!?\[([^\[\]\n]{1,200})\](\(https?://)")
# They reorder the text around them, or carry text that no screen shows.
_UNSEEN = re.compile("[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_BLOCK_MARKUP = set("|-:#`~ \t\n")  # of tables, headings and fences

_TAGS = {"strong": "b", "em": "i", "s": "s"}
_BEFORE_EMPHASIS = re.compile(r"[\s(\[\"]|[^\x00-\x7f]|$")  # Chinese puts no space there
_AFTER_EMPHASIS = re.compile(r"[\s)\]\"':;,!?-]|\.(?!\w)|[^\x00-\x7f]|$")
_PHRASE = re.compile(r"[^\W_]+[,:]? (\S+ ){2,}[^\W_]+[.:!?]?")  # four words or more
# Outside code, Telegram makes /word a command that one tap sends, and @word a mention.
_TAPPABLE = re.compile(r"(https?://\S+)|(?<![\w/])[/@]\w(?:[\w/@.~-]*[\w/])?")
_PHONE_WIDTH = 34  # fixed-width characters in a message

Block = Markup | Code
Tags = tuple[str, ...]


def read(text: str) -> list[Block]:
    """A block for each paragraph, list, table and piece of code."""
    text = revealed(text)
    if len(text) > _LONGEST_PARSED:
        return [styled(text)]
    lines, blocks = text.split("\n"), list[Block]()
    # Such lists are the lines of a diff, whose signs are their meaning.
    keep_bullets = re.search(r"^[ \t]*\+ ", text, re.MULTILINE) is not None
    for node in Node(_parser().parse(text)).children:
        start, end = node.map or (0, 0)
        source = "\n".join(lines[start:end]).rstrip()
        parts = _blocks(node, keep_bullets) if _is_sound(node, source) else [Code(source)]
        for _, run in groupby(parts, type):  # a list is one block, unless it holds code
            alike = list(run)
            prose = [block for block in alike if isinstance(block, Markup)]
            blocks += [html.lines(*prose)] if prose else alike
    return blocks


def styled(text: str, tags: Tags = ()) -> Markup:
    """Inside these tags, but for each path or mention, which is set as code."""
    parts, start = [], 0
    for found in _TAPPABLE.finditer(text):
        if not found[1]:
            parts += [_tagged(text[start : found.start()], tags), html.code(found[0])]
            start = found.end()
    return Markup().join([*parts, _tagged(text[start:], tags)])


def _tagged(text: str, tags: Tags) -> Markup:
    tagged = escape(text)
    for tag in tags if text else ():
        tagged = Markup("<{0}>{1}</{0}>").format(tag, tagged)
    return tagged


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
            tags = ("b",) if node.type == "heading" else ()
            yield _inline(node, tags) or styled(node.markup, tags)
        case "fence" | "code_block":
            yield _code(node)
        case "hr":
            yield Markup("———")
        case "table":
            rows = [row for part in node.children for row in part.children]
            yield _table([list(map(_inline, row.children)) for row in rows])
        case "list_item":
            marker = f"{node.info}{node.markup}" if node.info or keep_bullets else "•"
            starts_with_text = node.children[0].type in ("paragraph", "heading")
            yield Markup("{} {}").format(marker, next(inner) if starts_with_text else "")
            yield from (block if isinstance(block, Code) else "   " + block for block in inner)
        case _:
            yield from inner


def _table(cells: list[list[Markup]]) -> Block:
    """Telegram has no tables: a narrow one is aligned as code, and a wide one goes row by row."""
    rows = [list(map(html.visible, row)) for row in cells]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) <= _PHONE_WIDTH:
        rows.insert(1, ["-" * max(width, 1) for width in widths])
        padded = (map(set_cell_size, row, widths) for row in rows)
        return Code("\n".join("  ".join(row).rstrip() for row in padded))
    labels = [styled(f"{title}:", ("b",)) + " " if title else Markup() for title in rows[0]]
    labelled = (Markup("\n").join(map(Markup.__add__, labels, row)) for row in cells[1:])
    return Markup("\n\n").join(labelled) or styled(" | ".join(rows[0]))


def _code(node: Node) -> Code:
    text, info = node.content.rstrip("\n"), node.info.strip()
    if _LANGUAGE.fullmatch(info):
        return Code(text, info)
    if info:  # words on the fence's own line, or a traceback's ~~~^^^
        return Code(f"{node.markup}{node.info}\n{text}")
    return Code(text, "diff" if _DIFF_START.match(text) else "")


def _inline(block: Node, tags: Tags = ()) -> Markup:
    """Spans that look alike are joined first, since a path may run across them."""
    runs = groupby(_spans(block.children[0], tags), lambda span: span[1])
    joined = (("".join(text for text, _ in run), its_tags) for its_tags, run in runs)
    return Markup().join(
        html.code(text) if "code" in its_tags else styled(text, its_tags)
        for text, its_tags in joined
    )


def _spans(parent: Node, tags: Tags) -> list[tuple[str, Tags]]:
    spans: list[tuple[str, Tags]] = []
    nodes = [node for node in parent.children if node.type != "text" or node.content]
    for node, following in zip_longest(nodes, nodes[1:]):
        if node.type == "code_inline":
            spans.append((node.content, ("code",)))
        elif node.type not in _TAGS:
            spans.append((_LINK.sub(r"\1 \2", node.content), tags))
        elif _is_emphasis(node, spans[-1][0] if spans else "", following):
            spans += _spans(node, tuple(dict.fromkeys([*tags, _TAGS[node.type]])))
        else:
            spans += [(node.markup, tags), *_spans(node, tags), (node.markup, tags)]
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
