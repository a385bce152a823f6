"""Finds the secrets in a case and puts placeholders in their place."""

import copy
import re
import sys
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property, partial

from trial.errors import Refused
from trial.secrets import fields, nearby, positions, seams, shapes, values
from trial.secrets.memory import Hashes, Known, Memory, home_in_case
from trial.secrets.seams import Joined, Piece
from trial.secrets.spans import PLACEHOLDER, Kind, Numbering, Span, count_secrets, kind_of, merged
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


class _Findings(Numbering):
    """The secrets of the texts that are scrubbed together, and how far each is followed."""

    def __init__(self, texts: Iterable[str], is_for_output: bool) -> None:
        super().__init__(texts)
        self._is_for_output = is_for_output
        self.from_elsewhere: dict[str, Kind] = {}

    def recall(self, secret: str, placeholder: str) -> None:
        self.resume(secret, placeholder)
        self.from_elsewhere[secret] = kind_of(placeholder)

    def own(self) -> dict[str, Kind]:
        kinds = {secret: kind_of(mark) for secret, mark in self.given.items()}
        return {secret: kind for secret, kind in kinds.items() if kind is not Kind.EMAIL}

    def for_everywhere(self) -> dict[str, Kind]:
        """Those that also go from other cases."""
        believed = {s: kind for s, kind in self.own().items() if self._is_believed(s)}
        return {s: kind for s, kind in believed.items() if values.goes_everywhere(s)}

    def repeats(self, named_here: Container[str] = ()) -> Repeats:
        """What also goes where nothing gives it away, from a text that names these as secrets."""
        followed = dict(self.from_elsewhere)
        for secret, kind in self.own().items():
            is_named = secret in named_here and values.goes_everywhere(secret)
            if is_named or (values.is_distinctive(secret) and self._is_believed(secret)):
                followed[secret] = kind
        return Repeats(followed)

    def with_repeats(self, texts: Sequence[str], seen: Iterable[list[Span]]) -> list[list[Span]]:
        """For each text, what the rules have `seen` and where any secret stands again."""
        # What the rules see is numbered first, so that a text's numbers outlast what is learnt.
        spans_by_text = [merged(text, spans) for text, spans in zip(texts, seen, strict=True)]
        for text, spans in zip(texts, spans_by_text, strict=True):
            for span in spans:
                self.placeholder(text[span.start : span.end], span)
        if not self.given and not self.from_elsewhere:
            return spans_by_text
        return list(map(self._with_repeats, texts, spans_by_text))

    def _with_repeats(self, text: str, spans: list[Span]) -> list[Span]:
        repeats = self.repeats({text[span.start : span.end] for span in spans})
        return merged(text, spans + TextView(text).search(lambda view: repeats.find(view.text)))

    def _is_believed(self, secret: str) -> bool:
        return not self._is_for_output or values.is_never_a_name(secret)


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
        return self._twin(True, self._subject)

    def about(self, *scrubbed: str) -> "Scrubber":
        """For a text that follows these. It also loses their short and name-like passwords."""
        return self._twin(self._is_for_output, lambda: (scrubbed, None))

    def about_case(self, copy_id: int) -> "Scrubber":
        """The same for an answer to a trial's case, or a note. The case is read only if needed."""
        subject = partial(self._memory.case, copy_id) if self._memory else self._subject
        return self._twin(self._is_for_output, subject)

    def _twin(self, is_for_output: bool, subject: Subject) -> "Scrubber":
        twin = copy.copy(self)
        twin._is_for_output, twin._subject = is_for_output, subject
        vars(twin).pop("for_output", None)  # that one would not know the subject
        return twin

    def add_known(self, tokens: Iterable[str]) -> None:
        forms = (form for token in tokens for form in _forms(token.strip()))
        self._known[:] = dict.fromkeys([*self._known, *forms])  # in place: its twins share it

    def count_known(self) -> int:
        """When it changes, `find` may find more in a text than it did."""
        hashes = self._hashes()
        return len(self._known) + (len(hashes.known) if hashes else 0)

    def number_of(self, secret: str) -> int | None:
        """Alike in every process of the deployment, and no help in guessing the secret."""
        hashes = self._hashes()
        spelling = secret.encode(errors="replace").hex()  # a digest ignores capitals
        return int(hashes.digest(spelling), 16) if hashes else None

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
            findings.append(self._recalled(hashes, texts, texts))
            scrubbed.append(self._replaced(texts, map(self._read, texts), findings[-1]))
        if len(scrubbed) > 1:
            shared = Repeats({s: kind for f in findings for s, kind in f.for_everywhere().items()})
            for row, (found, texts) in enumerate(zip(findings, scrubbed, strict=True)):
                if held := shared.held_by(texts):
                    found.from_elsewhere |= held
                    scrubbed[row] = self._replaced(texts, ([] for _ in texts), found)
        for found, texts in zip(findings, scrubbed, strict=True):
            self._learn(found, texts)
        return scrubbed

    def preview(self, text: str) -> str:
        """What `scrub` would give. Nothing is learnt from the text."""
        found = self._recalled(self._hashes(), [text], [text])
        return self._replaced([text], [self._read(text)], found)[0]

    def find(self, text: str) -> list[Span]:
        """Where the secrets stand, in order and apart. Nothing is learnt from the text."""
        found = self._recalled(self._hashes(), [text], [text])
        return found.with_repeats([text], [self._read(text)])[0]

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
        recent = max(0, len(earlier) - _DRAFT_CONTEXT)
        found = self._recalled(self._hashes(), [text], [text[recent:], earlier[recent:] + part])
        seen = self._read(text, recent)
        if earlier:
            seen += seams.find(text, len(earlier), lambda line: merged(line, self._read(line)))
            seen += seams.repeats_across(text, len(earlier), found.repeats())
        [text] = self._replaced([text], [seen], found)
        self._learn(found, [text])
        return text

    def _hashes(self) -> Hashes | None:
        return self._memory.up_to_date() if self._memory else None

    def _recalled(
        self, hashes: Hashes | None, texts: Sequence[str], unread: Sequence[str]
    ) -> _Findings:
        """Goes on from the placeholders in `texts`, and recalls the secrets in `unread`."""
        found = _Findings(texts, self._is_for_output)
        if not hashes:
            return found
        met = {s: known for text in unread if text for s, known in hashes.find(text).items()}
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
            if home := known.home_among(here):
                found.recall(secret, here[home])
            elif known.home_among(there):
                found.from_elsewhere[secret] = kind

    def _learn(self, found: _Findings, scrubbed: Sequence[str]) -> None:
        if not self._memory:
            return
        everywhere = found.for_everywhere()
        for secret in everywhere:
            self._memory.learn(secret, Known(found.given[secret], everywhere=True), sweep=True)
        local = [s for s in found.own() if s not in everywhere and values.is_distinctive(s)]
        if local and not self._is_for_output:
            homes = self._memory.up_to_date().first_homes(scrubbed)
            for secret in local:
                mark = found.given[secret]
                self._memory.learn(secret, Known(mark, False, homes[mark]), sweep=False)

    def _replaced(
        self, texts: Sequence[str], seen: Iterable[list[Span]], found: _Findings
    ) -> list[str]:
        """Replaces what the rules have `seen` in each text, and then what that brings to light."""
        texts = list(texts)
        for _ in range(_MOST_ROUNDS):
            secrets, seen = found.with_repeats(texts, seen), [[] for _ in texts]
            if not any(secrets):
                break
            for index, spans in enumerate(secrets):
                if spans:
                    texts[index] = found.replace(texts[index], spans)
                    seen[index] = list(self._near_placeholders(texts[index]))
        return texts

    def _near_placeholders(self, text: str) -> Iterator[Span]:
        """The rest of a long text reads as it did before."""
        start = end = 0
        for mark in PLACEHOLDER.finditer(text):
            if mark.start() - end > 3 * _CONTEXT:
                yield from self._read(text, start, end)
                start = mark.start() - _CONTEXT
            end = mark.end() + _CONTEXT
        yield from self._read(text, start, end)

    def _read(self, text: str, start: int = 0, end: int = sys.maxsize) -> list[Span]:
        """What the rules see from `start` to `end`. They look at the text around that too."""
        if not text:  # most answers have no actions, and each rule has a fixed cost
            return []
        offset = max(0, start - _CONTEXT)
        stretch = text[offset : end + _CONTEXT]
        view = TextView(stretch)
        spans = view.search(self._rules)
        if abridged := view.abridged():
            # Only by name or position: by itself, a value this long is more often a file's data.
            spans += map(view.in_source, abridged.search(fields.find))
            spans += map(view.in_source, abridged.search(positions.find))
        if view.plain != stretch:
            spans += self._configured(stretch)
        moved = (span._replace(start=offset + span.start, end=offset + span.end) for span in spans)
        return [span for span in moved if start <= span.start < end]

    def _rules(self, view: TextView) -> Iterator[Span]:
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
