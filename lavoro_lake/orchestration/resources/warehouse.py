"""Dagster resources. They configure a warehouse, which opens its own connections."""

from pathlib import Path
from typing import Protocol

import dagster as dg
from dagster_duckdb import DuckDBResource

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import Home, open_home
from lavoro_lake.catalog.warehouses import duckdb_path
from lavoro_lake.lake import Lake, Run
from lavoro_lake.warehouse import duckdb_file
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake.warehouse.interface import Warehouse


class WarehouseResource(Protocol):
    def open(self) -> Warehouse: ...


class DuckDBWarehouseResource(DuckDBResource):
    """The lake's DuckDB file."""

    lock_timeout: float

    def open(self) -> Warehouse:
        return DuckDBWarehouse(Path(self.database), self.lock_timeout, self.connection_config)


def warehouse_resource(home: Home) -> WarehouseResource:
    if home.warehouse_kind == "bigquery":
        # Imported here: dagster-gcp takes two seconds to load.
        from lavoro_lake.orchestration.resources.bigquery import BigQueryWarehouseResource

        settings = home.target.bigquery.model_dump()
        return BigQueryWarehouseResource(environment=home.environment, **settings)
    return DuckDBWarehouseResource(
        database=str(duckdb_path(home)),
        connection_config=dict(duckdb_file.CONFIG),
        lock_timeout=home.target.lock_timeout,
    )


def open_run(context: dg.AssetExecutionContext | dg.OpExecutionContext, catalog: Catalog) -> Run:
    if not catalog.home.exists:
        open_home(catalog.home.path)  # Raises an error that says how to start a lake.
    return Run(Lake(catalog, context.resources.warehouse.open()), context.run.run_id)
