"""Telegram's HTML, read into visible text and entities.

The standard library's parser forgives what Telegram refuses, such as the `<module>` of a traceback.
"""

import re
from dataclasses import dataclass

from bot.local.markup import Json, clean, units

MAX_RAW_BYTES = 32_768
MAX_ENTITIES = 100
MAX_ENTITY_CHARACTERS = 9_500

_TYPES = {
    "a": "text_link",
    "b": "bold",
    "strong": "bold",
    "i": "italic",
    "em": "italic",
    "u": "underline",
    "ins": "underline",
    "s": "strikethrough",
    "strike": "strikethrough",
    "del": "strikethrough",
    "span": "spoiler",
    "tg-spoiler": "spoiler",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
}
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_PIECE = re.compile(r"[^<]+|<(/?)([^\s>]*)((?:\"[^\"]*\"|'[^']*'|[^>])*+)(>?)")
_ATTRIBUTE = re.compile(r"""([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([\w.-]+)))?""")
_REFERENCE = re.compile(r"&(?:(lt|gt|amp|quot)(?![a-zA-Z])|#(\d{1,7})|#x([0-9a-fA-F]{1,6}));?")


class MarkupError(Exception):
    """Text that Telegram would refuse, in its own words."""


@dataclass
class _Tag:
    name: str
    entity: Json


def parse(raw: str, parse_mode: str | None) -> tuple[str, list[Json]]:
    """The visible text and its entities, each listed before those inside it."""
    if len(raw.encode()) > MAX_RAW_BYTES:
        raise MarkupError("text is too long")
    if not parse_mode:
        return clean(raw).strip(), []
    if parse_mode.lower() != "html":
        raise MarkupError("unsupported parse_mode")
    text, entities = _trim(*_read_html(raw))
    # Telegram silently drops the formatting past the hundredth entity; here that is a fault.
    size = sum(len(entity.get("url", "")) for entity in entities)
    if len(entities) > MAX_ENTITIES or size > MAX_ENTITY_CHARACTERS:
        raise MarkupError("ENTITIES_TOO_LONG")
    return text, entities


def _read_html(raw: str) -> tuple[str, list[Json]]:
    parts: list[str] = []
    entities: list[Json] = []
    stack: list[_Tag] = []
    offset = 0
    for piece in _PIECE.finditer(raw):
        if piece[1] is None:
            parts.append(clean(_unescape(piece[0])))
            offset += units(parts[-1])
        elif piece[1]:
            entity = _close(piece, stack).entity
            entity["length"] = offset - entity["offset"]
        else:
            tag = _open(piece, stack)
            tag.entity["offset"] = offset
            if not (stack and stack[-1].name == "pre"):  # <pre><code> is one entity
                entities.append(tag.entity)
            stack.append(tag)
    if stack:
        reason = f'Can\'t find end tag corresponding to start tag "{stack[-1].name}"'
        raise MarkupError(f"can't parse entities: {reason}")
    return "".join(parts), entities


def _open(piece: re.Match[str], stack: list[_Tag]) -> _Tag:
    name = piece[2].lower()
    if not piece[4]:
        raise _unparsable("Unclosed start tag", piece)
    if name not in _TYPES:
        raise _unparsable(f'Unsupported start tag "{name}"', piece)
    _check_nesting(name, stack, piece)
    attributes = {key: _unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(piece[3])}
    entity: Json = {"type": _TYPES[name]}
    if name == "a":
        entity["url"] = attributes.get("href", "")
        if not entity["url"]:
            raise _unparsable('Tag "a" must have an href', piece)
    elif name == "span" and attributes.get("class") != "tg-spoiler":
        raise _unparsable('Tag "span" must have class "tg-spoiler"', piece)
    elif name == "blockquote" and "expandable" in attributes:
        entity["type"] = "expandable_blockquote"
    elif stack and stack[-1].name == "pre" and attributes.get("class", "").startswith("language-"):
        stack[-1].entity["language"] = attributes["class"].removeprefix("language-")
    return _Tag(name, entity)


def _check_nesting(name: str, stack: list[_Tag], piece: re.Match[str]) -> None:
    """Telegram would drop such a tag in silence, and it most often is text left unescaped."""
    for outer in stack:
        in_code = outer.name == "code" or (outer.name == "pre" and name != "code")
        if in_code or (outer.name == name and name in ("a", "blockquote")):
            raise _unparsable(f'Tag "{name}" can\'t be inside "{outer.name}"', piece)


def _close(piece: re.Match[str], stack: list[_Tag]) -> _Tag:
    if not stack:
        raise _unparsable("Unexpected end tag", piece)
    if not piece[4] or piece[3].strip():
        raise _unparsable("Unclosed end tag", piece)
    tag = stack.pop()
    if piece[2].lower() not in ("", tag.name):
        detail = f', expected "</{tag.name}>", found "</{piece[2]}>"'
        raise _unparsable("Unmatched end tag", piece, detail)
    return tag


def _unparsable(reason: str, piece: re.Match[str], detail: str = "") -> MarkupError:
    offset = len(piece.string[: piece.start()].encode())
    return MarkupError(f"can't parse entities: {reason} at byte offset {offset}{detail}")


def _unescape(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[1]:
            return _NAMED[found[1]]
        code = int(found[2]) if found[2] else int(found[3], 16)
        return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else found[0]

    return _REFERENCE.sub(character, text)


def _trim(text: str, entities: list[Json]) -> tuple[str, list[Json]]:
    """Cut the blanks at both ends, but keep the indentation inside a first entity."""
    text = text.rstrip()
    end = units(text)
    kept = [entity for entity in entities if entity["length"] and entity["offset"] < end]
    start = min([len(text) - len(text.lstrip()), *(entity["offset"] for entity in kept)])
    for entity in kept:
        entity["length"] = min(entity["length"], end - entity["offset"])
        entity["offset"] -= start
    return text[start:], kept
