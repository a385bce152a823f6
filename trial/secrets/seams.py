"""Secrets that were cut where one message ends and the next begins.

Clients trim each part, so the cut may have been at a space or inside a word. Both are tried.
"""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from trial.secrets import values
from trial.secrets.spans import PLACEHOLDER, Kind, Span, kind_of
from trial.secrets.spellings import Repeats

Finder = Callable[[str], list[Span]]

_REACH = 2_000
_MOST_PARTS = 12
# Takes the place of a first half that is already gone, so that the rules can see where it ends.
_STAND_IN = "Xq7Zk2Vw9Jb4Rt6Hn"
_TOKEN_REST = re.compile(r"[\w+/~.:-]*[\w+/~-](?:=[0-9A-F]{8}|={0,2})|=+", re.ASCII)
_TWICE = re.compile(r"(\[[A-Z_]+_\d+\])\1")


class Piece(NamedTuple):
    text: str
    seam: str = "\n"  # what stands between it and the piece before


class Joined(NamedTuple):
    text: str
    held_secret: bool  # in the new pieces


def closed(text: str, earlier_lines: int, seam: str) -> str:
    """The text with `seam` in place of the line break after its earlier lines."""
    *before, after = text.split("\n", earlier_lines)
    first, line_end, rest = after.partition("\n")
    line = before.pop() + seam + first
    # Each half of a secret that was cut has been given its placeholder.
    return "\n".join([*before, _TWICE.sub(r"\1", line)]) + line_end + rest


def find(text: str, seam: int, finder: Finder) -> Iterator[Span]:
    """The secrets that the line break at `seam` hides from `finder`."""
    head = text[seam + 1 : seam + 1 + _REACH].partition("\n")[0]
    lines = text[max(0, seam - _REACH) : seam].split("\n")
    gone = next((m for m in PLACEHOLDER.finditer(lines[-1]) if m.end() == len(lines[-1])), None)
    if gone and gone[1] not in (None, Kind.EMAIL.name):
        length = _rest_length(lines, gone[0], head, finder)
        if length:
            yield Span(seam + 1, seam + 1 + length, kind_of(gone[0]), gone[0])
            return
    yield from _spaced(lines, head, seam, finder)
    for count in range(1, min(len(lines), _MOST_PARTS) + 1):
        yield from _glued(lines, count, head, seam, finder)
        if " " in lines[-count]:
            break  # only a part without spaces can be the middle of a token


def repeats_across(text: str, seam: int, secrets: Repeats) -> Iterator[Span]:
    """Known secrets that the line break at `seam` cuts in two."""
    for span in secrets.find(text[:seam] + text[seam + 1 :]):
        if span.start < seam < span.end:
            yield span._replace(end=span.end + 1)


def _across(above: list[str], line: str, finder: Finder) -> list[Span]:
    """The secrets in a rejoined line, read under the lines above it, which may name it."""
    context = "".join(f"{row}\n" for row in above[-5:])
    return [
        span._replace(start=span.start - len(context), end=span.end - len(context))
        for span in finder(context + line)
        if span.start >= len(context)
    ]


def _spaced(lines: list[str], head: str, seam: int, finder: Finder) -> Iterator[Span]:
    tail = lines[-1]
    for span in _across(lines[:-1], f"{tail} {head}", finder):
        skipped = head[: max(0, span.start - len(tail) - 1)]
        if (
            span.end > len(tail)
            and skipped.count(" ") < 2
            and not _opens_a_line(head[len(skipped) :])
        ):
            yield Span(span.start + seam - len(tail), span.end + seam - len(tail), span.kind)


def _glued(lines: list[str], count: int, head: str, seam: int, finder: Finder) -> Iterator[Span]:
    tail = "".join(lines[-count:])
    joined = tail + head
    for span in _across(lines[:-count], joined, finder):
        if span.end <= len(tail):
            continue
        if span.start <= len(tail) and _opens_a_line(head) and not span.whole:
            continue
        start = seam + 1 + span.start - len(tail)
        if span.start < len(tail):
            if not _is_one_secret(joined, len(tail), span):
                continue
            start -= sum(end > span.start for end in accumulate(map(len, lines[-count:])))
        elif " " in head[: span.start - len(tail)].strip():
            continue
        yield Span(start, seam + 1 + span.end - len(tail), span.kind)


