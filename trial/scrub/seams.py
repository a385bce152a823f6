"""Secrets that were cut where one message ends and the next begins.

Clients trim each part, so the cut may have been at a space or inside a word. Both are tried.
"""

import re
from collections.abc import Callable, Iterator

from trial.scrub import values
from trial.scrub.placeholders import PLACEHOLDER, Kind, Span, kind_of

Finder = Callable[[str], list[Span]]

_REACH = 2_000
_MOST_PARTS = 12
# Takes the place of a first half that is already gone, so that the rules can see where it ends.
_STAND_IN = "Xq7Zk2Vw9Jb4Rt6Hn"
_TOKEN_REST = re.compile(r"[\w+/~.:-]*[\w+/~-](?:=[0-9A-F]{8}|={0,2})|=+", re.ASCII)


def find(text: str, seam: int, finder: Finder) -> Iterator[Span]:
    """The secrets that the line break at `seam` hides from `finder`."""
    head = text[seam + 1 : seam + 1 + _REACH].partition("\n")[0]
    lines = text[max(0, seam - _REACH) : seam].split("\n")
    gone = next((m for m in PLACEHOLDER.finditer(lines[-1]) if m.end() == len(lines[-1])), None)
    if gone and gone[1] and kind_of(gone[0]) is not Kind.EMAIL:
        length = _rest_length(lines, gone, head, finder)
        if length:
            yield Span(seam + 1, seam + 1 + length, kind_of(gone[0]), gone[0])
        return
    tail = lines[-1]
    spaced = [span for span in finder(f"{tail} {head}") if span.end > len(tail)]
    for span in spaced:
        if span.start < len(tail) or not _opens_a_line(head[span.start - len(tail) - 1 :]):
            yield span._replace(start=span.start + seam - len(tail), end=span.end + seam - len(tail))
    for count in range(1, min(len(lines), _MOST_PARTS) + 1):
        yield from _glued(lines[-count:], head, seam, finder)
        if " " in lines[-count]:
            break  # only a part without spaces can be the middle of a token


def _glued(lines: list[str], head: str, seam: int, finder: Finder) -> Iterator[Span]:
    tail = "".join(lines)
    joined = tail + head
    for span in finder(joined):
        if span.end <= len(tail) or span.kind is Kind.EMAIL and " " in joined[span.start : span.end]:
            continue
        rest = joined[max(span.start, len(tail)) : span.end]
        enclosed = joined.startswith(("@", '"', "'"), span.end)
        if _opens_a_line(head):
            continue
        if span.start < len(tail) and not enclosed and _is_ordinary(rest) and len(rest) > 3:
            continue
        start = seam + 1 + span.start - len(tail)
        if span.start < len(tail):
            start -= sum(len("".join(lines[:end])) > span.start for end in range(1, len(lines) + 1))
        yield Span(start, seam + 1 + span.end - len(tail), span.kind)


def _rest_length(lines: list[str], gone: re.Match[str], head: str, finder: Finder) -> int:
    """How much of `head` goes on with the secret that the earlier text ends in."""
    while len(lines) > 1 and lines[-1] == gone[0] and lines[-2].endswith(gone[0]):
        lines = lines[:-1]
    tail = lines[-1].removesuffix(gone[0]) + _STAND_IN
    joined = tail + head
    ends = [span.end for span in finder(joined) if span.start < len(tail) < span.end]
    if ends and joined.startswith(("@", '"', "'"), max(ends)) and not _opens_a_line(head):
        return max(ends) - len(tail)
    run = _TOKEN_REST.match(head)
    length = max([run.end() if run else 0, *(end - len(tail) for end in ends)])
    own = any(span.start == 0 and span.kind is not Kind.EMAIL for span in finder(head))
    return 0 if own or _opens_a_line(head) or _is_ordinary(head[:length]) else length


def _opens_a_line(head: str) -> bool:
    """A timestamp, a URL or a field of its own: the start of something else."""
    field = re.match(r"""["']?([A-Za-z_][\w.-]*)["']?(?:: |:$|://|=[^=\s]| = )""", head)
    named = field and (values.is_wordy(field[1]) or field[1].isupper() or len(field[1]) < 5)
    return bool(named or re.match(r"\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d", head))


def _is_ordinary(text: str) -> bool:
    """Words, a path or a short number, as opposed to the rest of a secret."""
    if not text.isascii() or not re.search(r"[A-Za-z]|\d{4}", text):
        return True
    parts = values.pieces(text)
    words = all(values.is_word(part) for part in parts) and len(text) >= 3 * len(parts) - 2
    long_word = text.isalpha() and values.is_wordy(text) and text[0].isupper()
    return words or long_word or ("/" in text and values.is_wordy(text))
