"""The bot's HTML as a tree that the page can draw, and what Telegram does to any text."""

import re
from html.parser import HTMLParser
from typing import Any

Json = dict[str, Any]
Node = Json | str  # a tag with its `children`, or text

_CONTROLS = {code: " " for code in range(32) if code != ord("\n")} | {ord("\r"): ""}
_COMMAND = re.compile(r"(?<![\w/<>])(/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?)(?![\w/<>])")


def clean(text: str) -> str:
    """Telegram drops carriage returns and turns other control characters into spaces."""
    return text.translate(_CONTROLS)


def units(text: str) -> int:
    """The length in UTF-16 units, which is what entities count."""
    return len(text.encode("utf-16-le")) // 2


def command_entities(text: str) -> list[Json]:
    return [
        {"type": "bot_command", "offset": units(text[: found.start()]), "length": len(found[0])}
        for found in _COMMAND.finditer(text)
    ]


def tree(html: str) -> list[Node]:
    reader = _Reader()
    reader.feed(html.strip())
    reader.close()
    return list(reader.open[0]["children"])


def visible(nodes: list[Node]) -> str:
    return "".join(node if isinstance(node, str) else visible(node["children"]) for node in nodes)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open: list[Json] = [{"tag": "", "children": []}]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        tag = "expandable" if "expandable" in given else tag
        node: Json = {"tag": tag, "url": given.get("href"), "children": []}
        self.open[-1]["children"].append(node)
        self.open.append(node)

    def handle_endtag(self, tag: str) -> None:
        self.open.pop()

    def handle_data(self, data: str) -> None:
        """Clients make a link of each command, except in code or in another link."""
        is_literal = any(node["tag"] in ("code", "pre", "a") for node in self.open)
        pieces = [clean(data)] if is_literal else _COMMAND.split(clean(data))
        self.open[-1]["children"] += [
            {"tag": "command", "children": [piece]} if place % 2 else piece
            for place, piece in enumerate(pieces)
            if piece
        ]
