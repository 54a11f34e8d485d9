"""The daily schedule, which loads missed days, and the sensor that rebuilds stale ones."""

from collections.abc import Sequence
from datetime import date

import dagster as dg

from lavoro_lake.catalog.graph import Catalog, edit_times
from lavoro_lake.catalog.home import open_home
from lavoro_lake.lake import Lake
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model.days import now
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import WHOLE_LAKE_JOB
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.automation.ticks import mark_of, with_lake
from lavoro_lake.orchestration.runtime.runs import is_busy, range_tags
from lavoro_lake.pipeline.commit.journal import LostWarehouseError, require_not_lost
from lavoro_lake.pipeline.upgrade import upgrade_warehouse
from lavoro_lake.records.ctl.lineage import lineage_rows
from lavoro_lake.status.automatic_work import automatic_runs
from lavoro_lake.status.planner import last_overdue
from lavoro_lake.status.planner_reads import read_planner


def daily_schedule(catalog: Catalog) -> dg.ScheduleDefinition:
    settings = catalog.home.settings

    @dg.schedule(
        name="carga_diaria_agendada",
        description="Loads yesterday, and every earlier day that was missed or failed.",
        job_name=WHOLE_LAKE_JOB,
        cron_schedule=f"{settings.load_time.minute} {settings.load_time.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def schedule(
        context: dg.ScheduleEvaluationContext, lake: Lake
    ) -> list[dg.RunRequest] | dg.SkipReason:
        try:
            require_not_lost(lake, catalog.tables.values())
        except LostWarehouseError as lost:
            return dg.SkipReason(str(lost))
        planner = read_planner(lake)
        work = planner.missed_or_stale(catalog.tables.values(), lake.today())
        switch = read_switch(lake)
        notices = list(dict.fromkeys(switch.off.values()))
        for notice in notices:
            context.log.warning(notice)
        # Dagster needs a key for each run. Unlike a sensor's key, it only counts in this tick.
        requests = [
            run_request(running, days, run_key=f"{days[0]} {days[-1]}")
            for tables, days in automatic_runs(lake, work, planner.checkpoint)
            if (running := switch.split(tables)[0])
        ]
        return requests or dg.SkipReason(" ".join(notices) or "Every ended day is loaded.")

    return schedule


def stale_days_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="dias_desatualizados",
        description="Rebuilds the silver and gold days whose inputs were loaded again.",
        job_name=WHOLE_LAKE_JOB,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def sensor(
        context: dg.SensorEvaluationContext, lake: Lake
    ) -> list[dg.RunRequest] | dg.SkipReason:
        if is_busy(context.instance, catalog):
            return dg.SkipReason("A run is under way, and may be about to build these days.")
        with lake.warehouse.reader() as session:
            mark = mark_of(
                lake.control.version(session, "execucao") or lake.control.count(session),
                lineage_rows(catalog).digest,
                edit_times(catalog.home.path),
                lake.settings,
                last_overdue(lake.settings, now()),
            )
        if mark == context.cursor:
            return dg.SkipReason("Nothing has been loaded since the last tick.")
        upgrade_warehouse(_as_on_disk(context, lake))
        planner = read_planner(lake)
        runs = automatic_runs(lake, planner.stale(catalog.tables.values()), planner.checkpoint)
        requests = [run_request(tables, days) for tables, days in runs]
        context.update_cursor(mark)
        return requests or dg.SkipReason("No day is behind its inputs.")

    return sensor


def _as_on_disk(context: dg.SensorEvaluationContext, lake: Lake) -> Lake:
    """Read an edit that the daemon has not loaded yet, so that SQL readers learn of it."""
    if not lake.catalog.is_outdated():
        return lake
    try:
        return Lake(Catalog(open_home(lake.home.path)), lake.warehouse)
    except LakeError as error:
        context.log.warning(f"The lake's files were edited, and cannot be read yet. {error}")
        return lake


def run_request(
    tables: Sequence[AnyTable], days: Sequence[date], run_key: str | None = None
) -> dg.RunRequest:
    keys = [key_of(table.id) for table in tables]
    if len(days) == 1:
        return dg.RunRequest(run_key, asset_selection=keys, partition_key=days[0].isoformat())
    return dg.RunRequest(run_key, asset_selection=keys, tags=range_tags(days))
