"""Puts a lake's Dagster definitions together."""

import warnings

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.orchestration import (
    dashboards,
    health,
    liveness,
    rebuilding,
    reconciliation,
    releasing,
    watching,
)
from lavoro_lake.orchestration.assets import Listener, lake_assets
from lavoro_lake.orchestration.automation import daily_schedule, stale_days_sensor
from lavoro_lake.orchestration.jobs import jobs_of
from lavoro_lake.orchestration.resources import warehouse_resource


def assemble(catalog: Catalog, listener: Listener | None = None) -> dg.Definitions:
    if not catalog.tables:
        return dg.Definitions()
    # Partitioned checks are in preview, which is why Dagster's version is pinned.
    warnings.filterwarnings("ignore", category=dg.PreviewWarning)
    warnings.filterwarnings("ignore", category=dg.BetaWarning)
    loading = dg.Definitions(
        assets=[lake_assets(catalog, listener)],
        jobs=jobs_of(catalog),
        schedules=[daily_schedule(catalog)],
        sensors=[stale_days_sensor(catalog)],
        resources={"warehouse": warehouse_resource(catalog.home)},
        # There is one step, and a process of its own would only load everything twice.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(
        loading,
        releasing.definitions(catalog, listener),
        rebuilding.definitions(catalog, listener),
        reconciliation.definitions(catalog),
        watching.definitions(catalog),
        dashboards.definitions(catalog),
        health.definitions(catalog),
        liveness.definitions(),
    )
