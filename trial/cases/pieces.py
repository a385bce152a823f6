"""Callers are moving to `Scrubber.join`."""

from collections.abc import Iterable
from typing import NamedTuple

from trial.secrets import Piece, Scrubbed, Scrubber, count_secrets

__all__ = ["Piece", "count_secrets", "join"]


class _Joined(NamedTuple):
    text: str
    held_secret: bool
    carry: str = ""


def join(scrubber: Scrubber, earlier: Scrubbed, pieces: Iterable[Piece]) -> _Joined:
    return _Joined(*scrubber.join(earlier.text, pieces))
