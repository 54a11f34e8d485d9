"""Values that a driver or a cast would change, or could not read, on their way to bronze."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa

from lavoro_lake.model.errors import SourceError
from lavoro_lake.operations.reconcile.sources import reconcile
from lavoro_lake.sources.database import extraction
from lavoro_lake_tests.lakes import CASES
from lavoro_lake_tests.postgres import Postgres

DAY, NEXT = date(2026, 1, 5), date(2026, 1, 6)
TABLE = "nova_loja_vendas"
SOURCES = ["SourceTable(table='vendas'", "SourceQuery(query='SELECT * FROM vendas'"]


@pytest.fixture
def erp(postgresql):
    return Postgres(postgresql)


def declare(lake, url, source=SOURCES[0], extra="", others=None, **company):
    lake.write(
        "tables/loja.py",
        f"""
        from datetime import date, datetime
        from decimal import Decimal
        from lavoro_lake.declare import BlankDays, GroupedJoin, Join, SourceQuery, SourceTable

        VENDAS = {source}, system="loja", name="vendas", description="Vendas.", day="dia",
            amount="valor", columns={{"id": int, "dia": date, "valor": Decimal, {extra}}})
        """,
    )
    nova = {"system": "loja", "url": url, "retries": 0, **company}
    return lake.configure(companies={"nova": nova, **(others or {})})


def case(erp, name):
    script = (CASES / f"postgres/{name}.sql").read_text()
    erp.sql(script.replace("database postgres", f"database {erp.name}"))
    return erp.url


def read(lake, column, last=DAY):
    """Extract from DAY on, and give a column's values as silver will get them."""
    opened = lake.open()
    (table,) = opened.catalog.named(TABLE)
    query, database = opened.catalog.source_query(table), opened.database(table.owner)
    found = extraction.extract(database, table, query, (DAY, last), "America/Sao_Paulo", lake.path)
    rows = [row for batch in found.batches() for row in batch.to_pylist()]
    return [row.get(extraction.audit.typed_column_of(column), row[column]) for row in rows]


def differences(lake):
    opened = lake.open()
    (outcome,) = reconcile(opened, dict.fromkeys(opened.catalog.named(TABLE), (DAY,)))
    assert not outcome.faults
    return [each.source.amount - each.lake.amount for each in outcome.differences]


def sales(*amounts, kind="text", later=(), extra="NULL"):
    rows = [(DAY, amount) for amount in amounts] + [(NEXT, amount) for amount in later]
    values = ", ".join(f"({n}, '{day}', {x!r}, {extra})" for n, (day, x) in enumerate(rows))
    return (
        f"CREATE TABLE vendas (id int, dia date, valor {kind}, extra text);"
        f"INSERT INTO vendas VALUES {values}"
    )


def decimals(text):
    return [Decimal(each) for each in text.split()]


@pytest.mark.parametrize("source", [SOURCES[0], pytest.param(SOURCES[1], marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("name", "total", "change"),
    [("text_amount", "3242.90", "'1.251'"), ("money", "1229.56", "1235.56")],
)
def test_amounts_load_whole_and_reconcile(lake, erp, source, name, total, change):
    declare(lake, case(erp, name), source)
    assert differences(lake) == [Decimal(total)]
    lake.load(TABLE, DAY)
    assert lake.sql(f"SELECT SUM(valor) FROM bronze_operacoes_dev.{TABLE}") == [(Decimal(total),)]
    assert differences(lake) == []
    erp.sql(f"UPDATE vendas SET valor = {change} WHERE id = 1")
    assert differences(lake) == [1]


@pytest.mark.parametrize(
    ("kind", "later", "amount"),
    [
        ("text", ["1.980,40", "R$ 12,50"], "1250"),
        ("char(12)", ["1980.40", "12.5-"], "1.25"),
        ("varchar(20)", ["1.000.000", "(3,10)"], "1250"),
    ],
)
def test_days_outside_the_run_also_show_how_a_column_is_spelled(lake, erp, kind, later, amount):
    erp.sql(sales("1.250", kind=kind, later=later))
    declare(lake, erp.url)
    assert read(lake, "valor") == read(lake, "valor", NEXT)[:1] == [Decimal(amount)]


def test_a_spelling_that_nothing_shows_is_refused_until_it_is_set(lake):
    url = lake.database("loja", sales("1.250", "7", later=["3.750"]))
    with pytest.raises(SourceError, match=r"column valor has '1.250'.*`decimal: \",\"`.*nova"):
        read(declare(lake, url), "valor")
    assert read(declare(lake, url, decimal=","), "valor") == [1250, 7]
    assert read(declare(lake, url, decimal="."), "valor") == decimals("1.25 7")


def test_one_short_decimal_does_not_make_fractions_of_fifty_thousands(lake):
    url = lake.database("loja", sales(*["1.200"] * 50, later=["12.5"]))
    with pytest.raises(SourceError, match="decimals or thousands"):
        read(declare(lake, url), "valor")


def test_another_text_column_settles_it_and_a_column_of_numbers_does_not(lake, erp):
    erp.sql(sales("1.250", extra="'10.5'"))
    assert read(declare(lake, erp.url, extra="'extra': Decimal"), "valor") == decimals("1.25")
    erp.sql("ALTER TABLE vendas ALTER extra TYPE numeric USING extra::numeric")
    with pytest.raises(SourceError, match="decimals or thousands"):
        read(lake, "valor")


def test_a_number_among_texts_is_not_read_as_they_are_spelled(lake):
    url = lake.database("loja", sales(1.255, "1.250", "12,50", "1.980,40", "n/d", kind=""))
    assert read(declare(lake, url), "valor") == [*decimals("1.255 1250 12.5 1980.4"), None]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        (
            "jsonb",
            ['{"v": 12345678901234567.89, "id": 12345678901234567890}', '[1, "a"]', "null", "true"],
        ),
        ("interval", ["1 mon", "1 year 02:00:00"]),
    ],
)
def test_a_value_that_python_would_change_is_kept_as_it_was_sent(lake, erp, name, values):
    for source in SOURCES:
        url = case(erp, name)
        assert read(declare(lake, url, source), "extra") == values
        erp.sql("DROP TABLE vendas")


