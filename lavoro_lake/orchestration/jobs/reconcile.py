"""The scheduled reconciliation: a job that compares, and a sensor that reloads what differs.

They are separate so that each repair is an ordinary run of the lake's assets, on its own
partitions.
"""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model.days import ONE_DAY, describe, now, span
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import WHOLE_LAKE_JOB
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.reconcile.command import describe_difference
from lavoro_lake.operations.reconcile.repair import scheduled_days
from lavoro_lake.operations.reconcile.source_check import Outcome
from lavoro_lake.operations.reconcile.sources import is_reconciled, reconcile, record
from lavoro_lake.orchestration.assets.markdown import differences_table
from lavoro_lake.orchestration.assets.report import Listener, report
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.automation.held_days import held_days_sensor
from lavoro_lake.orchestration.automation.source_sensors import (
    large_files_sensor,
    new_files_sensor,
    repair_requests,
)
from lavoro_lake.orchestration.automation.ticks import NO_LAKE, mark_of, with_deadline, with_lake
from lavoro_lake.orchestration.jobs.failures import lake_step
from lavoro_lake.orchestration.names import RECONCILE_JOB, RECONCILE_OP
from lavoro_lake.orchestration.resources.warehouse import open_run
from lavoro_lake.orchestration.runtime.runs import RUN_TAGS
from lavoro_lake.records.ctl.differences import read_checks
from lavoro_lake.status.planner import Planner, Work

# A comparison older than this has been superseded by the next night's.
_REPAIR_WITHIN = timedelta(days=2)
_MOST_LOGGED = 20  # Differences of one table.
_LONGEST_WAIT = 3600  # Seconds to wait for a running reconciliation, which may have been killed.
_NO_NEWS = dg.SkipReason("No reconciliation has found anything new.")


class ReconcileConfig(dg.Config):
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
    @dg.op(name=RECONCILE_OP, out={}, required_resource_keys={"warehouse"})
    def compare(context: dg.OpExecutionContext, config: ReconcileConfig) -> Iterator[Any]:
        """Compares each dated bronze table with its source, and records what differs."""
        with lake_step(context):
            run = open_run(context, catalog)
            outcomes = reconcile(run.lake, _work(run.lake, config))
            record(run.lake, outcomes, scheduled=True)
            for notice in dict.fromkeys(outcome.notice for outcome in outcomes if outcome.notice):
                context.log.warning(notice)
            for outcome in outcomes:
                for difference in outcome.differences[:_MOST_LOGGED]:
                    context.log.warning(describe_difference(outcome.table, difference))
                if not outcome.notice and not outcome.faults:
                    yield _observation(catalog, outcome)
            # They fail the run last, so that the other companies' differences get repaired.
            run.faults += dict.fromkeys(fault for outcome in outcomes for fault in outcome.faults)
            yield from report(context, run, (), Listener())
        if days := {difference.day for each in outcomes for difference in each.differences}:
            context.log.warning(
                f"The lake differs from its sources on {describe(days)}; the warnings above give "
                "branches and amounts. The sensor reparar_diferencas will reload them."
            )

    @dg.job(name=RECONCILE_JOB, run_tags=RUN_TAGS)
    def job() -> None:
        """Finds late, edited and deleted rows. `reparar_diferencas` then reloads their days."""
        compare()

    return job


def _work(lake: Lake, scope: ReconcileConfig) -> Work:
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


def _observation(catalog: Catalog, outcome: Outcome) -> dg.AssetObservation:
    found = outcome.differences
    days = describe({difference.day for difference in found})
    facts: dict[str, Any] = {
        "days compared": describe(outcome.days),
        "days that differ": days or "none",
        "days to reload": describe(outcome.reload) or "none",
        "branches that differ": len({difference.branch for difference in found}),
        "rows missing": sum(each.source.rows - each.lake.rows for each in found),
        "amount missing": f"{sum(each.source.amount - each.lake.amount for each in found):.2f}",
        "rows changed": sum(each.changed.rows for each in found),
    }
    if found:
        facts["differences"] = dg.MetadataValue.md(differences_table(catalog, found))
    return dg.AssetObservation(key_of(outcome.table.id), "Reconciled.", facts)


def _schedule(catalog: Catalog) -> dg.ScheduleDefinition:
    settings = catalog.home.settings
    at = settings.reconciliation.at

    @dg.schedule(
        name="reconciliacao_agendada",
        description="Compares recent days with their sources each night, and older ones weekly.",
        job_name=RECONCILE_JOB,
        cron_schedule=f"{at.minute} {at.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    @with_deadline
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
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
        description="Reloads, through to gold, the days that a reconciliation found to differ.",
        job_name=WHOLE_LAKE_JOB,
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def sensor(
        context: dg.SensorEvaluationContext, lake: Lake
    ) -> list[dg.RunRequest] | dg.SkipReason:
        # The job records one table at a time. Wait for it, to reload a day's tables together.
        running = dg.RunsFilter(
            job_name=RECONCILE_JOB, statuses=[dg.DagsterRunStatus.STARTED], tags=RUN_TAGS
        )
        cursor = json.loads(context.cursor or "{}")
        if isinstance(cursor, list):  # As earlier versions wrote it.
            cursor = {"done": cursor}
        with lake.warehouse.reader() as session:
            # Time alone brings no comparison, so only a new one can be news.
            version = lake.control.version(session, "comparacoes")
            mark = mark_of(version, *catalog.tables)
            if version and mark == cursor.get("mark"):
                return _NO_NEWS
            checks = read_checks(lake.control, session, now() - _REPAIR_WITHIN)
            checks = [c for c in checks if c.scheduled and c.reload and c.table in catalog.tables]
            done = set(cursor.get("done", ()))
            seen = json.dumps({"mark": mark, "done": [check.id for check in checks]})
            if not (news := [check for check in checks if check.id not in done]):
                context.update_cursor(seen)
                return _NO_NEWS
        began = (run.start_time or 0 for run in context.instance.get_run_records(running))
        if any(now().timestamp() - start < _LONGEST_WAIT for start in began):
            return dg.SkipReason("A reconciliation is under way.")
        with lake.warehouse.reader() as session:
            days = {day for check in news for day in check.reload}
            states = lake.control.states(session, {check.table for check in news}, days)
        planner = Planner(lake.settings, states)
        work: dict[AnyTable, set[date]] = {}
        for check in news:
            table = catalog.tables[check.table]
            for day in check.reload:
                state = planner.state(table, day)
                if not (state and (state.last.started_at or check.checked_at) > check.checked_at):
                    work.setdefault(table, set()).add(day)
        requests = repair_requests(lake, work, "reconciliacao")
        context.update_cursor(seen)
        return requests or dg.SkipReason("Those days were loaded since, or ingestion is off.")

    return sensor
