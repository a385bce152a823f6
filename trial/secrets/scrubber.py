"""Finds the secrets in a case and puts placeholders in their place."""

import copy
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

from trial.errors import Refused
from trial.secrets import fields, nearby, positions, seams, shapes, values
from trial.secrets.memory import Hashes, Known, Memory, home_in_case, shared_home
from trial.secrets.seams import Joined, Piece
from trial.secrets.spans import (
    PLACEHOLDER,
    Kind,
    Numbering,
    Span,
    count_secrets,
    kind_of,
    merged,
    replace,
)
from trial.secrets.spellings import Repeats
from trial.secrets.values import WORDS
from trial.secrets.view import TextView
from trial.text import clean

_SHORTEST_KNOWN = 6
# A placeholder can change how its neighbours read, so a changed text is read again.
_MOST_ROUNDS = 5
# How much of a draft is read again with its next part: enough for the longest key block.
_DRAFT_CONTEXT = 32_768
_CONTEXT = 4_000  # characters; no rule looks farther from a secret for what names it

# Gives the scrubbed texts that a new text is about, and their case's number if they have one.
Subject = Callable[[], tuple[Sequence[str], int | None]]


def preload() -> None:
    """Start loading the scanner library's rules on another core."""
    threading.Thread(target=shapes.scanner).start()


