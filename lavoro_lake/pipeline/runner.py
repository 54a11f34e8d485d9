"""Runs tables over days, inputs first, and yields each day's outcome."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.model.window import Window
from lavoro_lake.pipeline.batches import may_fill_memory
from lavoro_lake.pipeline.bronze.snapshots import due_snapshots
from lavoro_lake.pipeline.commit.journal import require_writable
from lavoro_lake.pipeline.guards.check import require_accepted_settings
from lavoro_lake.pipeline.kinds import builder_of
from lavoro_lake.pipeline.side_by_side import side_by_side
from lavoro_lake.pipeline.upgrade import ensure_control, upgrade_warehouse
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.status.affected_days import AffectedDays
from lavoro_lake.status.planner import Planner


def run_tables(
    run: Run, tables: Iterable[AnyTable], days: Sequence[date]
) -> Iterator[list[Attempt]]:
    """Yield the attempts of each commit.

    Days outside the range follow when the run has changed what they are built from: a file that
    was replaced, a key that moved, a balance that carries on, a day in their window.
    """
    with run.lake.warehouse.kept_open():
        yield from _run(run, run.lake.catalog.ordered(tables), days)


def _run(run: Run, chosen: Sequence[AnyTable], days: Sequence[date]) -> Iterator[list[Attempt]]:
    lake = run.lake
    require_writable(lake, chosen)
    require_accepted_settings(run, chosen, [t for t in chosen if _reads_database(lake, t, days)])
    upgrade_warehouse(lake)
    affected = AffectedDays(run, chosen)
    wanted = _with_days_read(affected.before, chosen, days)

    def build(table: AnyTable) -> Iterator[list[Attempt]]:
        behind = affected.extra_days(table, wanted[table]) | affected.future_days(table)
        commits = builder_of(table).run(run, table, sorted(wanted[table] | behind))
        for attempts in filter(None, commits):
            affected.add_attempts(table, attempts)
            yield attempts

    if (width := min(lake.warehouse.tables_at_once, len(chosen))) > 1:
        ensure_control(lake)  # Or each of the first tables would create the ctl tables.
        alone = [table for table in chosen if may_fill_memory(lake, table, len(wanted[table]))]
        yield from side_by_side(lake.catalog, chosen, build, width, alone)
        run.faults[:] = sorted(set(run.faults))  # The same, whichever table ended first.
    else:
        for table in chosen:
            yield from build(table)
    affected.finish()


def _reads_database(lake: Lake, table: AnyTable, days: Sequence[date]) -> bool:
    """A retired company's database may be gone, or in other use, and is not looked at."""
    if not table.declaration.reads_database:
        return False
    if any(map(table.is_active, days)):
        return True
    loads = lake.bronze.loads(table.id) if table.is_snapshot else None
    start, today = lake.settings.start_date, lake.today()
    return loads is not None and bool(due_snapshots(table, loads, days, start, today))


def _with_days_read(
    planner: Planner, tables: Sequence[AnyTable], days: Sequence[date]
) -> dict[AnyTable, set[date]]:
    """Add the other days that a running balance or a window needs, and that were never loaded."""
    wanted = {table: set(days) for table in tables}
    for table in reversed(tables):
        for read in table.inputs:
            if read.table not in wanted:
                continue
            if read.reading is Reading.SAME_DAY:
                wanted[read.table] |= wanted[table]
            elif read.reading is not Reading.LOOKUP:
                # A company that has just joined lacks days that the input itself has.
                feeding = [r.table for r in read.table.inputs if r.reading is Reading.SAME_DAY]
                for each in filter(wanted.__contains__, (read.table, *feeding)):
                    wanted[read.table] |= _never_loaded(planner, each, read.window, wanted[table])
    return wanted


def _never_loaded(
    planner: Planner, source: AnyTable, window: Window | None, days: Collection[date]
) -> set[date]:
    """Find them in the windows of these days or, with none, in their whole history."""
    if window is None:
        return planner.never_attempted(source, until=max(days, default=date.min))
    known = planner.days_of(source)
    return {each for day in days for each in known.never_loaded_in(window, day)}
