"""Extracts rows from a database into a temporary file, and checks them against its own totals."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.days import day_of, now
from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.sources.database.blank_days import with_blanks_filled
from lavoro_lake.sources.database.connection import (
    Database,
    explain_odd_values,
    stream,
)
from lavoro_lake.sources.database.day_column import DayColumn, day_column, likely_day_column
from lavoro_lake.sources.database.layout import reflect, reflected
from lavoro_lake.sources.database.postgresql import with_exact_columns
from lavoro_lake.sources.database.selection import Selection, select_query, select_table
from lavoro_lake.sources.database.spool import Spool
from lavoro_lake.sources.database.text_numbers import TextNumbers
from lavoro_lake.sources.database.totals import AskedDays, SourceTotals, read_totals
from lavoro_lake.sources.typed_values import ARROW_TYPES, read_as, unreadable
from lavoro_lake.warehouse.arrow_types import type_of_arrow

_BATCH_CELLS = 250_000
_LARGEST_SUM = 1e29
_PLACEHOLDER_TYPES = {
    sa.Boolean: ARROW_TYPES["BOOL"],
    sa.Integer: ARROW_TYPES["INT64"],
    sa.Float: ARROW_TYPES["FLOAT64"],
    sa.Numeric: ARROW_TYPES["NUMERIC"],
    sa.Date: ARROW_TYPES["DATE"],
}


@dataclass(frozen=True)
class Extraction:
    """What a source sent. It lives in the spool folder until bronze has written it."""

    table: AnyTable
    timezone: str
    name: str
    started_at: datetime
    sent: pa.Schema
    parts: Iterable[pa.Table] = ()
    count: int = 0
    undated: int = 0  # Rows of the whole source that belong to no day.
    future_rows: int = 0  # Those dated after today, if they were counted.
    # By bronze name: whether the database declares the column nullable. Empty for a query.
    nullable: Mapping[str, bool] = field(default_factory=dict)
    # The columns that had a value. For any other column, the type in `sent` is a placeholder.
    observed: frozenset[str] = frozenset()
    # By bronze name: the type in the database's own words, such as NUMERIC(15, 2).
    source_types: Mapping[str, str] = field(default_factory=dict)
    table_absent: bool = False  # The database lacks the table, which is not required.
    text_numbers: TextNumbers | None = None

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows as a file's reader does: as sent, with typed values and anomalies."""
        position, size = 1, 0.0
        yield self._conform(pa.RecordBatch.from_pylist([], schema=self.sent), {}, position)
        with explain_odd_values(self.table.owner):
            for part in self.parts:
                for batch in part.to_batches():
                    numbers = self.text_numbers.read(batch) if self.text_numbers else {}
                    sent = batch.select(self.sent.names).cast(self.sent)
                    rows = self._conform(sent, numbers, position)
                    size = self._add_amounts(size, rows)
                    yield rows
                    position += batch.num_rows

    def _add_amounts(self, size: float, rows: pa.RecordBatch) -> float:
        """Refuse amounts whose sum no warehouse can record. It would stop the whole run."""
        amount = self.table.declaration.amount or ""
        names = (audit.typed_column_of(amount), amount)
        if name := next((name for name in names if name in rows.schema.names), None):
            size += pc.sum(pc.abs(rows[name].cast(pa.float64(), safe=False))).as_py() or 0
        if _LARGEST_SUM <= size < math.inf:
            raise SourceError(
                f"The source of {self.table.owner.name} sent amounts in {self.name}.{amount} "
                "that add up to more than 29 digits. Correct them there."
            )
        return size

    def _conform(
        self, batch: pa.RecordBatch, numbers: Mapping[str, pa.Array], position: int
    ) -> pa.RecordBatch:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        anomaly = value = pa.nulls(batch.num_rows, pa.string())
        for name, kind in self.table.declaration.types.items():
            if name not in columns or type_of_arrow(columns[name].type) == kind:
                continue
            reading = columns[audit.typed_column_of(name)] = read_as(
                numbers.get(name, columns[name]), kind, self.timezone
            )
            failed = pc.and_(unreadable(columns[name], reading), anomaly.is_null())
            if failed.true_count:
                anomaly = pc.if_else(failed, f"{name.upper()}_ILEGIVEL", anomaly)
                value = pc.if_else(failed, read_as(columns[name], "STRING", self.timezone), value)
        rows = pa.array(range(position, position + batch.num_rows), pa.int64())
        return pa.record_batch(
            columns | {audit.ROW: rows, audit.ANOMALY: anomaly, audit.ANOMALY_VALUE: value}
        )


class _OtherFormatError(Exception):
    """The source's totals show that its dates may not be in the format that was guessed."""


def extract(
    database: Database,
    table: AnyTable,
    query: str | None,
    days: tuple[date | None, date] | None,
    timezone: str,
    spool: Path,
    count_future: bool = False,
) -> Extraction:
    """Read the given days, or with none a snapshot of everything: the rows and their totals."""
    source = table.declaration
    with database.connect() as connection:
        started_at = now()
        empty = Extraction(table, timezone, source.name, started_at, _schema(table, {}, []))
        selection = select(connection, table, query)
        if selection is None:
            return replace(empty, table_absent=True)
        if not days:
            return _read(connection, empty, selection, None, spool)

        amount = selection.columns.get(source.amount or "")
        declared = pa.null() if amount is None else _placeholder_type(amount)
        kind = declared if _is_number(declared) else None

        def read(day: DayColumn, is_guess: bool) -> Extraction:
            today = day_of(started_at, timezone)
            asked = AskedDays(day, selection.columns[source.day], *days, today)
            filled, asked, totals = with_blanks_filled(
                connection, table, selection, asked, kind, timezone
            )
            found = _read(connection, empty, filled, asked, spool, is_guess, totals)
            return found if count_future else replace(found, future_rows=0)

        if likely := likely_day_column(connection, selection, source.day, timezone):
            with suppress(_OtherFormatError):
                return read(likely, is_guess=True)
        return read(day_column(connection, selection, source.day, timezone), is_guess=False)


