"""Streams gold into scratch Parquet files, so that the warehouse is let go before slower work."""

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

from lavoro_lake.model.contract import MONEY
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.errors import UsageError, WarehouseError
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.export import publication
from lavoro_lake.pipeline.export.publication import Standing
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.quality.visibility import visible_columns
from lavoro_lake.records.attempt import States
from lavoro_lake.records.differences import open_differences
from lavoro_lake.warehouse.interface import Session

log = logging.getLogger(__name__)

METADATA_KEY = "lavoro.avisos"
_TRIES = 3


@dataclass(frozen=True)
class Request:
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
    standings: Sequence[Standing]

    @property
    def schema(self) -> pa.Schema:
        return pq.read_schema(self.file)

    def batches(self) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.file) as file:
            yield from file.iter_batches(10_000)


def spool(lake: Lake, request: Request, folder: Path) -> list[Spooled]:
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
    def __init__(self, lake: Lake, session: Session, request: Request) -> None:
        self._lake = lake
        self._session = session
        self._request = request
        upstream = lake.catalog.with_upstream(request.tables)
        self._states = self._read_states(upstream)
        self._differing: dict[TableId, set[date]] = {}
        for each in open_differences(lake.control, session, [table.id for table in upstream]):
            self._differing.setdefault(each.table, set()).add(each.day)

    def copy(self, table: AnyTable, name: str, file: Path) -> Spooled:
        """Copy a table, again if a run published meanwhile: BigQuery does not keep it waiting."""
        # A view's rows change when the tables under it do.
        watched = [t for t in self._lake.catalog.with_upstream([table]) if t.company is None]
        for _ in range(_TRIES):
            days = self._days(table)
            settings = self._lake.settings
            planner = Planner(settings, self._states)
            standings = [
                publication.standing_of(planner, table, day, self._differing, settings.timezone)
                for day in days
            ]
            rows = self._write(table, days, standings, file)
            after = self._read_states(watched)
            if all(after.get(t.id, {}) == self._states.get(t.id, {}) for t in watched):
                return Spooled(table, name, None if rows is None else file, rows or 0, standings)
            self._states = self._read_states(self._lake.catalog.with_upstream(self._request.tables))
        raise WarehouseError(
            f"{table.id} was published again each time that it was read, so its rows and the "
            "state of its days might disagree. Export it when the run ends."
        )

    def _read_states(self, tables: Sequence[AnyTable]) -> States:
        return self._lake.control.states(self._session, {table.id for table in tables})

    def _days(self, table: AnyTable) -> list[date]:
        known = sorted(self._states.get(table.id, ()))
        first, today = self._request.first, self._lake.today()
        last = self._request.last or max(first, today if today in known else today - ONE_DAY)
        if publication.is_exported_whole(table):
            # It shows the present, so its latest day counts, and a day that it skipped does not.
            return [day for day in known if first <= day <= last or day == known[-1]] or [last]
        return span(first, last)

    def _write(
        self, table: AnyTable, days: Sequence[date], standings: Sequence[Standing], file: Path
    ) -> int | None:
        relation = self._lake.relation(table)
        stored = {name.lower() for name in self._session.columns(relation) or ()}
        if not stored:
            return None
        columns = [name for name in visible_columns(table) if name.lower() in stored]
        day = None if publication.is_exported_whole(table) else table.day_column
        order = dict.fromkeys([day, *table.declaration.key, "data_inicio_vigencia"])
        query = self._lake.control.sql(
            "export",
            relation=relation,
            columns=columns,
            day=day,
            first=days[0],
            last=days[-1],
            order=[name for name in order if name in columns and self._request.is_sorted],
        )
        batches = self._session.stream(query)
        first = next(batches)
        schema = _schema(table, first.schema, standings)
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


def _schema(table: AnyTable, found: pa.Schema, standings: Sequence[Standing]) -> pa.Schema:
    """Give money two decimals: BigQuery sends every NUMERIC with nine."""
    types = {
        field.name: pa.decimal128(31, 2)
        if table.shown_columns[field.name].type == MONEY
        else field.type
        for field in found
    }
    notices = json.dumps(publication.notices(standings), ensure_ascii=False)
    return pa.schema(types, metadata={METADATA_KEY: notices})
