"""A deadline for a piece of work, and for every call that it makes."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from threading import Thread
from typing import TypeVar

from lavoro_lake.model.errors import LakeError

_Result = TypeVar("_Result")
_DEADLINE = ContextVar("deadline", default=math.inf)


class DeadlineError(LakeError):
    """The work ran out of time. Whatever it had committed stays."""

    def __init__(self) -> None:
        super().__init__(
            "The warehouse, a folder or a source did not answer in time. `lavoro doctor` tests "
            "each of them."
        )


def time_left(limit: float = math.inf) -> float:
    """Shorten a call's time limit to what is left. Past the deadline no call may start."""
    left = _DEADLINE.get() - time.monotonic()
    if left <= 0:
        raise DeadlineError
    return min(limit, left)


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Do the work, or raise DeadlineError when its time is up.

    Some calls cannot be given a limit, such as one to a shared folder that hangs. So the work has
    a thread of its own, which is left behind, and stops at its next call that asks `time_left`.
    """
    seconds = time_left(seconds)
    if not wait([result := start(seconds, work)], seconds).done:
        raise DeadlineError
    return result.result()


def start(seconds: float, work: Callable[[], _Result]) -> Future[_Result]:
    """Begin the work in a thread of its own, whose calls must all end within that time."""
    deadline, result = time.monotonic() + seconds, Future[_Result]()

    def run() -> None:
        _DEADLINE.set(deadline)
        try:
            result.set_result(work())
        except BaseException as error:  # noqa: BLE001  It is raised again in the caller's thread.
            result.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return result
