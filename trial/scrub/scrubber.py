"""Finds the secrets in a case and puts placeholders in their place."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

import kingfisher_sdk

from trial.scrub.placeholders import PLACEHOLDER, Kind, Numbering

_RULES = (
    (r"(?i)(?:password|passwd|secret)[\"']?\s?[=:]\s*[\"']?([^\s\"']{4,})", Kind.PASSWORD),
    (r"://[^\s:/]*:([^\s/@]+)@", Kind.PASSWORD),
    (r"Bearer\s([\w.-]{16,})", Kind.TOKEN),
)


@functools.cache
def _scanner() -> kingfisher_sdk.Scanner:
    return kingfisher_sdk.Scanner()


@dataclass(frozen=True)
class Scrubbed:
    text: str
    carry: str = ""


class Scrubber:
    def __init__(
        self, *, known: Iterable[str] = (), patterns: Iterable[str] = (), emails: bool = True
    ) -> None:
        self._rules = [*_RULES, *((p, Kind.SECRET) for p in patterns)]
        self._rules += [(re.escape(k), Kind.TOKEN) for k in known if len(k) >= 6]
        if emails:
            self._rules.append((r"\b[\w.+-]{1,64}@[\w-]+\.[\w.]*\w", Kind.EMAIL))

    def warm(self) -> None:
        _scanner()

    def scrub(self, text: str) -> str:
        return self.scrub_together(text)[0]

    def scrub_together(self, *texts: str) -> list[str]:
        whole, numbering, result = "\n".join(texts), Numbering(texts), list(texts)
        findings = _scanner().scan(whole.encode(errors="replace"))
        found = [(f.secret, Kind.TOKEN) for f in findings if f.visible]
        for rule, kind in self._rules:
            found += [(m[min(1, m.re.groups)], kind) for m in re.finditer(rule, whole)]
        for secret, kind in found:
            if secret and not PLACEHOLDER.search(secret):
                result = [t.replace(secret, numbering.placeholder(secret, kind)) for t in result]
        return result

    def extend(self, earlier: Scrubbed, part: str) -> Scrubbed:
        return Scrubbed(self.scrub(f"{earlier.text}\n{part}" if earlier.text else part))
