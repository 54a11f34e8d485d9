"""The sensor and the job that show in Dagster a change of status made outside any run."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.days import now
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.alerts.detection import records_version
from lavoro_lake.orchestration.assets.events import Event, Events
from lavoro_lake.orchestration.assets.shown_days import read_shown_days
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.assets.status_events import StatusEvents
from lavoro_lake.orchestration.automation.ticks import mark_of, with_lake
from lavoro_lake.orchestration.jobs.failures import lake_step
from lavoro_lake.orchestration.resources.warehouse import open_run
from lavoro_lake.orchestration.runtime.runs import (
    RUN_TAGS,
    checked_assets,
    days_in,
    days_of_other_runs,
    is_busy,
    mark_reported,
    unreported_runs,
)
from lavoro_lake.records.ctl.lineage import lineage_rows
from lavoro_lake.status.lake_status import TooManyDaysError

_SECONDS_BETWEEN_TRIES = 300
_MOST_DOUBTS = 5_000  # That a tick compares by itself. With more, it leaves that to a run.
_MARK_TAG = ".dagster/lavoro_mark"  # The UI hides this prefix.


def definitions(catalog: Catalog) -> dg.Definitions:
    # A run is needed because Dagster can store only one result for a partition outside runs.
    @dg.op(name="mostrar_situacao", required_resource_keys={"warehouse"}, out={})
    def show(context: dg.OpExecutionContext) -> Iterator[Any]:
        with lake_step(context):
            yield from _show(context.instance, open_run(context, catalog))

    @dg.job(name="atualizar_situacao", run_tags=RUN_TAGS)
    def job() -> None:
        """Brings the check `trusted` up to date on every asset. It loads nothing."""
        show()

    @dg.sensor(
        name="situacao_dos_dias",
        description="Updates the check `trusted` when a day's status changes outside a run.",
        job=job,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def sensor(context: dg.SensorEvaluationContext, lake: Lake) -> dg.RunRequest | dg.SkipReason:
        if is_busy(context.instance, catalog):
            return dg.SkipReason("A run is under way, and may be about to report the changes.")
        stopped = unreported_runs(context.instance, catalog)
        mark = mark_of(
            [run.run_id for run in stopped],
            sorted(read_shown_days(context.instance, catalog).items()),
            sorted(days_of_other_runs(context.instance, catalog, None)),
            records_version(lake),
            lineage_rows(catalog).digest,
            lake.settings.last_due_day(),
        )
        asked = f"{mark} {now().timestamp() // _SECONDS_BETWEEN_TRIES:.0f}"
        # A run that ended well, and left the mark as it was, had nothing more to report.
        was_asked = (context.cursor or "").startswith(f"{mark} ")
        if context.cursor != mark and not (was_asked and _has_ended_well(context.instance, mark)):
            if context.cursor == asked:
                return dg.SkipReason(
                    "The last run did not finish. It is tried again in a few minutes."
                )
            if stopped or _may_have_changed(context.instance, lake):
                context.update_cursor(asked)
                return dg.RunRequest(tags={_MARK_TAG: mark})
        context.update_cursor(mark)
        return dg.SkipReason("No day's status has changed.")

    return dg.Definitions(jobs=[job], sensors=[sensor])


def _may_have_changed(instance: dg.DagsterInstance, lake: Lake) -> bool:
    try:
        return bool(StatusEvents(instance, lake, most_rows=_MOST_DOUBTS).changed())
    except TooManyDaysError:
        return True


def _has_ended_well(instance: dg.DagsterInstance, mark: str) -> bool:
    latest = instance.get_runs(dg.RunsFilter(tags={_MARK_TAG: mark}), limit=1)
    return any(run.is_success for run in latest)


def _show(instance: dg.DagsterInstance, run: Run) -> Iterator[Event]:
    """A run that planned its checks and then stopped has hidden their earlier results."""
    lake, stopped = run.lake, unreported_runs(instance, run.lake.catalog)
    hidden: dict[AnyTable, set[date]] = {}
    busy = days_of_other_runs(instance, lake.catalog, run.id)
    for each in stopped:
        keys = checked_assets(instance, each.run_id)
        tables = [table for table in lake.catalog.tables.values() if key_of(table.id) in keys]
        with lake.warehouse.reader() as session:
            loaded = lake.control.states(session, [t.id for t in tables], days_in(each.tags))
        for table in tables:
            hidden.setdefault(table, set()).update(loaded.get(table.id, {}).keys() - busy)
    status, events = StatusEvents(instance, lake, run.id), Events(instance, lake.catalog)
    yield from status.report(events, {}, hidden)
    yield from status.report_whole(events, hidden)
    for each in stopped:
        mark_reported(instance, each.run_id)
