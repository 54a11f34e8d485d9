"""Imported once, by the process that all the others are forked from."""

import gc
import importlib
import pkgutil

import holidays

from lavoro_lake import orchestration, records, tables

_OWN = (
    each.name
    for package in (orchestration, records, tables)
    for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    if "bigquery" not in each.name and "postgres" not in each.name
)
# These are imported only once a run has started.
_LATE = (
    "alembic.command",
    "dagster._core.execution.api",
    "dagster._core.execution.execute_in_process",
    "dagster._core.executor.in_process",
    "dagster._core.storage.legacy_storage",
    "dagster._core.storage.runs.sqlite",
    "dagster._core.storage.schedules.sqlite",
    "pyarrow.acero",
    "sqlalchemy.dialects.sqlite",
    "upath.implementations.local",
)
for module in (*_OWN, *_LATE, f"{__package__}.kills"):
    importlib.import_module(module)
holidays.country_holidays("BR")

# Or each fork's collector would walk, and so copy, every object imported above.
gc.freeze()
