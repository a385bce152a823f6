"""The statistics behind the figures. No data is None, never 0."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from statistics import NormalDist
from typing import Generic, TypeVar

SIGNIFICANT = 0.05
Z95 = NormalDist().inv_cdf(1 - SIGNIFICANT / 2)
_FOUR_IN_FIVE = NormalDist().inv_cdf(0.8)
_LEVEL = 0.049  # just under one in twenty, since the largest p-value may lie between two steps
_GRID = 40  # rates of chance change that are tried
_BEYOND_DOUBT = 5  # standard errors

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Rate:
    """A count with its 95% Wilson score interval (Wilson, 1927)."""

    correct: int
    total: int

    @classmethod
    def of(cls, results: Iterable[bool]) -> "Rate":
        counted = list(results)
        return cls(counted.count(True), len(counted))

    @property
    def rate(self) -> float | None:
        return self.correct / self.total if self.total else None

    @property
    def low(self) -> float | None:
        return wilson(self.correct / self.total, self.total)[0] if self.total else None

    @property
    def high(self) -> float | None:
        return wilson(self.correct / self.total, self.total)[1] if self.total else None

    def reaches(self, percent: float) -> bool:
        return self.total > 0 and reaches(Fraction(self.correct, self.total), percent)


def reaches(rate: Fraction, percent: float) -> bool:
    """Compared as fractions: in floating point 7/100 * 100 is not 7."""
    return rate * 100 >= Fraction(str(percent))


def wilson(rate: float, total: float) -> tuple[float, float]:
    spread = Z95**2 / total
    centre = (rate + spread / 2) / (1 + spread)
    half = math.sqrt(rate * (1 - rate) * spread + spread**2 / 4) / (1 + spread)
    return (0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half)


def cases_to_settle(rate: float, bar: float) -> int | None:
    """The cases at which a tool of this rate gets an interval clear of the bar four times in five.

    None when the rate is the bar itself, which no number of cases settles.
    """
    if math.isclose(rate, bar):
        return None
    return _cases_needed(abs(rate - bar), bar * (1 - bar), rate * (1 - rate), Z95, step=1)


def cases_to_tell_apart(won: int, lost: int, cases: int, tests: int = 1) -> int | None:
    """The same for McNemar's test as one of `tests`, after Connor (1987). None with no lead."""
    if won <= lost:
        return None
    gap, changed = (won - lost) / cases, (won + lost) / cases
    z = NormalDist().inv_cdf(1 - SIGNIFICANT / 2 / tests)
    return _cases_needed(gap, changed, changed - gap**2, z, step=2)


def _cases_needed(gap: float, null_variance: float, variance: float, z: float, step: int) -> int:
    """With Fleiss's correction for a count that moves by `step`, or the power would fall short."""
    plain = ((z * math.sqrt(null_variance) + _FOUR_IN_FIVE * math.sqrt(variance)) / gap) ** 2
    return math.ceil(plain / 4 * (1 + math.sqrt(1 + 2 * step / (plain * gap))) ** 2)


def ratio_interval(
    ratio: float, error: float, rate: float, low: float, high: float
) -> tuple[float, float]:
    """For a mean with this relative standard error, over a rate with this interval.

    The two margins add as squares, on the scale of logarithms (Zou and Donner, 2008).
    """
    down, up = (math.hypot(Z95 * error, math.log(end / rate)) for end in (high, low))
    return ratio * math.exp(-down), ratio * math.exp(up)


def median_interval(ordered: Sequence[float], cases: int) -> tuple[float, float]:
    """By ranks. Only `cases` of the values are independent, since a case's runs are alike."""
    beyond = max(0, math.floor(len(ordered) * (0.5 - Z95 / 2 / math.sqrt(cases))) - 1)
    return ordered[beyond], ordered[-1 - beyond]


def alpha(pairs: Iterable[tuple[bool, bool]]) -> float | None:
    """Krippendorff's alpha for two judges and two values (Krippendorff, 2011).

    None when every mark is the same: chance then explains all of the agreement.
    """
    units = list(pairs)
    values = 2 * len(units)
    passes = [mark for unit in units for mark in unit].count(True)
    if passes in (0, values):
        return None
    splits = units.count((True, False)) + units.count((False, True))
    return 1 - (values - 1) * splits / (passes * (values - passes))


def kappa(pairs: Iterable[tuple[bool, bool]]) -> float | None:
    """Cohen's kappa (Cohen, 1960). None when both sides gave one and the same mark throughout."""
    given = Counter(pairs)
    both, neither = given[True, True], given[False, False]
    first, second = given[True, False], given[False, True]
    chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / chance if chance else None


