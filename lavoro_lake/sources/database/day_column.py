"""Builds conditions on a source's date column, in the format in which it stores dates."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

import sqlalchemy as sa

from lavoro_lake.model.days import FAR_FUTURE, ONE_DAY, start_of
from lavoro_lake.model.errors import SourceError
from lavoro_lake.sources.database.layout import reflected
from lavoro_lake.sources.database.postgresql import FarDate
from lavoro_lake.sources.database.selection import Selection

# ERPs write "no date" as blanks, zeros, 1753-01-01 or 1899-12-30.
EARLIEST = date(1900, 1, 2)
_ISO = r"\d{4}-\d\d-\d\d"
_COMPACT = r"(19|2\d|99)\d\d[019]\d[0-39]\d *"
_COMPACT_LENGTH = 8


@dataclass(frozen=True)
class DayColumn:
    column: sa.ColumnElement[Any]
    bound: Callable[[date], object]  # The value at which a day begins.
    # Text with a time may carry an offset that moves the row to the day before or after.
    margin: timedelta = timedelta(0)

    @property
    def is_text(self) -> bool:
        return isinstance(self.bound(EARLIEST), str)

    def agrees_with(self, greatest: Mapping[str, Any], timezone: str) -> bool:
        """Tell whether the greatest values of `format_samples` show this format and no other."""
        found = _in_format_of(_best_sample(greatest), self.column, timezone)
        return (
            found is not None and not _has_two_formats(greatest) and found._format == self._format
        )

    @property
    def _format(self) -> tuple[object, timedelta]:
        return self.bound(EARLIEST), self.margin

    def between(self, first: date | None, last: date) -> list[Any]:
        """Select whole days; with no `first`, from the beginning of time."""
        return [
            self.column >= self.bound(first - self.margin if first else EARLIEST),
            self.column < self.bound(last + ONE_DAY + self.margin),
        ]

    def is_between(self, day: date, first: date | None, last: date) -> bool:
        """Tell whether `between` selects a row of this day."""
        return (first - self.margin if first else EARLIEST) <= day <= last + self.margin

    def after(self, day: date) -> list[Any]:
        return [self.column >= self.bound(day + ONE_DAY + self.margin)]

    @property
    def is_blank(self) -> sa.ColumnElement[bool]:
        return self.column.is_(None) | (self.column < self.bound(EARLIEST))

    def undated(self, today: date) -> list[Any]:
        return [self.is_blank | (self.column >= self.bound(today + FAR_FUTURE))]


def day_column(
    connection: sa.Connection, selection: Selection, name: str, timezone: str
) -> DayColumn:
    """Detect the date format from the whole column. A wrong one would silently select nothing."""
    column = selection.columns[name]
    found = {"latest": connection.scalar(selection.totals(sa.func.max(column)))}
    if isinstance(found["latest"], str) and not isinstance(found["latest"], FarDate):
        spellings = format_samples(column, is_text=True)
        latest = selection.totals(*map(sa.func.max, spellings.values()))
        found = dict(zip(spellings, connection.execute(latest).one(), strict=True))
    if _has_two_formats(found):  # A range would miss one of them.
        raise SourceError(
            f"{selection.name}.{name} spells its dates in two ways, as in {found['iso']!r} and "
            f"{found['other']!r}. Correct the rows, or convert the column in a query."
        )
    if day := _in_format_of(_best_sample(found), column, timezone):
        return day
    raise SourceError(
        f"{selection.name}.{name} holds {_best_sample(found)!r}, which does not sort as a date. "
        "Use a column of dates, timestamps, YYYYMMDD or YYYY-MM-DD, or convert it in a query."
    )


def likely_day_column(
    connection: sa.Connection, selection: Selection, name: str, timezone: str
) -> DayColumn | None:
    """Guess the format with no scan, from the column's type or its first date. Check it later."""
    column = selection.columns[name]
    # SQLite stores any value in a column of any type.
    kind = None if connection.dialect.name == "sqlite" else reflected(column).get("kind")

    def first(*conditions: Any) -> object:
        return connection.scalar(selection.totals(column, where=conditions).limit(1))

    sample: object
    if isinstance(kind, sa.Date):
        sample = EARLIEST
    elif isinstance(kind, sa.DateTime):
        has_zone = kind.timezone or reflected(column)["type"].startswith("DATETIMEOFFSET")
        sample = start_of(EARLIEST, timezone) if has_zone else datetime.combine(EARLIEST, time.min)
    elif isinstance(kind, sa.String) and kind.length == _COMPACT_LENGTH:
        sample = f"{EARLIEST:%Y%m%d}"
    else:
        sample = first(column.is_not(None))
        if type(sample) is str and not sample.startswith(("19", "20")):
            sample = first(_is_in_our_centuries(column)) or sample
    return _in_format_of(sample, column, timezone)


def format_samples(column: sa.ColumnElement[Any], is_text: bool) -> dict[str, Any]:
    """Give the expressions whose greatest values show the column's format."""
    if not is_text:
        return {"latest": column}
    dashed, years = column.like(sa.literal_column("'____-__-__%'")), _is_in_our_centuries(column)
    return {
        "latest": column,
        "iso": sa.case((years & dashed, column)),
        "other": sa.case((years & ~dashed, column)),
    }


def _has_two_formats(greatest: Mapping[str, Any]) -> bool:
    return bool(greatest.get("iso") and re.fullmatch(_COMPACT, greatest["other"] or ""))


def _best_sample(greatest: Mapping[str, Any]) -> object:
    return greatest.get("iso") or greatest.get("other") or greatest["latest"]


def _in_format_of(sample: object, column: sa.ColumnElement[Any], timezone: str) -> DayColumn | None:
    match sample.nearest if isinstance(sample, FarDate) else sample:
        case datetime(tzinfo=None):
            return DayColumn(column, lambda day: datetime.combine(day, time.min))
        case datetime():
            return DayColumn(column, lambda day: start_of(day, timezone))
        case date():
            return DayColumn(column, lambda day: day)
        case None:
            # With no date at all there is nothing to compare with, and every row is undated.
            return DayColumn(sa.cast(sa.null(), sa.Integer), lambda day: 0)
        case str(text) if re.match(_ISO, text):
            return DayColumn(column, date.isoformat, ONE_DAY * (len(text.strip()) > 10))
        case str(text) if re.fullmatch(f"{_COMPACT}|[0 ]*", text):
            return DayColumn(column, lambda day: f"{day:%Y%m%d}")
        case _ if re.fullmatch(r"\d{8}|0", str(sample)) and not isinstance(sample, str):
            return DayColumn(column, lambda day: int(f"{day:%Y%m%d}"))
    return None


def _is_in_our_centuries(column: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    # Written out, since HANA cannot tell the type of a parameter inside an aggregate.
    return (column >= sa.literal_column("'1900'")) & (column < sa.literal_column("'2100'"))