def select(connection: sa.Connection, table: AnyTable, query: str | None) -> Selection | None:
    if query is None:
        selection = select_table(table, reflect(connection, table.owner.db_schema))
    else:
        selection = select_query(table, connection, query)
    if selection and connection.dialect.name == "postgresql":
        return with_exact_columns(connection, selection, table.declaration.types)
    if selection and connection.dialect.name == "mssql":
        # It plans a correlated subquery as a join, where the others would run it for each row.
        groups = [replace(each, is_correlated=True) for each in selection.groups]
        return replace(selection, groups=groups)
    return selection


def _read(
    connection: sa.Connection,
    empty: Extraction,
    selection: Selection,
    days: AskedDays | None,
    spool: Path,
    is_guess: bool = False,
    totals: SourceTotals | None = None,
) -> Extraction:
    table, source = empty.table, empty.table.declaration
    names = bronze_names(selection.columns)
    parts, text_numbers = Spool(spool), TextNumbers(table, selection)
    schemas, count, amount = [], 0, Decimal(0)
    size = max(1000, _BATCH_CELLS // len(names))
    for rows in stream(connection, selection.rows(*(days.conditions if days else ())), size):
        part = text_numbers.as_table(names, rows)
        parts.add(part)
        schemas.append(part.schema)
        count += part.num_rows
        if source.amount in names and _is_number(part[source.amount].type):
            amount += Decimal(pc.sum(part[source.amount]).as_py() or 0)
    sent = _schema(table, dict(zip(names, selection.columns.values(), strict=True)), schemas)
    kind = sent.field(source.amount).type if source.amount in names else pa.null()
    summed = kind if count and _is_number(kind) else None
    # Totals that were read before the rows went by the column's type, which a query does not give.
    if totals is None or (count and (totals.amount is None) != (summed is None)):
        totals = read_totals(connection, table, selection, days, summed)
    if days and is_guess and not _confirms(totals.greatest, days.column, empty):
        raise _OtherFormatError
    totals.require_same(table, selection.name, count, amount, summed)
    text_numbers.detect(connection)
    renamed = dict(zip(selection.columns, names, strict=True))
    return replace(
        empty,
        name=selection.name,
        sent=sent,
        parts=parts,
        count=count,
        undated=totals.undated,
        future_rows=totals.future_rows,
        nullable={renamed[name]: allowed for name, allowed in selection.nullable.items()},
        observed=frozenset(names).intersection(
            f.name for seen in schemas for f in seen if f.type != pa.null()
        ),
        text_numbers=text_numbers,
        source_types={
            renamed[name]: spelled
            for name, column in selection.columns.items()
            if (spelled := reflected(column).get("type"))
        },
    )


def _confirms(greatest: Mapping[str, Any], guess: DayColumn, empty: Extraction) -> bool:
    if greatest["latest"] is None:
        # With no date every format selects the same rows, unless blank dates were filled in.
        return not empty.table.declaration.blank_days
    return guess.agrees_with(greatest, empty.timezone)


def bronze_names(originals: Iterable[str]) -> list[str]:
    """Keep the source's names, except where a warehouse would refuse or confuse them."""
    taken = set(audit.BRONZE)
    names = []
    for original in originals:
        name = re.sub(r"\W|^(?=\d)", "_", original, flags=re.ASCII)
        while name.lower() in taken or name.lower().startswith(audit.TYPED_PREFIX):
            name = f"origem_{name}"
        taken.add(name.lower())
        names.append(name)
    return names


def _schema(table: AnyTable, columns: Mapping[str, Any], schemas: list[pa.Schema]) -> pa.Schema:
    """Find for each column the one type that holds what every batch brought."""
    declared = table.declaration.types
    fields = []
    for name in columns or declared:
        seen = [pa.schema([schema.field(name)]) for schema in schemas]
        try:
            kind = pa.unify_schemas(seen, promote_options="permissive")[0].type if seen else None
        except pa.ArrowException:
            kind = pa.string()
        if kind is None or pa.types.is_null(kind):
            # A warehouse cannot load a column of no type, and an empty file is never loaded.
            placeholder = _placeholder_type(columns[name]) if seen else pa.null()
            kind = ARROW_TYPES[declared[name]] if name in declared else placeholder
        elif pa.types.is_decimal(kind) and type_of_arrow(kind):
            kind = pa.decimal128(29 + kind.scale, kind.scale)
        fields.append((name, kind))
    return pa.schema(fields)


def _placeholder_type(column: sa.ColumnElement[Any]) -> pa.DataType:
    """Choose a type for a column that brought only NULLs, so that later values fit in it."""
    kind = reflected(column).get("kind")
    return next(
        (arrow for sql, arrow in _PLACEHOLDER_TYPES.items() if isinstance(kind, sql)), pa.string()
    )


def _is_number(kind: pa.DataType) -> bool:
    return type_of_arrow(kind) in {"INT64", "FLOAT64", "NUMERIC"}
