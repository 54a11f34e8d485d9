"""The PostgreSQL that holds Dagster's storage, and the locks that several machines share."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from pydantic import SecretStr
from sqlalchemy import exc

from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.storage.database_url import cause_of, create_engine, read_url

MISSING_EXTRA = (
    "dagster_postgres_url needs the postgres extra. "
    "Run `pip install '.[postgres]'` in your clone of lavoro_lake."
)


class SharedDatabase:
    def __init__(self, setting: SecretStr) -> None:
        self.url = read_url(setting, "dagster_postgres_url")
        if self.url.get_backend_name() != "postgresql":
            raise UsageError("dagster_postgres_url must begin with postgresql://. Correct it.")

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Open a session. Its locks end with it, even if the process is killed."""
        try:
            engine = create_engine(self.url, "AUTOCOMMIT")
        except (exc.NoSuchModuleError, ImportError):
            raise UsageError(MISSING_EXTRA) from None
        try:
            with engine.connect() as session:
                try:
                    yield session
                finally:
                    # Closing also frees the locks, but too late for a run that asks at once.
                    if not session.invalidated:
                        _unlock(session)
        except exc.DBAPIError as error:
            raise LakeError(
                f"Dagster's PostgreSQL could not be used: {cause_of(error, self.url)}. Check that "
                "it is up, and dagster_postgres_url in lake.yaml."
            ) from None

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Hold the lock of this name, first waiting for any process on any machine that has it."""
        with self.connect() as session:
            session.execute(sa.select(sa.func.pg_advisory_lock(_key(name))))
            yield

    def can_hold_tables(self) -> bool:
        """Tell whether Dagster's tables exist, or this user may create them."""
        allowed = (
            "to_regclass('runs') IS NOT NULL OR has_schema_privilege(current_schema, 'CREATE')"
        )
        with self.connect() as session:
            return bool(session.scalar(sa.select(sa.text(allowed))))


def try_lock(session: sa.Connection, name: str) -> bool:
    return bool(session.scalar(sa.select(sa.func.pg_try_advisory_lock(_key(name)))))


def _unlock(session: sa.Connection) -> None:
    try:
        session.execute(sa.select(sa.func.pg_advisory_unlock_all()))
    except exc.DBAPIError as error:
        if not error.connection_invalidated:  # A lost session holds no lock, and its work is done.
            raise


def _key(name: str) -> int:
    digest = hashlib.sha256(f"lavoro_lake {name}".encode()).digest()
    return int.from_bytes(digest[:8], signed=True)