class _Findings:
    """The secrets of the texts that are scrubbed together."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.numbering = Numbering(texts)
        self.from_elsewhere: dict[str, Kind] = {}

    def recall(self, secret: str, placeholder: str) -> None:
        self.numbering.resume(secret, placeholder)
        self.from_elsewhere[secret] = kind_of(placeholder)

    def own(self) -> dict[str, Kind]:
        kinds = {secret: kind_of(mark) for secret, mark in self.numbering.given.items()}
        return {secret: kind for secret, kind in kinds.items() if kind is not Kind.EMAIL}


class Scrubber:
    """Replaces secrets with numbered placeholders and leaves all else as it is.

    `known` are tokens to remove wherever they stand. `patterns` are a team's own regular
    expressions: group 1 is removed if there is one, else the match. With a `memory`, every call
    removes what the deployment has met before, and adds what it recognises.

    Threads may share one. Any call can take seconds, so none belongs on an event loop.
    """

    def __init__(
        self,
        *,
        known: Iterable[str] = (),
        patterns: Iterable[str] = (),
        emails: bool = True,
        memory: Memory | None = None,
    ) -> None:
        self._known: list[str] = []
        self.add_known(known)
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self._emails = emails
        self._memory = memory
        self._is_for_output = False
        self._subject: Subject = lambda: ((), None)

    @cached_property
    def for_output(self) -> "Scrubber":
        """For what a tool, a test run or a repository wrote, which may call any name a secret.

        It removes the same, but follows into other texts only what cannot be an ordinary name.
        """
        twin = copy.copy(self)
        twin._is_for_output = True
        return twin

    def about(self, *scrubbed: str) -> "Scrubber":
        """For a text that follows these. It also loses their short and name-like passwords."""
        return self._with_subject(lambda: (scrubbed, None))

    def about_case(self, copy_id: int) -> "Scrubber":
        """The same for an answer to a trial's case, or a note. The case is read only if needed."""
        return self._with_subject(partial(self._memory.case, copy_id)) if self._memory else self

    def _with_subject(self, subject: Subject) -> "Scrubber":
        twin = copy.copy(self)
        twin._subject = subject
        vars(twin).pop("for_output", None)  # that one would not know the subject
        return twin

    def add_known(self, tokens: Iterable[str]) -> None:
        forms = (form for token in tokens for form in _forms(token.strip()))
        self._known[:] = dict.fromkeys([*self._known, *forms])  # in place: `for_output` shares it

    def count_known(self) -> int:
        """When it changes, `find` may find more in a text than it did."""
        hashes = self._hashes()
        return len(self._known) + (len(hashes.known) if hashes else 0)

    def warm(self) -> None:
        """Does the slow loading now, once for the whole process."""
        shapes.scanner()
        values.english()
        self.scrub("warm")

    def scrub(self, text: str) -> str:
        return self.scrub_together(text)[0]

    def scrub_together(self, *texts: str) -> list[str]:
        """The fields of one case: a secret found in one is removed from all, under one name."""
        return self.scrub_rows([texts])[0]

    def scrub_rows(self, rows: Iterable[Sequence[str]]) -> list[list[str]]:
        """`scrub_together` for each row of a file. What one row shows goes from all."""
        hashes, scrubbed, findings = self._hashes(), [], []
        for texts in rows:
            findings.append(self._recalling(hashes, texts, texts))
            scrubbed.append(self._settle(list(texts), findings[-1]))
        if len(scrubbed) > 1:
            own = {secret: kind for found in findings for secret, kind in found.own().items()}
            shared = Repeats({s: kind for s, kind in own.items() if self._goes_everywhere(s)})
            for row, found in enumerate(findings):
                readings = (each for text in scrubbed[row] for each in TextView(text).readings())
                if held := {r[s.start : s.end]: s.kind for r in readings for s in shared.find(r)}:
                    found.from_elsewhere |= held
                    scrubbed[row] = self._settle(scrubbed[row], found)
        for found, texts in zip(findings, scrubbed, strict=True):
            self._learn(found, texts)
        return scrubbed

    def preview(self, text: str) -> str:
        """What `scrub` would give. Nothing is learnt from the text."""
        return self._settle([text], self._recalling(self._hashes(), [text], [text]))[0]

    def find(self, text: str) -> list[Span]:
        """Where the secrets stand, in order and apart. Nothing is learnt from the text."""
        found, view = self._recalling(self._hashes(), [text], [text]), TextView(text)
        spans = self._numbered(text, self._spans(text, view), found)
        return _with_repeats(text, view, spans, self._repeats(found, text, spans))

    def join(self, earlier: str, pieces: Iterable[Piece]) -> Joined:
        """A scrubbed text with more pieces after it, also where a secret is cut between two.

        The earlier text keeps its number of lines, and loses what the pieces show to be secret.
        """
        whole, held_secret = earlier, False
        for piece in pieces:
            text = clean(piece.text).strip("\n")
            if not text:
                continue
            expected = count_secrets(whole, text)
            earlier_lines = whole.count("\n") + 1 if whole else 0
            # The seam is a guess, so it is first read in every way that it might be.
            whole = self._extend(whole, text)
            held_secret |= count_secrets(whole) > expected
            if earlier_lines and piece.seam != "\n":
                closed = seams.closed(whole, earlier_lines, piece.seam)
                whole = self.scrub(closed)
                held_secret |= count_secrets(whole) > count_secrets(closed)
        return Joined(whole, held_secret)

    def _extend(self, earlier: str, part: str) -> str:
        text = f"{earlier}\n{part}" if earlier else part
        cut = earlier.rfind("\n", 0, max(0, len(earlier) - _DRAFT_CONTEXT)) + 1
        old, recent, seam = text[:cut], text[cut:], len(earlier) - cut
        found = self._recalling(self._hashes(), [text], [recent, recent[:seam] + part])
        split: list[Span] = []
        if earlier:
            split += seams.find(recent, seam, self._find)
            split += seams.repeats_across(recent, seam, self._repeats(found))
        [recent] = self._settle([recent], found, split)
        old = replace(
            old, _with_repeats(old, TextView(old), [], self._repeats(found)), found.numbering
        )
        self._learn(found, [old + recent])
        return old + recent

    def _hashes(self) -> Hashes | None:
        return self._memory.up_to_date() if self._memory else None

    def _recalling(
        self, hashes: Hashes | None, texts: Sequence[str], unread: Sequence[str]
    ) -> _Findings:
        """Goes on from the placeholders in `texts`, and recalls the secrets in `unread`."""
        found = _Findings(texts)
        if not hashes:
            return found
        readings = (each for text in unread if text for each in TextView(text).readings())
        met = {secret: known for each in readings for secret, known in hashes.find(each).items()}
        for secret, known in met.items():
            if known.everywhere:
                found.recall(secret, known.placeholder)
        if local := {secret: known for secret, known in met.items() if not known.everywhere}:
            self._recall_at_home(found, local, hashes, texts)
        return found

    def _recall_at_home(
        self, found: _Findings, local: dict[str, Known], hashes: Hashes, texts: Sequence[str]
    ) -> None:
        """Of the short and name-like secrets that were met, those that are this case's."""
        about, case_id = self._subject()
        here = {home: mark for text in texts for mark, home in hashes.homes(text)}
        there = [home for text in about for _, home in hashes.homes(text)]
        there += [home_in_case(case_id)] if case_id else []
        for secret, known in local.items():
            kind = kind_of(known.placeholder)
            if any(Repeats({secret: kind}).find("\n".join(about))):
                continue  # the subject says it openly, so it was another case's password
            if home := shared_home(known, here):
                found.recall(secret, here[home])
            elif shared_home(known, there):
                found.from_elsewhere[secret] = kind

    def _goes_everywhere(self, secret: str) -> bool:
        if self._is_for_output and not values.is_never_a_name(secret):
            return False
        return values.goes_everywhere(secret)

    def _learn(self, found: _Findings, scrubbed: Sequence[str]) -> None:
        if not self._memory:
            return
        homes: dict[str, frozenset[str]] = {}
        for secret in found.own():
            mark = found.numbering.given[secret]
            if self._goes_everywhere(secret):
                self._memory.learn(secret, Known(mark, everywhere=True), sweep=True)
            elif not self._is_for_output and values.is_distinctive(secret):
                homes = homes or self._memory.up_to_date().first_homes(scrubbed)
                self._memory.learn(
                    secret, Known(mark, False, homes.get(mark, frozenset())), sweep=False
                )

    def _repeats(self, found: _Findings, text: str = "", spans: Iterable[Span] = ()) -> Repeats:
        """What also goes where nothing gives it away. The rules found `spans` in `text`."""
        own = found.own()
        if self._is_for_output:
            named_here = {text[span.start : span.end] for span in spans}
            own = {
                secret: kind
                for secret, kind in own.items()
                if values.is_never_a_name(secret)
                or (secret in named_here and values.goes_everywhere(secret))
            }
        distinctive = {s: kind for s, kind in own.items() if values.is_distinctive(s)}
        return Repeats(found.from_elsewhere | distinctive)

    def _settle(self, texts: list[str], found: _Findings, split: Sequence[Span] = ()) -> list[str]:
        """Read and replace until nothing changes. `split` are known secrets of the first text."""
        for round_number in range(_MOST_ROUNDS):
            read = []
            for text in texts:
                view = TextView(text)
                is_whole = not round_number or len(text) < 2 * _CONTEXT
                spans = self._spans(text, view) if is_whole else self._near_placeholders(text)
                read.append((text, view, self._numbered(text, [*spans, *split], found)))
                split = ()
            scrubbed = []
            for text, view, spans in read:
                if found.from_elsewhere or found.numbering.given:
                    spans = _with_repeats(text, view, spans, self._repeats(found, text, spans))
                scrubbed.append(replace(text, spans, found.numbering))
            if scrubbed == texts:
                break
            texts = scrubbed
        return texts

    def _near_placeholders(self, text: str) -> list[Span]:
        """The rest of a long text reads as it did before. A stretch's edges are only context."""
        spans = []
        for start, end in _stretches(text):
            offset, stretch = (
                max(0, start - _CONTEXT),
                text[max(0, start - _CONTEXT) : end + _CONTEXT],
            )
            for span in self._spans(stretch, TextView(stretch)):
                if start <= offset + span.start < end:
                    spans.append(span._replace(start=offset + span.start, end=offset + span.end))
        return spans

    def _numbered(self, text: str, spans: list[Span], found: _Findings) -> list[Span]:
        """What the rules see is numbered first, so that a text's numbers outlast what is learnt."""
        spans = merged(text, spans)
        for span in spans:
            found.numbering.placeholder(text[span.start : span.end], span)
        return spans

    def _find(self, text: str) -> list[Span]:
        return merged(text, self._spans(text, TextView(text)))

    def _spans(self, text: str, view: TextView) -> list[Span]:
        if not text:  # most answers have no actions, and each rule has a fixed cost
            return []
        spans = list(self._read(view))
        for offset, decoded in view.percent_decoded():
            spans += (decoded.in_source(span, offset) for span in self._read(decoded))
        spans = [view.in_source(span) for span in spans if span.end > span.start]
        return [*spans, *self._configured(text)] if view.plain != text else spans

    def _read(self, view: TextView) -> Iterator[Span]:
        for rules in (shapes, fields, positions, nearby):
            yield from rules.find(view)
        if self._emails:
            yield from shapes.emails(view)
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
    if len(token) < _SHORTEST_KNOWN or token.lower() in WORDS["dummy_keys"]:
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


def _stretches(text: str) -> list[tuple[int, int]]:
    """Around the placeholders, with those that are close together joined."""
    stretches: list[tuple[int, int]] = []
    for mark in PLACEHOLDER.finditer(text):
        start = mark.start() - _CONTEXT
        if stretches and start - stretches[-1][1] < 2 * _CONTEXT:
            start = stretches.pop()[0]
        stretches.append((start, mark.end() + _CONTEXT))
    return stretches


def _with_repeats(text: str, view: TextView, spans: list[Span], known: Repeats) -> list[Span]:
    again = list(known.find(view.text))
    for offset, decoded in view.percent_decoded():
        again += (decoded.in_source(span, offset) for span in known.find(decoded.text))
    return merged(text, [*spans, *map(view.in_source, again)])
