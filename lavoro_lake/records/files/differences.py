"""A copy of the differences that reconciliation found, so that a rebuild restores their doubts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lavoro_lake.model.naming import TableId
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.records.files.journal import Commit

COMPARISONS, DIFFERENCES = "comparacoes", "diferencas"
Row = Mapping[str, Any]


def keep_differences(
    store: BronzeStore, table: TableId, comparison: Row, differences: Sequence[Row]
) -> None:
    """Keep the ctl rows of one comparison that found something new."""
    records = Commit(sequence=0, records={COMPARISONS: [comparison], DIFFERENCES: differences})
    store.write_manifest(_folder(table), comparison["comparacao_id"], records)


def kept_differences(store: BronzeStore, table: TableId) -> Iterator[Commit]:
    return (store.read_manifest(Commit, path) for path in store.manifest_paths(_folder(table)))


def _folder(table: TableId) -> TableId:
    return table._replace(name=f"_differences/{table.name}")
