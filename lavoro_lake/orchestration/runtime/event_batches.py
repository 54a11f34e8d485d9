"""Gathers events, so that an event log that can do so stores many in one commit."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import dagster as dg

from lavoro_lake.orchestration.jobs.failures import explain_storage_errors

_EVENTS_IN_A_COMMIT = 500  # Other processes wait for each commit.


class EventBatch(threading.local):
    """The events of one thread that are waiting to be stored."""

    def __init__(self, store: Callable[[Sequence[dg.EventLogEntry]], None]) -> None:
        self._store = store
        self._events: list[dg.EventLogEntry] = []
        self._is_open = False

    @contextmanager
    def opened(self) -> Iterator[None]:
        self._is_open = True
        try:
            yield
        finally:
            self._is_open = False
            self.flush()

    def add(self, event: dg.EventLogEntry, *, may_wait: bool) -> None:
        self._events.append(event)
        if not (may_wait and self._is_open) or len(self._events) >= _EVENTS_IN_A_COMMIT:
            self.flush()

    def flush(self) -> None:
        events, self._events = self._events, []
        if events:
            self._store(events)


@contextmanager
def stored_together(instance: dg.DagsterInstance) -> Iterator[None]:
    """The block's events of assets and checks may not be readable until it ends."""
    batch: EventBatch | None = getattr(instance.event_log_storage, "batch", None)
    with (
        explain_storage_errors(Path(instance.root_directory)),
        batch.opened() if batch else nullcontext(),
    ):
        yield
