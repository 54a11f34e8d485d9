"""Chooses the warehouse that the environment's settings name."""

from pathlib import Path

from lavoro_lake.catalog.home import Home
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake.warehouse.interface import Warehouse


def duckdb_path(home: Home) -> Path:
    return home.path / "lake.duckdb"


def open_warehouse(home: Home) -> Warehouse:
    if home.warehouse_kind == "bigquery":
        # Imported here, so that a lake on DuckDB never loads Google's libraries.
        from lavoro_lake.warehouse.bigquery.warehouse import BigQueryWarehouse

        return BigQueryWarehouse(home.target.bigquery, home.environment)
    return DuckDBWarehouse(duckdb_path(home), home.target.lock_timeout)