def _is_one_secret(joined: str, cut: int, span: Span) -> bool:
    """Whether two halves belong together, or only look like a secret when glued."""
    first, rest = joined[span.start : cut], joined[cut : span.end]
    if span.whole or _is_enclosed(joined, span):
        return True
    if span.kind is Kind.EMAIL:
        return not _is_ordinary(first) or not _is_ordinary(rest) or "@" in (first[-1], rest[0])
    harmless = values.is_status(first) or values.is_label(first) or values.is_inert(first)
    if harmless and len(first) > 3 and (span.kind is Kind.PASSWORD or first.isalpha()):
        return False
    if values.is_hex(first) and len(first) in (32, 40, 64):
        return values.is_hex(rest)
    return not _is_ordinary(rest) or (span.kind is Kind.TOKEN and len(rest) < 8 < len(first))


def _is_enclosed(joined: str, span: Span) -> bool:
    edges = joined[span.start - 1 : span.start] + joined[span.end : span.end + 1]
    return edges in (":@", "/@", '""', "''")


def _rest_length(lines: list[str], gone: str, head: str, finder: Finder) -> int:
    """How much of `head` goes on with the secret that the earlier text ends in."""
    while len(lines) > 1 and lines[-1] == gone and lines[-2].endswith(gone):
        lines = lines[:-1]
    if _opens_a_line(head):
        return 0
    tail = lines[-1].removesuffix(gone) + _STAND_IN
    spans = [s for s in _across(lines[:-1], tail + head, finder) if s.start < len(tail) < s.end]
    if spans and _is_enclosed(tail + head, spans[0]):
        return spans[0].end - len(tail)
    run = _TOKEN_REST.match(head)
    length = max([run.end() if run else 0, *(span.end - len(tail) for span in spans)])
    own = any(span.start == 0 and span.kind is not Kind.EMAIL for span in finder(head))
    rest = head[:length]
    return 0 if own or _is_ordinary(rest) or _is_name(rest, kind_of(gone)) else length


def _opens_a_line(head: str) -> bool:
    """A timestamp, a URL or a field of its own: the start of something else."""
    field = re.match(r"""[-+{\["']{0,2}([A-Za-z_][\w.-]*)["']?(?:: |:$|://|=[^=\s]| = )""", head)
    named = field and (values.is_wordy(field[1]) or field[1].isupper() or len(field[1]) < 6)
    return bool(named or re.match(r"\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d|\s|\x1b", head))


def _is_ordinary(text: str) -> bool:
    """Words, a name, a path or a short number, as opposed to the rest of a secret."""
    if not text.isascii() or not re.search(r"[A-Za-z]|\d{4}", text):
        return True
    if re.fullmatch(r"[A-Za-z][a-z]{0,5}|[A-Z]{2,5}(?:_[A-Z]+)*", text):
        return True
    parts = values.pieces(text)
    if all(map(values.is_word, parts)) and len(text) >= 3 * len(parts) - 2:
        return True
    named = re.search(r"[/\\.]", text) or (text.isalpha() and text[0].isupper())
    return bool(named) and values.is_wordy(text)


def _is_name(text: str, after: Kind) -> bool:
    """Spelled as names are, if in no dictionary: kubectl, worker3, x86_64, 2048."""
    if after is Kind.PASSWORD:  # people spell these like names too, so only a word is safe
        is_word = text.isalpha() and text[1:].islower() and values.is_wordy(text)
        return is_word or (len(text) > 4 and values.is_status(text))
    if len(text) >= 8 and values.is_hex(text):
        return False
    return values.is_compound(text) or bool(re.fullmatch(r"[A-Za-z][a-z]{0,15}\d?|\d{1,5}", text))
