"""Dagster's PostgreSQL event log, made quick enough for an event per table, day and check.

It has no setting for a pool, so its private `_engine` is replaced.
"""

from typing import Any, Self

import sqlalchemy as sa
from dagster_postgres import PostgresEventLogStorage


class PooledPostgresEventLog(PostgresEventLogStorage):
    """Reuses a connection. Dagster's own class logs in again for each statement."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        url = config_value["postgres_url"]
        log = cls(url, inst_data=inst_data)
        log._engine = sa.create_engine(
            url, isolation_level="AUTOCOMMIT", pool_size=1, max_overflow=-1, pool_pre_ping=True
        )
        return log

    def dispose(self) -> None:
        super().dispose()
        self._engine.dispose()
