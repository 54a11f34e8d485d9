"""Locks a DuckDB file, which allows one writing process or any number of readers."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb
from filelock import BaseFileLock, FileLock, Timeout

from lavoro_lake.model.errors import UsageError, WarehouseError

log = logging.getLogger(__name__)

CONFIG: Mapping[str, Any] = {
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": False,
}
_QUIET_WAIT = 2.0
_POLL = 0.02
# An outside program is rarely about to let go, so it is given less time than another run.
_OUTSIDER_WAIT = 30.0
_LENT: set[tuple[int, Path]] = set()  # Each file that is lent, and the thread that has it.


@contextmanager
def connect(
    path: Path, purpose: str, *, read_only: bool, timeout: float, config: Mapping[str, Any]
) -> Iterator[duckdb.DuckDBPyConnection]:
    with (
        attached(path, purpose, read_only=read_only, timeout=timeout, config=config) as engine,
        connection_to(engine) as connection,
    ):
        yield connection


def connection_to(engine: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Open a connection with temporary tables of its own."""
    return engine.cursor().execute("USE lake")


@contextmanager
def attached(
    path: Path, purpose: str, *, read_only: bool, timeout: float, config: Mapping[str, Any]
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Take a turn at the file, and give the engine in which it is the database `lake`."""
    _require_usable_path(path)
    with _turn(path, purpose, timeout):
        # A lake that has loaded nothing reads as an empty one.
        if read_only and not path.exists():
            with duckdb.connect(config=dict(config)) as empty:
                yield empty.execute("ATTACH ':memory:' AS lake")
            return
        if not path.exists():
            _create(path, config)
        engine = _engine(path, read_only, tuple(config.items()))
        try:
            _attach(engine, path, read_only, min(timeout, _OUTSIDER_WAIT))
            yield engine
        except BaseException:
            _close(engine)
            raise
        try:
            engine.execute("DETACH lake")
        except duckdb.Error as error:
            # What was committed is safe in the log, and the next session replays it.
            log.warning("%s could not be compacted: %s", path.name, error)
            _close(engine)


@contextmanager
def lent(path: Path, purpose: str, timeout: float, config: Mapping[str, Any]) -> Iterator[None]:
    """Keep the lake out of the file, for code that opens it by itself."""
    _require_usable_path(path)
    if (loan := _loan(path)) in _LENT:
        yield  # DuckDB lets one process connect twice.
        return
    with _turn(path, purpose, timeout):
        if not path.exists():
            _create(path, config)
        _LENT.add(loan)
        try:
            yield
        finally:
            _LENT.remove(loan)


def _loan(path: Path) -> tuple[int, Path]:
    return threading.get_ident(), path.resolve()


@contextmanager
def copied(path: Path, timeout: float) -> Iterator[Path]:
    """Copy the file for long work. A copy that a kill leaves behind is replaced by the next."""
    folder = Path(f"{path}.copy")
    with _turn(folder, "building days aside", timeout):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        try:
            with _turn(path, "copying it", timeout):
                for file in filter(Path.exists, (path, Path(f"{path}.wal"))):
                    shutil.copyfile(file, folder / file.name)
            yield folder / path.name
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _close(engine: duckdb.DuckDBPyConnection) -> None:
    """Some errors, such as a full disk, leave DuckDB unusable. Closing also frees the file."""
    _engine.cache_clear()
    engine.close()


@lru_cache(maxsize=2)
def _engine(
    path: Path, read_only: bool, config: tuple[tuple[str, Any], ...]
) -> duckdb.DuckDBPyConnection:
    """Keep DuckDB itself between sessions: starting it takes longer than opening the file.

    Readers have their own, since a reader turns off access to other files for good.
    """
    engine = duckdb.connect(config={"temp_directory": f"{path}.tmp", **dict(config)})
    # Closing the file merges row groups in memory. All those of a long turn could take a gigabyte.
    engine.execute("SET max_vacuum_tasks = 1")
    # On a long template these two take longer than the query itself.
    return engine.execute("SET disabled_optimizers = 'common_subplan,projection_pullup'")


def _require_usable_path(path: Path) -> None:
    """DuckDB reads a path as UTF-8 and a backslash as a slash, so it would open another file."""
    if "\\" in path.as_posix():
        raise UsageError(f"DuckDB cannot open {path}, which has a backslash. Rename the folder.")
    if os.fsencode(path) != str(path).encode(errors="replace"):
        raise UsageError(
            f"DuckDB cannot open {path}, whose name is not read as UTF-8 here. Set PYTHONUTF8=1, "
            "or move the lake to a folder with no accents."
        )


def _create(path: Path, config: Mapping[str, Any]) -> None:
    """A file whose headers were cut short, by a kill or a full disk, could never be opened."""
    path = path.resolve()  # It may be a link to another disk.
    draft = Path(f"{path}.partial")
    draft.unlink(missing_ok=True)
    try:
        duckdb.connect(draft, config=dict(config)).close()
    except duckdb.Error as error:
        raise WarehouseError(f"{path} could not be created: {error}") from None
    # A log that outlived a deleted warehouse would be replayed into the new one.
    Path(f"{path}.wal").unlink(missing_ok=True)
    draft.rename(path)


@contextmanager
def _turn(path: Path, purpose: str, timeout: float) -> Iterator[None]:
    lock = FileLock(f"{path}.lock", thread_local=False)
    note = Path(f"{path}.holder")
    if _LENT and _loan(path) in _LENT:
        raise WarehouseError(
            f"{path} is in use by {_holder(note)}, which would wait for itself. End the block of "
            "`get_connection()` before you query the lake or yield an output."
        )
    try:
        _acquire(path, lock, min(_QUIET_WAIT, timeout))
    except Timeout:
        log.warning("Waiting for %s, in use by %s.", path.name, _holder(note))
        try:
            _acquire(path, lock, timeout)
        except Timeout:
            raise WarehouseError(
                f"{path} is still in use by {_holder(note)} after {timeout:g} s. Try again when "
                "it ends, or raise lock_timeout in lake.yaml."
            ) from None
    try:
        note_purpose(path, purpose)
        yield
    finally:
        lock.release()


def _acquire(path: Path, lock: BaseFileLock, timeout: float) -> None:
    """The next in line holds the queue. So the holder sees it, and cannot go again first."""
    deadline = time.monotonic() + timeout
    with _queue(path).acquire(timeout=timeout, poll_interval=_POLL):
        lock.acquire(timeout=max(0, deadline - time.monotonic()), poll_interval=_POLL)


def _queue(path: Path) -> BaseFileLock:
    return FileLock(f"{path}.queue.lock")


def is_awaited(path: Path) -> bool:
    try:
        with _queue(path).acquire(blocking=False):
            return False
    except OSError:  # Timeout is one.
        return True


def note_purpose(path: Path, purpose: str) -> None:
    # A full disk must not keep a reader out.
    with suppress(OSError):
        Path(f"{path}.holder").write_text(f"process {os.getpid()} ({purpose})", encoding="utf-8")


def _holder(note: Path) -> str:
    """Only whoever holds the lock writes the note, so one left by a killed run is never read."""
    with suppress(OSError):
        if named := note.read_text(encoding="utf-8", errors="replace"):
            return named
    return "another process"


def _attach(engine: duckdb.DuckDBPyConnection, path: Path, read_only: bool, wait: float) -> None:
    quoted = str(path).replace("'", "''")
    attach = f"ATTACH '{quoted}' AS lake (TYPE DUCKDB, READ_ONLY {read_only})"
    deadline = time.monotonic() + wait
    announced = False
    while True:
        try:
            engine.execute(attach)
            return
        except duckdb.Error as error:
            _, locked, holder = str(error).partition("Conflicting lock is held in ")
            if not locked:
                raise WarehouseError(f"{path} could not be opened: {error}") from None
            program = holder.split(". ")[0]
        if time.monotonic() > deadline:
            raise WarehouseError(f"{path} is open in {program}. Close it there, then try again.")
        if not announced:
            log.warning("Waiting for %s, open in %s.", path.name, program)
            announced = True
        time.sleep(0.25)
