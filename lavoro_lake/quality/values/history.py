"""Says whether one figure of a day is unusual, going by the same figure on the trusted days."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from lavoro_lake.model.calendar import Calendar, OccasionKind
from lavoro_lake.quality.values.profile import DayProfile
from lavoro_lake.quality.volume import variation

REMEMBERED_DAYS = 84
FEWEST_DAYS = 10
_RECENT_DAYS = 14  # The days of a kind that give its usual level.
_FIRST_DAYS = 2 * FEWEST_DAYS
_FEWEST_ALIKE = 6
# The chance that noise alone doubts a day. Each kind of test gets an equal part, and shares it
# among its figures, so that a table with many columns raises no more false alarms.
_BUDGET, _KINDS_OF_TEST = 0.01, 10
_WIDER_ON_OCCASIONS = 1.5
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class ProfiledDay:
    day: date
    profile: DayProfile
    is_trusted: bool = True
    is_new_normal: bool = False  # Someone has said that days like this one are now usual.
    overlap: float | None = None  # The largest share of its rows that one earlier day also had.
    is_judged: bool = True  # If not, it is trusted only for lack of a better reference.


class Figure(NamedTuple):
    value: float
    rows: int  # How many rows it was measured on.


Read = Callable[[ProfiledDay], Figure | None]


class ValueHistory:
    """What one day is judged against: the earlier days, the latest first.

    A table's first days have too few before them, so the days after them make up the number.
    """

    def __init__(self, day: date, past: Iterable[ProfiledDay], calendar: Calendar) -> None:
        known = sorted((each for each in past if each.profile.rows), key=lambda each: each.day)
        earlier = [each for each in reversed(known) if each.day < day]
        later = [each for each in known if each.day > day and each.is_trusted]
        # What was accepted for this very day stays accepted when a late row arrives.
        own = [each for each in known if each.day == day and each.is_trusted and each.is_judged]
        self.trusted = [each for each in earlier if each.is_trusted][:REMEMBERED_DAYS]
        if len(self.trusted) < FEWEST_DAYS:
            self.trusted += later[: _FIRST_DAYS - len(self.trusted)]
        # Of two days with the same rows, the one that came last is the copy.
        self.originals = earlier + [each for each in later if each.is_judged and not own]
        self.accepted = own + [each for each in self.trusted if each.is_new_normal]
        self._day, self._calendar = day, calendar

    @property
    def is_enough(self) -> bool:
        return len(self.trusted) >= FEWEST_DAYS

    def usual_level(
        self, today: Figure, read: Read, unit: Callable[[], float], least: float, among: int = 1
    ) -> float | None:
        """Give the usual value, if today's is too far from it.

        `unit` gives the variance of one row. A move under `least` is never unusual. `among` counts
        the figures that share this kind of test.
        """
        return self._usual(today, read, unit, least, among, float)

    def usual_share(
        self,
        today: Figure,
        read: Read,
        least: float,
        among: int = 1,
        dispersion: Callable[[], float] = lambda: 1,
    ) -> float | None:
        """The same for a share of the rows. `dispersion` is about how many of them come at once."""
        least = max(least, min(_FEWEST_ROWS / today.rows, 0.8))
        return self._usual(today, read, lambda: dispersion() / 4, least, among, _angle)

    def chance(self, among: int = 1) -> float:
        return _BUDGET / _KINDS_OF_TEST / max(1, among)

    def figures(self, read: Read) -> list[Figure]:
        return _figures(self.trusted, read)

    def _usual(
        self,
        today: Figure,
        read: Read,
        unit: Callable[[], float],
        least: float,
        among: int,
        scale: Callable[[float], float],
    ) -> float | None:
        latest = _figures(self.trusted[:2], read)
        if len(latest) == 2 and all(abs(each.value - today.value) < least / 2 for each in latest):
            return None  # Most figures end here, at little cost.
        every, alike = self.figures(read), _figures(self.alike, read)
        if len(every) < FEWEST_DAYS:
            return None
        alike = alike if len(alike) >= _FEWEST_ALIKE else every
        usual = median(each.value for each in alike[:_RECENT_DAYS])
        if abs(today.value - usual) < least:
            return None
        varied = alike if len(alike) >= FEWEST_DAYS else every
        noise = _noise([Figure(scale(f.value), f.rows) for f in varied], unit(), today.rows)
        limit = noise * variation.deviations(self.chance(2 * among), len(varied))
        limit *= _WIDER_ON_OCCASIONS if self._calendar.occasion(self._day) else 1

        def is_near(value: float, reach: float) -> bool:
            return abs(scale(value) - scale(today.value)) <= reach

        if is_near(usual, limit):
            return None
        for each in _figures(self.accepted, read):
            if is_near(each.value, limit) or abs(each.value - today.value) < least:
                return None
        # What two trusted days have done is no surprise: a weekly route, or a month's end.
        reach = abs(scale(today.value) - scale(usual)) / 3
        return None if sum(is_near(each.value, reach) for each in every) >= 2 else usual

    @cached_property
    def alike(self) -> list[ProfiledDay]:
        """List the trusted days of today's kind: working days, or else days off."""
        is_off = self._is_off(self._day)
        return [each for each in self.trusted if self._is_off(each.day) == is_off]

    def _is_off(self, day: date) -> bool:
        occasion = self._calendar.occasion(day)
        holidays = (OccasionKind.HOLIDAY, OccasionKind.GREAT_HOLIDAY, OccasionKind.DECLARED)
        return self._calendar.is_weekend(day) or bool(occasion and occasion.kind in holidays)


def _figures(days: Iterable[ProfiledDay], read: Read) -> list[Figure]:
    return [figure for figure in map(read, days) if figure and figure.rows]


def _angle(share: float) -> float:
    """On this scale, chance moves every share by as much, whether it is small or large."""
    return math.asin(math.sqrt(min(1.0, share)))


def _noise(past: Sequence[Figure], unit: float, rows: int) -> float:
    """Estimate how far a day of this size strays: as a sample does, and as days differ.

    Rows come in orders, which multiplies a sample's variance, and days differ whatever their size,
    which adds to it. History cannot tell the two apart, so the larger result is taken.
    """
    middle = median(each.value for each in past)
    gaps = [abs(each.value - middle) for each in past]
    added = _spread(gaps) ** 2 - unit * fmean(1 / each.rows for each in past)
    scaled = _spread([gap * math.sqrt(each.rows) for gap, each in zip(gaps, past, strict=True)])
    variance = max(unit / rows + max(0.0, added), scaled**2 / rows)
    return math.sqrt(variance * (1 + math.pi / 2 / min(len(past), _RECENT_DAYS)))


def _spread(gaps: Sequence[float]) -> float:
    """Count the largest gap as the second largest, so that one released day widens no limit."""
    *others, _ = sorted(gaps)
    return variation.spread([*others, others[-1]])
