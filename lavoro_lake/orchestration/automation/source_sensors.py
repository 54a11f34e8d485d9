"""Sensors that watch the drop folders."""

import hashlib
import json
from collections.abc import Callable, Sequence
from datetime import date

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model.days import now
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import WHOLE_LAKE_JOB
from lavoro_lake.model.nfe import NfeFiles
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.reconcile.new_files import (
    Sighting,
    days_freed,
    days_started_by,
    days_started_by_notes,
    sight,
    unreceived,
)
from lavoro_lake.operations.reconcile.repair import repair_runs
from lavoro_lake.orchestration.automation.daily_load import run_request
from lavoro_lake.orchestration.automation.ticks import NO_LAKE, with_deadline, with_lake
from lavoro_lake.orchestration.names import RECONCILE_JOB, RECONCILE_OP
from lavoro_lake.orchestration.runtime.runs import is_busy, lake_runs
from lavoro_lake.pipeline.bronze.file_loads import file_key
from lavoro_lake.pipeline.bronze.nfe.folder import NoteFolder
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.sources.files.drop_folder import DroppedFile, dropped_files
from lavoro_lake.status.planner import Work, as_runs

# Dagster gives a sensor one minute, so these do not read a large file.
_BYTES_A_TICK = 4 * 2**20
_BYTES_TO_OPEN = 2**15  # Counted for each file, however small it is.
_NOTES_A_TICK = 500  # Files.
_CAUSE_TAG = "lavoro/causa"

_Tick = list[dg.RunRequest] | dg.SkipReason
_Take = Callable[[AnyTable, Sequence[DroppedFile]], Sequence[DroppedFile]]
_TakeNotes = Callable[[AnyTable, NoteFolder], None]
_OnChange = Callable[[AnyTable, Sequence[DroppedFile]], None]


def new_files_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="arquivos_novos",
        description="Loads the days of each new or changed file, once it has stopped changing.",
        job_name=WHOLE_LAKE_JOB,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def sensor(context: dg.SensorEvaluationContext, lake: Lake) -> _Tick:
        work: dict[AnyTable, set[date]] = {}
        broken: dict[AnyTable, set[date]] = {}
        budget = _BYTES_A_TICK

        def take(table: AnyTable, ready: Sequence[DroppedFile]) -> Sequence[DroppedFile]:
            nonlocal budget
            chosen = []
            for file in ready:
                if budget > 0 and not _is_large(table, file):
                    chosen.append(file)
                    budget -= file.size + _BYTES_TO_OPEN
            if chosen:
                work[table], broken[table] = days_started_by(lake, table, chosen)
            return chosen

        def retry(table: AnyTable, files: Sequence[DroppedFile]) -> None:
            freed = days_freed(lake, table, set(map(file_key, files)))
            work[table] = work.get(table, set()) | freed

        def take_notes(table: AnyTable, folder: NoteFolder) -> None:
            if not _is_much(folder.waiting()):
                work[table] = days_started_by_notes(lake, table, folder)

        _offer_settled_files(context, lake, take, take_notes, retry)
        runs = (run for t, days in broken.items() for run in as_runs({t: days - work[t]}))
        requests = [_request(*run, "arquivo ilegivel") for run in runs]
        requests += repair_requests(lake, work, "arquivo novo") if any(work.values()) else []
        return requests or dg.SkipReason("No new file is ready.")

    return sensor


def large_files_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="arquivos_grandes",
        description="Starts a reconciliation for a new file that is too large for a sensor.",
        job_name=RECONCILE_JOB,
        minimum_interval_seconds=120,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    @with_deadline
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if not catalog.home.exists:
            return NO_LAKE
        lake = Lake(catalog)
        tables = []

        def take(table: AnyTable, ready: Sequence[DroppedFile]) -> Sequence[DroppedFile]:
            if chosen := [file for file in ready if _is_large(table, file)]:
                tables.append(str(table.id))
            return chosen

        def take_notes(table: AnyTable, folder: NoteFolder) -> None:
            if _is_much(folder.waiting()):
                tables.append(str(table.id))

        _offer_settled_files(context, lake, take, take_notes)
        if not tables:
            return dg.SkipReason("No large file is ready.")
        days = {"first_day": str(lake.settings.start_date), "last_day": str(lake.today())}
        scope = {RECONCILE_OP: {"config": {"tables": tables, **days}}}
        return dg.RunRequest(run_config={"ops": scope})

    return sensor


