"""One subsettable asset for the whole lake: a backfill is one run, and a bad day fails alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.model.days import span
from lavoro_lake.model.errors import LakeError
from lavoro_lake.orchestration.events import events_of, warnings_of
from lavoro_lake.orchestration.failures import as_failure
from lavoro_lake.orchestration.specs import asset_spec, check_specs, key_of, partitions_of
from lavoro_lake.orchestration.working_ahead import one_ahead
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.pipeline.summary import summarise
from lavoro_lake.pipeline.switch import read_switch
from lavoro_lake.quality.volume.limits import require_known_tables
from lavoro_lake.records.attempt import Attempt

Listener = Callable[[Sequence[Attempt]], None]


def lake_assets(catalog: Catalog, listener: Listener | None) -> dg.AssetsDefinition:
    require_known_tables(catalog)
    partitions = partitions_of(catalog.home.settings)
    tables = catalog.tables.values()

    @dg.multi_asset(
        name="lake",
        specs=[asset_spec(catalog, table, partitions) for table in tables],
        check_specs=[spec for table in tables for spec in check_specs(table, partitions)],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={"warehouse"},
    )
    def lake(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with as_failure():
            yield from _load(context, catalog, listener)

    return lake


def _load(
    context: dg.AssetExecutionContext, catalog: Catalog, listener: Listener | None
) -> Iterator[Any]:
    if not catalog.home.exists:
        open_home(catalog.home.path)  # Raises, saying how to start one.
    run = Run(Lake(catalog, context.resources.warehouse.open()), context.run.run_id)
    # A check judges rows on their way in, so running one alone means building its table.
    keys = context.selected_asset_keys | {c.asset_key for c in context.selected_asset_check_keys}
    chosen = [table for table in catalog.tables.values() if key_of(table.id) in keys]
    chosen, notices = read_switch(run.lake).split(chosen)
    if not chosen:
        raise LakeError("\n".join(notices))
    for notice in notices:
        context.log.warning(notice)
    yield from report(context, run, run_tables(run, chosen, _days(context)), listener)


def report(
    context: dg.AssetExecutionContext | dg.OpExecutionContext,
    run: Run,
    commits: Iterable[Sequence[Attempt]],
    listener: Listener | None,
) -> Iterator[Any]:
    """Log each commit and yield its events. Raises LakeError at the end unless all went well."""
    latest: dict[object, Attempt] = {}
    for attempts in one_ahead(commits):
        latest |= {(attempt.table, attempt.day): attempt for attempt in attempts}
        for line in summarise(attempts):
            (context.log.info if line.state.is_good else context.log.error)(str(line))
        for warning in warnings_of(attempts):
            context.log.warning(warning)
        if listener:
            listener(attempts)
        yield from events_of(context.instance, attempts)
    faults = [str(line) for line in summarise(latest.values()) if not line.state.is_good]
    if faults or run.faults:
        # Dagster marks as failed each selected day that was not materialized, and only those.
        raise LakeError("\n".join([*run.faults, *faults]))


def _days(context: dg.AssetExecutionContext) -> list[date]:
    if not context.has_partition_key and not context.has_partition_key_range:
        raise LakeError("Choose the days to load: this run names no partition.")
    days = context.partition_key_range
    return span(date.fromisoformat(days.start), date.fromisoformat(days.end))
