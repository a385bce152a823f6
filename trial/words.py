"""How numbers are put in words, alike in chat, shell and dossier."""

import math
from collections.abc import Iterable, Mapping
from typing import Protocol

from trial.stats import Rate


class Interval(Protocol):
    @property
    def low(self) -> float | None: ...

    @property
    def high(self) -> float | None: ...


def count(number: int, noun: str, many: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else many or plural(noun)}"


def times(number: int) -> str:
    return "once" if number == 1 else f"{number:,} times"


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh", "veto")) else "s")


def one(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeio' else 'a'} {noun}"


def percent(fraction: float | None) -> str:
    """One decimal where it matters: 69.6% must not read as a 70% bar, nor 99.96% as 100%."""
    if fraction is None:
        return "no data"
    for digits in range(1, 6):
        shown = round(fraction * 100, digits)
        if shown != round(shown) or abs(shown - fraction * 100) < 1e-9:
            break
    return f"{shown:g}%"


def rate(counted: Rate) -> str:
    """A rate always travels with its counts."""
    if not counted.total:
        return "no data"
    return f"{counted.correct}/{counted.total} ({percent(counted.rate)})"


def interval(counted: Interval) -> str:
    if counted.low is None or counted.high is None:
        return "no data"
    return f"{counted.low * 100:.1f}–{counted.high * 100:.1f}%"


def duration(seconds: float) -> str:
    if seconds < 0.01:
        return "under 0.01 s"
    if seconds < 90:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3600 else f"{round(seconds / 3600, 1):g} h"


def money(amount: float, currency: str) -> str:
    """Two decimals, or as many as it takes to show two digits of a small amount."""
    decimals = max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2
    number = f"{amount:,.{decimals}f}"
    return f"{number} {currency}" if currency[-1:].isalpha() else f"{currency}{number}"


def listing(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def tally(counted: Mapping[str, int]) -> str:
    return listing(count(number, noun) for noun, number in counted.items())


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {round(value, 4):g}"
