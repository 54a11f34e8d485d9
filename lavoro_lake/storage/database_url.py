"""Reads a database url from the settings, creates its engine, and keeps it out of messages."""

import re
from os import environ
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from pydantic import SecretStr
from sqlalchemy import exc

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.settings import expand

_CONNECT_SECONDS = 15
# Without keepalives, a connection that a firewall drops in silence is waited on for hours.
_LIBPQ = {
    "connect_timeout": _CONNECT_SECONDS,
    "keepalives_idle": 60,
    "keepalives_interval": 10,
    "keepalives_count": 6,
}
_CONNECT_ARGUMENTS: dict[str, dict[str, Any]] = {
    "psycopg": _LIBPQ,
    "psycopg2": _LIBPQ,
    "pyodbc": {"timeout": _CONNECT_SECONDS},
    # By default hdbcli reconnects silently, and continues on another snapshot of the data.
    "hdbcli": {"connectTimeout": _CONNECT_SECONDS * 1000, "reconnect": False},
}
# An unescaped @ leaves part of the password in the host or database, which drivers quote.
_SPLIT_PASSWORD = re.compile(r"^[^:]*://[^:/]*:[^@]*@[^=]*@")


def read_url(setting: SecretStr, what: str) -> sa.URL:
    text = expand(setting.get_secret_value(), environ)
    try:
        url = sa.make_url(text)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or _SPLIT_PASSWORD.match(text) or "@" in (url.host or ""):
        raise UsageError(
            f"{what} is not of the form dialect://user:password@host:port/database. "
            "In a password, write @ as %40 and / as %2F."
        )
    # SQLAlchemy's own default is psycopg 3, which neither the extra nor Dagster uses.
    plain = url.drivername in {"postgres", "postgresql"}
    return url.set(drivername="postgresql+psycopg2") if plain else url


def create_engine(url: sa.URL, isolation: str | None) -> sa.Engine:
    """Make an engine that keeps no connection open. What the url sets wins over the defaults."""
    chosen = {key.lower() for key in url.query}
    defaults = _CONNECT_ARGUMENTS.get(url.get_driver_name(), {})
    engine = sa.create_engine(
        url,
        poolclass=sa.NullPool,
        hide_parameters=True,
        isolation_level=isolation,
        connect_args={key: value for key, value in defaults.items() if key.lower() not in chosen},
    )
    if engine.dialect.driver == "pyodbc":
        # ODBC has a pool of its own, whose idle connections would not count as max_connections.
        engine.dialect.loaded_dbapi.pooling = False  # type: ignore[attr-defined]
    return engine


def cause_of(error: Exception, url: sa.URL) -> str:
    """Return the driver's message, without the statement and without any secret."""
    text = str(getattr(error, "orig", None) or error)
    secrets = [url.password]
    for key, values in url.normalized_query.items():
        if key.lower() in {"password", "pwd", "odbc_connect"}:
            secrets += values
            secrets += re.findall(r"(?i)\b(?:pwd|password)=\{?([^;}]+)", ";".join(values))
    for secret in filter(None, secrets):
        text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return " ".join(text.split()).rstrip(".")
