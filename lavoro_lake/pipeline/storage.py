"""How a table is laid out in the warehouse."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from lavoro_lake.model.kinds import Dimension, Generated, View
from lavoro_lake.model.naming import Relation
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline import dimensions, migrating
from lavoro_lake.pipeline.inputs import resolve, resolve_whole
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.quality.conforming import conform
from lavoro_lake.warehouse.interface import Replace, Schema
from lavoro_lake.warehouse.quoting import Sql

_CLUSTERABLE = {"STRING", "INT64", "NUMERIC", "DATE", "TIMESTAMP", "BOOL"}
_SUFFIXES = ("duplicatas", "diaria", "mudancas")


def schema_of(lake: Lake, table: AnyTable) -> Schema:
    columns = table.shown_columns
    wanted = ["empresa", table.declaration.branch, *getattr(table.declaration, "key", ())]
    cluster = [
        name
        for name in dict.fromkeys(wanted)
        if name in columns and name != table.day_column and columns[name].base_type in _CLUSTERABLE
    ]
    return Schema(
        lake.relation(table),
        types={name: column.type for name, column in columns.items()},
        description=table.declaration.description,
        descriptions={name: column.description for name, column in columns.items()},
        day=None if isinstance(table.declaration, Dimension | Generated) else table.day_column,
        cluster=cluster[:4],
    )


def companions(lake: Lake, table: AnyTable) -> Sequence[Schema]:
    """Describe the tables without which this one cannot be kept up."""
    is_dimension = isinstance(table.declaration, Dimension)
    return dimensions.companions(table, schema_of(lake, table)) if is_dimension else ()


def prepare(transaction: Transaction) -> None:
    """Make sure that a silver or gold table exists, with every column of its contract."""
    for table in _stored(transaction.table):
        migrating.require_kept(transaction, table)
    create(transaction)


def create(transaction: Transaction) -> None:
    lake, table, session = transaction.lake, transaction.table, transaction.session
    schemas = [*companions(lake, table), *(schema_of(lake, own) for own in _stored(table))]
    if isinstance(table.declaration, View):
        # An input gets its table or its new column now, so that the view shows it once it loads.
        schemas = [s for s in schemas if s.types.keys() - set(session.columns(s.relation) or ())]
    migrating.migrate(transaction, schemas)


def require_buildable(transaction: Transaction) -> None:
    """Check, without reading a row, that the template gives the contract's columns."""
    lake, table, session = transaction.lake, transaction.table, transaction.session
    days = [lake.settings.start_date]
    query = lake.catalog.render(
        table, days, partial(resolve, transaction, transaction.planner(days), days)
    )
    types = {name: session.stored_type(c.type) for name, c in table.declaration.columns.items()}
    conform(table, session.describe(query), types)


def discard(transaction: Transaction) -> None:
    """Drop a table, with whatever was kept beside it under any earlier contract."""
    schema = schema_of(transaction.lake, transaction.table)
    for relation in (schema.relation, *(_beside(schema.relation, each) for each in _SUFFIXES)):
        transaction.session.drop(relation)


def replacements(transaction: Transaction, select: Sql, days: Sequence[date]) -> list[Replace]:
    """Give the changes that publish some days' rows."""
    lake, table = transaction.lake, transaction.table
    schema = schema_of(lake, table)
    columns = list(schema.types)
    match table.declaration:
        case Dimension():
            return dimensions.replacements(transaction, schema, select, days)
        case Generated():
            rows = lake.control.sql("copy", query=select, columns=columns)
            return [Replace(schema.relation, columns, rows)]
        case View():
            # Defined only now, so that a definition that fails its audit is never seen.
            define_view(transaction, days)
            return []
    return [Replace(schema.relation, columns, select, table.day_column, days)]


def define_view(transaction: Transaction, days: Sequence[date]) -> None:
    lake, table = transaction.lake, transaction.table
    schema = schema_of(lake, table)
    query = lake.catalog.render(table, days, partial(resolve_whole, transaction))
    rows = lake.control.sql("copy", query=query, columns=list(schema.types))
    transaction.session.ensure_view(schema, rows)


def emptying(transaction: Transaction, days: Sequence[date]) -> list[Replace]:
    """Give the changes that leave some days with no rows."""
    lake, table = transaction.lake, transaction.table

    def nothing(relation: Relation, columns: Sequence[str]) -> Sql:
        return lake.control.sql("no_rows", relation=relation, columns=columns)

    own = lake.relation(table)
    if isinstance(table.declaration, Dimension):
        return replacements(transaction, nothing(own, list(table.columns)), days)
    day = [table.day_column]
    stored = filter(transaction.session.columns, (own, _beside(own, "duplicatas")))
    return [Replace(each, day, nothing(each, day), table.day_column, days) for each in stored]


def companion(schema: Schema, suffix: str, description: str) -> Schema:
    """Describe a table of the same shape that the lake keeps beside one, for its own use."""
    return replace(schema, relation=_beside(schema.relation, suffix), description=description)


def _beside(relation: Relation, suffix: str) -> Relation:
    return replace(relation, name=f"_{relation.name}_{suffix}")


def _stored(table: AnyTable) -> list[AnyTable]:
    """List the tables that hold its rows, which for a view are its inputs."""
    if not isinstance(table.declaration, View):
        return [table]
    return [read.table for read in table.inputs if not isinstance(read.table.declaration, View)]
