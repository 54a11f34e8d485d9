"""Asks a source, in one scan, for everything that an extraction is checked against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from lavoro_lake.model.sources import Key
from lavoro_lake.model.table import AnyTable
from lavoro_lake.sources.database.connection import TransientError
from lavoro_lake.sources.database.day_column import DayColumn, format_samples
from lavoro_lake.sources.database.selection import RowCount, Selection

_HALF_A_CENTAVO = Decimal("0.005")


@dataclass(frozen=True)
class AskedDays:
    column: DayColumn
    stored: sa.ColumnElement[Any]  # The same column, before its blanks are filled in.
    first: date | None
    last: date
    today: date

    @property
    def conditions(self) -> list[Any]:
        return self.column.between(self.first, self.last)


@dataclass(frozen=True)
class SourceTotals:
    count: int  # Of the rows that were asked for, as is the amount.
    amount: Decimal | None
    undated: int
    future_rows: int
    greatest: Mapping[str, Any]  # Of the date column's `format_samples`.

    @classmethod
    def of_all(cls, parts: Sequence["SourceTotals"]) -> "SourceTotals":
        amounts = [part.amount for part in parts if part.amount is not None]
        samples = [pair for part in parts for pair in part.greatest.items() if pair[1] is not None]
        # SQLite mixes types in a column, and sorts its texts last.
        greatest = dict(sorted(samples, key=lambda pair: (isinstance(pair[1], str), pair[1])))
        return cls(
            sum(part.count for part in parts),
            sum(amounts, Decimal(0)) if amounts else None,
            sum(part.undated for part in parts),
            sum(part.future_rows for part in parts),
            {"latest": None, "iso": None, "other": None} | greatest,
        )

    def require_same(
        self, table: AnyTable, name: str, count: int, amount: Decimal, kind: pa.DataType | None
    ) -> None:
        """Require the source's own totals to be those of the rows that it sent."""
        if self.count != count:
            differs = f"counts {self.count} rows in {name} and sent {count}"
        elif self.amount is not None and not _same_sum(amount, self.amount, kind):
            differs = f"sums {self.amount:.2f} in {name} and sent {amount:.2f}"
        else:
            return
        raise TransientError(
            f"The database of {table.owner.name} {differs}. If its rows were changing, run the "
            "command again. If an item has two live headers, correct that in the ERP."
        )


def read_totals(
    connection: sa.Connection,
    table: AnyTable,
    selection: Selection,
    days: AskedDays | None,
    kind: pa.DataType | None,
) -> SourceTotals:
    """Sum the amount too, if it has the `kind` in which its numbers came."""
    ((_, totals),) = read_totals_by(connection, table, selection, days, kind, [])
    return totals


def read_totals_by(
    connection: sa.Connection,
    table: AnyTable,
    selection: Selection,
    days: AskedDays | None,
    kind: pa.DataType | None,
    keys: Sequence[Any],
) -> list[tuple[Key, SourceTotals]]:
    """With keys, read the whole table, and count the rows with a blank date as asked for."""
    one = sa.literal_column("1", sa.Integer)
    by = {f"key_{n}": key for n, key in enumerate(keys)}
    counted: dict[str, Any] = {"asked": one}
    summed, samples, where = {}, {}, []
    if kind is not None:
        column = selection.columns[table.declaration.amount]
        summed["amount"] = _widened(column, kind, connection.dialect.name)
    if days:
        asked = sa.and_(*days.conditions)
        asked = asked | days.column.is_blank if keys else asked
        (undated,), (future,) = days.column.undated(days.today), days.column.after(days.today)
        tests = {"asked": asked, "undated": undated, "future": future}
        counted = {name: sa.case((test, one)) for name, test in tests.items()}
        summed = {name: sa.case((asked, value)) for name, value in summed.items()}
        samples = format_samples(days.stored, days.column.is_text)
        # Any row of a text may spell its date in another way. Other types leave an index usable.
        where = [] if days.column.is_text or keys else [sa.or_(*tests.values())]
    rows = selection.counted_rows(by | counted | summed | samples, *where).c
    aggregates: dict[str, Any] = {name: RowCount(rows[name]) for name in counted}
    aggregates |= {name: sa.func.sum(rows[name], type_=sa.types.NullType()) for name in summed}
    aggregates |= {name: sa.func.max(rows[name], type_=sa.types.NullType()) for name in samples}
    groups = [rows[name] for name in by]
    statement = sa.select(*groups, *aggregates.values()).group_by(*groups)

    def totals(values: Sequence[Any]) -> SourceTotals:
        found = dict(zip(aggregates, values, strict=True))
        return SourceTotals(
            found["asked"],
            Decimal(found["amount"] or 0) if summed else None,
            found.get("undated", 0),
            found.get("future", 0),
            {name: found[name] for name in samples},
        )

    found = connection.execute(statement.add_cte(*selection.preamble)).all()
    return [(tuple(row[: len(by)]), totals(row[len(by) :])) for row in found]


def _widened(column: sa.ColumnElement[Any], kind: pa.DataType, database: str) -> Any:
    """Cast to a wide type before summing. Otherwise an INT overflows and a REAL loses cents."""
    if pa.types.is_integer(kind):
        return sa.cast(column, sa.DECIMAL(38, 0))
    if pa.types.is_floating(kind):
        # PostgreSQL sends a float as text, so 0.1 in a REAL arrives as exactly 0.1.
        return sa.cast(sa.cast(column, sa.Text) if database == "postgresql" else column, sa.Double)
    return column


def _same_sum(ours: Decimal, theirs: Decimal, kind: pa.DataType) -> bool:
    if not ours.is_finite() or not theirs.is_finite():
        return ours.is_finite() == theirs.is_finite()  # Silver rejects the NaN or infinite row.
    # A sum of floats depends on the order of the rows.
    drift = abs(ours) * Decimal("1e-11") if pa.types.is_floating(kind) else 0
    return abs(ours - theirs) <= max(_HALF_A_CENTAVO, drift)
