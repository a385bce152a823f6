"""Whether paired results rule out a fall: an exact test of non-inferiority.

Results are ordered by Tango's score statistic (Tango, 1998), and the p-value is the largest over
all rates of chance change (Hsueh, Liu and Chen, 2001). The normal approximation would be too kind:
it takes 11 unchanged cases as proof, which a tool 20 points worse gives 9 times in 100.
"""

import math
from functools import lru_cache

_LEVEL = 0.049  # just under one in twenty, since the largest p-value may lie between two steps

_GRID = 40  # rates of chance change that are tried
_BEYOND_DOUBT = 5  # standard errors


@lru_cache(maxsize=2**14)
def rules_out_fall(fixed: int, broken: int, cases: int, fall: float) -> bool:
    """`fall` is a share of the cases. Where it is real, this holds at most one time in twenty."""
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
