"""How many times an extraction reads its table, and how its parameters are bound."""

import re
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import sqlalchemy as sa
import sqlglot
from sqlglot import exp

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.sources import SourceTable
from lavoro_lake.operations.doctor import servers
from lavoro_lake.operations.doctor.command import diagnose
from lavoro_lake.sources.database import extraction, layout
from lavoro_lake.sources.database.connection import TransientError
from lavoro_lake_tests.postgres import Postgres
from lavoro_lake_tests.sources.database.test_source_dialects import (
    REQUIRED_OPTIONS,
    SYSTEMS,
    columns_needed,
    dialect,
    sql_for,
)
from lavoro_lake_tests.sources.database.test_source_values import TABLE, declare

DAY = date(2026, 3, 2)
ZONE = "America/Sao_Paulo"
ODBC = SimpleNamespace(SQL_VARCHAR="varchar", SQL_WVARCHAR="nvarchar")


def extract(lake, spool):
    opened = lake.open()
    (table,) = opened.catalog.named(TABLE)
    database = opened.database(table.owner)
    return extraction.extract(database, table, None, (DAY, DAY), ZONE, spool, count_future=True)


def sales(lake, kind, spell):
    """Two rows of the day, one of the eve, one with no date, one of next month, one of 2999."""
    days = [DAY, DAY, DAY - timedelta(1), lake.open().today() + timedelta(30), date(2999, 1, 1)]
    rows = ", ".join(f"(1, '{day:{spell}}', 1.25)" for day in days)
    return (
        f"CREATE TABLE vendas (id int, dia {kind}, valor numeric(9, 2));"
        f"INSERT INTO vendas VALUES (0, NULL, 7), {rows};"
    )


@contextmanager
def plans(explain):
    found = []

    def record(_, cursor, statement, parameters, *__):
        if re.match(r"(?s)SELECT .*vendas AS item", statement):
            other = cursor.connection.cursor()
            other.execute(f"{explain} {statement}", parameters)
            found.append(str(other.fetchall()))

    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    try:
        yield found
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", record)


@pytest.mark.parametrize(
    ("kind", "spell", "probes"),
    [
        ("varchar(8)", "%Y%m%d", 0),
        ("date", "%F", 0),
        ("timestamptz", "%F 12:00Z", 0),
        ("text", "%F", 1),
        ("int", "%Y%m%d", 1),
    ],
)
def test_postgresql_scans_the_table_twice(lake, postgresql, tmp_path, kind, spell, probes):
    erp = Postgres(postgresql)
    erp.sql(sales(lake, kind, spell))
    with plans("EXPLAIN ANALYZE") as found:
        read = extract(declare(lake, erp.url), tmp_path)
    assert (read.count, read.undated, read.future_rows) == (2, 2, 2)
    scanned = [int(n) for n in re.findall(r"Scan on vendas.*?actual.*?rows=(\d+)", str(found))]
    assert len(scanned) == 2 + probes
    assert scanned[:probes] == [1] * probes  # Each stops at the first date.


def with_blank_days(lake, url):
    """A row with no date has the day that its id gives. The ids 0 and 6 give none."""
    days = "date(2026, 3, 2), date(2026, 3, 3), date(2999, 1, 1), date(1800, 1, 1)"
    blank_days = f"BlankDays(['id'], lambda *_: dict(zip([(2,), (3,), (4,), (5,)], [{days}])))"
    declare(lake, url, f"SourceTable(table='vendas', blank_days={blank_days}")


BLANKS = "INSERT INTO vendas (id, valor) VALUES (2, 10), (2, 20), (3, 1), (4, 2), (5, 4), (6, 8);"


