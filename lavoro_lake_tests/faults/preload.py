"""Imported once, by the process that all the others are forked from."""

import gc
import importlib

for module in (
    "lavoro_lake.orchestration.assembly",
    "lavoro_lake.orchestration.launching",
    "lavoro_lake.orchestration.event_log",
    "lavoro_lake.monitoring.standing",
    f"{__package__}.kills",
    # These are imported only once a run has started.
    "alembic.command",
    "dagster._core.execution.api",
    "dagster._core.execution.execute_in_process",
    "dagster._core.launcher.default_run_launcher",
    "dagster._core.run_coordinator",
    "dagster._core.scheduler",
    "dagster._core.storage.runs.sqlite",
    "dagster._core.storage.schedules.sqlite",
    "holidays.countries",
    "pyarrow.acero",
    "sqlalchemy.dialects.sqlite",
    "sqlglot.dialects.duckdb",
):
    importlib.import_module(module)

# Or each fork's collector would walk, and so copy, every object imported above.
gc.freeze()
