"""Expects a day's volume from the series' ordinary days, those with no holiday or month end."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from datetime import date
from statistics import median

from lavoro_lake.model.volume import DEFAULT_LIMIT
from lavoro_lake.quality.volume import variation
from lavoro_lake.quality.volume.types import ExpectedVolume, Measure, VolumeRule

REFERENCE_WEEKS = 4
_REMEMBERED_WEEKS = 12
_VARIATION_DAYS = 56
_WEEKEND_DAYS = 16
_WORKING_DAYS = 40
_DRIFT_DAYS = 7
_FEWEST_DEPARTURES = 5
_FEWEST_STEPS = 10
# The share of the limit that is always allowed around the drift, for a season that speeds up.
_LEEWAY = 2 / 3
# A drop of twice the limit is deep, unless noise alone can take the series to half its reference.
_DEEP_LIMITS = 2
_STEADY_ENOUGH = 0.5
# A series that is empty on one working day in ten is too irregular to have a usual size.
_SPARSE_SHARE = 0.1
# Sales that differ by as much as their mean make a sum vary like a count of half as many.
_SALE_DISPERSION = 2

Past = tuple[date, float]


class OrdinaryDays:
    """The trusted ordinary days of a series, and how much they varied."""

    def __init__(self, rule: VolumeRule) -> None:
        self._rule = rule
        self._weekdays: list[list[Past]] = [[] for _ in range(7)]
        # By weekday: the expectation to use just after a new normal, until the weekday has history.
        self._carried: dict[int, ExpectedVolume] = {}
        self._sizes: deque[float] = deque(maxlen=_VARIATION_DAYS)
        self._working_sizes: deque[float] = deque(maxlen=_WORKING_DAYS)
        self._weekend_sizes: deque[float] = deque(maxlen=_WEEKEND_DAYS)
        # The changes from one working day, or weekend day, to the next. They overstate the
        # variation, but are a first estimate until each weekday has been seen often enough.
        self._steps: deque[float] = deque(maxlen=_VARIATION_DAYS)
        self._previous = {False: 0.0, True: 0.0}
        self._empties: deque[bool] = deque(maxlen=_VARIATION_DAYS)
        self._ratios: deque[float] = deque(maxlen=_DRIFT_DAYS)
        self._drift = 1.0
        self.rows: dict[date, int] = {}  # The number of rows behind each day's amount.

    def same_weekdays(self, day: date) -> Sequence[Past]:
        return self._weekdays[day.weekday()]

    def expect(self, day: date) -> ExpectedVolume | None:
        remembered = self._weekdays[day.weekday()]
        if not remembered:
            return self._carried.get(day.weekday())
        compared, values = zip(*remembered[-REFERENCE_WEEKS:], strict=True)
        reference, middle = sum(values) / len(values), median(values)
        if reference * middle <= 0:
            note = "este dia da semana costuma ficar vazio"
            return ExpectedVolume(reference, compared, -math.inf, math.inf, note)
        if not self._knows_variation(len(values)) and len(self._steps) < _FEWEST_STEPS:
            note = "ainda há pouco histórico para julgar"
            return ExpectedVolume(reference, compared, math.inf, -math.inf, note, known=False)
        empties = sum(value * reference <= 0 for _, value in remembered)
        low, high = self._range(
            day, self._count(reference, compared), middle / reference, len(values)
        )
        sparse = empties > 1 or sum(self._empties) > _SPARSE_SHARE * len(self._empties)
        if sparse or high == math.inf:
            note = "a série é irregular demais para ter um limite"
            return ExpectedVolume(reference, compared, -math.inf, math.inf, note)
        return ExpectedVolume(reference, compared, low if low > 0 else -math.inf, high)

    def is_within_limits(self, day: date, value: float) -> bool:
        """Tell whether a day is within the plain limits. Its full range is never narrower."""
        values = [each for _, each in self._weekdays[day.weekday()][-REFERENCE_WEEKS:]]
        if value <= 0 or sum(values) <= 0:
            return False
        limits, deviation = self._rule.limits, 100 * (value * len(values) / sum(values) - 1)
        return -limits.drop_percent <= deviation <= limits.spike_percent

    def _count(self, reference: float, compared: Sequence[date]) -> float:
        """Return the size of a Poisson count with this series' least variation, or 0 if unknown."""
        if self._rule.measure is Measure.ROWS:
            return abs(reference)
        return sum(self.rows.get(day, 0) for day in compared) / len(compared) / _SALE_DISPERSION

    def _range(self, day: date, size: float, middle: float, days: int) -> tuple[float, float]:
        rule = self._rule
        low, high = self._range_at(variation.chance(rule.together), day, size, middle, days)
        deep = min(1, middle * self._drift) * (1 - _DEEP_LIMITS * rule.limits.drop_percent / 100)
        if rule.together == 1 and low < deep:
            likely, _ = self._range_at(variation.CHANCE_OF_DEEP_DROP, day, size, middle, days)
            if likely >= _STEADY_ENOUGH:
                low = min(deep, likely)
        return low, high

    def _range_at(
        self, chance: float, day: date, size: float, middle: float, days: int
    ) -> tuple[float, float]:
        rule = self._rule
        sizes = self._sizes if self._knows_variation(days) else self._steps
        weekend = rule.calendar.is_weekend(day)
        # Weekends are often small and erratic, and must not widen the limit of working days.
        if not weekend and len(self._working_sizes) >= _WORKING_DAYS / 2:
            sizes = self._working_sizes
        spread = variation.spread(sizes)
        if weekend and len(self._weekend_sizes) >= _FEWEST_DEPARTURES:
            spread = max(spread, variation.spread(self._weekend_sizes))
        reach = variation.deviations(chance, len(sizes)) * spread * math.sqrt(1 + 1 / days)
        drop, spike = rule.limits.drop_percent / 100, rule.limits.spike_percent / 100
        down, up = self._strictness(drop), self._strictness(spike)
        # The mean of four weeks lags behind a season, and one accepted day can move it far. So the
        # range is centred on the series' current level. This can only widen the limit.
        centre = middle * self._drift
        low = min(1 - drop, centre * min(variation.ratio_at(-reach * down), 1 - drop * _LEEWAY))
        high = math.inf
        if variation.ratio_at(-reach) > 0:
            high = max(1 + spike, centre * max(math.exp(reach * up), 1 + spike * _LEEWAY))
        if size:
            z = variation.deviations(chance)
            low = min(low, variation.count_range(size, days, z * down)[0])
            high = max(high, variation.count_range(size, days, z * up)[1])
        return low, high

    def _knows_variation(self, days: int) -> bool:
        """Tell whether enough days were seen. One earlier weekday needs twice as many."""
        return len(self._sizes) >= _FEWEST_DEPARTURES * (2 if days == 1 else 1)

    def _strictness(self, limit: float) -> float:
        """Scale the widening down with the limit: someone who lowers a limit wants more alerts."""
        return min(1.0, limit * 100 / DEFAULT_LIMIT) if self._rule.together == 1 else 1.0

    def add(self, day: date, value: float, *, typical: bool) -> None:
        """Add a trusted day. If it is not typical, it counts in references but not in variation."""
        remembered = self._weekdays[day.weekday()]
        values = [each for _, each in remembered[-REFERENCE_WEEKS:]]
        weekend = self._rule.calendar.is_weekend(day)
        if typical and self._previous[weekend]:
            step = variation.departure(value / self._previous[weekend])
            self._steps.append(abs(step) / math.sqrt(2))
        self._previous[weekend] = value
        if values and (middle := median(values)):
            ratio = value / middle
            self._empties.append(ratio <= 0)
            if typical:
                size = abs(variation.departure(ratio / self._drift))
                size /= math.sqrt(1 + 1 / len(values))
                self._sizes.append(size)
                (self._weekend_sizes if weekend else self._working_sizes).append(size)
            self._follow(ratio)
        remembered.append((day, value))
        del remembered[:-_REMEMBERED_WEEKS]

    def _follow(self, ratio: float) -> None:
        self._ratios.append(ratio)
        if len(self._ratios) == _DRIFT_DAYS:
            drift = median(self._ratios) - 1
            # Ignore the part of the drift that noise could cause in a median of seven.
            beyond_noise = max(0.0, abs(drift) - variation.spread(self._sizes) / 2)
            self._drift = max(0.1, 1 + math.copysign(beyond_noise, drift))

    def skip(self) -> None:
        """Skip a flagged day, so that the few unflagged days of a loss do not set a drift."""
        self._ratios.append(self._drift)

    def replace(self, days: Iterable[Past]) -> None:
        """Make these days, all of one weekday, its only history."""
        kept = list(days)[-_REMEMBERED_WEEKS:]
        self._weekdays[kept[0][0].weekday()] = kept

    def restart(self, day: date, ratio: float | None) -> None:
        """Forget the series' level. `ratio` is the new level over the old, where it is known.

        One day cannot show whether the other weekdays moved too. So for a week each of them may be
        at either level, which is better than not judging them.
        """
        carried = {}
        for ahead in range(7):
            other = date.fromordinal(day.toordinal() + ahead)
            if ratio is not None and ratio > 0 and (old := self.expect(other)):
                carried[other.weekday()] = ExpectedVolume(
                    old.reference * ratio,
                    (day,),
                    old.low * min(1, 1 / ratio),
                    old.high * max(1, 1 / ratio),
                    f"novo normal desde {day:%d/%m/%Y}",
                    old.known,
                )
        self._carried = carried
        self._weekdays = [[] for _ in range(7)]
        self._ratios.clear()
        self._drift = 1.0
