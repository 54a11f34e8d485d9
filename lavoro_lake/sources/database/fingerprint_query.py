"""Has a database add up its own fingerprint, in SQL that each of the four kinds accepts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from lavoro_lake.model.days import ONE_DAY
from lavoro_lake.sources.connection import stream
from lavoro_lake.sources.day_column import DayColumn
from lavoro_lake.sources.extraction import as_array
from lavoro_lake.sources.fingerprint import Columns, Fingerprint, Group, Recipe
from lavoro_lake.sources.layout import reflected
from lavoro_lake.sources.readings import read_as
from lavoro_lake.sources.selection import RowCount, Selection, Statement

_BATCH_ROWS = 10_000
_Value = sa.ColumnElement[Any]


class NotSummableError(Exception):
    """A column of numbers holds something else, so its rows must be read one by one."""


@dataclass(frozen=True)
class Reader:
    """Reads stretches of consecutive days from one table or query."""

    selection: Selection
    day: DayColumn
    opening: date | None  # The day that also takes every earlier row.

    def holds_text(self, names: Collection[str]) -> bool:
        columns = (self.selection.columns[n] for n in names if n in self.selection.columns)
        return any(isinstance(reflected(c).get("kind"), sa.String | sa.Boolean) for c in columns)

    def rows(self, connection: sa.Connection, days: Sequence[date], into: Fingerprint) -> None:
        """Read the declared columns of every row."""
        names = [name for name in into.recipe.source.types if name in self.selection.columns]
        statement = self._select({name: self.selection.columns[name] for name in names}, days)
        for rows in stream(connection, statement.add_cte(*self.selection.preamble), _BATCH_ROWS):
            columns = dict(zip(names, map(as_array, zip(*rows, strict=True)), strict=True))
            found = self._days(into.recipe, columns, len(rows))
            # Text with a time is asked for with a margin, which belongs to other stretches.
            asked = pc.is_in(found, pa.array(days))
            into.add_rows(found.filter(asked), {n: v.filter(asked) for n, v in columns.items()})

    def totals(self, connection: sa.Connection, days: Sequence[date], into: Fingerprint) -> None:
        """Read aggregates only."""
        recipe, asked = into.recipe, set(days)
        statement, names = self.statement(recipe, days, connection.dialect.name)
        for rows in stream(connection, statement, _BATCH_ROWS):
            cells = dict(zip(names, zip(*rows, strict=True), strict=True))
            length = len(rows)
            sent = {name: as_array(v) for (role, name), v in cells.items() if role == "value"}
            if ("position", "") in cells:
                found = [days[position] for position in cells["position", ""]]
            else:
                found = self._days(recipe, sent, length).to_pylist()
            codes = [recipe.source.branch, *recipe.codes]
            keys = [recipe.code(sent, name, length).to_pylist() for name in codes]
            keys += [[*map(bool, cells.get(("filled", n), [0] * length))] for n in recipe.others]
            marks = recipe.instants(as_array(cells.get(("mark", ""), [None] * length)))
            for n, day in enumerate(found):
                if day in asked:
                    sums = {name: _sum(cells, name, n) for name in recipe.sums}
                    branch, *key = (column[n] for column in keys)
                    group = Group(int(cells["rows", ""][n]), sums, {}, marks[n])
                    into.add_group(day, branch, key, group)

    def statement(
        self, recipe: Recipe, days: Sequence[date], database: str
    ) -> tuple[Statement, list[tuple[str, str]]]:
        """Give the statement, and the role and the column of each thing that it returns."""
        columns = self.selection.columns
        grouped = [name for name in (recipe.source.branch, *recipe.codes) if name in columns]
        keys = self._day_key(recipe, days, database)
        keys |= {("value", name): columns[name] for name in grouped if name}
        keys |= {("filled", n): _filled(columns[n]) for n in recipe.others if n in columns}
        measures = {
            (part, name): value
            for name in recipe.sums
            if name in columns
            for part, value in _exact_parts(columns[name], database).items()
        }
        if recipe.mark and recipe.mark in columns:
            measures["mark", ""] = columns[recipe.mark]
        # Nested, since SQL Server and HANA cannot group by an expression that has parameters.
        rows = self._select(keys | measures, days).subquery("linhas")
        by, measured = list(rows.c)[: len(keys)], list(rows.c)[len(keys) :]
        total = sa.func.total if database == "sqlite" else sa.func.sum
        aggregates = [
            (sa.func.max if role == "mark" else total)(value, type_=sa.types.NullType())
            for (role, _), value in zip(measures, measured, strict=True)
        ]
        statement = sa.select(*by, *aggregates, RowCount()).group_by(*by)
        return statement.add_cte(*self.selection.preamble), [*keys, *measures, ("rows", "")]

    def _day_key(
        self, recipe: Recipe, days: Sequence[date], database: str
    ) -> dict[tuple[str, str], _Value]:
        """Group by the date as it is stored, unless its time would make each row a group."""
        column, name = self.day.column, recipe.source.day or ""
        if isinstance(self.day.bound(days[0]), datetime):
            ends = [column < self.day.bound(day + ONE_DAY) for day in days]
            steps: list[tuple[_Value, _Value]] = [
                (end, sa.literal_column(str(n))) for n, end in enumerate(ends)
            ]
            return {("position", ""): sa.case(*steps)}
        if self.day.margin:
            has_no_offset = column.like(sa.literal_column("'____-__-_____:__:__'"))
            cut = sa.func.substr if database == "sqlite" else sa.func.substring
            date_alone = cut(column, sa.literal_column("1"), sa.literal_column("10"))
            return {("value", name): sa.case((has_no_offset, date_alone), else_=column)}
        return {("value", name): column}

    def _select(self, values: Mapping[Any, _Value], days: Sequence[date]) -> Statement:
        labelled = [value.label(f"c{n}") for n, value in enumerate(values.values())]
        within = self.day.between(None if days[0] == self.opening else days[0], days[-1])
        selection = self.selection
        return (
            sa.select(*labelled).select_from(selection.joined).where(*selection.conditions, *within)
        )

    def _days(self, recipe: Recipe, columns: Columns, length: int) -> pa.Array:
        dates = recipe.reading(columns, recipe.source.day, length)
        days = read_as(dates, "DATE", recipe.timezone)
        return pc.if_else(pc.less(days, self.opening), self.opening, days) if self.opening else days


def _filled(column: _Value) -> _Value:
    is_text = isinstance(reflected(column).get("kind"), sa.String)
    text = column if is_text else sa.cast(column, sa.String(4000))
    filled = sa.func.rtrim(text) != sa.literal_column("''")
    return sa.case((filled, sa.literal_column("1")), else_=sa.literal_column("0"))


def _exact_parts(column: _Value, database: str) -> dict[str, _Value]:
    """Give what to add up so that the order of the rows cannot change the sum, as in floats."""
    if database == "sqlite":
        # It has no decimals. Whole numbers add up exactly, and what is left of each is small.
        whole = sa.cast(column, sa.Integer)
        return {"sum": whole, "rest": column.op("-")(whole)}
    # PostgreSQL would keep six digits of a REAL, and sends all that it spells.
    exact = sa.cast(column, sa.Text) if database == "postgresql" else column
    return {"sum": sa.cast(exact, sa.DECIMAL(38, 9))}


def _sum(cells: Mapping[tuple[str, str], Sequence[Any]], name: str, row: int) -> Decimal:
    parts = [cells[part, name][row] for part in ("sum", "rest") if (part, name) in cells]
    total = sum((Decimal(part or 0) for part in parts), Decimal(0))
    if not total.is_finite():
        raise NotSummableError
    return total
