"""A table's daily series, as the lake measured it, for the volume rule to be tried on."""

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.quality.volume import Reading, Rule
from lavoro_lake.quality.volume.limits import limits_of
from lavoro_lake.records.volumes import read_volumes


def measured_series(lake: Lake, name: str) -> tuple[list[Reading], Rule]:
    """Read the rows of each day of a table, with the rule that the lake judges it by."""
    named = lake.catalog.named(name)
    # Volume is judged in silver, so a table of another layer stands for its neighbours there.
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
        raise UsageError(f"{table.id} has no ended day yet. Load some with `lavoro run`.")
    readings = [Reading(day, each.volume.total.rows) for day, each in past.items()]
    return readings, Rule(limits_of(lake.catalog, table), table.owner.calendar.open())
