"""Jobs: one per company, one per gold subject, and one for the whole lake."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.orchestration.closing import close_job
from lavoro_lake.orchestration.narrow_jobs import NarrowJob
from lavoro_lake.orchestration.specs import key_of
from lavoro_lake.pipeline.closing import frozen_tables

WHOLE_LAKE = "carga_diaria"


def jobs_of(catalog: Catalog) -> list[Any]:
    keys: dict[str, list[dg.AssetKey]] = {WHOLE_LAKE: []}
    for table in catalog.tables.values():
        for job in (WHOLE_LAKE, table.job):
            keys.setdefault(job, []).append(key_of(table.id))
    jobs = [
        (dg.define_asset_job if name == WHOLE_LAKE else NarrowJob)(
            name, dg.AssetSelection.assets(*own)
        )
        for name, own in keys.items()
    ]
    return [*jobs, close_job(catalog)] if frozen_tables(catalog) else jobs


def range_tags(days: Sequence[date]) -> dict[str, str]:
    """Tag a run with its days, as Dagster does for a single-run backfill."""
    if len(days) == 1:
        return {"dagster/partition": days[0].isoformat()}
    return {
        "dagster/asset_partition_range_start": days[0].isoformat(),
        "dagster/asset_partition_range_end": days[-1].isoformat(),
    }
