"""The days of a run, and the runs that are under way."""

import time
from collections.abc import Mapping, Sequence
from datetime import date

import dagster as dg

from lavoro_lake.model.days import span

_DAY = "dagster/partition"
_FIRST, _LAST = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"
_REPORTED = ".dagster/lavoro_reported"  # The UI hides this prefix.
_RUNS_SEARCHED = 20
_Status = dg.DagsterRunStatus
_UNFINISHED = dg.RunsFilter(statuses=[_Status.QUEUED, _Status.STARTING, _Status.STARTED])
# A run that has logged nothing for this long may have been killed, so sensors stop waiting for it.
_SILENT_SECONDS = 15 * 60


def range_tags(days: Sequence[date]) -> dict[str, str]:
    """Tag a run with its days, as Dagster does for a single-run backfill."""
    if len(days) == 1:
        return {_DAY: days[0].isoformat()}
    return {_FIRST: days[0].isoformat(), _LAST: days[-1].isoformat()}


def days_in(tags: Mapping[str, str]) -> list[date]:
    first, last = (tags.get(end) or tags.get(_DAY) for end in (_FIRST, _LAST))
    try:
        return span(date.fromisoformat(first or ""), date.fromisoformat(last or ""))
    except ValueError:
        return []  # It has no partition, or is the user's own job with other partitions.


def days_of_other_runs(instance: dg.DagsterInstance, run_id: str | None) -> set[date]:
    others = (run for run in instance.get_runs(_UNFINISHED) if run.run_id != run_id)
    return {day for run in others for day in days_in(run.tags)}


def has_newer_run(instance: dg.DagsterInstance, run_id: str) -> bool:
    return list(instance.get_run_ids(limit=1)) != [run_id]


def unreported_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """Find the recent runs that were canceled or died before they gave their checks a result."""
    stopped = dg.RunsFilter(statuses=[_Status.CANCELED, _Status.FAILURE])
    runs = instance.get_runs(stopped, limit=_RUNS_SEARCHED)
    unmarked = (run for run in runs if run.tags.get(_REPORTED) != run.run_id)
    return [run for run in unmarked if days_in(run.tags) or run.asset_check_selection]


def mark_reported(instance: dg.DagsterInstance, run_id: str) -> None:
    # The value is the run's id, because a re-executed run inherits its parent's tags.
    instance.add_run_tags(run_id, {_REPORTED: run_id})


def checked_assets(instance: dg.DagsterInstance, run_id: str) -> set[dg.AssetKey]:
    planned = dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED
    records = instance.get_records_for_run(run_id, of_type=planned).records
    events = (record.event_log_entry.get_dagster_event() for record in records)
    return {event.asset_check_planned_data.asset_key for event in events}


def is_busy(instance: dg.DagsterInstance) -> bool:
    for record in instance.get_run_records(_UNFINISHED):
        last = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False)
        if any(time.time() - event.timestamp < _SILENT_SECONDS for event in last.records):
            return True
    return False
