"""The import path that every lake's generated `dagster.yaml` names. It must not change."""

from lavoro_lake.orchestration.runtime.postgres_event_log import PooledPostgresEventLog

__all__ = ["PooledPostgresEventLog"]
