"""Expects the volume of a holiday or a month end from the earlier ones in the series."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from statistics import median

from lavoro_lake.model.calendar import Occasion, OccasionKind
from lavoro_lake.model.days import ONE_DAY
from lavoro_lake.quality.volume import variation
from lavoro_lake.quality.volume.types import ExpectedVolume, Measure, VolumeRule

_SAME_OCCASION = 5
_SAME_KIND = 10
_HABIT = 3
# With this many precedents, the most extreme is ignored: it may be a loss that was not noticed.
_ENOUGH_TO_TRIM = 5
# Earlier days of the same shutdown say nothing about its later days; last year's do.
_DAYS_APART = 180
# With no precedent, a long weekend may fall to this share of an ordinary weekend.
_LONG_WEEKEND_SHARE = 0.85
# A month end counts as a peak from this share of the widened spike limit.
_PEAK_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class _Precedent:
    day: date
    ratio: float  # To the reference of an ordinary day.
    trusted: bool


class Precedents:
    """The ratio of each past occasion's volume to that of an ordinary day."""

    def __init__(self, rule: VolumeRule) -> None:
        self._rule = rule
        # A holiday lowers a Sunday less than a Monday, so weekends are kept separately.
        self._seen: defaultdict[tuple[Occasion | OccasionKind, bool], list[_Precedent]] = (
            defaultdict(list)
        )
        self._holidays: dict[date, float] = {}

    def add(self, day: date, occasion: Occasion, ratio: float, *, trusted: bool) -> None:
        weekend = self._rule.calendar.is_weekend(day)
        precedent = _Precedent(day, max(ratio, 0.0), trusted)
        self._seen[occasion, weekend].append(precedent)
        if trusted:
            self._seen[occasion.kind, weekend].append(precedent)
            if occasion.kind in (OccasionKind.HOLIDAY, OccasionKind.GREAT_HOLIDAY):
                self._holidays[day] = precedent.ratio

    def expect(self, day: date, occasion: Occasion, usual: ExpectedVolume) -> ExpectedVolume | None:
        """Adapt an ordinary day's expectation, or give None if the occasion changes nothing."""
        weekend = self._rule.calendar.is_weekend(day)
        same = self._seen[occasion, weekend]
        if occasion.kind is OccasionKind.MONTH_END:
            return self._month_end(occasion, same[-_SAME_OCCASION:], usual)
        if not usual.known or usual.high == math.inf:
            return usual
        if occasion.kind is OccasionKind.DECLARED:
            same = [each for each in same[-732:] if (day - each.day).days > _DAYS_APART]
            own, borrowed = [each.ratio for each in same if each.trusted], []
        else:
            own = _habit(same[-_SAME_OCCASION:])
            borrowed = self._of_kind(occasion.kind, weekend) if len(own) < _HABIT else []
            if not own and _may_be_taken_off(occasion.kind, weekend):
                borrowed += self._of_kind(OccasionKind.HOLIDAY, weekend=False)
        if not own and not borrowed:
            if occasion.kind is OccasionKind.LONG_WEEKEND:
                return self._between(occasion, usual, _LONG_WEEKEND_SHARE, 1, 1)
            return replace(usual, note=f"{occasion.name}, sem precedente na série", known=False)
        least = min(own + borrowed)
        if not own and least < 1:
            # Occasions differ, and a new one may go deeper than any so far: twice as deep after
            # one or two, less so after many. A series that ignores them gets no such allowance.
            least **= 1 + min(1, 2 / len(borrowed))
        if not own and self._rule.calendar.is_bridge(day):
            # A bridge day extends its holiday, so it may be as quiet as the holiday just was.
            least = min(least, self._holidays.get(day - ONE_DAY, least))
        return self._between(occasion, usual, least, median(own or borrowed), max(own + borrowed))

    def _of_kind(self, kind: OccasionKind, weekend: bool) -> list[float]:
        ratios = sorted(each.ratio for each in self._seen[kind, weekend][-_SAME_KIND:])
        return ratios[1:] if len(ratios) >= _ENOUGH_TO_TRIM else ratios

    def _month_end(
        self, occasion: Occasion, same: list[_Precedent], usual: ExpectedVolume
    ) -> ExpectedVolume | None:
        # A peak is flagged the first time, so flagged days count here. A duplicated load is then
        # the only precedent for one month at most, and does not raise the lower limit.
        ratios = sorted(each.ratio for each in same if each.trusted or each.ratio > 1)
        threshold = 1 + _PEAK_SHARE * (usual.high - 1)
        if not ratios or not usual.known or (typical := median(ratios)) < threshold:
            return None
        habitual = len(ratios) >= _HABIT
        least = ratios[len(ratios) >= _ENOUGH_TO_TRIM] if habitual else 1
        # A peak moves between the closing days with the weekday on which the month ends.
        return self._between(occasion, usual, math.sqrt(least), typical, ratios[-1])

    def _between(
        self, occasion: Occasion, usual: ExpectedVolume, least: float, typical: float, most: float
    ) -> ExpectedVolume:
        """Allow anything from the quietest precedent to the busiest, or to an ordinary day."""
        if occasion.kind is not OccasionKind.MONTH_END:
            least = min(least, 1)
        low = usual.low * least if usual.low > 0 and least > 0 else -math.inf
        if self._rule.measure is Measure.ROWS and low > 0:
            z = variation.deviations(variation.chance(self._rule.together))
            low = min(low, least * variation.count_range(usual.reference * least, 1, z)[0])
        if not typical:
            return ExpectedVolume(
                0.0, usual.compared, low, math.inf, f"{occasion.name}, em geral vazio"
            )
        return ExpectedVolume(
            usual.reference * typical,
            usual.compared,
            low / typical if low > 0 else -math.inf,
            usual.high * max(most, 1) / typical,
            f"{occasion.name}, comparado com ocasiões semelhantes",
        )


def _may_be_taken_off(kind: OccasionKind, weekend: bool) -> bool:
    """Tell whether such a day, with no precedent, may be as quiet as a holiday on a weekday."""
    return kind in (OccasionKind.BRIDGE, OccasionKind.YEAR_END) or (
        kind is OccasionKind.HOLIDAY and weekend
    )


def _habit(same: list[_Precedent]) -> list[float]:
    """Choose the ratios to use. What happened twice on one holiday is normal, even if flagged."""
    ratios = sorted(each.ratio for each in same)
    if len(ratios) >= _HABIT:
        return [ratios[1], *ratios[1:-1], ratios[-2]]
    if len(same) == 2 and not any(each.trusted for each in same):
        return [min(ratios, key=lambda ratio: abs(ratio - 1))]
    return [each.ratio for each in same if each.trusted]
