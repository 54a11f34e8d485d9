"""Runs in this process, recorded where the UI shows them."""

import logging
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_shared.error import SerializableErrorInfo

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.disk import full_disk
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.assets import Listener
from lavoro_lake.orchestration.failures import storage_faults
from lavoro_lake.orchestration.instance import creating_storage, prepare_instance
from lavoro_lake.orchestration.jobs import WHOLE_LAKE, range_tags
from lavoro_lake.orchestration.liveness import alive, end_abandoned_runs
from lavoro_lake.orchestration.specs import key_of
from lavoro_lake.pipeline.sharing import left_on_one_machine, shared_database

log = logging.getLogger(__name__)

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# What the UI looks for to list a run under its job.
_LOCATION = {".dagster/repository": "__repository__@lavoro_lake"}


def open_instance(catalog: Catalog) -> dg.DagsterInstance:
    """Open Dagster's storage, and end there the runs whose processes have died."""
    folder = prepare_instance(catalog.home)
    for warning in left_on_one_machine(catalog.home):
        log.warning(warning)
    shared = shared_database(catalog.home)
    with storage_faults(folder):
        # Two first runs at once would both create Dagster's tables.
        with shared.turn("starting") if shared else creating_storage(folder):
            instance = dg.DagsterInstance.get()
            _ = instance.event_log_storage, instance.run_storage, instance.schedule_storage
        for run in end_abandoned_runs(instance):
            log.warning("The process of run %s had died. It no longer shows as running.", run)
    return instance


def launch(
    catalog: Catalog, tables: Sequence[AnyTable], days: Sequence[date], listener: Listener
) -> str | None:
    """Load the tables' days as one run. Returns why it failed, or None."""
    jobs = {table.job for table in tables}
    job = assemble(catalog, listener).resolve_job_def(jobs.pop() if len(jobs) == 1 else WHOLE_LAKE)
    return _execute(catalog, job, {}, range_tags(days), [key_of(table.id) for table in tables])


def launch_job(
    catalog: Catalog, name: str, ops: Mapping[str, dg.Config], listener: Listener
) -> str | None:
    """Run a job with each op's config, as the launchpad would. Returns why it failed, or None."""
    job = assemble(catalog, listener).resolve_job_def(name)
    config = {"ops": {op: {"config": c.model_dump(mode="json")} for op, c in ops.items()}}
    return _execute(catalog, job, config, {})


def _execute(
    catalog: Catalog,
    job: dg.JobDefinition,
    config: Mapping[str, Any],
    tags: Mapping[str, str],
    selection: Sequence[dg.AssetKey] | None = None,
) -> str | None:
    run_id = str(uuid.uuid4())
    with (
        open_instance(catalog) as instance,
        storage_faults(Path(instance.root_directory)),
        alive(instance, run_id) as mark,
    ):
        # On the main thread, Ctrl-C would wait for the database at work, or be raised inside a
        # library that takes it for a fault of the day being built.
        worker = ThreadPoolExecutor(1)
        try:
            result = worker.submit(
                job.execute_in_process,
                {**config, **_QUIET},
                instance=instance,
                run_id=run_id,
                asset_selection=selection,
                tags={**tags, **mark, **_LOCATION},
                raise_on_error=False,
            ).result()
        except KeyboardInterrupt:
            # The command now ends the process, which is as safe at any moment as a kill.
            if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
                instance.report_run_canceled(run, "Interrupted from the command line.")
            raise
        finally:
            worker.shutdown(wait=False)
    return _failure(result)


def _failure(result: dg.ExecuteInProcessResult) -> str | None:
    if result.success:
        return None
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            return failure.user_failure_data.description
        if failure.error:
            return _told(failure.error)
    ended = result.get_run_failure_event().job_failure_data
    return _told(ended.error) if ended.error else "The run ended early. Run it again."


def _told(error: SerializableErrorInfo) -> str:
    """A full disk is the user's to mend, wherever it struck. Anything else is a bug to report."""
    trace = error.to_string()
    return full_disk(trace) or trace
