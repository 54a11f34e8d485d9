"""The size of a warehouse's datasets, from its metadata: no row is read."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, cast

from lavoro_lake.warehouse import duckdb_file
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake.warehouse.interface import Warehouse

if TYPE_CHECKING:
    from lavoro_lake.warehouse.bigquery.warehouse import BigQueryWarehouse

_REQUESTS = 8
_BLOCK_SIZE = (
    "SELECT block_size FROM pragma_database_size() WHERE database_name = current_database()"
)
_BLOCKS = """
    SELECT DISTINCT unnest(list_append(additional_block_ids, block_id))
    FROM pragma_storage_info(?)
    WHERE block_id >= 0
"""


def dataset_sizes(warehouse: Warehouse, datasets: Collection[str]) -> dict[str, int]:
    """Return each dataset's bytes: compressed blocks in DuckDB, and logical bytes in BigQuery."""
    if isinstance(warehouse, DuckDBWarehouse):
        return _in_duckdb(warehouse, datasets)
    return {name: _in_bigquery(cast("BigQueryWarehouse", warehouse), name) for name in datasets}


def _in_duckdb(warehouse: DuckDBWarehouse, datasets: Collection[str]) -> dict[str, int]:
    blocks: dict[str, set[int]] = {name: set() for name in datasets}
    with duckdb_file.connect(
        warehouse.path,
        "measuring",
        read_only=True,
        timeout=warehouse.lock_timeout,
        config=warehouse.config,
    ) as connection:
        ((size,),) = connection.execute(_BLOCK_SIZE).fetchall()
        tables = connection.execute("SELECT schema_name, table_name FROM duckdb_tables()")
        for dataset, name in tables.fetchall():
            if dataset in blocks:
                used = connection.execute(_BLOCKS, [f'"{dataset}"."{name}"']).fetchall()
                blocks[dataset].update(block for (block,) in used)
    return {name: len(used) * size for name, used in blocks.items()}


def _in_bigquery(warehouse: "BigQueryWarehouse", dataset: str) -> int:
    # Imported here, so that a lake on DuckDB does not load Google's clients.
    from google.api_core.exceptions import NotFound

    from lavoro_lake.warehouse.bigquery.faults import explained

    client, retry_options = warehouse.connection.client, warehouse.connection.retry_options
    with explained(), ThreadPoolExecutor(_REQUESTS) as readers:
        try:
            listed = [
                t for t in client.list_tables(dataset, **retry_options) if t.table_type == "TABLE"
            ]
        except NotFound:
            return 0
        tables = readers.map(lambda table: client.get_table(table, **retry_options), listed)
        return sum(table.num_bytes or 0 for table in tables)