@pytest.mark.parametrize(("kind", "spell"), [("varchar(8)", "%Y%m%d"), ("date", "%F")])
def test_blank_days_take_no_third_scan(lake, postgresql, tmp_path, kind, spell):
    erp = Postgres(postgresql)
    erp.sql(sales(lake, kind, spell) + BLANKS)
    with_blank_days(lake, erp.url)
    with plans("EXPLAIN ANALYZE") as found:
        read = extract(lake, tmp_path)
    assert len(re.findall("Scan on vendas", str(found))) == 2
    # Undated: the ids 0, 4, 5 and 6, and the sale of 2999. Future: id 4, and two sales.
    assert (read.count, read.undated, read.future_rows) == (4, 5, 3)


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ("UPDATE vendas SET valor = 21 WHERE valor = 20", "sums 32.50 in vendas and sent 33.50"),
        ("DELETE FROM vendas WHERE valor = 20", "counts 4 rows in vendas and sent 3"),
    ],
)
def test_a_blank_row_that_changes_between_the_scans_is_noticed(
    lake, tmp_path, monkeypatch, change, difference
):
    def after_a_change(*arguments):
        lake.database("erp", change)
        return stream(*arguments)

    with_blank_days(lake, lake.database("erp", sales(lake, "text", "%F") + BLANKS))
    stream = extraction.stream
    monkeypatch.setattr(extraction, "stream", after_a_change)
    with pytest.raises(TransientError, match=difference):
        extract(lake, tmp_path)


def test_an_index_on_a_date_spares_both_scans(lake, postgresql, tmp_path):
    erp = Postgres(postgresql)
    erp.sql(f"""{sales(lake, "date", "%F")}
        INSERT INTO vendas SELECT n, '2020-01-01', 1 FROM generate_series(1, 20000) n;
        CREATE INDEX ON vendas (dia); ANALYZE""")
    with plans("EXPLAIN") as found:
        assert extract(declare(lake, erp.url), tmp_path).count == 2
    assert "Index" in str(found)
    assert "Seq Scan" not in str(found)


def test_sqlite_is_scanned_twice_after_its_first_date(lake, tmp_path):
    declare(lake, lake.database("erp", sales(lake, "text", "%Y%m%d")))
    with plans("EXPLAIN QUERY PLAN") as found:
        read = extract(lake, tmp_path)
    assert (read.count, read.undated, read.future_rows) == (2, 2, 2)
    assert [plan.count("SCAN") for plan in found] == [1, 1, 1]


@pytest.mark.parametrize(
    ("dates", "outcome"),
    [
        (["'2026-03-01'", "'2026-03-03T01:00:00Z'"], 2),  # An offset needs the neighbouring days.
        (["'N/D'", "'20260302'"], 1),
        (["0", "7", "20260101"], 0),
        (["'20260302'", "'2020-01-01'"], "spells its dates in two ways"),
        (["20260302", "202603021"], "does not sort as a date"),
    ],
)
def test_the_first_date_does_not_decide_the_format(lake, tmp_path, dates, outcome):
    rows = ", ".join(f"(1, {day}, 1)" for day in dates)
    script = f"CREATE TABLE vendas (id, dia, valor); INSERT INTO vendas VALUES {rows}"
    declare(lake, lake.database("erp", script))
    if isinstance(outcome, int):
        assert extract(lake, tmp_path).count == outcome
    else:
        with pytest.raises(SourceError, match=outcome):
            extract(lake, tmp_path)


def sent_to_sql_server(table, needed, kind, monkeypatch, spool):
    """Extract from a SQL Server that has no rows, and give the statements."""

    def stored(name):
        found = ({"name": column, "type": kind, "nullable": False} for column in needed[name])
        return sa.Table(name, sa.MetaData(), *(layout._column(dialect("mssql"), c) for c in found))

    def execute(statement, **_):
        statements.append(statement)
        totals = [
            "20260101" if "linhas.latest" in str(c) else 0 for c in statement.selected_columns
        ]
        return MagicMock(**{"all.return_value": [totals]})

    statements = []
    monkeypatch.setattr(extraction, "reflect", lambda *_: stored)
    server = SimpleNamespace(dialect=dialect("mssql"), execute=execute)
    database = SimpleNamespace(connect=lambda: nullcontext(server))
    days = (DAY, DAY) if table.declaration.day else None
    extraction.extract(database, table, None, days, ZONE, spool, count_future=True)
    return statements


def tables_of(lake, system):
    company = {"system": system, "url": "sqlite:///erp.db", **REQUIRED_OPTIONS.get(system, {})}
    every = lake.configure(companies={"nova": company}).open().catalog.tables.values()
    return [table for table in every if isinstance(table.declaration, SourceTable)]


