"""What makes a case weak: it gives its outcome away, repeats another, or is old."""

import re
import struct
import zlib
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

OLD_DAYS = 90
_BINS = 64
_BAND = 6  # bins that must all match before two sketches are compared
_NEAR = 0.9
_EMPTY = 2**32 - 1
_SKETCH = struct.Struct(f"<{_BINS}I")
# Times, addresses and hashes differ between two logs of the same failure.
_VOLATILE = re.compile(r"\b(?:0x[0-9a-f]+|[0-9a-f]{7,}|\d[\d:.tz-]{4,})\b")
OUTCOME_LABEL = re.compile(
    r"^[ *]{0,4}(?:known )?outcome[ *]{0,3}:\**", re.IGNORECASE | re.MULTILINE
)
_CHOICE = re.compile(r"^[A-Z]\) .*", re.MULTILINE)
# What a tracker or a test run says of a thing, and the letter or number of a choice.
_BARE_STATUS = re.compile(
    r"(?:un)?(?:fixed|resolved|known)|done|closed|open|completed?|duplicate|invalid|rejected"
    r"|declined|won.?t (?:fix|do)|(?:cannot|can.?t) reproduce|in progress|cancell?ed|skipped"
    r"|pass(?:ed)?|fail(?:ed|ure)?|success(?:ful)?|error|ok|null|none|n/a|tbd|to ?do|[a-z0-9]",
    re.IGNORECASE,
)
# What test runners and CI print after their own "Outcome:".
_ENDED = (
    r"failed|failure|passed|success(?:ful)?|succeeded|skipped|aborted|cancell?ed|inconclusive"
    r"|timed\sout|not\s?executed"
)
_LOGS_STATUS = re.compile(
    rf"""\W*(?:{_ENDED})\b  # "Failed in 3 s"
    # "3 tests failed", but not a sentence that goes on: "The job failed because"
    | \W*(?:\S+\s+){{0,2}}(?:{_ENDED}|errors?|time-?out|fail|pass|skip|ok)\b(?!\s+\[?[^\W\d])
    | \W*(?:\S+\s+){{0,2}}(?:{_ENDED})\s+(?:\w+\s+){{1,3}}\d  # "job aborted after 3 retries"
    | \W*\d+\W*$""",
    re.IGNORECASE | re.VERBOSE,
)


def is_bare_status(outcome: str) -> bool:
    """A word like "Fixed" says nothing that a judge could check an answer by."""
    return bool(_BARE_STATUS.fullmatch(outcome.strip().rstrip(".!")))


def reads_like_status(said: str) -> bool:
    """Whether the words after an "Outcome:" may be a log's own."""
    line = said.partition("\n")[0]
    return bool(_LOGS_STATUS.match(line)) or (len(line) > 1 and is_bare_status(line))


def plain_words(outcome: str) -> str:
    """Without what differs when two people write down one outcome: case, spacing, a full stop."""
    return " ".join(outcome.casefold().split()).rstrip(".")


def are_alike(outcomes: Sequence[str]) -> bool:
    return len(outcomes) > 1 and len(set(map(plain_words, outcomes))) == 1


def has_outcome_line(text: str) -> bool:
    return bool(OUTCOME_LABEL.search(text))


def is_old(day: date, today: date) -> bool:
    return today - day > timedelta(days=OLD_DAYS)


def gives_away(text: str, outcome: str) -> bool:
    """Whether the outcome stands in the input word for word, and not as one of its choices."""
    if _CHOICE.match(outcome):
        text = _CHOICE.sub("", text)
    words, known = (" ".join(re.findall(r"\w+", part.casefold())) for part in (text, outcome))
    return bool(known) and f" {known} " in f" {words} "


def sketch(text: str) -> bytes:
    """One-permutation MinHash over word triples (Li, Owen and Zhang, 2012)."""
    words = re.findall(r"\w+", _VOLATILE.sub("0", text.casefold()))
    triples = set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)}
    lowest = [_EMPTY] * _BINS
    for value in sorted((zlib.crc32(" ".join(t).encode()) for t in triples), reverse=True):
        lowest[value % _BINS] = value
    return _SKETCH.pack(*lowest)


def nearly_same(first: bytes, second: bytes) -> bool:
    pairs = zip(_SKETCH.unpack(first), _SKETCH.unpack(second), strict=True)
    matches = [a == b for a, b in pairs if a != _EMPTY or b != _EMPTY]
    return sum(matches) >= _NEAR * len(matches)


def near_pairs(sketches: Iterable[tuple[int, bytes]]) -> list[tuple[int, int]]:
    """For each case that nearly repeats an earlier one, the two ids. Linear, by banding."""
    width = _BAND * 4
    holders: dict[tuple[int, bytes], tuple[int, bytes]] = {}
    pairs = []
    for case_id, own in sketches:
        bands = [(at, own[at : at + width]) for at in range(0, len(own) - width + 1, width)]
        earlier = {holders.setdefault(band, (case_id, own)) for band in bands}
        for other, theirs in sorted(earlier):
            if other != case_id and nearly_same(own, theirs):
                pairs.append((other, case_id))
                break
    return pairs
