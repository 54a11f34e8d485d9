"""A set of days kept as ranges, so that three years in a row cost as little as one day."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class DayRanges:
    # As ordinals, in order: each range's first day, then the day after its last.
    _edges: tuple[int, ...] = ()

    @staticmethod
    def of(days: Iterable[date]) -> "DayRanges":
        numbers = set(map(date.toordinal, days))
        return DayRanges(tuple(sorted(numbers ^ {number + 1 for number in numbers})))

    @staticmethod
    def between(first: date = date.min, last: date = date.max) -> "DayRanges":
        return DayRanges((first.toordinal(), last.toordinal() + 1) if first <= last else ())

    @staticmethod
    def parse(text: str) -> "DayRanges":
        """Read what `str` wrote."""
        edges = list(map(date.toordinal, map(date.fromisoformat, text.replace("/", " ").split())))
        edges[1::2] = [last + 1 for last in edges[1::2]]
        return DayRanges(tuple(edges))

    def __str__(self) -> str:
        day = date.fromordinal
        return " ".join(f"{day(each[0])}/{day(each[-1])}" for each in self._ranges())

    def __contains__(self, day: date) -> bool:
        return bisect_right(self._edges, day.toordinal()) % 2 == 1

    def __iter__(self) -> Iterator[date]:
        return (date.fromordinal(number) for each in self._ranges() for number in each)

    def __len__(self) -> int:
        return sum(self._edges[1::2]) - sum(self._edges[::2])

    def __bool__(self) -> bool:
        return bool(self._edges)

    def __or__(self, other: "DayRanges") -> "DayRanges":
        larger, smaller = self._larger_first(other)
        return larger._with(smaller, included=True) if smaller else larger

    def __and__(self, other: "DayRanges") -> "DayRanges":
        larger, smaller = self._larger_first(other)
        return larger - DayRanges((0, *smaller._edges, sys.maxsize)) if smaller else smaller

    def __sub__(self, other: "DayRanges") -> "DayRanges":
        return self._with(other, included=False) if self and other else self

    @property
    def first(self) -> date | None:
        return date.fromordinal(self._edges[0]) if self else None

    @property
    def last(self) -> date | None:
        return date.fromordinal(self._edges[-1] - 1) if self else None

    def last_until(self, day: date) -> date | None:
        """Find the latest of the days that is not after this one."""
        position = bisect_right(self._edges, day.toordinal())
        if position % 2:
            return day
        return date.fromordinal(self._edges[position - 1] - 1) if position else None

    def _ranges(self) -> Iterator[range]:
        return map(range, self._edges[::2], self._edges[1::2])

    def _with(self, other: "DayRanges", *, included: bool) -> "DayRanges":
        """Add or remove the other's days. The work in Python grows only with its ranges."""
        edges = list(self._edges)
        for each in other._ranges():
            low, high = bisect_left(edges, each.start), bisect_right(edges, each.stop)
            ends = ((each.start, low), (each.stop, high))
            edges[low:high] = [edge for edge, position in ends if position % 2 != included]
        return DayRanges(tuple(edges))

    def _larger_first(self, other: "DayRanges") -> tuple["DayRanges", "DayRanges"]:
        return (self, other) if len(self._edges) >= len(other._edges) else (other, self)
