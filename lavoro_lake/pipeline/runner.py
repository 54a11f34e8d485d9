"""Runs tables over days, inputs first, and yields what became of each day."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from lavoro_lake.model.days import span
from lavoro_lake.model.kinds import Frozen, Generated
from lavoro_lake.model.sources import Source, SourceFiles
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.pipeline.bronze import publish_intake
from lavoro_lake.pipeline.consequences import Consequences
from lavoro_lake.pipeline.extracting import extract_days, take_snapshots
from lavoro_lake.pipeline.freezing import publish_frozen
from lavoro_lake.pipeline.journaling import require_writable
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.publishing import Transaction, publish
from lavoro_lake.pipeline.receiving import receive_files
from lavoro_lake.pipeline.transforming import transform
from lavoro_lake.records.attempt import Attempt


def run_tables(
    run: Run, tables: Iterable[AnyTable], days: Sequence[date]
) -> Iterator[list[Attempt]]:
    """Yield the attempts of each commit.

    Days outside the range follow when the run has changed what they are built from: a file that
    was replaced, a key that moved, a balance that carries on.
    """
    lake = run.lake
    chosen = lake.catalog.ordered(tables)
    require_writable(lake, chosen)
    consequences = Consequences(lake, chosen)
    wanted = _with_history(lake, consequences.before, chosen, days)
    for table in chosen:
        behind = consequences.left_behind(table, wanted[table])
        for attempts in _commits(run, table, sorted(wanted[table] | behind)):
            consequences.note(table, attempts)
            yield attempts


def _commits(run: Run, table: AnyTable, days: Sequence[date]) -> Iterator[list[Attempt]]:
    if isinstance(table.declaration, Frozen):
        return publish_frozen(run, table, days)
    if isinstance(table.declaration, Generated):
        return _generate(run, table, days)
    if not isinstance(table.declaration, Source):
        return transform(run, table, days)
    if isinstance(table.declaration, SourceFiles):
        intakes = receive_files(run, table, days)
    else:
        intakes = (take_snapshots if table.is_snapshot else extract_days)(run, table, days)
    return (publish_intake(run, table, intake) for intake in intakes)


def _generate(run: Run, table: AnyTable, days: Sequence[date]) -> Iterator[list[Attempt]]:
    """Build the whole table once, and record that outcome for every day."""
    (built,) = next(transform(run, table, days[-1:]))
    yield [built]

    def record(transaction: Transaction, others: Sequence[date]) -> list[Attempt]:
        return transaction.commit([replace(built, day=day) for day in others])

    if days[:-1]:
        yield publish(run, table, days[:-1], record)


def _with_history(
    lake: Lake, planner: Planner, tables: Sequence[AnyTable], days: Sequence[date]
) -> dict[AnyTable, set[date]]:
    """Add the earlier days that a running balance needs and that were never loaded."""
    wanted = {table: set(days) for table in tables}
    summed = {r.table for t in tables for r in t.inputs if r.reading is Reading.HISTORY}
    if not summed.intersection(tables):
        return wanted
    earlier = span(lake.settings.start_date, days[0])
    for table in reversed(tables):
        if table in summed:
            # A company that has just joined lacks days that the table itself has.
            feeding = [r.table for r in table.inputs if r.reading is Reading.SAME_DAY]
            wanted[table] |= {
                day
                for day in earlier
                for t in (table, *feeding)
                if t in wanted and t.is_active(day) and day not in planner.outlines(t)
            }
        for read in table.inputs:
            if read.table in wanted and read.reading is Reading.SAME_DAY:
                wanted[read.table] |= wanted[table]
    return wanted
