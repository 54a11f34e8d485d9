"""The job that restores the warehouse, from the UI's launchpad or from `lavoro rebuild`."""

import logging
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.orchestration.assets import Listener, report
from lavoro_lake.orchestration.failures import as_failure
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.rebuilding import rebuild
from lavoro_lake.pipeline.summary import summarise
from lavoro_lake.records.attempt import Attempt

log = logging.getLogger(__name__)

REBUILD_JOB = "reconstruir"
REBUILD_OP = "restaurar"


class RebuildConfig(dg.Config):
    accept_changes: bool = Field(
        default=False,
        description="Also drop and build again the tables whose new contract was refused.",
    )


def definitions(catalog: Catalog, listener: Listener | None = None) -> dg.Definitions:
    @dg.op(name=REBUILD_OP, required_resource_keys={"warehouse"}, out={})
    def restore(context: dg.OpExecutionContext, config: RebuildConfig) -> Iterator[Any]:
        run = Run(Lake(catalog, context.resources.warehouse.open()), context.run.run_id)
        with as_failure(OSError):
            commits = rebuild(run, accept_changes=config.accept_changes)
            yield from report(context, run, filter(None, map(_published, commits)), listener)

    @dg.job(name=REBUILD_JOB)
    def job() -> None:
        """Restores a lost warehouse from the bronze folder, with its holds and closed months."""
        restore()

    return dg.Definitions(jobs=[job])


def _published(attempts: list[Attempt]) -> list[Attempt]:
    """Only mention the other days: to find a day held as it was is no failure of this run."""
    for line in summarise(attempt for attempt in attempts if not attempt.state.is_good):
        log.warning(str(line))
    return [attempt for attempt in attempts if attempt.state.is_good]
