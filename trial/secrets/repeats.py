"""A secret that was recognised once also goes where it stands bare: how far, and finding it there.

A password such as "postgres" is also a word that the evidence needs, and a tool can call any name
a password. So the less a value could be anything else, the farther it is followed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from trial.secrets import values
from trial.secrets.spans import Kind, Span
from trial.secrets.values import WORDS

SHORTEST = 5
# Passwords often open with a common word, so an opening is eight bytes where there are as many.
# For the others the odd number is moved up by three bytes, and a product depends on five.
_OF_EIGHT, _OF_FIVE = 0x9E3779B97F4A7C15, 0x9E3779B97F << 24
_ORDINARY = re.compile(
    r"""(?x) (?:19|20)\d\d[01]\d[0-3]\d | 0?12345\d* | (.)\1+ | \d+0000    # a date, a round number
    | \d+(?:\.\d+)+(?::\d+)? | [a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}(?::\d+)?      # an address
    | [a-z]+://[^@?]*"""
)


def is_distinctive(secret: str) -> bool:
    """Whether it is followed through the texts of one case: no common word, and not tiny."""
    if len(secret) < SHORTEST or secret.lower() in WORDS["defaults"]:
        return False
    return not (secret.isalpha() and values.is_word(secret))


def goes_everywhere(secret: str) -> bool:
    """Whether a person's secret is followed into other cases: no name or number that logs hold."""
    if len(secret) < 6 or not is_distinctive(secret) or _ORDINARY.fullmatch(secret):
        return False
    if is_never_a_name(secret):
        return True
    if len(secret) < 8 or values.is_status(secret) or values.is_inert(secret):
        return False
    if is_made_of_words(secret):  # a passphrase has more of them, and is no name in a program
        return len(re.split("[- ]", secret)) > 2
    if secret.isalpha():
        return secret.isascii()  # only English words can be told from others
    return len(secret) >= 12 or not values.is_compound(secret)


def is_never_a_name(secret: str) -> bool:
    """Whether even a tool is believed: no identifier, hash, path or expression is spelled so."""
    if len(secret) >= 10 and values.is_random(secret, 8):
        return not values.is_hex(secret) and not re.search("[-_:/.][0-9a-f]{7,}$", secret)
    has_symbol = re.search(r"[^\W_][!#$%^&*@?]+(?:[^\W_]|$)", secret) and re.search(r"\d", secret)
    return bool(has_symbol) and values.is_chosen(secret) and not re.search(r"@v?\d+\.", secret)


def is_made_of_words(secret: str) -> bool:
    """Such as user_count, OrderService or my-app."""
    words = values.pieces(secret)
    return (
        bool(re.fullmatch(r"[A-Za-z_. -]+", secret)) and len(words) > 1 and values.is_wordy(secret)
    )


class Openings:
    """Finds where any of many texts may begin, at a cost that does not grow with their number."""

    def __init__(self, bits: int) -> None:
        import numpy  # slow to load, and most commands scrub nothing

        self._shift = 64 - bits
        self._is_used = numpy.zeros(2**bits, dtype=bool)
        self._lengths: defaultdict[int, frozenset[int]] = defaultdict(frozenset)
        self._multipliers: frozenset[int] = frozenset()

    @staticmethod
    def hash_of(secret: str) -> int:
        opening = bytes(ord(letter) % 256 for letter in secret[:8])
        return int.from_bytes(opening, "little") * _multiplier(len(secret)) % 2**64 >> 32

    def add(self, opening: int, length: int) -> None:
        self._lengths[opening] |= {length}  # a new set, since another thread may be reading it
        self._is_used[opening >> (self._shift - 32)] = True
        self._multipliers |= {_multiplier(length)}

    def candidates(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each stretch that opens as one of them does, and is as long."""
        import numpy

        data = _low_bytes(text) + bytes(8)
        for multiplier in self._multipliers:
            hashes = numpy.ndarray(len(text), "<u8", data, strides=(1,)) * numpy.uint64(multiplier)
            starts = self._is_used[(hashes >> self._shift).view("i8")].nonzero()[0]
            for start, full in zip(starts.tolist(), hashes[starts].tolist(), strict=True):
                for length in self._lengths.get(full >> 32, ()):
                    if start + length <= len(text):
                        yield start, start + length


def _multiplier(length: int) -> int:
    return _OF_EIGHT if length >= 8 else _OF_FIVE


def _low_bytes(text: str) -> bytes:
    return text.encode() if text.isascii() else text.encode("utf-32-le", "surrogatepass")[::4]


class Repeats:
    """Secrets that are at hand in the clear, to be found wherever else they stand."""

    def __init__(self, secrets: Mapping[str, Kind]) -> None:
        self.secrets = secrets
        self._openings = Openings(bits=16)
        for secret in secrets:
            self._openings.add(Openings.hash_of(secret), len(secret))

    def find(self, text: str) -> Iterator[Span]:
        for start, end in apart(text, self._openings.candidates(text) if self.secrets else ()):
            if kind := self.secrets.get(text[start:end]):
                yield Span(start, end, kind)

    def is_in(self, text: str) -> bool:
        return any(self.find(text))


def apart(text: str, stretches: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Without the short ones and the numbers that stand inside a longer word, which is chance."""
    for start, end in stretches:
        is_glued = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if not is_glued or (end - start >= 8 and not text[start:end].isdigit()):
            yield start, end
