"""The scheduled reconciliation: a job that compares, and a sensor that reloads what it found.

They are apart so that each repair is an ordinary run of the lake's assets, on its own partitions.
"""

import json
from collections.abc import Iterator
from datetime import date, timedelta

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import ONE_DAY, describe, now, span
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.automation import NO_LAKE
from lavoro_lake.orchestration.failures import as_failure
from lavoro_lake.orchestration.jobs import WHOLE_LAKE
from lavoro_lake.orchestration.source_sensors import (
    RECONCILIATION,
    held_days_sensor,
    large_files_sensor,
    new_files_sensor,
    repair_requests,
)
from lavoro_lake.orchestration.specs import key_of
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner, Work
from lavoro_lake.pipeline.reconciling import is_reconciled, reconcile, record
from lavoro_lake.pipeline.repairing import scheduled_days
from lavoro_lake.pipeline.source_check import Outcome
from lavoro_lake.pipeline.switch import read_switch
from lavoro_lake.records.differences import read_checks

# A comparison older than this has been superseded by the next night's.
_REPAIR_WITHIN = timedelta(days=2)
_LONGEST_WAIT = 3600  # In seconds, for a reconciliation that may have been killed.


class Scope(dg.Config):
    """What to compare. Left empty, it is what the schedule would compare today."""

    tables: list[str] = []
    first_day: str | None = None
    last_day: str | None = None


def definitions(catalog: Catalog) -> dg.Definitions:
    sensors = (_repair_sensor, held_days_sensor, new_files_sensor, large_files_sensor)
    return dg.Definitions(
        jobs=[_job(catalog)],
        schedules=[_schedule(catalog)],
        sensors=[sensor(catalog) for sensor in sensors],
    )


def _job(catalog: Catalog) -> dg.JobDefinition:
    @dg.op(out={}, required_resource_keys={"warehouse"})
    def comparar(context: dg.OpExecutionContext, config: Scope) -> Iterator[dg.AssetObservation]:
        """Compares each dated bronze table with its source, and records what differs."""
        lake = Lake(catalog, context.resources.warehouse.open())
        with as_failure():
            outcomes = reconcile(lake, _work(lake, config))
            record(lake, outcomes, scheduled=True)
        for notice in dict.fromkeys(outcome.notice for outcome in outcomes if outcome.notice):
            context.log.warning(notice)
        for outcome in outcomes:
            if days := describe({difference.day for difference in outcome.differences}):
                context.log.warning("%s differs from its source on %s.", outcome.table.id, days)
            if not outcome.notice and not outcome.faults:
                yield _observation(outcome)
        # Raised last, so that what the other companies gave is on record and gets repaired.
        if faults := dict.fromkeys(fault for outcome in outcomes for fault in outcome.faults):
            raise dg.Failure("\n".join(faults), allow_retries=False)

    @dg.job(name=RECONCILIATION)
    def job() -> None:
        """Finds late, edited and deleted rows. `reparar_diferencas` then reloads their days."""
        comparar()

    return job


def _work(lake: Lake, scope: Scope) -> Work:
    catalog, today = lake.catalog, lake.today()
    named = [table for name in scope.tables for table in catalog.named(name)]
    tables = catalog.with_upstream(named) if named else list(catalog.tables.values())
    if not scope.first_day and not scope.last_day:
        window = lake.settings.reconciliation.window(today, lake.settings.start_date)
        return scheduled_days(lake, tables, window)
    try:
        first = date.fromisoformat(scope.first_day or "")
        last = date.fromisoformat(scope.last_day) if scope.last_day else today - ONE_DAY
    except ValueError:
        raise UsageError("Write first_day, and last_day if any, as YYYY-MM-DD.") from None
    if not (days := span(max(first, lake.settings.start_date), min(last, today))):
        raise UsageError(f"The lake has no day from {first} to {last}. Choose other days.")
    return {table: set(days) for table in tables if is_reconciled(table)}


def _observation(outcome: Outcome) -> dg.AssetObservation:
    found = outcome.differences
    days = describe({difference.day for difference in found})
    facts: dict[str, str | int] = {
        "days compared": describe(outcome.days),
        "days that differ": days or "none",
        "days to reload": describe(outcome.reload) or "none",
        "branches that differ": len({difference.branch for difference in found}),
        "rows missing": sum(each.source.rows - each.lake.rows for each in found),
        "amount missing": f"{sum(each.source.amount - each.lake.amount for each in found):.2f}",
        "rows changed": sum(each.changed.rows for each in found),
    }
    return dg.AssetObservation(key_of(outcome.table.id), "Reconciled.", facts)


def _schedule(catalog: Catalog) -> dg.ScheduleDefinition:
    settings = catalog.home.settings
    at = settings.reconciliation.at

    @dg.schedule(
        name="reconciliacao_agendada",
        job_name=RECONCILIATION,
        cron_schedule=f"{at.minute} {at.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def schedule() -> dg.RunRequest | dg.SkipReason:
        """Compares the latest days with their sources each night, and a longer span each week."""
        if not catalog.home.exists:
            return NO_LAKE
        off = read_switch(Lake(catalog)).off
        if off.keys() >= settings.companies.keys():
            return dg.SkipReason(" ".join(dict.fromkeys(off.values())))
        return dg.RunRequest()

    return schedule


def _repair_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="reparar_diferencas",
        job_name=WHOLE_LAKE,
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    def sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Reloads, through to gold, just the days that a reconciliation found to differ."""
        if not catalog.home.exists:
            return NO_LAKE
        # It records a table at a time, and a day's tables should be reloaded together.
        running = dg.RunsFilter(job_name=RECONCILIATION, statuses=[dg.DagsterRunStatus.STARTED])
        lake = Lake(catalog, context.resources.warehouse.open())
        with lake.warehouse.reader() as session:
            checks = read_checks(lake.control, session, now() - _REPAIR_WITHIN)
            checks = [c for c in checks if c.scheduled and c.reload and c.table in catalog.tables]
            done = set(json.loads(context.cursor or "[]"))
            if not (news := [check for check in checks if check.id not in done]):
                return dg.SkipReason("No reconciliation has found anything new.")
            states = lake.control.states(session, {check.table for check in news})
        began = (run.start_time or 0 for run in context.instance.get_run_records(running))
        if any(now().timestamp() - start < _LONGEST_WAIT for start in began):
            return dg.SkipReason("A reconciliation is under way.")
        planner = Planner(lake.settings, states)
        work: dict[AnyTable, set[date]] = {}
        for check in news:
            table = catalog.tables[check.table]
            for day in check.reload:
                state = planner.state(table, day)
                if not (state and (state.last.started_at or check.checked_at) > check.checked_at):
                    work.setdefault(table, set()).add(day)
        context.update_cursor(json.dumps([check.id for check in checks]))
        requests = repair_requests(lake, work, "reconciliacao")
        return requests or dg.SkipReason("Those days were loaded since, or ingestion is off.")

    return sensor
