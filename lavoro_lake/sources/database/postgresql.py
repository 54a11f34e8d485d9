"""Reads PostgreSQL's values without the changes that its driver would make to them.

Left alone, the driver rounds the numbers in JSON, takes a month for 30 days, sends money with the
server's currency sign, and raises on a date that Python cannot hold.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from lavoro_lake.sources.database.selection import NO_ROWS, Selection

# Types go by their number in pg_type, which is fixed. A domain is sent as its base type.
_MONEY, _MONEY_ARRAY, _TIME_WITH_ZONE = 790, 791, 1266
_JSON = {114, 3802}
_TEXT = {25, 1042, 1043}
_SENT_AS_TEXT = {*_JSON, _TIME_WITH_ZONE, 1186, 3908, 3910, 3912}  # Intervals, ranges of dates.
_SENT_AS_TEXT_ARRAY = {199, 3807, 1115, 1182, 1183, 1185, 1187, 1270, 3909, 3911, 3913}
_CALENDAR_CYCLE = 400  # Years after which the calendar repeats.


class FarDate(str):
    """A date before year 1 or after 9999, in PostgreSQL's words."""

    nearest: date  # A value of the column's type.


def prepare_connection(connection: sa.Connection) -> None:
    connection.exec_driver_sql("SET LOCAL intervalstyle = postgres")
    if connection.dialect.driver != "psycopg2":
        return
    extensions = connection.dialect.loaded_dbapi.extensions

    def register(stock: Any, is_usual: Any, read_unusual: Any) -> None:
        @lru_cache(maxsize=1024)  # Most rows repeat a few dates.
        def read(text: str | None, cursor: Any) -> object:
            if text is None or is_usual(text):
                return stock(text, cursor)
            return read_unusual(text, lambda other: stock(other, cursor))

        reader = extensions.new_type(stock.values, stock.name, read)
        extensions.register_type(reader, connection.connection.driver_connection)

    for stock in (extensions.PYDATE, extensions.PYDATETIME, extensions.PYDATETIMETZ):
        register(stock, re.compile(r"(?!0001|9999)\d{4}-[^B]*$|-?infinity").match, _far_date)
    register(extensions.PYTIME, lambda text: text < "24", lambda text, _: text)


def with_exact_columns(
    connection: sa.Connection, selection: Selection, declared: Mapping[str, str]
) -> Selection:
    """Have the server convert each column that the driver would change."""
    with connection.execute(selection.rows(NO_ROWS)) as empty:
        sent = dict(zip(selection.columns, (c[1] for c in empty.cursor.description), strict=True))
    columns = {
        name: _exact(column, sent[name], declared.get(name))
        for name, column in selection.columns.items()
    }
    texts = frozenset(name for name, kind in sent.items() if kind in _TEXT | _JSON)
    return replace(selection, columns=columns, texts=texts)


def _exact(
    column: sa.ColumnElement[Any], sent: object, declared: str | None
) -> sa.ColumnElement[Any]:
    if sent == _MONEY:
        return sa.cast(column, sa.Numeric)
    if sent == _MONEY_ARRAY:
        return sa.cast(column, sa.ARRAY(sa.Numeric))
    if sent in _JSON and declared:
        # A template that reads a JSON string wants it without its quotes.
        value = column.op("#>>", return_type=sa.Text)(sa.literal_column("'{}'"))
        if declared not in ("INT64", "NUMERIC", "FLOAT64"):
            return value
        # With four decimals, the point of a JSON number cannot pass for a thousands mark.
        is_number = sa.func.json_typeof(sa.cast(column, sa.JSON)) == sa.literal_column("'number'")
        padded = sa.cast(value, sa.Numeric) + sa.literal_column("0.0000")
        return sa.case((is_number, sa.cast(padded, sa.Text)), else_=value)
    if sent in _SENT_AS_TEXT and (sent, declared) != (_TIME_WITH_ZONE, "TIME"):
        return sa.cast(column, sa.Text)
    return sa.cast(column, sa.ARRAY(sa.Text)) if sent in _SENT_AS_TEXT_ARRAY else column


def _far_date(text: str, read: Any) -> object:
    """Read a date near or past Python's limits. In UTC it may be within them, as 0001-01-01 is."""
    digits, _, rest = text.removesuffix(" BC").partition("-")
    year = 1 - int(digits) if text.endswith("BC") else int(digits)
    like = 2000 + year % _CALENDAR_CYCLE
    value = read(f"{like}-{rest}")
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC)
    try:
        return value.replace(year=value.year + year - like)
    except ValueError:
        far = FarDate(text)
        far.nearest = value
        return far
