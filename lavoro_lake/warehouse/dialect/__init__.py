"""BigQuery's SQL on DuckDB, with BigQuery's answers.

sqlglot parses the query. Every name and type is then resolved as BigQuery would, and DuckDB's SQL
is written from the types. Nothing passes through unexamined: it has a rule, or it is refused or
warned about by name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lavoro_lake.warehouse.dialect.cache import CACHE, key_of
from lavoro_lake.warehouse.dialect.errors import DialectError
from lavoro_lake.warehouse.dialect.instants import PREFIX, with_instants, without_instants
from lavoro_lake.warehouse.dialect.parsing import parse_query
from lavoro_lake.warehouse.dialect.queries import query
from lavoro_lake.warehouse.dialect.scope import ColumnsOf, Context, Scope, fields_of
from lavoro_lake.warehouse.dialect.types import bigquery_type, duckdb_type, held_type

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

__all__ = [
    "DialectError",
    "Translation",
    "bigquery_type",
    "duckdb_type",
    "held_type",
    "prepare",
    "translate",
]


@dataclass(frozen=True)
class Translation:
    sql: str
    # Each names a construct whose answer may differ from BigQuery's.
    warnings: tuple[str, ...]
    # The same for all queries that differ only in their dates, over tables with the same columns.
    key: str = field(default="", compare=False)


def translate(sql: str, columns_of: ColumnsOf, folder: Path | None = None) -> Translation:
    """One BigQuery query as DuckDB's SQL, or a DialectError.

    `columns_of(dataset, table)` gives {column: BigQuery type} in order, or None for no such table.
    A parameter `@name` becomes `$name`. `folder` keeps translations for other processes.
    """
    general, instants = without_instants(sql)
    key = key_of(general)
    known = CACHE.get(key, folder)
    if not known or any(_listed(columns_of(*name)) != columns for name, columns in known["read"]):
        read = {}

        def noted(dataset: str, table: str) -> Mapping[str, str] | None:
            columns = columns_of(dataset, table)
            read[dataset, table] = _listed(columns)
            return columns

        try:
            made = _translate(general, noted)
        except DialectError:
            made = None
        if made is None or PREFIX in "".join(made.warnings):
            return _translate(sql, columns_of)  # A message quotes the query as it was written.
        known = {"sql": made.sql, "warnings": made.warnings, "read": list(read.items())}
        CACHE.put(key, known, folder)
    filled = with_instants(known["sql"], instants)
    return Translation(filled, tuple(known["warnings"]), key_of(key, known["read"]))


def _listed(columns: Mapping[str, str] | None) -> object:
    return None if columns is None else [list(column) for column in columns.items()]


def _translate(sql: str, columns_of: ColumnsOf) -> Translation:
    context = Context(columns_of, query)
    try:
        relation = query(parse_query(sql), Scope(context))
    except RecursionError as error:
        raise DialectError("The query is nested too deeply. Move parts of it to CTEs.") from error
    if relation.of_values and (fields := fields_of(relation.columns[0].value)):
        relation = replace(relation, columns=fields)
    return Translation(relation.sql, tuple(context.warnings))


def prepare(connection: "DuckDBPyConnection") -> None:
    """Set up a connection, which may be read-only, to run translated queries."""
    connection.execute("SET TimeZone = 'UTC'; SET ieee_floating_point_ops = false")
