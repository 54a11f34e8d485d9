"""Lets the UI and the daemon start up during a load, and do nothing until it has succeeded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

_VARIABLE = "LAVORO_START_GATE"
_LOCK, _OPEN = "gate.lock", "gate.open"


@contextmanager
def closed_gate(folder: Path) -> Iterator[dict[str, str]]:
    """Give the environment of the processes that must wait. They exit if this block fails."""
    with FileLock(folder / _LOCK):
        (folder / _OPEN).unlink(missing_ok=True)
        yield {_VARIABLE: str(folder)}
        (folder / _OPEN).touch()


def wait_at_gate() -> None:
    """Return at once in a process that was started behind no gate, or has passed it."""
    if folder := os.environ.pop(_VARIABLE, None):
        with FileLock(Path(folder, _LOCK)):
            if not Path(folder, _OPEN).exists():
                os._exit(0)  # After an exception, it would wait for `dagster dev` to stop it.
