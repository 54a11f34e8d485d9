"""Dagster's SQLite event log, made quick enough for an event per table, day and check.

The classes are private, and so are the methods that are replaced. With the stock log a backfill
takes twice as long: see docs/performance.md.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from dagster import AssetCheckEvaluation, EventLogEntry, serialize_value
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionRecordStatus
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetKeyTable,
    SqlEventLogStorageTable,
)

_Status = AssetCheckExecutionRecordStatus
_INSERT_EVENT = SqlEventLogStorageTable.insert()
_UPDATE_PLANNED = AssetCheckExecutionsTable.update().where(
    AssetCheckExecutionsTable.c.asset_key == sa.bindparam("of_asset"),
    AssetCheckExecutionsTable.c.check_name == sa.bindparam("of_check"),
    AssetCheckExecutionsTable.c.run_id == sa.bindparam("of_run"),
    AssetCheckExecutionsTable.c.partition == sa.bindparam("of_day"),
)


class PooledSqliteEventLog(ConsolidatedSqliteEventLogStorage):
    """Reuses one engine. Dagster builds one for each event, and compiles each statement again."""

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
        """Store a check's result in one commit. Dagster makes two, and serializes it twice."""
        result = event.dagster_event.event_specific_data if event.dagster_event else None
        if not (isinstance(result, AssetCheckEvaluation) and event.run_id):
            return super().store_event(event)
        row, target = self._event_to_row(event), result.target_materialization_data
        status = _Status.SUCCEEDED if result.passed else _Status.FAILED
        with self._connect() as connection:
            event_id = connection.execute(_INSERT_EVENT, row).lastrowid
            values = {
                "of_asset": result.asset_key.to_string(),
                "of_check": result.check_name,
                "of_run": event.run_id,
                "of_day": result.partition,
                "execution_status": status.value,
                "evaluation_event": row["event"],
                "evaluation_event_timestamp": row["timestamp"],
                "evaluation_event_storage_id": event_id,
                "materialization_event_storage_id": target.storage_id if target else None,
            }
            was_planned = connection.execute(_UPDATE_PLANNED, values).rowcount
        return None if was_planned else self.store_asset_check_event(event, event_id)

    def _store_asset_check_evaluation_planned(self, event: EventLogEntry, event_id: Any) -> None:
        """Serialize the event once. Dagster does it for each day, and compiles one huge INSERT."""
        planned = event.get_dagster_event().asset_check_planned_data
        days = planned.partitions_subset
        shared = {
            "asset_key": planned.asset_key.to_string(),
            "check_name": planned.check_name,
            "run_id": event.run_id,
            "execution_status": _Status.PLANNED.value,
            "evaluation_event": serialize_value(event),
            "evaluation_event_timestamp": self._event_insert_timestamp(event),  # type: ignore[no-untyped-call]
            "evaluation_event_storage_id": event_id,
        }
        rows = [
            shared | {"partition": day} for day in (days.get_partition_keys() if days else [None])
        ]
        with self._connect() as connection:
            connection.execute(AssetCheckExecutionsTable.insert(), rows)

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
