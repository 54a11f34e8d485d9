"""Loads a history into the lake in LAVORO_HOME, with the clock set to the morning after LAST.

`past.py LAST` is that morning's `lavoro run`. `past.py FIRST LAST` leaves what a load on every
morning would have. Those loads would take hours, so each table is extracted once, and its rows are
written again as a load for each day.
"""

import sys
from collections.abc import Sequence
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import time_machine

from benchmarks.lakes import TIMEZONE
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.run import load
from lavoro_lake.lake import Lake, Run
from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.days import ONE_DAY, span, start_of
from lavoro_lake.model.sources import SourceTable
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.database_loads import take_snapshots
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.records.files.manifest import Load, new_id
from lavoro_lake.records.ledger import Tally

_CITY = "A1_MUN"


def main() -> None:
    first, last = date.fromisoformat(sys.argv[1]), date.fromisoformat(sys.argv[-1])
    lake = open_lake()
    with time_machine.travel(_morning_after(last)):
        if first < last:
            _load_history(Run(lake, "past"), span(first, last))
        elif not load(lake.catalog, list(lake.catalog.tables.values()), [last]):
            sys.exit(1)


def _morning_after(day: date) -> datetime:
    return start_of(day, TIMEZONE) + timedelta(days=1, hours=6)


def _load_history(run: Run, days: Sequence[date]) -> None:
    tables = run.lake.catalog.tables.values()
    sources = [table for table in tables if isinstance(table.declaration, SourceTable)]
    for table in (table for table in sources if table.is_snapshot):
        list(take_snapshots(run, table, days[-1:]))
        _repeat_snapshot(run.lake, table, days[:-1])
    for attempts in run_tables(run, tables, days):
        if bad := [attempt for attempt in attempts if not attempt.state.is_good]:
            sys.exit(f"{bad[0].table} {bad[0].day}: {bad[0].message}")
    for table in (table for table in sources if not table.is_snapshot):
        _split_by_day(run.lake, table, days[:-1])


def _repeat_snapshot(lake: Lake, table: AnyTable, days: Sequence[date]) -> None:
    (taken,) = lake.bronze.loads(table.id)
    rows = _rows_of(lake, table, taken)
    for day in days:
        changed = _with_column(rows, audit.DAY, day)
        if _CITY in rows.column_names:
            # One customer is elsewhere on each day, which gives the dimension a history.
            moves = pc.equal(rows[audit.ROW], 1 + day.toordinal() % len(rows))
            changed = _with_column(
                changed, _CITY, pc.if_else(moves, f"Cidade de {day}", rows[_CITY])
            )
        _write_load(lake, table, taken, day, changed, sum(taken.days.values(), Tally()))


def _split_by_day(lake: Lake, table: AnyTable, days: Sequence[date]) -> None:
    """Add the loads that the backfill would have replaced, had they come first."""
    for whole in lake.bronze.loads(table.id):
        rows = _rows_of(lake, table, whole)
        for day in whole.covered.intersection(days):
            own = rows.filter(pc.equal(rows[audit.DAY], day))
            _write_load(lake, table, whole, day, own, whole.days.get(day, Tally()))


def _rows_of(lake: Lake, table: AnyTable, load: Load) -> pa.Table:
    return pq.ParquetFile(lake.bronze.path(table.id, load.file)).read()


def _write_load(
    lake: Lake, table: AnyTable, like: Load, day: date, rows: pa.Table, tally: Tally
) -> None:
    instant = _morning_after(day)
    load_id = new_id(instant)
    file = f"load_date={day + ONE_DAY}/{load_id}.parquet"
    with lake.bronze.create(table.id, file) as sink:
        pq.write_table(
            _with_column(_with_column(rows, audit.LOAD_ID, load_id), audit.EXTRACTED_AT, instant),
            sink,
        )
    facts = {
        "load_id": load_id,
        "extracted_at": instant,
        "file": file,
        "size": lake.bronze.filesystem.size(lake.bronze.path(table.id, file)),
        "rows": len(rows),
        "days": {day: tally},
        "covers": (day, day),
    }
    lake.bronze.record(table.id, like.model_copy(update=facts))


def _with_column(rows: pa.Table, name: str, value: object) -> pa.Table:
    field = rows.schema.field(name)
    if not isinstance(value, pa.ChunkedArray):
        value = pa.repeat(pa.scalar(value, field.type), len(rows))
    return rows.set_column(rows.schema.get_field_index(name), field, value)


if __name__ == "__main__":
    main()
