"""Ends in Dagster the runs whose processes have died.

Left alone they would show as running for ever, and two of them would fill the run queue.
"""

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from lavoro_lake.orchestration.failures import storage_faults
from lavoro_lake.orchestration.instance import storage_database
from lavoro_lake.orchestration.run_locks import AdvisoryLocks, FileLocks

_TAG = "lavoro/process"
_Status, _Event = dg.DagsterRunStatus, dg.DagsterEventType
_UNDER_WAY = [_Status.NOT_STARTED, _Status.STARTED, _Status.CANCELING]
_ENDS = {_Event.RUN_SUCCESS, _Event.RUN_FAILURE, _Event.RUN_CANCELED}


class LakeInstance(dg.DagsterInstance):
    """Takes a run's lock in the process that starts it, whatever its job and whoever asked."""

    config_defaults = staticmethod(InstanceRef.config_defaults)

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @cached_property
    def _held(self) -> dict[str, ExitStack]:
        return {}

    def handle_new_event(self, event: dg.EventLogEntry, **options: Any) -> None:
        if event.dagster_event_type is _Event.RUN_START:
            run = self.get_run_by_id(event.run_id)
            if run and not _process_of(run):
                held = self._held[run.run_id] = ExitStack()
                self.add_run_tags(run.run_id, held.enter_context(alive(self, run.run_id)))
        with storage_faults(Path(self.root_directory)):
            super().handle_new_event(event, **options)
        if event.dagster_event_type in _ENDS and event.run_id in self._held:
            self._held.pop(event.run_id).close()


@contextmanager
def alive(instance: dg.DagsterInstance, run_id: str) -> Iterator[Mapping[str, str]]:
    """Hold a run's lock, and give the tag which says that it has one."""
    with _locks(instance).hold(run_id):
        yield {_TAG: f"{os.getpid()} on {socket.gethostname()}, for {run_id}"}


def end_abandoned_runs(instance: dg.DagsterInstance) -> list[str]:
    """Mark them as failed, or as canceled if that had been asked, and give their ids."""
    if instance.run_monitoring_max_resume_run_attempts:
        return []  # A launcher that resumes runs answers for them itself.
    under_way = instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY))
    ended = []
    for run_id in _locks(instance).abandoned({r.run_id for r in under_way if _process_of(r)}):
        # Read again: its lock is also free if it has just ended by itself.
        run = instance.get_run_by_id(run_id)
        if run and not run.is_finished:
            canceled = run.status is _Status.CANCELING
            (instance.report_run_canceled if canceled else instance.report_run_failed)(
                run,
                f"Its process, {_process_of(run)}, died before the run ended. Every day is whole, "
                "old or new. Run it again to finish the rest.",
            )
            ended.append(run_id)
    return ended


def definitions() -> dg.Definitions:
    @dg.sensor(name="runs_interrompidos", default_status=dg.DefaultSensorStatus.RUNNING)
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Marks as failed each run whose process has died."""
        ended = end_abandoned_runs(context.instance)
        return dg.SkipReason(f"Ended {', '.join(ended)}." if ended else "No run has died.")

    return dg.Definitions(sensors=[sensor])


def _process_of(run: dg.DagsterRun) -> str | None:
    """A run that is executed again inherits its parent's tags, so the tag names its run."""
    process, _, run_id = run.tags.get(_TAG, "").rpartition(", for ")
    return process if run_id == run.run_id else None


def _locks(instance: dg.DagsterInstance) -> AdvisoryLocks | FileLocks:
    if database := storage_database():
        return AdvisoryLocks(database)
    return FileLocks(Path(instance.root_directory) / "running")
