"""Connects to a company's database, with limits on connections and time, and no secret shown."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy import exc

from lavoro_lake.model.deadline import time_left
from lavoro_lake.model.errors import SourceError, UsageError
from lavoro_lake.model.settings import Company
from lavoro_lake.sources.database.logins import DatabaseUser
from lavoro_lake.sources.database.postgresql import prepare_connection
from lavoro_lake.storage.database_url import cause_of, create_engine, read_url

Slots = Callable[[Company], AbstractContextManager[None]]

# One view of the data for a whole extraction, where that locks nobody out. Elsewhere, rows that
# change meanwhile show as a count that differs, and the extraction is repeated.
_ISOLATION = {"postgresql": "REPEATABLE READ", "hana": "REPEATABLE READ"}
_INSTALL = {
    "postgresql": "Run `pip install '.[postgres]'` in your clone of lavoro_lake",
    "mssql": "Run `pip install '.[sqlserver]'` in your clone of lavoro_lake and install unixODBC "
    "and Microsoft's ODBC driver",
    "hana": "Run `pip install '.[hana]'` in your clone of lavoro_lake",
    "oracle": "Run `pip install oracledb`, and begin the url with oracle+oracledb://",
}
# The texts are from PostgreSQL, HANA and Oracle. 28000 is SQL Server's state for it, in any
# language, and Oracle's number for a locked account.
_LOGIN_REFUSED = re.compile(
    r"authentication failed|no password supplied|user is locked|\b28000\b"
    r"|ORA-(01017|01005|01045|28001)"
)
# In OpenSSL's words, and in those of Windows in English or Portuguese.
_CERTIFICATE_REFUSED = re.compile(r"SSL.*(certifica|principal)")
# The url names a driver that ODBC does not have, or names none.
_NO_ODBC_DRIVER = re.compile(r"Can't open lib|\bIM002\b")
_DEADLINE = "lavoro_deadline"


class TransientError(SourceError):
    """Trying again may work."""

    retry_after = 0.0  # The seconds that the source asked to be left alone.


class UnreachableError(SourceError):
    """No table of this database can be read."""


class DownError(UnreachableError, TransientError):
    """The database does not answer, and may soon."""


class Database:
    def __init__(self, company: Company, home: Path, slots: Slots) -> None:
        self.company = company
        self._home = home
        self._slots = slots

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        url = self._url()
        engine = self._engine(url)
        with self._slots(self.company):
            limit = time_left(self.company.query_timeout)
            connection = self._open(engine)
            deadline = time.monotonic() + limit
            try:
                with (
                    connection,
                    _with_deadline(connection, deadline),
                    explain_odd_values(self.company),
                ):
                    if connection.dialect.name == "postgresql":
                        prepare_connection(connection)
                    yield connection
            except exc.SQLAlchemyError as error:
                raise self._explain(error, url, time.monotonic() >= deadline) from None

    @property
    def kind(self) -> str:
        return self._url().get_backend_name()

    def forget_refused_password(self) -> None:
        """Allow one more attempt with a password that the database has refused."""
        self._account(self._url()).forget_refusal()

    def _account(self, url: sa.URL) -> DatabaseUser:
        return DatabaseUser(self._home / "locks" / "logins", url)

    def _url(self) -> sa.URL:
        name = self.company.name
        if self.company.url is None:
            raise SourceError(f"{name} has no database. Set its url in lake.yaml.")
        try:
            url = read_url(self.company.url, "its url")
        except UsageError as error:
            raise UnreachableError(f"The database of {name} has no address: {error}") from None
        if url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query:
            # Read-only, or SQLite would create a missing file and call it an empty database.
            path = (self._home / url.database).as_posix()
            return url.set(database=f"file:{quote(path)}", query={"mode": "ro", "uri": "true"})
        return url

    def _engine(self, url: sa.URL) -> sa.Engine:
        name, backend = self.company.name, url.get_backend_name()
        try:
            return create_engine(url, _ISOLATION.get(backend))
        except (exc.NoSuchModuleError, ImportError) as error:
            remedy = _INSTALL.get(backend, "Install its SQLAlchemy dialect")
            raise UnreachableError(
                f"The driver for the database of {name} is not installed ({error}). {remedy}, "
                "or correct the url."
            ) from None
        except (exc.ArgumentError, ValueError) as error:
            raise UnreachableError(
                f"The driver refuses the url of {name}: {cause_of(error, url)}. Correct it."
            ) from None

    def _open(self, engine: sa.Engine) -> sa.Connection:
        name, account = self.company.name, self._account(engine.url)
        with account.one_login_at_a_time():
            if account.was_refused():
                raise UnreachableError(
                    f"The database of {name} refused the login before, and more attempts would "
                    "lock the account. Correct the password in the company's url. If it is right "
                    f"now, run `lavoro doctor {name}`, which tries it again."
                )
            try:
                return engine.connect()
            except (exc.SQLAlchemyError, ValueError) as error:
                cause = cause_of(error, engine.url)
            account.record_failure(cause)
        if engine.dialect.name == "mssql" and _NO_ODBC_DRIVER.search(cause):
            raise UnreachableError(
                f"ODBC has no driver for the database of {name}: {cause}. Install Microsoft's "
                "msodbcsql18, and name it in the url: ?driver=ODBC+Driver+18+for+SQL+Server."
            )
        if engine.dialect.name == "mssql" and _CERTIFICATE_REFUSED.search(cause):
            raise UnreachableError(
                f"The driver does not trust the certificate of the database of {name}: {cause}. "
                "Give SQL Server a certificate for the url's host name, from an authority that "
                "this machine trusts. Failing that, and only on a network that you trust, add "
                "&TrustServerCertificate=yes to the url: any server can then pose as this one."
            )
        if _LOGIN_REFUSED.search(cause):
            # Never tried again: a few wrong passwords in a row lock the account.
            raise UnreachableError(
                f"The database of {self.company.name} refused the login: {cause}. Check the user "
                "and password in the company's url."
            )
        raise DownError(
            f"The database of {self.company.name} is unreachable: {cause}. Check that it is up, "
            "and the company's url in lake.yaml."
        )

    def _explain(self, error: exc.SQLAlchemyError, url: sa.URL, expired: bool) -> SourceError:
        name = self.company.name
        if expired:
            return SourceError(
                f"The database of {name} took more than {self.company.query_timeout:g} s. Raise "
                "the company's query_timeout, or lower chunk_days, in lake.yaml."
            )
        if _is_transient(error):
            return TransientError(
                f"The database of {name} stopped answering: {cause_of(error, url)}. Run it again."
            )
        return SourceError(
            f"The database of {name} refused the extraction: {cause_of(error, url)}. Check the "
            "table's declaration and the user's grants."
        )


@contextmanager
def explain_odd_values(company: Company) -> Iterator[None]:
    """Make a value that the driver or Arrow cannot convert a fault of its own company alone."""
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, pa.ArrowException) as error:
        # Not the error's own text, which may quote a personal value.
        raise SourceError(
            f"The database of {company.name} sent a value that could not be read "
            f"({type(error).__name__}). Correct it there, or read the table with a query that "
            "casts its column to text."
        ) from None


def stream(
    connection: sa.Connection, statement: sa.Select[*tuple[Any, ...]], size: int
) -> Iterator[Sequence[sa.Row[*tuple[Any, ...]]]]:
    """Yield a result `size` rows at a time, without holding the rest in memory."""
    result = connection.execute(statement, execution_options={"yield_per": size})
    for rows in result.partitions(size):
        # Cancelling stops a running query, but not one that is waiting for its rows to be fetched.
        _require_time(connection)
        yield rows


def _require_time(connection: sa.Connection) -> None:
    if time.monotonic() >= connection.info.get(_DEADLINE, float("inf")):
        raise exc.TimeoutError


@contextmanager
def _with_deadline(connection: sa.Connection, deadline: float) -> Iterator[None]:
    """Stop whatever the connection is doing at the deadline."""
    connection.info[_DEADLINE] = deadline
    driver: Any = connection.connection.driver_connection
    seconds = max(0.0, deadline - time.monotonic())
    # The server gets the limit too, so that it holds even if this process is killed.
    if connection.dialect.name == "postgresql":
        connection.execution_options(postgresql_readonly=True)
        milliseconds = min(int(seconds + 1) * 1000, 2**31 - 1)
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {milliseconds}")
    elif connection.dialect.driver == "pyodbc":
        driver.timeout = int(seconds + 1)
    # psycopg and hdbcli cancel on the connection, SQLite interrupts it; pyodbc needs the cursor.
    own = getattr(driver, "cancel", None) or getattr(driver, "interrupt", None)
    stop = own
    done = threading.Event()

    @sa.event.listens_for(connection, "before_cursor_execute")
    def follow(_: sa.Connection, cursor: Any, *__: Any) -> None:
        nonlocal stop
        _require_time(connection)
        stop = own or getattr(cursor, "cancel", None)

    def watch() -> None:
        # A cancel that falls between two fetches does nothing, so it is repeated.
        while not done.wait(max(0.1, deadline - time.monotonic())):
            with suppress(connection.dialect.loaded_dbapi.Error):  # It has just been closed.
                if stop:
                    stop()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _is_transient(error: exc.SQLAlchemyError) -> bool:
    if not isinstance(error, exc.DBAPIError):
        return False
    # SQLite calls even a misspelt column an operational error.
    if name := getattr(error.orig, "sqlite_errorname", None):
        return bool(name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR")))
    # SQL Server ends a deadlock by failing the reader, with a state that pyodbc does not classify.
    deadlock = error.orig is not None and error.orig.args[:1] == ("40001",)
    lost = isinstance(error, exc.OperationalError | exc.InterfaceError)
    return deadlock or lost or error.connection_invalidated
