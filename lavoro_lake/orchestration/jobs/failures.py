"""How a fault that a user can mend ends a run."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from sqlalchemy import exc

from lavoro_lake.model.disk import NO_SPACE, is_full, with_remedy
from lavoro_lake.model.errors import LakeError


@contextmanager
def as_failure(*others: type[Exception]) -> Iterator[None]:
    """Fail the step with the fault's message alone, and do not retry it."""
    faults: tuple[type[Exception], ...] = (LakeError, *others)
    try:
        yield
    except faults as error:
        raise dg.Failure(with_remedy(str(error)), allow_retries=False) from None


@contextmanager
def storage_faults(folder: Path) -> Iterator[None]:
    """Explain a fault of the database in which Dagster keeps its runs."""
    try:
        yield
    except (exc.OperationalError, sqlite3.OperationalError) as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        if is_full(folder):
            raise LakeError(f"Dagster could not write in {folder}: {NO_SPACE}.") from None
        raise LakeError(
            f"Dagster's storage could not be written: {cause}. Check that it can be reached and "
            "that its disk has room, then run the command again."
        ) from None
