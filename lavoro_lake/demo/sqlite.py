"""Writes rows as SQLite tables, which stand in for an ERP's database."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from decimal import Decimal
from pathlib import Path

Row = Mapping[str, object]

_TYPES = {str: "TEXT", int: "INTEGER", float: "FLOAT", Decimal: "DECIMAL(19, 6)"}


def write_tables(path: Path, tables: Mapping[str, Sequence[Row]], blank: Mapping[str, Row]) -> None:
    """Take each table's columns from its first row or, if it has none, from `blank`."""
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in tables.items():
            first = rows[0] if rows else blank[name]
            columns = ", ".join(f'"{c}" {_TYPES.get(type(v), "TEXT")}' for c, v in first.items())
            database.execute(f'CREATE TABLE "{name}" ({columns})')
            database.executemany(
                f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(first))})',
                ([_stored(row[column]) for column in first] for row in rows),
            )


def _stored(value: object) -> object:
    return str(value) if isinstance(value, Decimal) else value
