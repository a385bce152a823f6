"""Finds the secrets in a case and puts placeholders in their place."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from trial.errors import Refused
from trial.secrets import commands, fields, positions, private_keys, repeats, seams, values, vendors
from trial.secrets import emails as addresses
from trial.secrets.memory import Memory
from trial.secrets.placeholders import REDACTED, Kind, Numbering, Span
from trial.secrets.spans import merged, replace
from trial.secrets.view import View

_SHORTEST_KNOWN = 6
# Local model servers want some key, and people give them one of these.
_DUMMY_KEYS = values.vocabulary("ollama lm-studio not-needed no-key unused secret password api-key")
# A placeholder can change how its neighbours read, so a changed text is read again.
_MOST_ROUNDS = 5
# How much of a draft is read again with its next part: enough for the longest key block.
_DRAFT_CONTEXT = 32_768


@dataclass(frozen=True)
class Scrubbed:
    """A draft so far. `carry` knows its secrets again, holds none of them, and may be stored."""

    text: str
    carry: str = ""


def preload() -> None:
    """Start loading the scanner library's rules on another core."""
    threading.Thread(target=vendors.scanner).start()


class Scrubber:
    """Replaces secrets with numbered placeholders and leaves all else as it is.

    `known` are tokens to remove wherever they stand. `patterns` are a team's own regular
    expressions: group 1 is removed if there is one, else the match. `key` protects each `carry`:
    it has to outlast a restart, and to stay out of the database.

    Threads may share one. Any call can take seconds, so none belongs on an event loop.
    """

    def __init__(
        self,
        *,
        known: Iterable[str] = (),
        patterns: Iterable[str] = (),
        emails: bool = True,
        key: str = "",
    ) -> None:
        self._known: list[str] = []
        self.add_known(known)
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self._emails = emails
        self._key = key

    def add_known(self, tokens: Iterable[str]) -> None:
        forms = (form for token in tokens for form in _forms(token.strip()))
        self._known = list(dict.fromkeys([*self._known, *forms]))

    def warm(self) -> None:
        """Does the slow loading now, once for the whole process."""
        vendors.scanner()
        values.english()

    def scrub(self, text: str) -> str:
        return self.scrub_together(text)[0]

    def scrub_together(self, *texts: str) -> list[str]:
        """The fields of one case: a secret found in one is removed from all, under one name."""
        return self._settle(list(texts), Numbering(texts))

    def scrub_remembering(self, carry: str, *texts: str) -> tuple[list[str], str]:
        """Like `scrub_together`, and what earlier calls recognised goes too. Gives a new carry."""
        return self.scrub_rows([(carry, texts)])[0]

    def scrub_rows(self, rows: Iterable[tuple[str, Sequence[str]]]) -> list[tuple[list[str], str]]:
        """`scrub_remembering` for each row of a file. What one row shows goes from all."""
        memories, numberings, scrubbed = [], [], []
        for carry, texts in rows:
            memories.append(Memory(carry, self._key))
            numberings.append(_numbering(memories[-1], texts, texts))
            scrubbed.append(self._settle(list(texts), numberings[-1]))
        if len(scrubbed) > 1:
            for row in repeats.share_among(scrubbed, numberings):
                scrubbed[row] = self._settle(scrubbed[row], numberings[row])
        for memory, numbering in zip(memories, numberings, strict=True):
            memory.remember(numbering.given)
        return [(texts, memory.carry) for texts, memory in zip(scrubbed, memories, strict=True)]

    def with_redacted(self, carry: str, secret: str) -> str:
        """A carry that also knows a secret which a person had to point out."""
        memory = Memory(carry, self._key)
        memory.remember({secret: REDACTED})
        return memory.carry

    def extend(self, earlier: Scrubbed, part: str) -> Scrubbed:
        """The whole draft with one more message, also where a secret is split between them."""
        text = f"{earlier.text}\n{part}" if earlier.text else part
        cut = earlier.text.rfind("\n", 0, max(0, len(earlier.text) - _DRAFT_CONTEXT)) + 1
        old, recent, seam = text[:cut], text[cut:], len(earlier.text) - cut
        memory = Memory(earlier.carry, self._key)
        numbering = _numbering(memory, [text], [recent, recent[:seam] + part])
        split: list[Span] = []
        if earlier.text:
            split += seams.find(recent, seam, self._find)
            split += seams.repeats_across(recent, seam, repeats.wanted(numbering))
        [recent] = self._settle([recent], numbering, split)
        old = _without_repeats(old, View(old), [], numbering)
        memory.remember(numbering.given)
        return Scrubbed(old + recent, memory.carry)

    def _settle(
        self, texts: list[str], numbering: Numbering, split: Sequence[Span] = ()
    ) -> list[str]:
        """Read and replace until nothing changes. `split` are known secrets of the first text."""
        for _ in range(_MOST_ROUNDS):
            views = [View(text) for text in texts]
            found = [self._spans(text, view) for text, view in zip(texts, views, strict=True)]
            if split:
                found[0] += split
                split = ()
            found = [merged(text, spans) for text, spans in zip(texts, found, strict=True)]
            for text, spans in zip(texts, found, strict=True):
                for span in spans:
                    numbering.placeholder(text[span.start : span.end], span)
            scrubbed = [
                _without_repeats(text, view, spans, numbering)
                for text, view, spans in zip(texts, views, found, strict=True)
            ]
            if scrubbed == texts:
                break
            texts = scrubbed
        return texts

    def _find(self, text: str) -> list[Span]:
        return merged(text, self._spans(text, View(text)))

    def _spans(self, text: str, view: View) -> list[Span]:
        if not text:  # most answers have no actions, and each rule has a fixed cost
            return []
        spans = list(self._read(view))
        for offset, decoded in view.percent_decoded():
            spans += (decoded.in_source(span, offset) for span in self._read(decoded))
        spans = [view.in_source(span) for span in spans if span.end > span.start]
        return [*spans, *self._configured(text)] if view.plain != text else spans

    def _read(self, view: View) -> Iterator[Span]:
        for rules in (private_keys, vendors, fields, commands, positions):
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


def _numbering(memory: Memory, texts: Sequence[str], unread: Sequence[str]) -> Numbering:
    """Goes on from the placeholders given so far, and knows the old secrets in `unread`."""
    numbering = Numbering([*texts, *memory.placeholders.values()])
    for text in unread:
        numbering.given |= memory.recall(View(text).text)
    return numbering


def _without_repeats(text: str, view: View, spans: list[Span], numbering: Numbering) -> str:
    again = map(view.in_source, repeats.find(view.text, repeats.wanted(numbering)))
    return replace(text, merged(text, [*spans, *again]), numbering)
