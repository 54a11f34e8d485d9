"""Divides days into batches: to fit in memory, and to find the day that has a bad value."""

import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date

from lavoro_lake.lake import Lake
from lavoro_lake.model.table import AnyTable
from lavoro_lake.warehouse.interface import Session


class Batches:
    """A queue of batches of days. The batch at hand may give some of its days back."""

    def __init__(self, *batches: Sequence[date]) -> None:
        self._waiting = deque(batches)
        self.current: Sequence[date] = ()

    def __iter__(self) -> Iterator[Sequence[date]]:
        while self._waiting:
            self.current = self._waiting.popleft()
            yield self.current

    def keep(self, days: Collection[date]) -> Sequence[date]:
        """Keep these days in the current batch, and make its other days the next batch."""
        kept = set(days)
        if others := [day for day in self.current if day not in kept]:
            self._waiting.appendleft(others)
            self.current = [day for day in self.current if day in kept]
        return self.current

    def halve(self) -> bool:
        """Queue the current batch again as two halves. Returns False if it is a single day."""
        if middle := len(self.current) // 2:
            self._waiting.extendleft([self.current[middle:], self.current[:middle]])
        return bool(middle)


def chunks(days: Sequence[date], size: int) -> Iterator[Sequence[date]]:
    return (days[start : start + size] for start in range(0, len(days), size))


def fitting_in_memory(lake: Lake, table: AnyTable, rows: Mapping[date, int]) -> list[list[date]]:
    """Divide the days so that memory does not grow with their rows. A day is never divided."""
    room = _rows_at_once(lake, table)
    parts: list[list[date]] = [[]]
    taken = 0
    for day, count in rows.items():
        if taken and taken + count > room:
            parts.append([])
            taken = 0
        parts[-1].append(day)
        taken += count
    return parts


def first_that_fit(
    lake: Lake, session: Session, table: AnyTable, rows: Mapping[date, int]
) -> list[date]:
    """Give the days to build now. One day of a filed book may itself be too much for memory."""
    days = fitting_in_memory(lake, table, rows)[0]
    is_of_a_book = any(each.declaration.has_periods for each in (table, *table.driving))
    if is_of_a_book and sum(rows[day] for day in days) > _rows_at_once(lake, table):
        session.spare_memory()
    return days


def may_fill_memory(lake: Lake, table: AnyTable, days: int) -> bool:
    """Tell whether it stages a filed book, or weeks of NF-e, in this machine's memory."""
    kinds = [each.declaration for each in (table, *table.driving)]
    is_large = any(kind.has_periods or (kind.comes_late and days > 7) for kind in kinds)
    return is_large and lake.warehouse.cells_at_once < math.inf


def _rows_at_once(lake: Lake, table: AnyTable) -> float:
    # A filed book's rows are far wider than those that are made from them.
    books = [each for each in table.driving if each.declaration.has_periods]
    return lake.warehouse.cells_at_once / max(len(each.columns) for each in (table, *books))
