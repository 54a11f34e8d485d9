"""A lock for each run, held by the process that executes it and freed if that process dies.

A run that logs nothing may be dead or only slow. A free lock shows that it is dead.
"""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from lavoro_lake.model.errors import LakeError
from lavoro_lake.storage.shared_database import SharedDatabase, try_lock

_RENEWAL_SECONDS = 1.0
# A live run that has lost its connection takes its lock again well within this.
_GRACE_SECONDS = 10.0
_CONNECT_WAIT_SECONDS = 60.0
# With these the server drops, in about a minute, the session of a machine that lost its power.
_KEEPALIVE = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
    "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 60000"
)
_OLD_FILE_SECONDS = 3600


class FileLocks:
    """Run locks kept as files, for a lake on one machine."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def hold(self, run_id: str) -> Iterator[None]:
        self._folder.mkdir(exist_ok=True)
        with FileLock(self._folder / f"{run_id}.lock", thread_local=False):
            yield

    def abandoned(self, run_ids: Collection[str]) -> Iterator[str]:
        """Yield those of the unfinished runs whose locks are free, holding each meanwhile."""
        # A run with no file here began in another folder, where it may well be alive.
        for path in self._folder.glob("*.lock"):
            if path.stem in run_ids:
                with suppress(Timeout), FileLock(path, blocking=False):
                    yield path.stem
            else:
                with suppress(FileNotFoundError):  # Another process is tidying too.
                    if time.time() - path.stat().st_mtime > _OLD_FILE_SECONDS:
                        path.unlink()


class AdvisoryLocks:
    """Run locks kept in Dagster's PostgreSQL, for a lake whose runs may be on any machine."""

    def __init__(self, database: SharedDatabase) -> None:
        self._database = database

    @contextmanager
    def hold(self, run_id: str) -> Iterator[None]:
        held, done = threading.Event(), threading.Event()

        def keep() -> None:
            # A restart of the server frees every lock, so it is taken again and again.
            while not done.is_set():
                with suppress(LakeError), self._database.connect() as session:
                    session.exec_driver_sql(_KEEPALIVE)
                    while not done.is_set():
                        if _take(session, run_id):
                            held.set()
                        done.wait(_RENEWAL_SECONDS)
                done.wait(_RENEWAL_SECONDS)

        threading.Thread(target=keep, daemon=True).start()
        try:
            if not held.wait(_CONNECT_WAIT_SECONDS):
                raise LakeError(
                    "This run could not connect to Dagster's PostgreSQL. Check that the server is "
                    "up, and that its max_connections is high enough."
                )
            yield
        finally:
            done.set()

    def abandoned(self, run_ids: Collection[str]) -> Iterator[str]:
        """Yield those of the unfinished runs whose locks stay free, holding each meanwhile."""
        if not run_ids:
            return
        with self._database.connect() as session:
            free = [run_id for run_id in run_ids if _take(session, run_id)]
        if free:
            time.sleep(_GRACE_SECONDS)
            with self._database.connect() as session:
                yield from (run_id for run_id in free if _take(session, run_id))


def _take(session: sa.Connection, run_id: str) -> bool:
    return try_lock(session, f"run {run_id}")
