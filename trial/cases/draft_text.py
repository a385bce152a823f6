"""A draft's text: adding to it, editing it, and telling the outcome from the input.

Each part is scrubbed as it arrives, so a draft can wait on disk. A `source` names the message that
a part came from, so that an edit of the message can replace it. A function that takes text and
gives a bool says whether the text held a secret.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from db.tables.chat import Draft
from trial.cases import store
from trial.cases.quality import OUTCOME_LABEL, is_bare_status
from trial.errors import Refused
from trial.files import MAX_CASE_BYTES
from trial.secrets import Piece, Scrubber, count_secrets
from trial.text import excerpts

TOO_LONG = (
    f"That would take the case past {MAX_CASE_BYTES // 2**20} MB, so it was left out. "
    "Send only the part of the log around the failure."
)
# What test runners and CI print after their own "Outcome:".
_ENDED = (
    r"failed|failure|passed|success(?:ful)?|succeeded|skipped|aborted|cancell?ed|inconclusive"
    r"|timed\sout|not\s?executed"
)
_STATUS = re.compile(
    rf"""\W*(?:{_ENDED})\b  # "Failed in 3 s"
    # "3 tests failed", but not a sentence that goes on: "The job failed because"
    | \W*(?:\S+\s+){{0,2}}(?:{_ENDED}|errors?|time-?out|fail|pass|skip|ok)\b(?!\s+\[?[^\W\d])
    | \W*(?:\S+\s+){{0,2}}(?:{_ENDED})\s+(?:\w+\s+){{1,3}}\d  # "job aborted after 3 retries"
    | \W*\d+\W*$""",
    re.IGNORECASE | re.VERBOSE,
)


class Typed(NamedTuple):
    """What a typed text turned out to hold."""

    held_secret: bool
    gave_outcome: bool
    is_in_doubt: bool


@dataclass
class _Part:
    source: str = ""  # empty if an edit cannot replace it
    lines: list[str] = field(default_factory=list)
    in_doubt: int = 0  # lines at its end that may be the outcome


def add_typed(
    draft: Draft, pieces: Sequence[Piece], source: str, scrubber: Scrubber, *, is_own: bool
) -> Typed:
    """Input, and perhaps the outcome at its end. In another's text, that is always in doubt."""
    parts = [*_parts(draft), _Part(source)]
    return _fill(draft, parts, len(parts) - 1, pieces, scrubber, is_own=is_own)


def add_file(draft: Draft, text: str, scrubber: Scrubber) -> bool:
    """All of a file is input, whatever its lines say."""
    parts = [*_parts(draft), _Part()]
    held_secret = _scrub_into(draft, parts, len(parts) - 1, [Piece(text)], scrubber)
    _store(draft, parts, scrubber)
    return held_secret


def add_rest(draft: Draft, pieces: Sequence[Piece], source: str, scrubber: Scrubber) -> Typed:
    """Go on with the message `source`, which the client had cut short."""
    parts = _parts(draft) or [_Part()]
    if draft.outcome_source == source:  # it was not the end after all
        parts[-1].lines += f"Outcome: {draft.outcome}".split("\n")
        draft.outcome = draft.outcome_source = None
    parts[-1].source = ""
    return _fill(draft, parts, len(parts) - 1, pieces, scrubber)


def is_from(draft: Draft, source: str) -> bool:
    return bool(source) and any(part.source == source for part in _parts(draft))


def replace_typed(draft: Draft, pieces: Sequence[Piece], source: str, scrubber: Scrubber) -> Typed:
    parts = _parts(draft)
    index = [part.source for part in parts].index(source)
    parts[index] = _Part(source)
    if draft.outcome_source == source:
        draft.outcome = draft.outcome_source = None
    return _fill(draft, parts, index, pieces, scrubber)


def set_outcome(
    draft: Draft, pieces: Sequence[Piece], source: str, scrubber: Scrubber, *, earlier: str = ""
) -> bool:
    """With `earlier`, the pieces are the rest of that outcome."""
    _check_size(earlier, pieces)
    text, held_secret = _scrub_field(draft, earlier, pieces, scrubber)
    if label := OUTCOME_LABEL.match(text):
        text = text[label.end() :].strip()
    if not text:
        raise Refused("That has no text. Send the outcome as a message.")
    draft.outcome, draft.outcome_source = text, source
    return held_secret


def set_title(draft: Draft, pieces: Sequence[Piece], scrubber: Scrubber) -> bool:
    text, held_secret = _scrub_field(draft, "", pieces, scrubber)
    if not text:
        raise Refused("That has no text. Send the title as a message.")
    if len(text) > store.MAX_TITLE:
        raise Refused(f"A title has at most {store.MAX_TITLE} characters. Send a shorter one.")
    draft.title = excerpts.one_line(text, store.MAX_TITLE)
    return held_secret


def lines_in_doubt(draft: Draft) -> str:
    """Lines that begin with "Outcome:", and may be the known outcome or the log's own."""
    doubted = [part for part in _parts(draft) if part.in_doubt]
    return "\n".join(doubted[-1].lines[-doubted[-1].in_doubt :]) if doubted else ""


def settle_doubt(draft: Draft, *, is_outcome: bool) -> None:
    parts = _parts(draft)
    doubted = [part for part in parts if part.in_doubt]
    if is_outcome and doubted:
        _take_outcome(draft, doubted[-1], doubted[-1].in_doubt)
    for part in doubted:
        part.in_doubt = 0
    _store(draft, parts)


def _reads_like_status(said: str) -> bool:
    first_line = said.partition("\n")[0]
    return bool(_STATUS.match(first_line)) or (len(first_line) > 1 and is_bare_status(first_line))


def _fill(
    draft: Draft,
    parts: list[_Part],
    index: int,
    pieces: Sequence[Piece],
    scrubber: Scrubber,
    *,
    is_own: bool = True,
) -> Typed:
    held_secret = _scrub_into(draft, parts, index, pieces, scrubber)
    part = parts[index]
    labelled = [number for number, line in enumerate(part.lines) if OUTCOME_LABEL.match(line)]
    closing = part.lines[labelled[-1] :] if labelled else []
    said = OUTCOME_LABEL.sub("", "\n".join(closing), count=1).strip()
    # At the end of a log, it does not replace an outcome unasked.
    stands_alone = len(closing) == len(part.lines) or (len(closing) == 1 and not draft.outcome)
    is_outcome = bool(said) and stands_alone and is_own and not _reads_like_status(said)
    if is_outcome:
        _take_outcome(draft, part, len(closing))
        for each in parts:
            each.in_doubt = 0
    else:
        part.in_doubt = len(closing) if said else 0
    _store(draft, parts, scrubber)
    if index < len(parts) - 1:  # the edit may show that something after it is a secret
        draft.input = scrubber.scrub(draft.input)
    return Typed(held_secret, is_outcome, part.in_doubt > 0)


def _take_outcome(draft: Draft, part: _Part, line_count: int) -> None:
    draft.outcome = OUTCOME_LABEL.sub("", "\n".join(part.lines[-line_count:]), count=1).strip()
    draft.outcome_source = part.source or None
    del part.lines[-line_count:]
    while part.lines and not part.lines[-1].strip():
        part.lines.pop()


def _scrub_into(
    draft: Draft, parts: list[_Part], index: int, pieces: Sequence[Piece], scrubber: Scrubber
) -> bool:
    """Add pieces to the end of one part, in the light of all that stands before them."""
    _check_size(_text(parts), pieces)
    whole = scrubber.join(_text(parts[: index + 1]), pieces)
    lines = whole.text.split("\n") if whole.text else []
    for part in parts[:index]:
        part.lines, lines = lines[: len(part.lines)], lines[len(part.lines) :]
    parts[index].lines = lines
    return whole.held_secret


def _scrub_field(
    draft: Draft, earlier: str, pieces: Sequence[Piece], scrubber: Scrubber
) -> tuple[str, bool]:
    """A secret that it shows is taken out of the other fields too."""
    whole = scrubber.join(earlier, pieces)
    fields = (whole.text, draft.input, draft.outcome or "", draft.title or "")
    text, draft.input, outcome, title = scrubber.scrub_together(*fields)
    draft.outcome, draft.title = outcome or None, title or None
    return text.strip(), whole.held_secret or count_secrets(text) > count_secrets(whole.text)


def _check_size(earlier: str, pieces: Sequence[Piece]) -> None:
    texts = (earlier, *(piece.text for piece in pieces))
    if sum(len(text.encode(errors="replace")) for text in texts) > MAX_CASE_BYTES:
        raise Refused(TOO_LONG)


def _parts(draft: Draft) -> list[_Part]:
    lines = draft.input.split("\n") if draft.input else []
    if sum(line_count for _, line_count, _ in draft.parts) != len(lines):
        # The input of a saved case, or one that a redaction has taken lines from.
        return [_Part(lines=lines)] if lines else []
    parts = []
    for source, line_count, in_doubt in draft.parts:
        parts.append(_Part(source, lines[:line_count], in_doubt))
        del lines[:line_count]
    return parts


def _store(draft: Draft, parts: list[_Part], scrubber: Scrubber | None = None) -> None:
    """With a scrubber, what the new input shows to be a secret leaves the other fields."""
    draft.input = _text(parts)
    draft.parts = [[part.source, len(part.lines), part.in_doubt] for part in parts]
    if scrubber and (draft.outcome or draft.title):
        outcome, title = scrubber.scrub_together(draft.outcome or "", draft.title or "")
        draft.outcome, draft.title = outcome or None, title or None


def _text(parts: Sequence[_Part]) -> str:
    return "\n".join(line for part in parts for line in part.lines)
