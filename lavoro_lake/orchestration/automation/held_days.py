"""The sensor that loads a held day again when its source database has changed."""

import json
from collections.abc import Sequence
from datetime import date

import dagster as dg
from pydantic import BaseModel

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.model.deadline import time_left
from lavoro_lake.model.naming import WHOLE_LAKE_JOB
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.reconcile.repair import held_sources
from lavoro_lake.operations.reconcile.source_check import Outcome
from lavoro_lake.operations.reconcile.sources import NO_TIME, reconcile, record
from lavoro_lake.orchestration.automation.source_sensors import repair_requests
from lavoro_lake.orchestration.automation.ticks import mark_of, with_lake
from lavoro_lake.pipeline.guards.check import UnacceptedChangeError
from lavoro_lake.records.attempt import State
from lavoro_lake.records.ctl.lineage import lineage_rows
from lavoro_lake.status.planner import Work
from lavoro_lake.status.planner_reads import read_planner

_SECONDS_TO_COMPARE = 15.0  # One table.
_SECONDS_TO_RECORD = 15.0  # One table's differences, and then to plan the runs.
_NONE_HELD = dg.SkipReason("No day that comes from a database is held.")
_TOO_SLOW = "A source is too slow for this sensor, and is left to the nightly reconciliation."


class _HeldCursor(BaseModel):
    none_held: str = ""  # The mark of the records, if they had no held day.
    # By table and day, the source as it was when a reload was asked for. Each state of the source
    # starts one reload only, so a reload that fails cannot loop.
    asked: dict[str, dict[date, str]] = {}
    too_slow: dict[str, set[date]] = {}  # The comparisons that were given up,
    slow_on: date | None = None  # on this day.
    left: set[str] = set()  # The tables for which the last tick had no time.


def held_days_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="dias_retidos",
        description="Loads a held day again when its source database has changed.",
        job_name=WHOLE_LAKE_JOB,
        minimum_interval_seconds=60 * catalog.home.settings.reconciliation.held_minutes,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def sensor(
        context: dg.SensorEvaluationContext, lake: Lake
    ) -> list[dg.RunRequest] | dg.SkipReason:
        stored = json.loads(context.cursor or "{}")
        # Earlier versions kept only what was asked for.
        cursor = _HeldCursor.model_validate(stored if "asked" in stored else {"asked": stored})
        result = _tick(lake, context, cursor)
        context.update_cursor(cursor.model_dump_json())
        return result

    return sensor


def _tick(
    lake: Lake, context: dg.SensorEvaluationContext, cursor: _HeldCursor
) -> list[dg.RunRequest] | dg.SkipReason:
    if not (sources := _held_sources(lake, cursor)):
        return _NONE_HELD
    if cursor.slow_on != lake.today():
        cursor.too_slow, cursor.slow_on = {}, lake.today()
    quick = {
        table: own
        for table, days in sources.items()
        if (own := days - cursor.too_slow.get(str(table.id), set()))
    }
    if not quick:
        return dg.SkipReason(_TOO_SLOW)
    chosen = {table: days for table, days in quick.items() if str(table.id) in cursor.left} or quick
    try:
        outcomes = reconcile(lake, chosen, patience=_SECONDS_TO_COMPARE)
    except UnacceptedChangeError as stop:
        return dg.SkipReason(str(stop))
    remarks = dict.fromkeys(text for o in outcomes for text in (o.notice, *o.faults) if text)
    for remark in remarks:
        context.log.warning(remark)
    cursor.left = {str(outcome.table.id) for outcome in outcomes if outcome.notice == NO_TIME}
    work = _record_news(lake, outcomes, cursor)
    requests = repair_requests(lake, work, "origem alterada") if work else []
    unchanged = "The sources of the held days have not changed."
    return requests or dg.SkipReason(" ".join(remarks) or unchanged)


def _held_sources(lake: Lake, cursor: _HeldCursor) -> Work:
    with lake.warehouse.reader() as session:
        version = lake.control.version(session, "execucao")
    mark = mark_of(version, lineage_rows(lake.catalog).digest, lake.settings)
    if version and mark == cursor.none_held:
        return {}
    planner = read_planner(lake, days_in=[State.HELD])
    held = {table: planner.days_in(table, State.HELD) for table in lake.catalog.tables.values()}
    # Where a hold began may depend on the time, but a day is only held by a commit.
    cursor.none_held = "" if any(held.values()) else mark
    return held_sources(planner, held)


def _record_news(lake: Lake, outcomes: Sequence[Outcome], cursor: _HeldCursor) -> Work:
    """Record the sources that have changed, for as long as there is time, and return their days."""
    work: dict[AnyTable, set[date]] = {}
    for outcome in outcomes:
        name = str(outcome.table.id)
        before = cursor.asked.get(name, {})
        if days := {day for day, seen in outcome.reload.items() if before.get(day) != seen}:
            if work and time_left() < _SECONDS_TO_RECORD:
                cursor.left.add(name)
                continue
            record(lake, [outcome])
            work[outcome.table] = days
        if outcome.is_too_slow:
            cursor.too_slow.setdefault(name, set()).update(outcome.days)
        elif not outcome.faults and not outcome.notice:
            slow = cursor.too_slow.get(name, set())
            cursor.asked[name] = {d: before[d] for d in slow if d in before} | outcome.reload
    return work
