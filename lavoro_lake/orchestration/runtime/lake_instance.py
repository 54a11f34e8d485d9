"""The Dagster instance and the run launcher that a lake's generated `dagster.yaml` names."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg

# Private. Dagster asks a custom instance class for the defaults that this one has.
from dagster._core.instance.ref import InstanceRef

# Private. Every run is created here: from the launchpad, a command, a sensor or another run.
from dagster._core.instance.runs.run_domain import RunDomain

# Private. The UI re-executes a run only if the run says which code location it came from.
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)

# Private. Some of Dagster's events can be copied in no other way.
from dagster_shared.record import replace

from lavoro_lake.orchestration.jobs.failures import explain_storage_errors
from lavoro_lake.orchestration.names import LOCATION
from lavoro_lake.orchestration.runtime.dead_runs import hold_run_lock, process_of
from lavoro_lake.orchestration.runtime.event_batches import stored_together
from lavoro_lake.orchestration.runtime.masking import masked_config, masked_tags
from lavoro_lake.orchestration.runtime.start_gate import wait_at_gate
from lavoro_lake.quality.privacy import scrub

# The UI hides this prefix.
# Its value is the run's own id, because a re-executed run inherits its parent's tags.
COMMAND_TAG = ".dagster/lavoro_command"
_Event = dg.DagsterEventType
_ENDS = {_Event.RUN_SUCCESS, _Event.RUN_FAILURE, _Event.RUN_CANCELED}


class _MaskedRuns(RunDomain):
    def create_run(self, **named: Any) -> dg.DagsterRun:
        """A run that the UI launches reads its stored config, so its op sees the masked text."""
        named["run_config"] = masked_config(named["run_config"])
        named["tags"] = masked_tags(named["tags"])
        with stored_together(self._instance):  # It plans each day of each table.
            return super().create_run(**named)


class LakeInstance(dg.DagsterInstance):
    """Holds a lock for every run, in the process that starts it, and masks what people type."""

    config_defaults = staticmethod(InstanceRef.config_defaults)

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @cached_property
    def _held(self) -> dict[str, ExitStack]:
        return {}

    def handle_new_event(self, event: dg.EventLogEntry, **options: Any) -> None:
        if not event.is_dagster_event:  # A line of the run's log.
            event = event._replace(user_message=scrub(event.user_message))
        if event.dagster_event_type is _Event.RUN_START:
            run = self.get_run_by_id(event.run_id)
            if run and not process_of(run):
                held = self._held[run.run_id] = ExitStack()
                self.add_run_tags(run.run_id, held.enter_context(hold_run_lock(self, run.run_id)))
        with explain_storage_errors(Path(self.root_directory)):
            super().handle_new_event(_without_stack_trace(event), **options)
        if event.dagster_event_type in _ENDS and event.run_id in self._held:
            self._held.pop(event.run_id).close()

    @cached_property
    def run_domain(self) -> RunDomain:
        return _MaskedRuns(self)

    def add_run_tags(self, run_id: str, new_tags: Mapping[str, str]) -> None:
        super().add_run_tags(run_id, masked_tags(new_tags))

    def add_backfill(self, partition_backfill: Any) -> None:
        given = partition_backfill
        masked = given._replace(
            run_config=masked_config(given.run_config),
            tags=masked_tags(given.tags),
            title=given.title and scrub(given.title),
            description=given.description and scrub(given.description),
        )
        super().add_backfill(masked)

    def report_runless_asset_event(self, asset_event: Any) -> None:
        """The UI lets people report an event by hand, with a description."""
        if description := getattr(asset_event, "description", None):
            is_check = isinstance(asset_event, dg.AssetCheckEvaluation)
            copy = replace if is_check else type(asset_event)._replace
            asset_event = copy(asset_event, description=scrub(description))
        super().report_runless_asset_event(asset_event)

    def create_run_for_job(self, job_def: Any, *given: Any, **named: Any) -> dg.DagsterRun:
        """Give a command's run the origin that it would have if the UI had launched it."""
        if COMMAND_TAG in (named.get("tags") or ()):
            location = RegisteredCodeLocationOrigin(LOCATION)
            repository = RemoteRepositoryOrigin(location, "__repository__")
            named["remote_job_origin"] = RemoteJobOrigin(repository, job_def.name)
        return super().create_run_for_job(job_def, *given, **named)

    def get_required_daemon_types(self) -> Sequence[str]:
        """The daemon asks this before it starts any sensor, schedule or run."""
        wait_at_gate()
        return super().get_required_daemon_types()

    def optimize_for_webserver(self, *given: Any, **named: Any) -> None:
        """Only the web server calls this, and it does so before it builds its routes."""
        from lavoro_lake.orchestration.runtime.health_route import add_health_route

        add_health_route()
        super().optimize_for_webserver(*given, **named)


def _without_stack_trace(entry: dg.EventLogEntry) -> dg.EventLogEntry:
    """A Failure's message is all that its reader needs. Dagster has no way to ask for that."""

    def shortened(event: Any) -> Any:
        data = event.event_specific_data
        step = event if event.is_step_failure else getattr(data, "first_step_failure_event", None)
        if not (step and step.step_failure_data.user_failure_data):
            return event
        if data.error:
            data = data._replace(error=data.error._replace(stack=[], cause=None, context=None))
        if step is not event:  # A run's failure repeats the error and the event of its step.
            data = data._replace(first_step_failure_event=shortened(step))
        return event._replace(event_specific_data=data)

    event = entry.dagster_event
    return entry._replace(dagster_event=shortened(event)) if event and event.is_failure else entry


class LakeRunLauncher(dg.DefaultRunLauncher):
    """Also terminates the runs that a command executes, which watches its run for the request."""

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if run and not run.is_finished and run.tags.get(COMMAND_TAG) == run_id:
            self._instance.report_run_canceling(run)
            return True
        return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]