def mcnemar(fixed: int, broken: int) -> float:
    """The exact two-sided McNemar test: a fair coin over the cases that changed."""
    changed = fixed + broken
    tail, ways = 0, 1
    for count in range(min(fixed, broken) + 1):
        tail += ways
        ways = ways * (changed - count) // (count + 1)
    return min(1.0, 2 * tail / (1 << changed))


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value corrected for the number of tests (Holm, 1979), in the order given."""
    corrected, floor = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = corrected[at] = max(floor, min(1.0, (len(p_values) - rank) * p_values[at]))
    return corrected


@dataclass(frozen=True)
class Pairing(Generic[Key]):
    results: Mapping[Key, tuple[bool, bool]]  # whether each case was correct before, and after

    @property
    def paired(self) -> list[Key]:
        return list(self.results)

    @property
    def before(self) -> Rate:
        return Rate.of(was for was, _ in self.results.values())

    @property
    def after(self) -> Rate:
        return Rate.of(now for _, now in self.results.values())

    @property
    def fixed(self) -> list[Key]:
        return [key for key, (was, now) in self.results.items() if now and not was]

    @property
    def broken(self) -> list[Key]:
        return [key for key, (was, now) in self.results.items() if was and not now]

    @property
    def unchanged(self) -> int:
        return len(self.results) - len(self.fixed) - len(self.broken)

    @property
    def p_value(self) -> float:
        return mcnemar(len(self.fixed), len(self.broken))

    @property
    def beyond_noise(self) -> bool:
        return self.p_value < SIGNIFICANT

    @property
    def is_worse(self) -> bool:
        """By more than noise."""
        return self.beyond_noise and len(self.broken) > len(self.fixed)


def pair(before: Mapping[Key, bool], after: Mapping[Key, bool]) -> Pairing[Key]:
    """Only a case that has a result on both sides is paired."""
    return Pairing({key: (before[key], now) for key, now in after.items() if key in before})


@lru_cache(maxsize=2**14)
def rules_out_fall(fixed: int, broken: int, cases: int, fall: float) -> bool:
    """An exact test of non-inferiority, for a `fall` given as a share of the cases.

    Where the fall is real, this holds at most one time in twenty. Results are ordered by Tango's
    score statistic (Tango, 1998), and the p-value is the largest over all rates of chance change
    (Hsueh, Liu and Chen, 2001). The normal approximation would be too kind: it takes 11 unchanged
    cases as proof, which a tool 20 points worse gives 9 times in 100.
    """
    if not cases or fall <= 0:
        return False
    seen = _score(fixed, broken, cases, fall)
    if not 0 < seen < _BEYOND_DOUBT:
        return seen > 0
    # For each number of changed cases, the most broken ones that look as good as what was seen.
    limits, most = [], -1
    for changed in range(cases + 1):
        if _score(changed - most - 1, most + 1, cases, fall) >= seen:
            most += 1
        limits.append(most)
    # The steps are finest near no chance change, where the p-value moves most quickly.
    rates = (fall + (1 - fall) * (step / _GRID) ** 2 for step in range(_GRID + 1))
    return all(_chance_within(limits, rate, fall) <= _LEVEL for rate in rates)


def _score(fixed: int, broken: int, cases: int, fall: float) -> float:
    """By how many standard errors the net loss stays short of `fall`."""
    slope = fixed + broken - fall * (2 * cases + fixed - broken)
    root = math.sqrt(slope**2 + 8 * cases * fixed * fall * (1 - fall))
    fix_rate = (slope + root) / (4 * cases)  # the likeliest, if the fall is real
    variance = cases * (2 * fix_rate + fall * (1 - fall))
    return (cases * fall - (broken - fixed)) / math.sqrt(variance)


def _chance_within(limits: list[int], change_rate: float, fall: float) -> float:
    """The chance that the broken cases stay within their limit, if the fall is real."""
    cases, break_share = len(limits) - 1, (change_rate + fall) / (2 * change_rate)
    chance, within, last_limit = 0.0, 0.0, -1
    for changed, limit in enumerate(limits):
        # `within` is a binomial sum, carried over from one changed case fewer.
        within -= break_share * _binomial(last_limit, changed - 1, break_share)
        if limit > last_limit:
            within += _binomial(limit, changed, break_share)
        chance += within * _binomial(changed, cases, change_rate)
        last_limit = limit
    return chance


def _binomial(hits: int, tries: int, rate: float) -> float:
    if not 0 <= hits <= tries:
        return 0.0
    if rate >= 1:
        return float(hits == tries)
    ways = math.lgamma(tries + 1) - math.lgamma(hits + 1) - math.lgamma(tries - hits + 1)
    return math.exp(ways + hits * math.log(rate) + (tries - hits) * math.log1p(-rate))
