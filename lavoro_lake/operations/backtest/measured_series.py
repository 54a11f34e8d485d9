"""Reads a table's daily row counts from the lake's records, for a backtest."""

from lavoro_lake.lake import Lake
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.quality.volume import Observation, VolumeRule
from lavoro_lake.quality.volume.limits import limits_of
from lavoro_lake.records.ctl.volumes import read_volumes


def measured_series(lake: Lake, name: str) -> tuple[list[Observation], VolumeRule]:
    """Return the table's row count for each day, and the volume rule that applies to it."""
    named = lake.catalog.named(name)
    # Volume is judged in silver, so a bronze or gold name stands for the silver tables next to it.
    related = {*named, *(driver for table in named for driver in table.driving)}
    related |= {t for t in lake.catalog.tables.values() if set(t.driving) & set(named)}
    tables = [table for table in lake.catalog.ordered(related) if table.id.layer is Layer.SILVER]
    if len(tables) != 1:
        choices = f", such as {', '.join(table.id.name for table in tables)}" if tables else ""
        raise UsageError(f"Volume is judged company by company. Name one silver table{choices}.")
    (table,) = tables
    with lake.warehouse.reader() as session:
        days = (lake.settings.start_date, lake.today())
        past = read_volumes(lake.control, session, table.id, days, branches_from=lake.today())
    if not past:
        raise UsageError(f"{table.id} has no complete day yet. Load past days with `lavoro run`.")
    observations = [Observation(day, each.volume.total.rows) for day, each in past.items()]
    return observations, VolumeRule(limits_of(lake.catalog, table), table.owner.calendar.open())
