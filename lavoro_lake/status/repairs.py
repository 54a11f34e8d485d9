"""Whether the tables downstream have followed a source's day that was loaded again."""

from datetime import datetime

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.attempt import State
from lavoro_lake.records.ctl.differences import Difference
from lavoro_lake.status.day_status import DayStatus
from lavoro_lake.status.lake_status import LakeStatus


def tables_behind(catalog: Catalog, status: LakeStatus, found: Difference) -> list[AnyTable]:
    """List the tables that still show the rows from before the difference was reloaded."""
    source = catalog.tables.get(found.table)
    if not source or not found.reloaded_at:
        return []
    return [
        table
        for table in catalog.tables.values()
        if _is_behind(status.of(table.id, found.day), found.reloaded_at)
        and source in table.daily_lineage
    ]


def _is_behind(status: DayStatus, reloaded_at: datetime) -> bool:
    is_waiting = status.state in (State.HELD, State.FAILED) or DoubtCode.STALE in status.codes
    return is_waiting and (status.published_at is None or status.published_at < reloaded_at)