def _is_large(table: AnyTable, file: DroppedFile) -> bool:
    """A snapshot's day comes from its name or today's date, so it is never too large."""
    return file.size > _BYTES_A_TICK and not table.is_snapshot


def _is_much(notes: Sequence[DroppedFile]) -> bool:
    """A folder's new notes are read together: by the sensor, or else by a reconciliation."""
    return len(notes) > _NOTES_A_TICK or sum(file.size for file in notes) > _BYTES_A_TICK


def _offer_settled_files(
    context: dg.SensorEvaluationContext,
    lake: Lake,
    take: _Take,
    take_notes: _TakeNotes,
    on_change: _OnChange | None = None,
) -> None:
    """Pass `take` the files that have stopped changing. Those it returns are not passed again.

    `on_change` gets all of a folder's files, once they have settled after any change. A folder of
    notes has too many files to remember one by one, so `take_notes` gets it whole at that moment.
    """
    tables = [t for t in lake.catalog.tables.values() if t.declaration.reads_files]
    if not tables:
        return
    switch, settle = read_switch(lake), lake.settings.reconciliation.settle_seconds
    cursor = json.loads(context.cursor or "{}")
    for table in (table for table in tables if not switch.notice(table)):
        before = {name: Sighting(*seen) for name, seen in cursor.get(str(table.id), {}).items()}
        try:
            if isinstance(table.declaration, NfeFiles):
                notes = NoteFolder(lake, table)
                listing = _listing(context.instance, lake, list(notes.files.values()))
                whole = before.get(listing) or Sighting(0, "", now().timestamp())
                cursor[str(table.id)] = {listing: whole}
                is_ready = not whole.handled and whole.since <= now().timestamp() - settle
                if is_ready and not is_busy(context.instance, lake.catalog):
                    take_notes(table, notes)
                    cursor[str(table.id)] = {listing: whole._replace(handled=True)}
                continue
            files = dropped_files(lake.drop_folder / table.id.name)
            seen, ready = sight(unreceived(lake, table, files), before, now(), settle)
            cursor[str(table.id)] = seen
            # A run that is under way may be reading these very files.
            if ready and not is_busy(context.instance, lake.catalog):
                seen |= {f.name: seen[f.name]._replace(handled=True) for f in take(table, ready)}
            # A file that is put back as it was is not new, and yet it may end a failure.
            folder, listing = f"{table.id} folder", _listing(context.instance, lake, files)
            is_settled = all(each.since <= now().timestamp() - settle for each in seen.values())
            is_news = is_settled and cursor.get(folder) != listing
            if on_change and is_news and not is_busy(context.instance, lake.catalog):
                on_change(table, files)
                cursor[folder] = listing
        except (LakeError, OSError) as error:
            context.log.warning(scrub(f"{table.id}: {error}"))
    context.update_cursor(json.dumps(cursor))


def _listing(instance: dg.DagsterInstance, lake: Lake, files: Sequence[DroppedFile]) -> str:
    """Include the last failed run: a file may be broken, tried and put back between two ticks.

    A sensor's own run does not count, or a repair that keeps failing would start again each time.
    """
    runs = lake_runs(instance, lake.catalog, [dg.DagsterRunStatus.FAILURE], limit=5)
    failed = [run.run_id for run in runs if _CAUSE_TAG not in run.tags][:1]
    return hashlib.sha256(" ".join([*failed, *map(file_key, files)]).encode()).hexdigest()[:16]


def repair_requests(lake: Lake, work: Work, cause: str) -> list[dg.RunRequest]:
    return [_request(tables, days, cause) for tables, days in repair_runs(lake, work)]


def _request(tables: Sequence[AnyTable], days: Sequence[date], cause: str) -> dg.RunRequest:
    request = run_request(tables, days)
    return request.with_replaced_attrs(tags={**request.tags, _CAUSE_TAG: cause})
