"""Writes the rows that Dagster's SQLite event log keeps for many events, in few statements.

Dagster builds and commits two or three statements for each event. Each one also hands Python's
lock to the threads that are building tables, and waits to get it back.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import sqlalchemy as sa
from dagster import AssetCheckEvaluation, DagsterEventType, EventLogEntry

Row = Mapping[str, Any]

_ROWS_IN_A_STATEMENT = 100  # An old SQLite takes 999 values at most.
_REPLACING_THE_PLANNED_ROW = """
ON CONFLICT (asset_key, check_name, run_id, "partition") DO UPDATE SET
  execution_status = excluded.execution_status,
  evaluation_event = excluded.evaluation_event,
  evaluation_event_timestamp = excluded.evaluation_event_timestamp,
  evaluation_event_storage_id = excluded.evaluation_event_storage_id,
  materialization_event_storage_id = excluded.materialization_event_storage_id
"""


def insert_events(connection: sa.Connection, rows: Sequence[Row]) -> list[int]:
    """Return the events' ids. SQLite numbers the rows of one statement in order, with no gap."""
    ids: list[int] = []
    for chunk in _chunks(rows):
        last = _insert(connection, "event_logs", chunk).lastrowid
        ids += range(last - len(chunk) + 1, last + 1)
    return ids


def write_checks(connection: sa.Connection, rows: Sequence[Row]) -> None:
    for chunk in _chunks(rows):
        _insert(connection, "asset_check_executions", chunk, _REPLACING_THE_PLANNED_ROW)


def check_rows(event: EventLogEntry, row: Row, event_id: int) -> list[Row]:
    """Give a row for each day of which the event plans a check, or holds its result."""
    check: Any = event.dagster_event and event.dagster_event.event_specific_data
    if isinstance(check, AssetCheckEvaluation):
        status, days = "SUCCEEDED" if check.passed else "FAILED", [check.partition]
        target = check.target_materialization_data
    elif event.dagster_event_type is DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED:
        status, target = "PLANNED", None
        days = check.partitions_subset.get_partition_keys() if check.partitions_subset else [None]
    else:
        return []
    shared = {
        "asset_key": check.asset_key.to_string(),
        "check_name": check.check_name,
        "run_id": event.run_id,
        "execution_status": status,
        "evaluation_event": row["event"],
        "evaluation_event_timestamp": row["timestamp"],
        "evaluation_event_storage_id": event_id,
        "materialization_event_storage_id": target.storage_id if target else None,
    }
    return [shared | {"partition": day} for day in days]


def _chunks(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    for start in range(0, len(rows), _ROWS_IN_A_STATEMENT):
        yield rows[start : start + _ROWS_IN_A_STATEMENT]


def _insert(
    connection: sa.Connection, table: str, rows: Sequence[Row], ending: str = ""
) -> sa.CursorResult[Any]:
    """The SQL is written here, since SQLAlchemy would compile it again for each list of rows."""
    columns = ", ".join(f'"{column}"' for column in rows[0])
    marks = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
    values = tuple(chain.from_iterable(row.values() for row in rows))
    return connection.exec_driver_sql(
        f"INSERT INTO {table} ({columns}) VALUES {marks} {ending}", values
    )
