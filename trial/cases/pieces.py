"""Scrubbing a text that arrives in pieces, where a secret may be cut in two."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from trial.secrets import PLACEHOLDER, Scrubbed, Scrubber
from trial.text import clean

_TWICE = re.compile(r"(\[[A-Z_]+_\d+\])\1")


class Piece(NamedTuple):
    text: str
    seam: str = "\n"  # what stands between it and the piece before


class Joined(NamedTuple):
    text: str
    carry: str
    held_secret: bool  # in the new pieces


def join(scrubber: Scrubber, earlier: Scrubbed, pieces: Iterable[Piece]) -> Joined:
    """The earlier text with the pieces after it. The earlier text keeps its number of lines."""
    whole, held_secret = earlier, False
    for piece in pieces:
        text = clean(piece.text).strip("\n")
        if not text:
            continue
        expected = count_secrets(whole.text, text)
        earlier_lines = whole.text.count("\n") + 1 if whole.text else 0
        # The seam is a guess, so the scrubber first looks at it in every way that it might be.
        whole = scrubber.extend(whole, text)
        held_secret |= count_secrets(whole.text) > expected
        if earlier_lines and piece.seam != "\n":
            closed = _close_seam(whole.text, earlier_lines, piece.seam)
            [text], carry = scrubber.scrub_remembering(whole.carry, closed)
            held_secret |= count_secrets(text) > count_secrets(closed)
            whole = Scrubbed(text, carry)
    return Joined(whole.text, whole.carry, held_secret)


def count_secrets(*texts: str) -> int:
    """Every place where one was scrubbed out. An e-mail address is masked, but is no secret."""
    found = (match[0] for text in texts for match in PLACEHOLDER.finditer(text))
    return len([placeholder for placeholder in found if not placeholder.startswith("[EMAIL")])


def _close_seam(text: str, earlier_lines: int, seam: str) -> str:
    *before, after = text.split("\n", earlier_lines)
    first, line_end, rest = after.partition("\n")
    line = before.pop() + seam + first
    # Each half of a secret that was cut has been given its placeholder.
    return "\n".join([*before, _TWICE.sub(r"\1", line)]) + line_end + rest