@pytest.mark.parametrize("system", SYSTEMS)
def test_sql_server_is_asked_for_each_table_twice(lake, monkeypatch, tmp_path, system):
    tables = tables_of(lake, system)
    needed = columns_needed(tables)
    for table in tables:
        statements = sent_to_sql_server(table, needed, sa.VARCHAR(8), monkeypatch, tmp_path)
        texts = [sql_for("mssql", statement) for statement in statements]
        read = [t.alias for x in texts for t in sqlglot.parse_one(x, "tsql").find_all(exp.Table)]
        assert read.count("item") == 2, table.id
        assert all(read.count(alias) <= 2 for alias in read if alias.startswith("header"))
        assert not re.search("LATERAL|ON 1 = 1", str(texts))


@pytest.mark.parametrize(
    ("kind", "bound"), [(sa.VARCHAR(8), "varchar"), (sa.NVARCHAR(8), "nvarchar")]
)
def test_protheus_texts_are_bound_as_their_columns(lake, monkeypatch, tmp_path, kind, bound):
    tables = tables_of(lake, "protheus")
    (table,) = (each for each in tables if each.declaration.day == "D2_EMISSAO")
    rows, totals = sent_to_sql_server(table, columns_needed(tables), kind, monkeypatch, tmp_path)
    mssql = dialect("mssql")
    for statement in (rows, totals):
        binds = statement.compile(dialect=mssql).binds.values()
        assert {"20260302", "20260303"} <= {bind.value for bind in binds}
        # What the dialect gives to setinputsizes. For varchar(max) it is (type, 0, 0).
        sizes = {(b.type.dialect_impl(mssql).get_dbapi_type(ODBC), b.type.length) for b in binds}
        assert sizes == {(bound, 8)}


def test_sql_servers_form_of_a_grouped_join_gives_the_same_rows(lake, postgresql):
    erp = Postgres(postgresql)
    erp.sql("""
        CREATE TABLE vendas (id int, dia date, valor int);
        CREATE TABLE notas (id int);
        CREATE TABLE impostos (venda int, imposto int);
        INSERT INTO vendas VALUES (1, NULL, 10), (2, NULL, 20), (NULL, NULL, 30);
        INSERT INTO impostos VALUES (1, 3), (1, 4), (NULL, 5), (9, 6);
    """)
    join = "table='impostos', on={'venda': 'id'}, columns={'imposto': int}, sums=['imposto']"
    header = "table='notas', on={'id': 'id'}, columns={}"
    source = f"SourceTable(table='vendas', joins=[Join({header}), GroupedJoin({join})]"
    opened = declare(lake, erp.url, source).open()
    (table,) = opened.catalog.named(TABLE)
    with opened.database(table.owner).connect() as connection:
        usual = extraction.select(connection, table, None)
        applied = replace(usual, groups=[replace(g, is_correlated=True) for g in usual.groups])
        for selection in (usual, applied):
            assert {row[2:] for row in connection.execute(selection.rows())} == {
                (10, 7), (20, None), (30, None)
            }  # fmt: skip
    assert sql_for("mssql", applied.rows()).endswith(
        "item.id OUTER APPLY (SELECT sum(header_1.imposto) AS value_0 "
        "FROM impostos AS header_1 WHERE header_1.venda = item.id) AS header_1_groups"
    )


def test_doctor_asks_for_an_index_that_begins_with_the_day(lake, postgresql, monkeypatch):
    def notes():
        return [each.text for each in diagnose(lake.open()) if "No index" in each.text]

    erp = Postgres(postgresql)
    erp.sql(f"{sales(lake, 'varchar(8)', '%Y%m%d')} CREATE INDEX ON vendas (id, dia)")
    declare(lake, erp.url)
    assert not notes()  # The table is small.
    monkeypatch.setattr(servers, "_ROWS_WORTH_AN_INDEX", 6)
    (note,) = notes()
    assert "No index of vendas begins with dia" in note
    assert "One has it after id" in note
    erp.sql(note.split("`")[1])
    assert not notes()
