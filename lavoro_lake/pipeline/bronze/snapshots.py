"""Which day a snapshot taken now would belong to."""

from collections.abc import Collection, Iterable
from datetime import date

from lavoro_lake.model.days import ONE_DAY
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.files.manifest import Load


def due_snapshots(
    table: AnyTable, loads: Iterable[Load], requested: Collection[date], start: date, today: date
) -> list[date]:
    """The first snapshot after a day ends is that day's final one. Today's is provisional."""
    final = {day for load in loads if not load.provisional for day in load.covered}
    # A company that has left its ERP still needs that ERP's master data, as of its last day.
    ended = min(today - ONE_DAY, table.owner.last_day)
    due = []
    if ended >= start and table.is_active(ended) and ended not in final:
        due.append(ended)
    if today in requested and table.is_active(today):
        due.append(today)
    return due
