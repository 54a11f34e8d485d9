"""Streams gold into scratch Parquet files, so that the warehouse is closed before slower work."""

import itertools
import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lavoro_lake.lake import Lake
from lavoro_lake.model.contract import MONEY
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.errors import UsageError, WarehouseError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.export import publication
from lavoro_lake.quality.visibility import visible_columns
from lavoro_lake.records.attempt import States
from lavoro_lake.status.day_status import DayStatus
from lavoro_lake.status.lake_status import read_status
from lavoro_lake.warehouse.interface import Session

log = logging.getLogger(__name__)

METADATA_KEY = "lavoro.avisos"
_TRIES = 3


@dataclass(frozen=True)
class ExportRequest:
    tables: Sequence[AnyTable]
    first: date
    last: date | None = None  # By default yesterday, or today if it has been loaded.
    is_sorted: bool = False
    most_rows: int | None = None  # What a sheet holds.


@dataclass(frozen=True)
class Spooled:
    table: AnyTable
    name: str  # Its name in the export.
    file: Path | None  # None if the warehouse has no such table yet.
    rows: int
    statuses: Sequence[DayStatus]

    @property
    def schema(self) -> pa.Schema:
        return pq.read_schema(self.file)

    def batches(self) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.file) as file:
            yield from file.iter_batches(10_000)


def spool(lake: Lake, request: ExportRequest, folder: Path) -> list[Spooled]:
    taken = Counter([publication.NAME, *(table.id.name for table in request.tables)])
    found = []
    with lake.warehouse.reader() as session:
        copier = _Copier(lake, session, request)
        for table in request.tables:
            _, project, name = table.id
            name = name if taken[name] == 1 else f"{project}_{name}"
            log.info("Reading %s.", table.id)
            found.append(copier.copy(table, name, folder / f"{table.id}.parquet"))
    return found


class _Copier:
    def __init__(self, lake: Lake, session: Session, request: ExportRequest) -> None:
        self._lake = lake
        self._session = session
        self._request = request
        self._read()

    def copy(self, table: AnyTable, name: str, file: Path) -> Spooled:
        """Copy a table, again if a run published meanwhile: BigQuery does not keep it waiting."""
        # A view's rows change when the tables under it do.
        watched = [t for t in self._lake.catalog.with_upstream([table]) if t.company is None]
        for _ in range(_TRIES):
            days = self._days(table)
            statuses = [self._status.of(table.id, day) for day in days]
            rows = self._write(table, days, statuses, file)
            after = self._read_states(watched)
            if all(after.get(t.id, {}) == self._states.get(t.id, {}) for t in watched):
                return Spooled(table, name, None if rows is None else file, rows or 0, statuses)
            self._read()
        raise WarehouseError(
            f"{table.id} was published again each time that it was read, so its rows and the "
            "state of its days might disagree. Export it when the run ends."
        )

    def _read(self) -> None:
        """Read the status after the records, so that `copy` notices any commit since."""
        tables = self._request.tables
        gold = [
            table for table in self._lake.catalog.with_upstream(tables) if table.company is None
        ]
        self._states = self._read_states(gold)
        self._status = read_status(self._lake, self._session, [table.id for table in tables])

    def _read_states(self, tables: Sequence[AnyTable]) -> States:
        return self._lake.control.states(self._session, {table.id for table in tables})

    def _days(self, table: AnyTable) -> list[date]:
        known = sorted(self._states.get(table.id, ()))
        first, today = self._request.first, self._lake.today()
        last = self._request.last or max(first, today if today in known else today - ONE_DAY)
        if table.days_ahead and not _is_exported_whole(table):
            until = self._request.last or date.max
            ahead = [day for day in known if max(first, today) <= day <= until]
            return [*span(first, min(last, today - ONE_DAY)), *ahead] or [last]
        if _is_exported_whole(table):
            # It shows the present, so its latest day counts, and a day that it skipped does not.
            return [day for day in known if first <= day <= last or day == known[-1]] or [last]
        return span(first, last)

    def _write(
        self, table: AnyTable, days: Sequence[date], statuses: Sequence[DayStatus], file: Path
    ) -> int | None:
        relation = self._lake.relation(table)
        stored = {name.lower() for name in self._session.columns(relation) or ()}
        if not stored:
            return None
        columns = [name for name in visible_columns(table) if name.lower() in stored]
        day = None if _is_exported_whole(table) else table.day_column
        order = dict.fromkeys([day, *table.declaration.key, "data_inicio_vigencia"])
        query = self._lake.control.sql(
            "operations/export/export",
            relation=relation,
            columns=columns,
            day=day,
            first=days[0],
            last=days[-1],
            order=[name for name in order if name in columns and self._request.is_sorted],
        )
        batches = self._session.stream(query)
        first = next(batches)
        schema = _schema(table, first.schema, statuses)
        rows = 0
        with pq.ParquetWriter(file, schema, compression="snappy") as writer:
            for batch in itertools.chain([first], batches):
                rows += batch.num_rows
                if self._request.most_rows and rows > self._request.most_rows:
                    raise UsageError(
                        f"{table.id} has more than the {self._request.most_rows:,} rows that a "
                        "sheet holds under its header. Export fewer days with --from and --to, or "
                        "export to .parquet or .duckdb."
                    )
                if batch.num_rows:
                    writer.write_batch(batch.cast(schema))
        return rows


def _is_exported_whole(table: AnyTable) -> bool:
    """A fact of any day may refer to any member of a dimension."""
    return bool(table.declaration.is_read_whole)


def _schema(table: AnyTable, found: pa.Schema, statuses: Sequence[DayStatus]) -> pa.Schema:
    """Give money two decimals: BigQuery sends every NUMERIC with nine."""
    types = {
        field.name: pa.decimal128(31, 2)
        if table.shown_columns[field.name].type == MONEY
        else field.type
        for field in found
    }
    notices = json.dumps(publication.notices(statuses), ensure_ascii=False)
    return pa.schema(types, metadata={METADATA_KEY: notices})
