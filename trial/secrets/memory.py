"""Knowing a secret again in a later text, without keeping the secret.

What is kept of each is its length and a keyed hash. The key is never stored with it, so
a copy of the database does not let anyone test guesses at a password.
"""

import functools
import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

# The hash of this many first characters picks the few places that are worth a full hash.
_OPENING = 3
_ENTRY = re.compile(r"(\w+):(\d+):(\w+):(\S+)")


class Fingerprint(NamedTuple):
    opening: str
    length: int
    whole: str


class Memory:
    """The secrets of one case or conversation. `carry` is the form in which it is stored."""

    def __init__(self, carry: str, key: str) -> None:
        self._key = hashlib.sha256(key.encode()).digest()
        self.placeholders = {
            Fingerprint(opening, int(length), whole): placeholder
            for opening, length, whole, placeholder in _ENTRY.findall(carry)
        }

    @property
    def carry(self) -> str:
        """Two of these, joined by a space, are one that knows the secrets of both."""
        return " ".join(
            f"{known.opening}:{known.length}:{known.whole}:{placeholder}"
            for known, placeholder in self.placeholders.items()
        )

    def remember(self, placeholders: Mapping[str, str]) -> None:
        for secret, placeholder in placeholders.items():
            if len(secret) >= _OPENING:
                self.placeholders[self._fingerprint(secret)] = placeholder

    def recall(self, text: str) -> dict[str, str]:
        """The remembered secrets that stand in the text, each with its placeholder."""
        if not self.placeholders:
            return {}
        lengths = defaultdict(set)
        for known in self.placeholders:
            lengths[known.opening].add(known.length)

        @functools.lru_cache(maxsize=65_536)
        def lengths_after(opening: str) -> set[int]:
            return lengths[self._hash(opening, 2)]

        found = {}
        for start in range(len(text)):
            for length in lengths_after(text[start : start + _OPENING]):
                candidate = text[start : start + length]
                if placeholder := self.placeholders.get(self._fingerprint(candidate)):
                    found[candidate] = placeholder
        return found

    def _fingerprint(self, secret: str) -> Fingerprint:
        return Fingerprint(self._hash(secret[:_OPENING], 2), len(secret), self._hash(secret, 8))

    def _hash(self, text: str, size: int) -> str:
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self._key, digest_size=size).hexdigest()
