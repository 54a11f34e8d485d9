"""Fills in the date of the rows that have none, in a source that declares how."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from lavoro_lake.model.days import FAR_FUTURE, day_of, now
from lavoro_lake.model.table import AnyTable
from lavoro_lake.sources.database.day_column import EARLIEST, DayColumn, day_column
from lavoro_lake.sources.database.selection import Selection
from lavoro_lake.sources.database.totals import AskedDays, SourceTotals, read_totals_by
from lavoro_lake.sources.typed_values import read_as


def dated(
    connection: sa.Connection, table: AnyTable, selection: Selection, timezone: str
) -> tuple[Selection, DayColumn]:
    """Return the selection and its date column. With no blank date, both are the database's own."""
    day = day_column(connection, selection, table.declaration.day, timezone)
    today = day_of(now(), timezone)
    asked = AskedDays(day, day.column, today, today, today)
    selection, asked, _ = with_blanks_filled(connection, table, selection, asked, None, timezone)
    return selection, asked.column


def with_blanks_filled(
    connection: sa.Connection,
    table: AnyTable,
    selection: Selection,
    asked: AskedDays,
    kind: pa.DataType | None,
    timezone: str,
) -> tuple[Selection, AskedDays, SourceTotals | None]:
    """The scan that finds the blanks also gives the totals, with the amount summed as `kind`."""
    source, day = table.declaration, asked.column
    if not source.blank_days or day.column is not selection.columns[source.day]:
        return selection, asked, None
    keys = [selection.columns[name] for name in source.blank_days.columns]
    flag = sa.case((day.is_blank, sa.literal_column("1")), else_=sa.literal_column("0"))
    groups = read_totals_by(connection, table, selection, asked, kind, [flag, *keys])
    blank = {key[1:]: totals for key, totals in groups if key[0]}
    others = {key[1:]: totals for key, totals in groups if not key[0]}
    latest = {
        key: found
        for key, totals in (others.items() if blank else ())
        if (found := read_as(pa.array([totals.greatest["latest"]]), "DATE", timezone)[0].as_py())
    }
    days = source.blank_days.days(list(blank), latest, table.options) if blank else {}
    moved = (_on_day(totals, days.get(key), asked) for key, totals in blank.items())
    totals = SourceTotals.of_all([*others.values(), *moved])
    if not days:
        return selection, asked, totals
    steps = [
        (sa.and_(day.is_blank, *map(_equals, keys, key)), _written(day.bound(given)))
        for key, given in days.items()
    ]
    filled = sa.type_coerce(sa.case(*steps, else_=day.column), sa.types.NullType())
    selection = replace(selection, columns={**selection.columns, source.day: filled})
    return selection, replace(asked, column=replace(day, column=filled)), totals


def _on_day(blanks: SourceTotals, day: date | None, asked: AskedDays) -> SourceTotals:
    """Give the totals of rows with a blank date, once they have this day."""
    if day and day >= EARLIEST:
        blanks = replace(
            blanks,
            undated=blanks.count * (day >= asked.today + FAR_FUTURE),
            future_rows=blanks.count * (day > asked.today + asked.column.margin),
        )
    if day and asked.column.is_between(day, asked.first, asked.last):
        return blanks
    return replace(blanks, count=0, amount=None if blanks.amount is None else Decimal(0))


def _equals(column: sa.ColumnElement[Any], value: object) -> sa.ColumnElement[bool]:
    return column.is_(None) if value is None else column == _written(value)


def _written(value: object) -> sa.ColumnElement[Any]:
    """HANA cannot tell the type of a parameter that a CASE returns."""
    return sa.literal(value, literal_execute=True)
