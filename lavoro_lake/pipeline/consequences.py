"""The days outside a run's range that it must also build, having changed what they are made of."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date

from lavoro_lake.model.days import span
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.records.attempt import Attempt

_FEW_DAYS = 31  # Asking for more by name costs as much as reading them all.


class Consequences:
    def __init__(self, lake: Lake, tables: Sequence[AnyTable]) -> None:
        self._lake = lake
        self._tables = set(tables)
        self._touched: dict[AnyTable, set[date]] = {}
        self.before = self._planner(tables)  # The lake as the run found it.

    def note(self, table: AnyTable, attempts: Iterable[Attempt]) -> None:
        self._touched.setdefault(table, set()).update(attempt.day for attempt in attempts)

    def left_behind(self, table: AnyTable, wanted: set[date]) -> set[date]:
        changed = [read for read in table.inputs if read.table in self._touched]
        touched = set[date]().union(*(self._touched[read.table] for read in changed))
        # A run that was killed may have changed an input, and not have reached this table.
        outside = (touched | self.before.outdated_by(table, self._tables)) - wanted
        # These reach days other than their own.
        far = [r.table for r in changed if r.reading is not Reading.SAME_DAY or r.table.is_snapshot]
        if not outside and not (far and self._may_reach(table, far, min(touched), wanted)):
            return set()
        planner = self._planner([table])
        if not far:
            return {day for day in outside if planner.is_stale(table, day)}
        stale = planner.stale_days(table)
        return stale if table.is_snapshot else stale & outside.union(planner.outlines(table))

    def _may_reach(
        self, table: AnyTable, inputs: Sequence[AnyTable], since: date, wanted: set[date]
    ) -> bool:
        """Tell whether another day may be stale. The daily load reaches none, and so reads few."""
        before = self.before
        if before.stale_days(table) - wanted:
            return True
        # A change reaches back only if it brings an input's first rows, or its first snapshot.
        for source in inputs:
            first = next(iter(before.snapshots(source)), date.max)
            if not before.has_published(source) or (source.is_snapshot and first >= since):
                return True
        later = set(span(since, max([self._lake.today(), *before.outlines(table)]))) - wanted
        if len(later) > _FEW_DAYS:
            return True
        # Read anew, since another run may have built some of these days meanwhile.
        found = self._planner([table], later)
        return any(map(found.outlines, _with_inputs([table])))

    def _planner(self, tables: Iterable[AnyTable], days: Collection[date] | None = None) -> Planner:
        related = {table.id for table in _with_inputs(tables)}
        with self._lake.warehouse.reader() as session:
            return Planner(self._lake.settings, self._lake.control.states(session, related, days))


def _with_inputs(tables: Iterable[AnyTable]) -> set[AnyTable]:
    return {each for table in tables for each in (table, *(read.table for read in table.inputs))}
