"""The sensor that sends alerts, and the job `validacao_cargas`, which checks freshness."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import dagster as dg
from pydantic import BaseModel, ValidationError

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.model.days import now
from lavoro_lake.model.deadline import DeadlineError, start
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.incident import Incident, Level
from lavoro_lake.monitoring.alerts import run_failures
from lavoro_lake.monitoring.alerts.detection import records_version, watched_states
from lavoro_lake.monitoring.alerts.watch import watch
from lavoro_lake.orchestration.assets import markdown
from lavoro_lake.orchestration.automation.intraday import intraday_schedules
from lavoro_lake.orchestration.automation.ticks import NO_LAKE, mark_of
from lavoro_lake.orchestration.jobs.failures import lake_step
from lavoro_lake.orchestration.runtime.runs import LOAD_TAGS, is_busy, lake_runs, load_failed
from lavoro_lake.records.ctl.alerts import AlertEvent
from lavoro_lake.status.freshness import Freshness, freshness

VALIDATION = "validacao_cargas"
# While nothing is loaded, only a deadline can start an alert. Deadlines are checked this often.
_IDLE_INTERVAL = timedelta(minutes=15)
# A run fails one table at a time. The sensor waits for its end, so an outage gives one message.
_LONGEST_WAIT_FOR_A_RUN = timedelta(minutes=15)
_OUTAGE_BEFORE_ALERT = timedelta(minutes=10)  # The warehouse may be down this long unreported.
_LOOK_SECONDS = 40.0  # Leaves enough of Dagster's minute to say that the lake cannot be read.
_LONGEST_LOOK_SECONDS = 300.0  # A look goes on after its tick, or a slow lake would never alert.


class _Cursor(BaseModel):
    mark: str = ""
    next_look: datetime | None = None
    waiting_since: datetime | None = None
    blind_since: datetime | None = None  # Since when the records cannot be read.
    told_blind: tuple[str, ...] = ()  # The channels that were told so.


@dataclass(frozen=True)
class _Runs:
    """What Dagster knows. It is read first, since a look may outlive its tick's instance."""

    last_load: str | None
    has_failed: bool
    is_busy: bool


@dataclass(frozen=True)
class _Look:
    outcome: str
    cursor: _Cursor
    changes: Sequence[AlertEvent] = ()


def definitions(catalog: Catalog) -> dg.Definitions:
    settings = catalog.home.settings
    job, hour = _validation_job(catalog), settings.freshness.check_time
    schedule = dg.ScheduleDefinition(
        name=f"{VALIDATION}_agendada",
        description="Checks each morning that every silver and gold table is within its SLA.",
        job_name=VALIDATION,
        cron_schedule=f"{hour.minute} {hour.hour} * * *",
        execution_timezone=settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        should_execute=lambda _: catalog.home.exists,
    )
    return dg.Definitions(
        jobs=[job], schedules=[schedule, *intraday_schedules(catalog)], sensors=[_sensor(catalog)]
    )


def _validation_job(catalog: Catalog) -> dg.JobDefinition:
    @dg.op(name="validar_atualidade", required_resource_keys={"warehouse"})
    def validate(context: dg.OpExecutionContext) -> None:
        """Judges every silver and gold table against its SLA, and alerts."""
        if not catalog.home.exists:
            raise dg.Failure(NO_LAKE.skip_message, allow_retries=False)
        lake = Lake(catalog, context.resources.warehouse.open())
        with lake_step(context):
            watch(lake, _failed_run(lake, _read_runs(context.instance, catalog)), budgets=True)
            judged = freshness(catalog, watched_states(lake, now()), now())
        stale = [each for each in judged if each.level]
        for each in stale:
            context.log.warning(f"{each.table.id} is stale; its newest day is {each.newest_day}.")
        metadata = {"tables": len(judged), "stale": len(stale), "freshness": _table(judged)}
        if critical := [str(each.table.id) for each in stale if each.level is Level.CRITICAL]:
            message = f"Critically stale: {', '.join(critical)}. `lavoro status` has the steps."
            raise dg.Failure(message, metadata, allow_retries=False)  # type: ignore[arg-type]
        context.add_output_metadata(metadata)

    @dg.job(name=VALIDATION, description="Checks that every silver and gold table is fresh.")
    def job() -> None:
        validate()

    return job


