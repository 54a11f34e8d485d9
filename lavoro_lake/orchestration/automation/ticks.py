"""What the sensors and schedules share: a tick's deadline, and the mark of what it has seen."""

import hashlib
from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import TypeVar

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.model.deadline import DeadlineError, time_left, within

_Context = TypeVar("_Context", dg.SensorEvaluationContext, dg.ScheduleEvaluationContext)
_Result = TypeVar("_Result")

# Dagster gives up on a tick after a minute, and leaves it running in one of the server's workers.
TICK_SECONDS = 55.0
NO_LAKE = dg.SkipReason("There is no lake yet. Start one with `lavoro init` or `lavoro demo`.")


def with_deadline(tick: Callable[[_Context], _Result]) -> Callable[[_Context], _Result]:
    """Fail a tick that takes too long. While it still hangs, the next one does not start."""
    running = Lock()

    def alone(context: _Context) -> _Result:
        if not running.acquire(timeout=time_left()):
            raise DeadlineError
        try:
            return tick(context)
        finally:
            running.release()

    @wraps(tick)
    def limited(context: _Context) -> _Result:
        _ = context.resources  # Dagster builds them at first use, and closes them in this thread.
        return within(TICK_SECONDS, lambda: alone(context))

    return limited


def with_lake(
    catalog: Catalog,
) -> Callable[[Callable[[_Context, Lake], _Result]], Callable[[_Context], _Result | dg.SkipReason]]:
    """Give a tick its deadline and the lake, or skip it. It needs the resource `warehouse`."""

    def decorate(
        tick: Callable[[_Context, Lake], _Result],
    ) -> Callable[[_Context], _Result | dg.SkipReason]:
        def opened(context: _Context) -> _Result | dg.SkipReason:
            if not catalog.home.exists:
                return NO_LAKE
            return tick(context, Lake(catalog, context.resources.warehouse.open()))

        return with_deadline(opened)

    return decorate


def mark_of(*seen: object) -> str:
    """Sum up all that a tick's answer depends on. While that is the same, it need not look."""
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]
