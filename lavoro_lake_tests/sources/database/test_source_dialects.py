"""SQL Server and HANA, which the tests cannot start: their statements, names and drivers' ways."""

import re
import sqlite3
import time
from datetime import date
from functools import cache
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
import sqlglot
from pydantic import SecretStr
from sqlalchemy.dialects.mssql import pyodbc

from lavoro_lake.catalog.discovery import discover
from lavoro_lake.model.sources import SourceTable
from lavoro_lake.sources.database import connection, layout
from lavoro_lake.sources.database.extraction import extract
from lavoro_lake.sources.database.preview import preview_source
from lavoro_lake.sources.database.selection import (
    NO_ROWS,
    LayoutError,
    RowCount,
    select_query,
    select_table,
    source_name,
)
from lavoro_lake.sources.database.subquery import Subquery, as_subquery
from lavoro_lake.storage.database_url import cause_of, create_engine, read_url
from lavoro_lake_tests.lakes import CASES

DAY = date(2026, 3, 2)
ZONE = "America/Sao_Paulo"
# Every system that has a database table, including those added after this test.
SYSTEMS = sorted({d.system for d in discover(CASES) if isinstance(d, SourceTable)})
REQUIRED_OPTIONS = {"sap": {"client": "100"}}


@cache
def dialect(name):
    if name == "mssql":
        return pyodbc.dialect(paramstyle="qmark")
    return pytest.importorskip("sqlalchemy_hana.dialect").HANAHDBCLIDialect()


def sql_for(name, statement):
    compiled = statement.compile(dialect=dialect(name), compile_kwargs={"render_postcompile": True})
    return " ".join(str(compiled).split())


def columns_needed(tables):
    """Find what the declarations read, by giving them whatever they say is lacking."""
    needed = {}

    def offered(name):
        columns = needed.setdefault(name, {"outra": None})
        return sa.Table(name, sa.MetaData(), *map(sa.Column, columns))

    for table in tables:
        for _ in range(10):
            try:
                lacking = select_table(table, offered).absent
            except LayoutError as error:
                lacking = [*error.missing, *error.absent]
            for name, column in (item.split(".") for item in lacking):
                needed[name][column] = None
    return needed


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_extraction_statement_compiles_for_sql_server_and_hana(lake, tmp_path, system):
    company = {"system": system, "url": "sqlite:///erp.db", **REQUIRED_OPTIONS.get(system, {})}
    opened = lake.configure(companies={"nova": company}).open()
    tables = [t for t in opened.catalog.tables.values() if isinstance(t.declaration, SourceTable)]
    needed = columns_needed(tables)
    lake.database(
        "erp", *(f"CREATE TABLE {t} ({', '.join(map(repr, c))})" for t, c in needed.items())
    )
    database = opened.database(opened.settings.companies["nova"])
    statements = []

    def record(_, statement, *__):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_execute", record)
    try:
        for table in tables:
            source = table.declaration
            lake.database("erp", *one_row_each(needed, source))
            days = (DAY, DAY) if source.day else None
            found = extract(database, table, None, days, ZONE, tmp_path)
            assert found.name == source_name(table, source.table)
            with database.connect() as erp:
                assert not preview_source(erp, table, None, ZONE, DAY).absent
    finally:
        sa.event.remove(sa.Engine, "before_execute", record)
    assert len(statements) >= 4 * len(tables) > 0
    assert any("sum(" in sql_for("mssql", statement) for statement in statements)
    for statement in statements:
        tsql, hana = sql_for("mssql", statement), sql_for("hana", statement)
        assert sqlglot.parse_one(tsql, read="tsql").key == sqlglot.parse_one(hana).key == "select"
        assert "COUNT(" not in tsql.upper()
        assert tsql.count("?") < 2100
        for sql in (tsql, hana):
            assert not re.search(r"\b(true|false)\b", sql, re.IGNORECASE), sql
            # Neither can tell the type of a parameter that is selected or aggregated.
            assert "?" not in sql.split(" FROM ")[0], sql


def one_row_each(needed, source):
    """Rows that join and pass the shipped filters, so that dates and sums are asked about too."""
    renamed = {ours: theirs for join in source.joins for ours, theirs in join.rename.items()}
    special = {renamed.get(source.day, source.day): "'20260302'", source.amount: "1.5"}
    for table, columns in needed.items():
        values = ", ".join(special.get(column, "'100'") for column in columns)
        yield f"DELETE FROM {table}; INSERT INTO {table} VALUES ({values})"


