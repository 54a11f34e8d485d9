"""Dagster's SQLite event log, made quick enough for an event per table, day and check.

The classes are private, and so are the methods that are replaced. With the stock log a backfill
takes twice as long: see docs/performance.md.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from dagster import AssetCheckEvaluation, EventLogEntry
from dagster._core.events import ASSET_CHECK_EVENTS, ASSET_EVENTS
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import AssetKeyTable

from lavoro_lake.orchestration.runtime.event_batches import EventBatch
from lavoro_lake.orchestration.runtime.event_rows import check_rows, insert_events, write_checks

_MAY_WAIT = ASSET_EVENTS | ASSET_CHECK_EVENTS


class PooledSqliteEventLog(ConsolidatedSqliteEventLogStorage):
    """Reuses one engine. Dagster builds one for each event, and compiles each statement again."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self.batch = EventBatch(self.store_event_batch)
        super().__init__(base_dir, inst_data)

    @cached_property
    def _engine(self) -> sa.Engine:
        engine = sa.create_engine(self._conn_string, connect_args={"timeout": 60}, max_overflow=-1)

        @sa.event.listens_for(engine, "connect")
        def skip_the_sync_on_each_commit(connection: Any, _: Any) -> None:
            # With a write-ahead log this can lose the last events to a power cut, but not corrupt.
            connection.execute("PRAGMA synchronous = NORMAL")

        return engine

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    @cached_property
    def _tables(self) -> frozenset[str]:
        return frozenset(sa.inspect(self._engine).get_table_names())

    def has_table(self, table_name: str) -> bool:
        # Dagster asks before storing each check, and would build an engine to find out.
        return table_name in self._tables or super().has_table(table_name)

    @cached_property
    def _asset_columns(self) -> frozenset[str]:
        columns = sa.inspect(self._engine).get_columns(AssetKeyTable.name)
        return frozenset(column["name"] for column in columns)

    def _has_asset_key_col_on_connection(self, conn: sa.Connection, column_name: str) -> bool:
        # Dagster asks before storing each materialization.
        return column_name in self._asset_columns

    def store_event(self, event: EventLogEntry) -> None:
        """An event that may not wait, such as a run's failure, is stored after those that do."""
        if _is_outside_the_unique_index(event):
            self.batch.flush()
            super().store_event(event)
        else:
            self.batch.add(event, may_wait=event.dagster_event_type in _MAY_WAIT)

    def store_event_batch(self, events: Sequence[EventLogEntry]) -> None:
        rows = [self._event_to_row(event) for event in events]
        for row in rows:  # As SQLAlchemy writes it.
            row["timestamp"] = row["timestamp"].isoformat(" ", "microseconds")
        with self._connect() as connection:
            ids = insert_events(connection, rows)
            checks = [row for each in map(check_rows, events, rows, ids) for row in each]
            write_checks(connection, checks)
            # An asset's row tells only of its latest event of each type.
            latest = {}
            for event, row, event_id in zip(events, rows, ids, strict=True):
                if event.dagster_event_type in ASSET_EVENTS:
                    self._store_asset_event_tags(connection, [event], [event_id])
                    latest[row["asset_key"], row["dagster_event_type"]] = event_id, event
            for event_id, event in sorted(latest.values()):
                self._store_asset_event(connection, event, event_id)

    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        """Poll. Dagster watches the main file, which is rarely written while it is open."""
        return SqlPollingEventWatcher(self)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        super().dispose()  # type: ignore[no-untyped-call]
        self._engine.dispose()


def _is_outside_the_unique_index(event: EventLogEntry) -> bool:
    """A check's result finds its planned row by its run and day, so it needs both."""
    result = event.dagster_event and event.dagster_event.event_specific_data
    return isinstance(result, AssetCheckEvaluation) and not (event.run_id and result.partition)
