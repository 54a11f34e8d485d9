"""The schedule and the sensor. Both ask the planner what is behind."""

import hashlib
import time
from collections.abc import Sequence
from datetime import date

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import now
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.jobs import WHOLE_LAKE, range_tags
from lavoro_lake.orchestration.specs import key_of
from lavoro_lake.pipeline.journaling import LostWarehouseError, require_not_lost
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner, Work, as_runs, last_overdue, with_consequences
from lavoro_lake.pipeline.switch import read_switch

NO_LAKE = dg.SkipReason("There is no lake yet. Start one with `lavoro init` or `lavoro demo`.")
# A run that has said nothing for this long may have been killed, and is no longer waited for.
_SILENT_SECONDS = 15 * 60


def daily_schedule(catalog: Catalog) -> dg.ScheduleDefinition:
    settings = catalog.home.settings

    @dg.schedule(
        name="carga_diaria_agendada",
        job_name=WHOLE_LAKE,
        cron_schedule=f"{settings.load_time.minute} {settings.load_time.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Loads yesterday, and every earlier day that was missed or failed."""
        if not catalog.home.exists:
            return NO_LAKE
        lake = Lake(catalog, context.resources.warehouse.open())
        try:
            require_not_lost(lake, catalog.tables.values())
        except LostWarehouseError as lost:
            return dg.SkipReason(str(lost))
        planner = Planner(settings, lake.states())
        work = planner.behind(catalog.tables.values(), lake.today())
        switch = read_switch(lake)
        notices = list(dict.fromkeys(switch.off.values()))
        for notice in notices:
            context.log.warning(notice)
        # Dagster wants a key on each of a tick's runs. Unlike a sensor's, it lasts for that tick.
        requests = [
            run_request(running, days, run_key=f"{days[0]} {days[-1]}")
            for tables, days in _runs(catalog, work)
            if (running := switch.split(tables)[0])
        ]
        return requests or dg.SkipReason(" ".join(notices) or "Every ended day is loaded.")

    return schedule


def stale_days_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="dias_desatualizados",
        job_name=WHOLE_LAKE,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    def sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Carries a day that was loaded again, however old, on to silver and gold."""
        if not catalog.home.exists:
            return NO_LAKE
        if is_busy(context.instance):
            return dg.SkipReason("A run is under way, and may be about to build these days.")
        lake = Lake(catalog, context.resources.warehouse.open())
        with lake.warehouse.reader() as session:
            overdue = last_overdue(lake.settings, now())
            seen = (lake.control.count(session), list(catalog.tables), lake.settings, overdue)
            mark = hashlib.sha256(repr(seen).encode()).hexdigest()[:16]
            if mark == context.cursor:
                return dg.SkipReason("Nothing has been loaded since the last tick.")
            planner = Planner(lake.settings, lake.control.states(session))
        context.update_cursor(mark)
        work = planner.stale(catalog.tables.values())
        requests = [run_request(tables, days) for tables, days in _runs(catalog, work)]
        return requests or dg.SkipReason("No day is behind its inputs.")

    return sensor


def is_busy(instance: dg.DagsterInstance) -> bool:
    waiting = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]
    unfinished = dg.RunsFilter(statuses=[*waiting, dg.DagsterRunStatus.STARTED])
    for record in instance.get_run_records(unfinished):
        last = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False)
        if any(time.time() - event.timestamp < _SILENT_SECONDS for event in last.records):
            return True
    return False


def _runs(catalog: Catalog, work: Work) -> list[tuple[list[AnyTable], list[date]]]:
    return as_runs(with_consequences(work, catalog.tables.values()))


def run_request(
    tables: Sequence[AnyTable], days: Sequence[date], run_key: str | None = None
) -> dg.RunRequest:
    keys = [key_of(table.id) for table in tables]
    if len(days) == 1:
        return dg.RunRequest(run_key, asset_selection=keys, partition_key=days[0].isoformat())
    return dg.RunRequest(run_key, asset_selection=keys, tags=range_tags(days))
