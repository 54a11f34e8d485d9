"""One subsettable asset for the whole lake: a backfill is one run, and a bad day fails alone."""

import logging
from collections.abc import Iterator
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model.errors import LakeError
from lavoro_lake.orchestration.assets.events import Event, Events
from lavoro_lake.orchestration.assets.report import Listener, notify, report
from lavoro_lake.orchestration.assets.specs import asset_spec, check_specs, key_of, partitions_of
from lavoro_lake.orchestration.assets.status_events import StatusEvents
from lavoro_lake.orchestration.jobs.failures import as_failure
from lavoro_lake.orchestration.resources.warehouse import open_run
from lavoro_lake.orchestration.runtime.runs import days_in
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.quality.limits import require_known_names


def lake_assets(catalog: Catalog, listener: Listener) -> dg.AssetsDefinition:
    require_known_names(catalog)
    partitions = partitions_of(catalog.home.settings)
    tables = catalog.tables.values()

    @dg.multi_asset(
        name="lake",
        specs=[asset_spec(catalog, table, partitions) for table in tables],
        check_specs=[spec for table in tables for spec in check_specs(catalog, table, partitions)],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={"warehouse"},
    )
    def lake(context: dg.AssetExecutionContext) -> Iterator[Any]:
        context.log.addFilter(_is_not_about_outputs)
        with as_failure(context):
            yield from _load(context, catalog, listener)

    return lake


def _load(
    context: dg.AssetExecutionContext, catalog: Catalog, listener: Listener
) -> Iterator[Event]:
    """Build the selected tables. A check that is selected alone reports what the records say."""
    run, days = open_run(context, catalog), days_in(context.run.tags)
    keys = context.selected_asset_keys
    checked = {check.asset_key for check in context.selected_asset_check_keys}
    chosen = [table for table in catalog.tables.values() if key_of(table.id) in keys]
    planned = {table: days for table in catalog.tables.values() if key_of(table.id) in checked}
    if chosen and not days:
        raise LakeError("Choose the days to load: this run names no partition.")
    if not days:
        status = StatusEvents(context.instance, run.lake, context.run.run_id)
        events = Events(context.instance, catalog)
        yield from status.report(events, {}, {})
        yield from status.report_whole(events, planned)
        return
    running, notices = read_switch(run.lake).split(chosen)
    if chosen and not running:
        run.faults += notices
    for notice in notices if running else ():
        notify(context, listener, notice)
    commits = run_tables(run, running, days) if running else ()
    yield from report(context, run, commits, listener, planned)


def _is_not_about_outputs(record: logging.LogRecord) -> bool:
    """Dagster expects an output for each check, though each day's result is an event of its own."""
    return "did not yield or return expected outputs" not in str(record.msg)
