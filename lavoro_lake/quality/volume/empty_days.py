"""Tells whether a small store stopped sending data, or only had quiet days."""

import math
from collections import deque
from collections.abc import Sequence

from lavoro_lake.quality.volume import variation
from lavoro_lake.quality.volume.ordinary_days import Past

_DAYS = 56
_FEWEST_DAYS = 14
_EMPTY_SHARE = 0.1
# However regular a count has been, its variance is taken as at least this share of its mean.
_LEAST_DISPERSION = 0.1


class EmptyDayStreak:
    """Adds up how unlikely each consecutive empty day is, in a series that is seldom empty."""

    def __init__(self, together: int) -> None:
        self._together = together
        self._squares: deque[float] = deque(maxlen=_DAYS)
        self._empties: deque[bool] = deque(maxlen=_DAYS)
        self._surprise = 0.0
        self.days = 0

    def is_too_long(self, same_weekdays: Sequence[Past]) -> bool:
        """Tell whether one more empty day would be too unlikely to be chance."""
        today = self._surprise_of(same_weekdays)
        chance = variation.chance(self._together, of_silence=True)
        return today > 0 and self._surprise + today > -math.log(chance)

    def add(self, value: float, same_weekdays: Sequence[Past], *, trusted: bool) -> None:
        if not value:
            # Empty days join the history only when rows come back, so that a long gap cannot make
            # itself look usual.
            if _mean(same_weekdays) >= 1:
                self._surprise += self._surprise_of(same_weekdays)
                self.days += 1
            return
        if trusted and (mean := _mean(same_weekdays)) >= 1:
            self._empties.extend([True] * min(self.days, 3) + [False])
            self._squares.append((value - mean) ** 2 / mean / (1 + 1 / len(same_weekdays)))
        self.end()

    def end(self) -> None:
        self._surprise, self.days = 0.0, 0

    def _surprise_of(self, same_weekdays: Sequence[Past]) -> float:
        samples, mean = len(self._squares), _mean(same_weekdays)
        if samples < _FEWEST_DAYS or sum(self._empties) > _EMPTY_SHARE * len(self._empties):
            return 0.0
        if mean < 1:
            return 0.0
        dispersion = sum(self._squares) / samples
        # Assume less variation than Poisson only on strong evidence: three standard errors.
        at_most = dispersion * math.exp(3 * math.sqrt(2 / samples))
        dispersion = max(dispersion, min(1.0, at_most), _LEAST_DISPERSION)
        # The mean is itself an estimate, which adds its own variance.
        return variation.surprise_of_silence(mean, dispersion * (1 + 1 / len(same_weekdays)))


def _mean(days: Sequence[Past]) -> float:
    return sum(value for _, value in days) / len(days) if days else 0.0