@pytest.mark.parametrize(
    ("query", "fitted"),
    [
        ("SELECT a FROM t ORDER BY a DESC;", Subquery("SELECT a FROM t ")),
        ("SELECT TOP 5 a FROM t ORDER BY a", None),
        ("SELECT a FROM t ORDER BY a OFFSET 5 ROWS", None),
        ("SELECT RANK() OVER (ORDER BY a) r, 'ORDER BY ;' [order by] FROM t WITH (NOLOCK)", None),
        (
            ";WITH x (a) AS (SELECT (1)), [y z] AS (SELECT ')' b) SELECT * FROM x; -- fim",
            Subquery(" SELECT * FROM x", (("x (a)", "SELECT (1)"), ("[y z]", "SELECT ')' b"))),
        ),
    ],
)
def test_a_query_is_cut_to_what_sql_server_admits_in_a_subquery(query, fitted):
    assert as_subquery(query, "mssql") == (fitted or Subquery(query))


def test_named_queries_come_before_every_statement_for_sql_server():
    source = SimpleNamespace(name="q", columns={"A": int}, optional=(), rename={})
    query = "WITH x (a) AS (SELECT 1), y AS (SELECT a + 1 a FROM x) SELECT a FROM y ORDER BY a"
    with sa.create_engine("sqlite://").connect() as real:
        posing = SimpleNamespace(dialect=dialect("mssql"), execute=real.execute)
        selection = select_query(SimpleNamespace(declaration=source), posing, query)
        assert real.execute(selection.rows()).all() == [(2,)]
    assert sql_for("mssql", selection.totals(RowCount(), where=[NO_ROWS])) == (
        "WITH x (a) AS (SELECT 1 ), y AS (SELECT a + 1 a FROM x ) "
        "SELECT COUNT_BIG(*) AS row_count_1 FROM (SELECT a FROM y ) AS consulta WHERE 1 = 0"
    )


def test_hana_names_are_asked_for_as_they_are_stored(monkeypatch):
    hana = dialect("hana")
    stored = ["MANDT", "DocEntry", "/BEV1/RPFAR1", "minuscula"]
    columns = [{"name": hana.normalize_name(n), "type": sa.DATE, "nullable": True} for n in stored]
    catalog = SimpleNamespace(
        get_table_names=lambda schema: {"saphanadb": [hana.normalize_name("VBRK")]}[schema],
        get_view_names=lambda schema: [],
        get_materialized_view_names=lambda schema: [],
        get_columns=lambda table, schema: columns,
    )
    monkeypatch.setattr(sa, "inspect", lambda _: catalog)
    session = SimpleNamespace(dialect=hana, scalar=lambda current_schema: "SAPHANADB")
    table = layout.reflect(session, None)("VBRK").alias("t")
    assert table.c.keys() == stored
    assert sql_for("hana", sa.select(table)) == (
        'SELECT t."MANDT", t."DocEntry", t."/BEV1/RPFAR1", t."minuscula" FROM saphanadb.vbrk AS t'
    )


def test_a_driver_that_cancels_only_on_its_cursor_is_stopped_too():
    """pyodbc's connection has no cancel, and its time-out does not cover fetching."""

    class Cursor(sqlite3.Cursor):
        def cancel(self):
            sqlite3.Connection.interrupt(self.connection)

    class Driver(sqlite3.Connection):
        interrupt = None

        def cursor(self):
            return Cursor(self)

    engine = sa.create_engine("sqlite://", connect_args={"factory": Driver})
    long = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2e8) SELECT MAX(i) FROM n"
    with (
        pytest.raises(sa.exc.OperationalError, match="interrupted"),
        engine.connect() as source,
        connection._with_deadline(source, time.monotonic() + 0.3),
    ):
        source.exec_driver_sql(long)


def test_what_the_url_sets_wins_over_the_drivers_defaults():
    dialect("hana")
    engine = create_engine(read_url(SecretStr("hana://u:p@127.0.0.1?CONNECTTIMEOUT=5"), ""), None)
    given = {}

    @sa.event.listens_for(engine, "do_connect")
    def intercept(dialect, record, arguments, options):
        given.update(options)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        engine.connect()
    assert (given["CONNECTTIMEOUT"], given["reconnect"]) == ("5", False)
    assert "connectTimeout" not in given


def test_a_password_inside_an_odbc_string_is_hidden():
    url = read_url(SecretStr("mssql+pyodbc:///?odbc_connect=UID%3Dsa%3BPWD%3Dsegredo%3B"), "")
    assert cause_of(Exception("bad value 'segredo'."), url) == "bad value '***'"


def test_only_what_may_pass_is_tried_again():
    def failure(*arguments):
        return sa.exc.DBAPIError("", None, Exception(*arguments))

    assert connection._is_transient(failure("40001", "chosen as the deadlock victim"))
    assert not connection._is_transient(failure("42S22", "Invalid column name"))
    with pytest.raises(sa.exc.OperationalError) as misspelt:
        sa.create_engine("sqlite://").connect().exec_driver_sql("SELECT nada")
    assert not connection._is_transient(misspelt.value)
