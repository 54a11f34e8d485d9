"""The import path that every lake's generated `dagster.yaml` names. It must not change."""

from lavoro_lake.orchestration.runtime.event_log import PooledSqliteEventLog

__all__ = ["PooledSqliteEventLog"]
