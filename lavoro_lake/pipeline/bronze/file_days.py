"""Tells which days a dropped file holds, or may hold, without reading it."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from functools import cached_property

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.sources import SourceFiles
from lavoro_lake.model.table import Table
from lavoro_lake.pipeline.bronze.file_settings import file_format
from lavoro_lake.records.files.manifest import Load
from lavoro_lake.sources.files.name_dates import NameDates

# Two weeks of daily files show what is particular to a weekday, such as Monday's longer file.
_NEARBY_DATES = 14


class FileDays:
    """Goes by the `names` in a table's folder, and by the `deliveries` that it has had."""

    def __init__(
        self,
        lake: Lake,
        table: Table[SourceFiles],
        names: Iterable[str],
        deliveries: Mapping[str, Load],
    ) -> None:
        self._table, self._deliveries, self._today = table, deliveries, lake.today()
        spelling = file_format(table).date_format_of(table.declaration.day or "") or ""
        self._dates = NameDates(
            {*names, *deliveries},
            lake.settings.start_date,
            self._today + ONE_DAY,
            month_first=spelling.startswith("%m") and "%d" in spelling,
        )

    def has_date(self, name: str) -> bool:
        return self._dates.possible_days(name) is not None

    def in_name(self, name: str) -> date | None:
        return self._dates.day(name)

    def of_snapshot(self, name: str) -> date:
        """A snapshot is of the day in its name or, like a database's, of the day just ended."""
        days = self._dates.possible_days(name)
        if days is None:
            return self._today - ONE_DAY
        if len(days) == 1:
            return days[0]
        doubt = f"may be {' or '.join(map(str, days))}" if days else "does not exist"
        raise SourceError(
            f"The date in the name of {name} {doubt}, and a snapshot takes its day from its name. "
            "Rename it, with that day alone written as YYYY-MM-DD."
        )

    def own(self, name: str) -> set[date]:
        """Give the day in a file's name, and the days that its earlier version covered."""
        earlier = self._deliveries[name].covered if name in self._deliveries else set()
        return earlier.union(self._dates.possible_days(name) or ())

    def possible(self, name: str) -> set[date]:
        """Give every day that a file may hold. The result is empty if nothing tells.

        A name often has the day of the export, and not that of the rows. So the file may hold any
        day that lies as far from the date in its name as the days of nearby files lay from theirs.
        """
        own, named = self.own(name), self.in_name(name)
        if self._table.is_snapshot:
            return set(self._dates.possible_days(name) or [self._today - ONE_DAY]) if own else own
        if named is None:
            return own
        nearby = heapq.nsmallest(_NEARBY_DATES, self._offsets, key=lambda d: (abs(d - named), d))
        offsets = [offset for day in nearby for offset in self._offsets[day]]
        return own.union(span(named + min(offsets), named + max(offsets))) if offsets else own

    @cached_property
    def _offsets(self) -> Mapping[date, set[timedelta]]:
        """By the date in a name, how far from it the first and last days of its files lay."""
        offsets: dict[date, set[timedelta]] = defaultdict(set)
        for name, load in self._deliveries.items():
            if day := self.in_name(name):
                offsets[day].update(edge - day for edge in load.covers or ())
        return offsets
