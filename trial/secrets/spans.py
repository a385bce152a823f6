"""Where a secret stands in a text, and the placeholder that takes its place."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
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
_LINE = re.compile(r"[^\r\n]+")
_PRECEDENCE = {kind: rank for rank, kind in enumerate(Kind)}


def removed(*texts: str) -> Counter[str]:
    """How many different secrets of each kind were taken out of these scrubbed texts."""
    found = {match.groups() for text in texts for match in PLACEHOLDER.finditer(text)}
    return Counter(Kind[label].value for label, _ in sorted(found, key=str) if label)


def count_secrets(*texts: str) -> int:
    """Every place where one was scrubbed out. An e-mail address is masked, but is no secret."""
    found = (match[1] for text in texts for match in PLACEHOLDER.finditer(text))
    return sum(label != Kind.EMAIL.name for label in found)


class Numbering:
    """Numbers secrets in order of appearance, around the numbers that the texts already use."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.present = {match[0] for text in texts for match in PLACEHOLDER.finditer(text)}
        self._resumed: set[str] = set()
        self._last: Counter[Kind] = Counter()
        self.given: dict[str, str] = {}  # each spelling of a secret, and its placeholder

    def placeholder(self, written: str, span: Span) -> str:
        """`written` is the text of the span, which may be escaped, wrapped or only a piece."""
        whole = span.whole or written.replace("\r", "").replace("\n", "")
        if whole in self.present:
            placeholder = whole
        else:
            placeholder = self.given.get(whole) or self._next(span.kind)
            self.given[whole] = placeholder
        for spelling in (written, unquote(written), html.unescape(written)):
            self.given.setdefault(spelling, placeholder)
        return placeholder

    def replace(self, text: str, spans: Iterable[Span]) -> str:
        """Each line of a secret gets the placeholder, so that line numbers still hold."""
        result: list[str] = []
        at = 0
        for span in spans:
            secret = text[span.start : span.end]
            result += text[at : span.start], _LINE.sub(self.placeholder(secret, span), secret)
            at = span.end
        return "".join(result) + text[at:]

    def resume(self, secret: str, placeholder: str) -> None:
        """Keep a secret's earlier placeholder, if the texts use it for no other secret."""
        is_free = placeholder in self.present and placeholder not in self._resumed
        if secret not in self.given and (is_free or placeholder == REDACTED):
            self.given[secret] = placeholder
            self._resumed.add(placeholder)

    def _next(self, kind: Kind) -> str:
        while True:
            self._last[kind] += 1
            if (fresh := f"[{kind.name}_{self._last[kind]}]") not in self.present:
                return fresh


def kind_of(placeholder: str) -> Kind:
    return Kind.SECRET if placeholder == REDACTED else Kind[placeholder[1:].rpartition("_")[0]]


def merged(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order and without overlaps, and clear of the placeholders that are already there."""
    apart: list[Span] = []
    for span in sorted(spans, key=lambda s: (s.start, _PRECEDENCE[s.kind], not s.whole, -s.end)):
        if not apart or span.start >= apart[-1].end:
            apart.append(span)
        elif apart[-1].kind is Kind.EMAIL and span.kind is not Kind.EMAIL:
            last = apart[-1]
            apart[-1] = last._replace(end=max(last.end, span.end))
        elif span.end > apart[-1].end and span.kind is not Kind.EMAIL:
            # "password@host" also reads as an address, and the host is evidence.
            apart[-1] = apart[-1]._replace(end=span.end)
    return list(_around_placeholders(text, apart)) if apart else []


def _around_placeholders(text: str, spans: list[Span]) -> Iterator[Span]:
    placeholders = PLACEHOLDER.finditer(text)
    present = next(placeholders, None)
    for span in spans:
        start = span.start
        while present and present.start() < span.end:
            if text[start : present.start()].strip():
                yield span._replace(start=start, end=present.start())
            start = max(start, present.end())
            if present.end() > span.end:
                break
            present = next(placeholders, None)
        if text[start : span.end].strip():
            yield span if start == span.start else span._replace(start=start)