def _table(judged: list[Freshness]) -> dg.MarkdownMetadataValue:
    """Show each table's age now. Its state is that of the time when it was last due a check."""
    rows = [
        [
            each.table.id,
            each.level or "OK",
            each.newest_day or "never loaded",
            _duration(now() - each.updated_at) if each.updated_at else "",
            f"{each.sla.warn_hours:g} h",
        ]
        for each in sorted(judged, key=lambda each: -each.age / each.sla.warn)
    ]
    header = ["Table", "State", "Newest day", "Age", "SLA"]
    return dg.MetadataValue.md(markdown.table(header, rows))


def _duration(age: timedelta) -> str:
    minutes = math.ceil(age / timedelta(minutes=1))
    return f"{minutes} min" if minutes < 60 else f"{minutes / 60:.1f} h"


def _sensor(catalog: Catalog) -> dg.SensorDefinition:
    looking: Future[_Look] | None = None  # A look that no tick has had the result of.

    @dg.sensor(
        name="alertas",
        description="Reports each incident once, then its escalation and its end. See ctl.alertas.",
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        nonlocal looking
        if not catalog.home.exists:
            return NO_LAKE
        try:
            cursor = _Cursor.model_validate_json(context.cursor or "{}")
        except ValidationError:
            cursor = _Cursor()
        began, runs = now(), _read_runs(context.instance, catalog)
        warehouse, own = context.resources.warehouse, cursor.model_copy()
        current = looking or start(
            _LONGEST_LOOK_SECONDS, lambda: _look(Lake(catalog, warehouse.open()), runs, own)
        )
        looking = None if wait([current], _LOOK_SECONDS).done else current
        try:
            if looking:
                raise DeadlineError
            look = current.result()
        except (LakeError, OSError) as error:
            if looking and runs.is_busy and catalog.home.warehouse_kind == "duckdb":
                return dg.SkipReason("A run is under way, and has the warehouse to itself.")
            cursor.blind_since = cursor.blind_since or began
            if now() - cursor.blind_since >= _OUTAGE_BEFORE_ALERT:
                cursor.told_blind += run_failures.notify_outage(
                    catalog.home, error, cursor.told_blind
                )
            outcome = f"The lake's records cannot be reached. {error}"
        else:
            for entry in look.changes:
                context.log.info(f"{entry.event} {entry.alert_id}: {entry.incident.symptom}")
            untold = run_failures.notify_outage_over(catalog.home, cursor.told_blind)
            cursor = look.cursor.model_copy(update={"blind_since": None, "told_blind": untold})
            outcome = look.outcome
        context.update_cursor(cursor.model_dump_json())
        return dg.SkipReason(outcome)

    return sensor


def _look(lake: Lake, runs: _Runs, cursor: _Cursor) -> _Look:
    began = now()
    mark = mark_of(records_version(lake), runs.last_load, lake.settings)
    if mark == cursor.mark and cursor.next_look and began < cursor.next_look:
        return _Look("Nothing has changed since the last tick.", cursor)
    cursor.waiting_since = cursor.waiting_since or began
    if runs.is_busy and now() - cursor.waiting_since < _LONGEST_WAIT_FOR_A_RUN:
        outcome = "A run is under way. Its faults will be reported together when it ends."
        return _Look(outcome, cursor)
    done = watch(lake, _failed_run(lake, runs))
    cursor.mark, cursor.waiting_since = mark, None
    # On the quarter hour, which is when deadlines tend to fall. One may pass during a look.
    quarter = began + _IDLE_INTERVAL - (began - datetime.min.replace(tzinfo=UTC)) % _IDLE_INTERVAL
    cursor.next_look = min(quarter, done.next_retry or quarter)
    news = "".join(f" {entry.event}: {entry.incident.symptom}." for entry in done.changes[:5])
    return _Look(f"Open incidents: {len(done.incidents)}.{news}", cursor, done.changes)


def _read_runs(instance: dg.DagsterInstance, catalog: Catalog) -> _Runs:
    busy = is_busy(instance, catalog)
    ended = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
    if loads := lake_runs(instance, catalog, ended, tags=LOAD_TAGS):
        return _Runs(loads[0].run_id, load_failed(instance, catalog, loads[0]), busy)
    return _Runs(None, False, busy)


def _failed_run(lake: Lake, runs: _Runs) -> list[Incident]:
    if runs.last_load and runs.has_failed:
        return run_failures.unrecorded_failure(lake, runs.last_load)
    return []
