"""Finds the secrets in a case and puts placeholders in their place."""

import re
import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from trial.errors import Refused
from trial.scrub import emails as addresses
from trial.scrub import fields, keys, places, repeats, seams, shapes, values
from trial.scrub.placeholders import PLACEHOLDER, Kind, Numbering, Span, kind_of
from trial.scrub.view import View

_SHORTEST_KNOWN = 6
# Local model servers want some key, and people give them one of these.
_DUMMY_KEYS = values.vocabulary("ollama lm-studio not-needed no-key unused secret password api-key")
# A placeholder can change how its neighbours read, so a changed text is read again.
_MOST_ROUNDS = 5
# How much of a draft is read again with its next part: enough for the longest key block.
_DRAFT_CONTEXT = 32_768
_DRAFTS_REMEMBERED = 256
_LINE = re.compile(r"[^\r\n]+")
_PRECEDENCE = {kind: rank for rank, kind in enumerate(Kind)}


@dataclass(frozen=True)
class Scrubbed:
    """A draft so far. `carry` is a random handle to what the process remembers of it."""

    text: str
    carry: str = ""


def preload() -> None:
    """Start loading the scanner library's rules on another core."""
    threading.Thread(target=shapes.scanner).start()


class Scrubber:
    """Replaces secrets with numbered placeholders and leaves all else as it is. Thread-safe.

    `known` are tokens to remove wherever they stand. `patterns` are a team's own regular
    expressions: group 1 is removed if there is one, else the match.
    """

    def __init__(
        self, *, known: Iterable[str] = (), patterns: Iterable[str] = (), emails: bool = True
    ) -> None:
        self._known = [form for token in known for form in _forms(token.strip())]
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self._emails = emails
        self._drafts: dict[str, dict[str, str]] = {}
        self._lock = threading.Lock()

    def warm(self) -> None:
        """Does the slow loading now, once for the whole process."""
        shapes.scanner()
        values.english()

    def scrub(self, text: str) -> str:
        return self.scrub_together(text)[0]

    def scrub_together(self, *texts: str) -> list[str]:
        """The fields of one case: a secret found in one is removed from all, under one name."""
        return self._settle(list(texts), Numbering(texts, {}))

    def extend(self, earlier: Scrubbed, part: str) -> Scrubbed:
        """The whole draft with one more message, also where a secret is split between them."""
        text = f"{earlier.text}\n{part}" if earlier.text else part
        with self._lock:
            numbering = Numbering([text], self._drafts.get(earlier.carry, {}))
        cut = earlier.text.rfind("\n", 0, max(0, len(earlier.text) - _DRAFT_CONTEXT)) + 1
        old, recent = text[:cut], text[cut:]
        split = (
            list(seams.find(recent, len(earlier.text) - cut, self._find)) if earlier.text else []
        )
        [recent] = self._settle([recent], numbering, split)
        if old:
            view = View(old)
            found = repeats.find(view.text, _distinctive(numbering))
            old = _replace(old, _merged(old, map(view.in_source, found)), numbering)
        return Scrubbed(old + recent, self._remember(numbering))

    def _remember(self, numbering: Numbering) -> str:
        if not numbering.given:
            return ""
        carry = secrets.token_hex(8)
        with self._lock:
            self._drafts[carry] = numbering.given
            if len(self._drafts) > _DRAFTS_REMEMBERED:
                del self._drafts[next(iter(self._drafts))]
        return carry

    def _settle(
        self, texts: list[str], numbering: Numbering, split: Sequence[Span] = ()
    ) -> list[str]:
        for round_ in range(_MOST_ROUNDS):
            views = [View(text) for text in texts]
            found = [self._spans(text, view) for text, view in zip(texts, views, strict=True)]
            if split and not round_:
                found[0] += split
            found = [_merged(text, spans) for text, spans in zip(texts, found, strict=True)]
            wanted = {} if round_ else _distinctive(numbering)
            for text, spans in zip(texts, found, strict=True):
                seen = {text[span.start : span.end]: span.kind for span in spans}
                wanted |= {s: kind for s, kind in seen.items() if _repeatable(s, kind)}
            if not wanted and not any(found):
                break
            texts = [
                _replace(text, _with_repeats(text, view, spans, wanted), numbering)
                for text, view, spans in zip(texts, views, found, strict=True)
            ]
        return texts

    def _find(self, text: str) -> list[Span]:
        return _merged(text, self._spans(text, View(text)))

    def _spans(self, text: str, view: View) -> list[Span]:
        if not text:  # most answers have no actions, and each rule has a fixed cost
            return []
        spans = list(self._read(view))
        for offset, decoded in view.percent_decoded():
            spans += (decoded.in_source(span, offset) for span in self._read(decoded))
        spans = [view.in_source(span) for span in spans if span.end > span.start]
        return [*spans, *self._configured(text)] if view.plain != text else spans

    def _read(self, view: View) -> Iterator[Span]:
        for rules in (keys, shapes, fields, places):
            yield from rules.find(view)
        if self._emails:
            yield from addresses.find(view)
        yield from self._configured(view.plain)

    def _configured(self, text: str) -> Iterator[Span]:
        for token in self._known:
            if token in text:
                for match in re.finditer(re.escape(token), text):
                    yield Span(*match.span(), Kind.TOKEN, token)
        for pattern in self._patterns:
            for match in pattern.finditer(text):
                group = 1 if pattern.groups and match[1] is not None else 0
                yield Span(*match.span(group), Kind.SECRET)


def _forms(token: str) -> list[str]:
    """A Telegram token is a public id, a colon and the secret, which may be quoted alone."""
    if len(token) < _SHORTEST_KNOWN or token.lower() in _DUMMY_KEYS:
        return []
    secret = token.rpartition(":")[2]
    return [token, secret] if 16 <= len(secret) < len(token) else [token]


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise Refused(
            f"The scrubbing pattern {pattern!r} is not a regular expression: {error}. "
            "Correct it in the settings."
        ) from error


def _repeatable(secret: str, kind: Kind) -> bool:
    return kind is not Kind.EMAIL and repeats.is_distinctive(secret)


def _distinctive(numbering: Numbering) -> dict[str, Kind]:
    kinds = {secret: kind_of(placeholder) for secret, placeholder in numbering.given.items()}
    return {secret: kind for secret, kind in kinds.items() if _repeatable(secret, kind)}


def _with_repeats(text: str, view: View, spans: list[Span], wanted: dict[str, Kind]) -> list[Span]:
    return _merged(text, [*spans, *map(view.in_source, repeats.find(view.text, wanted))])


def _merged(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order and without overlaps, and clear of the placeholders that are already there."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda s: (s.start, _PRECEDENCE[s.kind], not s.whole, -s.end)):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif merged[-1].kind is Kind.EMAIL and span.kind is not Kind.EMAIL:
            last = merged[-1]
            merged[-1] = last._replace(end=max(last.end, span.end))
        elif span.end > merged[-1].end and span.kind is not Kind.EMAIL:
            # "password@host" also reads as an address, and the host is evidence.
            merged[-1] = merged[-1]._replace(end=span.end)
    return list(_around_placeholders(text, merged)) if merged else []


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


def _replace(text: str, spans: list[Span], numbering: Numbering) -> str:
    """Each line of a secret gets the placeholder, so that line numbers still hold."""
    result: list[str] = []
    at = 0
    for span in spans:
        secret = text[span.start : span.end]
        whole = span.whole or secret.replace("\r", "").replace("\n", "")
        result += text[at : span.start], _LINE.sub(numbering.placeholder(whole, span.kind), secret)
        at = span.end
    return "".join(result) + text[at:]
