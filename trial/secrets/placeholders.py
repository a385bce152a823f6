"""What stands in the text where a secret stood."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple
from urllib.parse import unquote


class Kind(Enum):
    """The name is the placeholder's label; the value is what a person is told."""

    PRIVATE_KEY = "private key"
    TOKEN = "token"
    PASSWORD = "password"
    SECRET = "secret"
    EMAIL = "e-mail"


class Span(NamedTuple):
    """Where a secret stands in a text."""

    start: int
    end: int
    kind: Kind
    whole: str = ""  # for one piece of a secret: the whole of it, or its existing placeholder


REDACTED = "[REDACTED]"
PLACEHOLDER = re.compile(rf"\[(?:({'|'.join(Kind.__members__)})_([0-9]{{1,9}})|REDACTED)\]")


def removed(*texts: str) -> Counter[str]:
    """How many different secrets of each kind were taken out of these scrubbed texts."""
    found = {match.groups() for text in texts for match in PLACEHOLDER.finditer(text)}
    return Counter(Kind[label].value for label, _ in sorted(found, key=str) if label)


class Numbering:
    """Numbers secrets in order of appearance, around the numbers that the texts already use."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._taken = {match[0] for text in texts for match in PLACEHOLDER.finditer(text)}
        self._last: Counter[Kind] = Counter()
        self.given: dict[str, str] = {}  # each spelling of a secret, and its placeholder

    def placeholder(self, written: str, span: Span) -> str:
        """`written` is the text of the span, which may be escaped, wrapped or only a piece."""
        whole = span.whole or written.replace("\r", "").replace("\n", "")
        if whole in self._taken:
            placeholder = whole
        else:
            placeholder = self.given.get(whole) or self._next(span.kind)
            self.given[whole] = placeholder
        for spelling in (written, unquote(written), html.unescape(written)):
            self.given.setdefault(spelling, placeholder)
        return placeholder

    def _next(self, kind: Kind) -> str:
        while True:
            self._last[kind] += 1
            if (fresh := f"[{kind.name}_{self._last[kind]}]") not in self._taken:
                return fresh


def kind_of(placeholder: str) -> Kind:
    return Kind.SECRET if placeholder == REDACTED else Kind[placeholder[1:].rpartition("_")[0]]
