"""Sensors that watch the sources: the databases behind held days, and the drop folders."""

import json
from collections.abc import Callable, Sequence
from datetime import date

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import now
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.sources import SourceFiles
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.automation import NO_LAKE, is_busy, run_request
from lavoro_lake.orchestration.jobs import WHOLE_LAKE
from lavoro_lake.pipeline.arrivals import Sighting, days_started_by, sight, unreceived
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner, Work, as_runs
from lavoro_lake.pipeline.reconciling import reconcile, record
from lavoro_lake.pipeline.repairing import held_sources, repair_runs
from lavoro_lake.pipeline.switch import read_switch
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.attempt import State
from lavoro_lake.sources.drop_folder import DroppedFile

RECONCILIATION = "reconciliacao"
# Dagster gives a sensor a minute, so neither waits for a slow database nor reads a large file.
_QUERY_SECONDS = 15
_BYTES_A_TICK = 4 * 2**20
_BYTES_TO_OPEN = 2**15  # What a file costs, however small.

_Tick = list[dg.RunRequest] | dg.SkipReason
_Take = Callable[[AnyTable, Sequence[DroppedFile]], Sequence[DroppedFile]]


def held_days_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="dias_retidos",
        job_name=WHOLE_LAKE,
        minimum_interval_seconds=60 * catalog.home.settings.reconciliation.held_minutes,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    def sensor(context: dg.SensorEvaluationContext) -> _Tick:
        """Extracts a held day again when its source has changed. It publishes if it passes."""
        if not catalog.home.exists:
            return NO_LAKE
        lake = Lake(catalog, context.resources.warehouse.open())
        planner = Planner(lake.settings, lake.states())
        held = {table: planner.days_in(table, State.HELD) for table in catalog.tables.values()}
        if not (sources := held_sources(planner, held)):
            return dg.SkipReason("No day that comes from a database is held.")
        outcomes = reconcile(lake, sources, patience=_QUERY_SECONDS)
        remarks = [text for each in outcomes for text in (each.notice, *each.faults) if text]
        for remark in dict.fromkeys(remarks):
            context.log.warning(remark)
        # Each content is asked for once, so that not even a reload that fails can make a loop.
        asked = json.loads(context.cursor or "{}")
        work = {}
        for outcome in outcomes:
            table = outcome.table
            before = asked.get(str(table.id), {})
            if days := {d for d, seen in outcome.reload.items() if before.get(str(d)) != seen}:
                work[table] = days
            if not outcome.faults and not outcome.notice:
                asked[str(table.id)] = {str(day): seen for day, seen in outcome.reload.items()}
        record(lake, [outcome for outcome in outcomes if outcome.table in work])
        context.update_cursor(json.dumps(asked))
        unchanged = "The sources of the held days have not changed."
        requests = repair_requests(lake, work, "origem alterada")
        return requests or dg.SkipReason(" ".join(dict.fromkeys(remarks)) or unchanged)

    return sensor


def new_files_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="arquivos_novos",
        job_name=WHOLE_LAKE,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    def sensor(context: dg.SensorEvaluationContext) -> _Tick:
        """Loads the days of each new or changed file, once it has stopped changing."""
        if not catalog.home.exists:
            return NO_LAKE
        lake = Lake(catalog, context.resources.warehouse.open())
        work: dict[AnyTable, set[date]] = {}
        requests: list[dg.RunRequest] = []
        budget = _BYTES_A_TICK

        def take(table: AnyTable, ready: Sequence[DroppedFile]) -> Sequence[DroppedFile]:
            nonlocal budget
            chosen = []
            for file in ready:
                if budget > 0 and not _is_large(table, file):
                    chosen.append(file)
                    budget -= file.size + _BYTES_TO_OPEN
            if chosen:
                work[table], broken = days_started_by(lake, table, chosen)
                runs = as_runs({table: broken - work[table]})
                requests.extend(_request(*run, "arquivo ilegivel") for run in runs)
            return chosen

        _offer_settled_files(context, lake, take)
        requests += repair_requests(lake, work, "arquivo novo") if work else []
        return requests or dg.SkipReason("No new file is ready.")

    return sensor


def large_files_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="arquivos_grandes",
        job_name=RECONCILIATION,
        minimum_interval_seconds=120,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Has a reconciliation find the days of a file that is too large for a sensor to read."""
        if not catalog.home.exists:
            return NO_LAKE
        lake = Lake(catalog)
        tables = []

        def take(table: AnyTable, ready: Sequence[DroppedFile]) -> Sequence[DroppedFile]:
            if chosen := [file for file in ready if _is_large(table, file)]:
                tables.append(str(table.id))
            return chosen

        _offer_settled_files(context, lake, take)
        if not tables:
            return dg.SkipReason("No large file is ready.")
        days = {"first_day": str(lake.settings.start_date), "last_day": str(lake.today())}
        scope = {"comparar": {"config": {"tables": tables, **days}}}
        return dg.RunRequest(run_config={"ops": scope})

    return sensor


def _is_large(table: AnyTable, file: DroppedFile) -> bool:
    """A snapshot's day is told by its name or the date, so its size does not matter."""
    return file.size > _BYTES_A_TICK and not table.is_snapshot


def _offer_settled_files(context: dg.SensorEvaluationContext, lake: Lake, take: _Take) -> None:
    """Offer each folder's settled files. Those that are taken are not offered again."""
    tables = [t for t in lake.catalog.tables.values() if isinstance(t.declaration, SourceFiles)]
    if not tables:
        return
    switch, settle = read_switch(lake), lake.settings.reconciliation.settle_seconds
    cursor = json.loads(context.cursor or "{}")
    for table in (table for table in tables if not switch.notice(table)):
        before = {name: Sighting(*seen) for name, seen in cursor.get(str(table.id), {}).items()}
        try:
            seen, ready = sight(unreceived(lake, table), before, now(), settle)
            cursor[str(table.id)] = seen
            # A run that is under way may be reading these very files.
            if ready and not is_busy(context.instance):
                seen |= {f.name: seen[f.name]._replace(handled=True) for f in take(table, ready)}
        except (LakeError, OSError) as error:
            context.log.warning(scrub(f"{table.id}: {error}"))
    context.update_cursor(json.dumps(cursor))


def repair_requests(lake: Lake, work: Work, cause: str) -> list[dg.RunRequest]:
    return [_request(tables, days, cause) for tables, days in repair_runs(lake, work)]


def _request(tables: Sequence[AnyTable], days: Sequence[date], cause: str) -> dg.RunRequest:
    request = run_request(tables, days)
    return request.with_replaced_attrs(tags={**request.tags, "lavoro/causa": cause})
