"""Keeps a DuckDB file open from one session to the next, while nobody waits for it.

Opening the file, and compacting it on closing, take longer than loading a small table.
"""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from lavoro_lake.model.naming import Relation
from lavoro_lake.warehouse import duckdb_file

# Other programs cannot ask for a turn. Closing also frees the memory of DuckDB's cache.
_LONGEST_TURN = 5.0
_LOOK_EVERY = 0.1


class SharedBySessions:
    """What the sessions of one turn at the file have in common. No other process can write."""

    def __init__(self) -> None:
        self.columns: dict[Relation, Mapping[str, str]] = {}  # Of the tables asked about.
        self.definitions: dict[str, str] = {}
        self.filesystems: dict[str, object] = {}  # By protocol.
        # DuckDB fails one of two transactions that create the same schema, and makes neither wait.
        self.writing = threading.Lock()


class KeptFile:
    """Several threads may have a session at once. A turn ends when the last of them has."""

    def __init__(self, path: Path, timeout: float, config: Mapping[str, Any]) -> None:
        self._path, self._timeout, self._config = path, timeout, config
        self._state = threading.Condition()
        self._turn = ExitStack()
        self._engine: duckdb.DuckDBPyConnection | None = None
        self._sessions = 0
        self._ends_at = 0.0
        self.has_written = False

    @contextmanager
    def connect(self, purpose: str) -> Iterator[tuple[duckdb.DuckDBPyConnection, SharedBySessions]]:
        with self._state:
            self._state.wait_for(lambda: not (self._sessions and self._is_over()))
            self._give_way()
            engine = self._engine or self._open(purpose)
            duckdb_file.note_purpose(self._path, purpose)
            self._sessions += 1
        try:
            with duckdb_file.connection_to(engine) as connection:
                yield connection, self._shared
        except BaseException:
            self.close()  # Some errors, such as a full disk, leave DuckDB unusable.
            raise
        finally:
            with self._state:
                self._sessions -= 1
                self._state.notify_all()  # First, in case closing the file fails.
                self._give_way()

    def close(self) -> None:
        """End the turn now, or with the sessions that are under way."""
        with self._state:
            self._ends_at = 0.0
            self._give_way()

    def _open(self, purpose: str) -> duckdb.DuckDBPyConnection:
        self._engine = engine = self._turn.enter_context(
            duckdb_file.attached(
                self._path, purpose, read_only=False, timeout=self._timeout, config=self._config
            )
        )
        self.has_written, self._shared = True, SharedBySessions()
        self._ends_at, ended = time.monotonic() + _LONGEST_TURN, threading.Event()
        self._turn.callback(setattr, self, "_engine", None)
        self._turn.callback(ended.set)
        threading.Thread(target=self._watch, args=[ended], daemon=True).start()
        return engine

    def _watch(self, ended: threading.Event) -> None:
        """Between two sessions a run may spend minutes on a source."""
        while not ended.wait(_LOOK_EVERY):
            with self._state:
                self._give_way()

    def _is_over(self) -> bool:
        return time.monotonic() > self._ends_at or duckdb_file.is_awaited(self._path)

    def _give_way(self) -> None:
        if self._engine and not self._sessions and self._is_over():
            self._turn.close()
