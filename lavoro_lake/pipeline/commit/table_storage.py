"""How a table is laid out in the warehouse."""

from dataclasses import replace

from lavoro_lake.lake import Lake
from lavoro_lake.model.naming import Relation
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.warehouse.interface import Schema

# The suffixes of the companion tables, which the lake keeps beside a table for its own use.
DUPLICATES, SNAPSHOTS, CHANGES = "duplicatas", "diaria", "mudancas"
_CLUSTERABLE = {"STRING", "INT64", "NUMERIC", "DATE", "TIMESTAMP", "BOOL"}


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
        day=None if table.declaration.is_read_whole else table.day_column,
        cluster=cluster[:4],
    )


def companion(relation: Relation, suffix: str) -> Relation:
    return replace(relation, name=f"_{relation.name}_{suffix}")


def discard(transaction: Transaction) -> None:
    """Drop a table, with the companions that it had under any earlier contract."""
    own = transaction.lake.relation(transaction.table)
    for relation in (own, *(companion(own, each) for each in (DUPLICATES, SNAPSHOTS, CHANGES))):
        transaction.session.drop(relation)
