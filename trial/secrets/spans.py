"""Putting placeholders where the rules, each by itself, found secrets."""

import re
from collections.abc import Iterable, Iterator

from trial.secrets.placeholders import PLACEHOLDER, Kind, Numbering, Span

_LINE = re.compile(r"[^\r\n]+")
_PRECEDENCE = {kind: rank for rank, kind in enumerate(Kind)}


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


def replace(text: str, spans: list[Span], numbering: Numbering) -> str:
    """Each line of a secret gets the placeholder, so that line numbers still hold."""
    result: list[str] = []
    at = 0
    for span in spans:
        secret = text[span.start : span.end]
        placeholder = numbering.placeholder(secret, span)
        result += text[at : span.start], _LINE.sub(placeholder, secret)
        at = span.end
    return "".join(result) + text[at:]