_ODD = {
    "json": ("""'{"a":1.10, "a":1e400}'::json""", '{"a":1.10, "a":1e400}'),
    "jsons": ("ARRAY['0.12345678901234567891'::jsonb]", '["0.12345678901234567891"]'),
    "prazos": ("ARRAY['1 mon'::interval]", '["1 mon"]'),
    "eras": ("'178000000 years'::interval", "178000000 years"),
    "precos": ("ARRAY[1234.56::money]", '["1234.56"]'),
    "hora": ("'10:00-03'::timetz", "10:00:00-03"),
    "fim": ("'24:00'::time", "24:00:00"),
    "antes": ("'0044-03-15 BC'::date", "0044-03-15 BC"),
    "depois": ("'20260-01-05 10:00'::timestamp", "20260-01-05 10:00:00"),
    "dias": ("ARRAY['0044-03-15 BC'::date]", '["0044-03-15 BC"]'),
    "faixa": ("daterange('0044-03-15 BC', 'infinity')", '["0044-03-15 BC",infinity)'),
    "maximo": ("'9999-12-31 23:00Z'::timestamptz", datetime(9999, 12, 31, 23, tzinfo=UTC)),
    "nan": ("'NaN'::numeric", "NaN"),
}


@pytest.mark.slow
def test_other_odd_values_load_unchanged_whatever_the_servers_settings(lake, erp):
    columns = ", ".join(f"{sql} AS {name}" for name, (sql, _) in _ODD.items())
    erp.sql(f"""
        ALTER DATABASE {erp.name} SET timezone = 'Asia/Tokyo';
        ALTER DATABASE {erp.name} SET intervalstyle = 'iso_8601';
        CREATE TABLE vendas AS SELECT 1 id, DATE '{DAY}' dia, 1 valor, {columns};
        INSERT INTO vendas (id, dia) VALUES (2, '20260-01-05');
    """)
    declare(lake, erp.url).load(TABLE, DAY)
    (row,) = lake.sql(f"SELECT {', '.join(_ODD)} FROM bronze_operacoes_dev.{TABLE}")
    assert row == tuple(value for _, value in _ODD.values())


@pytest.mark.slow
def test_a_declared_json_value_is_read_without_its_quotes(lake, erp):
    erp.sql(f"""CREATE TABLE vendas AS SELECT 1 id, DATE '{DAY}' dia, '10.125'::jsonb valor,
        '"ANA"'::jsonb extra""")
    declare(lake, erp.url, extra="'extra': str")
    assert (read(lake, "valor"), read(lake, "extra")) == (decimals("10.125"), ["ANA"])


@pytest.mark.parametrize("extra", ["", pytest.param("'extra': datetime", marks=pytest.mark.slow)])
def test_the_first_instant_of_year_one_loads(lake, erp, extra):
    declare(lake, case(erp, "year_one"), extra=extra).load(TABLE, DAY)
    found = lake.sql(f"SELECT COUNT(extra), MIN(extra) FROM bronze_operacoes_dev.{TABLE}")
    assert found == [(2, datetime(1, 1, 1, tzinfo=UTC))]
    assert differences(lake) == []


@pytest.mark.slow
def test_a_value_that_the_driver_cannot_read_stops_only_its_company(lake, erp):
    # The server does not check the text of such a database, and Python cannot decode it.
    erp.sql(f"CREATE DATABASE {erp.name}_a ENCODING SQL_ASCII TEMPLATE template0")
    with sa.create_engine(f"{erp.engine.url}_a", poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql(sales(1, kind="int", extra=r"E'Gr\343os'"))
    other = {"system": "loja", "url": lake.database("outra", sales(5, kind="int"))}
    declare(lake, f"{erp.url}_a", others={"outra": other})
    attempts = lake.run([TABLE, "outra_loja_vendas"], DAY)
    assert "sent a value that could not be read" in attempts["bronze", TABLE, str(DAY)].message
    assert attempts["bronze", "outra_loja_vendas", str(DAY)].state.is_good


@pytest.mark.slow
def test_amounts_too_large_to_add_up_fail_only_their_table(lake, erp):
    erp.sql(sales("9e28", "9e28", kind="numeric"))
    (attempt,) = declare(lake, erp.url).run(TABLE, DAY).values()
    assert "vendas.valor that add up to more than 29 digits" in attempt.message
