"""Executes a run in this process, and records it so that the UI shows it."""

import logging
import signal
import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake.shared_storage import local_storage_warnings, shared_database
from lavoro_lake.model.disk import full_disk
from lavoro_lake.model.naming import WHOLE_LAKE_JOB
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.assets.report import Listener
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.jobs.failures import explain_storage_errors
from lavoro_lake.orchestration.runtime.dead_runs import end_abandoned_runs, hold_run_lock
from lavoro_lake.orchestration.runtime.instance import creating_storage, prepare_instance
from lavoro_lake.orchestration.runtime.lake_instance import COMMAND_TAG
from lavoro_lake.orchestration.runtime.masking import masked_config
from lavoro_lake.orchestration.runtime.runs import range_tags

log = logging.getLogger(__name__)

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_POLL_SECONDS = 1


def open_instance(catalog: Catalog) -> dg.DagsterInstance:
    """Open Dagster's storage, and mark as ended the runs whose processes have died."""
    folder = prepare_instance(catalog.home)
    for warning in local_storage_warnings(catalog.home):
        log.warning(warning)
    shared = shared_database(catalog.home)
    with explain_storage_errors(folder):
        # Two first runs at once would both create Dagster's tables.
        with shared.lock("starting") if shared else creating_storage(folder):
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
    job = assemble(catalog, listener).resolve_job_def(
        jobs.pop() if len(jobs) == 1 else WHOLE_LAKE_JOB
    )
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
        explain_storage_errors(Path(instance.root_directory)),
        hold_run_lock(instance, run_id) as mark,
    ):
        # Use a worker thread. On the main thread, Ctrl-C would wait for a busy database, or be
        # raised inside a library that reports it as a failure of the day being built.
        worker = ThreadPoolExecutor(1)
        try:
            running = worker.submit(
                job.execute_in_process,
                {**masked_config(config), **_QUIET},
                instance=instance,
                run_id=run_id,
                asset_selection=selection,
                tags={**tags, **mark, COMMAND_TAG: run_id},
                raise_on_error=False,
            )
            while wait([running], _POLL_SECONDS).not_done:
                _stop_if_terminated(instance, run_id)
            result = running.result()
        except KeyboardInterrupt:
            # The command now exits. That is safe at any moment, as a kill is.
            if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
                instance.report_run_canceled(run, "Interrupted from the command line.")
            raise
        finally:
            worker.shutdown(wait=False)
    return _failure(result)


def _stop_if_terminated(instance: dg.DagsterInstance, run_id: str) -> None:
    """Treat a request to terminate, made in the UI, as Ctrl-C is treated."""
    stopped = [dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED]
    for run in instance.get_runs(dg.RunsFilter(run_ids=[run_id], statuses=stopped)):
        if not run.is_finished:
            instance.report_run_canceled(run, "Terminated from the UI.")
        log.warning("The run was terminated in the Dagster UI.")
        signal.raise_signal(signal.SIGTERM)


def _failure(result: dg.ExecuteInProcessResult) -> str | None:
    if result.success:
        return None
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            return failure.user_failure_data.description
        if failure.error:
            return _error_message(failure.error.to_string())
    ended = result.get_run_failure_event().job_failure_data
    trace = ended.error.to_string() if ended.error else "The run ended early. Run it again."
    return _error_message(trace)


def _error_message(trace: str) -> str:
    """Return a short message for a full disk. Any other error is a bug, and keeps its trace."""
    return full_disk(trace) or trace
