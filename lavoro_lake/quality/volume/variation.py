"""Estimates how far chance alone moves a series.

Departures are measured on the two-thirds power of a ratio. On that scale counts, and sums of a
few sales, are close to normally distributed even near zero, where a logarithm fails.
"""

import math
from collections.abc import Collection
from functools import cache
from statistics import NormalDist

# The chance, on each side, that noise flags a series judged alone: once in five years.
_CHANCE_ALONE = 1 / 2000
# The chance, on each side, that noise flags any of the series judged together on one night.
_CHANCE_TOGETHER = 1 / 200
# Branches are watched mainly to find a store that sends nothing, so that needs less evidence.
_CHANCE_OF_SILENCE = 1 / 10
# Missing a deep loss costs more than a false alarm, so it is flagged on less evidence.
CHANCE_OF_DEEP_DROP = 1 / 200
# Converts a mean absolute departure to a standard deviation. With squared departures, one odd day
# would widen the limits too much.
_TO_DEVIATION = math.sqrt(math.pi / 2)
_LARGEST_RATIO = 5.0


def chance(together: int, *, of_silence: bool = False) -> float:
    return min(_CHANCE_ALONE, (_CHANCE_OF_SILENCE if of_silence else _CHANCE_TOGETHER) / together)


@cache
def deviations(chance: float, samples: int | None = None) -> float:
    """Return how many standard deviations are too many. Fewer samples give a larger number."""
    z = -NormalDist().inv_cdf(chance)
    if samples is None:
        return z
    # Student's t, by the first two terms of its Cornish-Fisher expansion.
    return z + (z**3 + z) / (4 * samples) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * samples**2)


def departure(ratio: float) -> float:
    return 1.5 * (math.pow(min(max(ratio, 0.0), _LARGEST_RATIO), 2 / 3) - 1)


def ratio_at(departure: float) -> float:
    return math.pow(max(0.0, 1 + departure / 1.5), 1.5)


def spread(sizes: Collection[float]) -> float:
    """Estimate a standard deviation from the sizes of departures."""
    return _TO_DEVIATION * sum(sizes) / len(sizes) if sizes else 0.0


def count_range(expected: float, days: int, z: float) -> tuple[float, float]:
    """Return the range of a Poisson count, as shares of `expected`, a mean over `days` days."""
    reach = z * math.sqrt((1 + 1 / days) / expected)
    half_a_row = 0.5 / expected
    return ratio_at(-reach) - half_a_row, ratio_at(reach) + half_a_row


def surprise_of_silence(expected: float, dispersion: float) -> float:
    """Return -log of the chance of no rows, where the variance is `dispersion` times the mean."""
    if dispersion >= 1 - 1e-9:
        # Rows come in orders. At worst they all have this size, and so there are fewest of them.
        return expected / dispersion
    return expected * math.log(dispersion) / (dispersion - 1)
