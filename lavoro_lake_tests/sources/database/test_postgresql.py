"""Extraction from a real PostgreSQL: its values, and the ways in which it fails."""

import logging
import os
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import sqlalchemy as sa
from pyarrow import feather

from lavoro_lake.model.errors import SourceError
from lavoro_lake.operations.doctor.command import diagnose
from lavoro_lake.sources.database import connection, extraction
from lavoro_lake_tests.postgres import Postgres, wait_until
from lavoro_lake_tests.servers import need

DAY = "2026-03-02"
BRONZE = "bronze_operacoes_dev.nova_loja_vendas"
VENDAS = "CREATE TABLE vendas (id int NOT NULL, dia date, valor numeric(20, 2));"


@pytest.fixture
def erp(postgresql):
    return Postgres(postgresql)


def declare(lake, erp, source="SourceTable(table='VENDAS'", day="date", **company):
    lake.write(
        "tables/loja.py",
        f"""
        from datetime import date, datetime
        from decimal import Decimal
        from lavoro_lake.declare import Join, SourceQuery, SourceTable

        VENDAS = {source}, system="loja", name="vendas", description="Vendas.", day="DIA",
            amount="VALOR", columns={{"ID": int, "DIA": {day}, "VALOR": Decimal}})
        """,
    )
    shared = {"dev": {"dagster_postgres_url": company.pop("shared", None)}}
    company = {"system": "loja", "url": erp.url, "retries": 1, **company}
    return lake.configure(companies={"nova": company}, environments=shared)


def sell(erp, rows):
    erp.sql(
        f"{VENDAS} INSERT INTO vendas SELECT n, '{DAY}', 0.01 FROM generate_series(1, {rows}) n"
    )


def extract(lake, spool):
    opened = lake.open()
    (table,) = opened.catalog.named("nova_loja_vendas")
    days = (date.fromisoformat(DAY),) * 2
    query = opened.catalog.source_query(table)
    database = opened.database(table.owner)
    return extraction.extract(database, table, query, days, "America/Sao_Paulo", spool)


def rows_of(extracted):
    return [row for batch in extracted.batches() for row in batch.to_pylist()]


def after_each_batch(monkeypatch, action):
    write = feather.write_feather
    monkeypatch.setattr(extraction, "_BATCH_CELLS", 1)  # The smallest batch: 1,000 rows.
    monkeypatch.setattr(feather, "write_feather", lambda *part: (write(*part), action()))


def test_values_reach_bronze_exactly_as_the_database_has_them(lake, erp):
    erp.sql(f"""
        CREATE SCHEMA "Loja";
        CREATE TABLE vendas (isca int);
        CREATE TABLE "Loja"."Vendas" ("Id" int, "DIA" date, valor numeric(20, 2), livre numeric,
            codigo char(6), "Preço Médio" float8, ativo boolean, extra jsonb, vazia text);
        INSERT INTO "Loja"."Vendas" VALUES
            (1, '{DAY}', 123456789012345678.91, 1.5, 'AÇ', 0.1, true, '{{"a": null}}', NULL),
            (2, '{DAY}', -0.01, 0.000000001, '', 1e20, false, NULL, NULL);
    """)
    declare(lake, erp, schema="LOJA").load("nova_loja_vendas", DAY)
    columns = "ID, DIA, VALOR, livre, codigo, Pre_o_M_dio, ativo, extra"
    day = date(2026, 3, 2)
    assert lake.sql(f"SELECT {columns} FROM {BRONZE} ORDER BY ID") == [
        (1, day, Decimal("123456789012345678.91"), 1.5, "AÇ    ", 0.1, True, '{"a": null}'),
        (2, day, Decimal("-0.01"), Decimal("0.000000001"), "      ", 1e20, False, None),
    ]


def test_an_extraction_says_what_the_database_declares_and_what_it_saw(lake, erp, tmp_path):
    erp.sql(f"{VENDAS} INSERT INTO vendas VALUES (1, '{DAY}', NULL)")
    found = extract(declare(lake, erp), tmp_path)
    assert found.nullable == {"ID": False, "DIA": True, "VALOR": True}
    assert found.source_types == {"ID": "INTEGER", "DIA": "DATE", "VALOR": "NUMERIC(20, 2)"}
    assert found.observed == {"ID", "DIA"}


@pytest.mark.parametrize(
    ("kind", "first"),
    [("timestamp", datetime(2026, 3, 2)), ("timestamptz", datetime(2026, 3, 2, 3, tzinfo=UTC))],  # noqa: DTZ001
)
def test_a_day_runs_from_midnight_to_midnight_in_the_lakes_zone(lake, erp, tmp_path, kind, first):
    erp.sql(f"""
        ALTER DATABASE {erp.name} SET timezone = 'Asia/Tokyo';
        CREATE TABLE vendas (id int, dia {kind}, valor int);
        INSERT INTO vendas VALUES (1, '2026-03-01 23:59:59.999999-03', 1),
            (2, '2026-03-02 00:00-03', 2147483647), (3, '2026-03-02 23:59:59.999999-03', 1),
            (4, '2026-03-03 00:00-03', 1), (5, NULL, 1), (6, 'infinity', 1), (7, '1899-12-30', 1);
    """)
    os.environ["PYARROW_IGNORE_TIMEZONE"] = "1"  # As importing pandera leaves it.
    found = extract(declare(lake, erp, day="datetime"), tmp_path)
    assert ([row["ID"] for row in rows_of(found)], found.undated) == ([2, 3], 3)
    assert rows_of(found)[0]["DIA"] == first
    lake.load("nova_loja_vendas", DAY)
    (earliest,) = lake.sql(f"SELECT COUNT(*), MIN(DIA) FROM {BRONZE}")
    assert earliest == (2, datetime(2026, 3, 2, 3, tzinfo=UTC))


@pytest.mark.parametrize("dash", ["", "-"])
def test_text_dates_are_selected_in_a_collation_that_skips_punctuation(lake, erp, tmp_path, dash):
    need(erp.sql("SELECT 1 FROM pg_collation WHERE collprovider = 'i'"), "PostgreSQL with ICU")
    erp.sql(f"""
        CREATE COLLATION pt (provider = icu, locale = 'pt-BR-u-ka-shifted');
        CREATE TABLE vendas (id int, dia varchar(10) COLLATE pt, valor int);
        INSERT INTO vendas SELECT n, '2026{dash}03{dash}0' || n, 1 FROM generate_series(1, 3) n;
        INSERT INTO vendas VALUES (4, '        ', 1), (5, '0000{dash}00{dash}00', 1);
    """)
    found = extract(declare(lake, erp), tmp_path)
    assert ([row["ID"] for row in rows_of(found)], found.undated) == ([2], 2)


def test_amounts_in_single_precision_agree_with_the_sources_sum(lake, erp, tmp_path):
    erp.sql(f"""
        CREATE TABLE vendas AS SELECT n id, DATE '{DAY}' dia, 1000.1::real valor
        FROM generate_series(1, 5000) n
    """)
    rows = rows_of(extract(declare(lake, erp), tmp_path))
    assert (len(rows), {row["VALOR"] for row in rows}) == (5000, {1000.1})


def test_keys_padded_to_different_widths_still_join(lake, erp, tmp_path):
    erp.sql("""
        CREATE TABLE vendas (id int, dia char(8), valor float8, nota varchar(9));
        CREATE TABLE notas (numero varchar(6), vendedor text);
        INSERT INTO vendas VALUES (1, '20260302', 1, '77       '), (2, '', 1, '');
        INSERT INTO notas VALUES ('77    ', 'ANA');
    """)
    join = "Join(table='NOTAS', on={'NUMERO': 'NOTA'}, columns={'VENDEDOR': str})"
    found = extract(declare(lake, erp, f"SourceTable(table='VENDAS', joins=[{join}]"), tmp_path)
    assert ([row["VENDEDOR"] for row in rows_of(found)], found.undated) == (["ANA"], 1)


def test_a_query_keeps_its_casts_percent_signs_and_comments(lake, erp, tmp_path):
    sell(erp, 12)
    query = (
        "WITH v AS (SELECT * FROM vendas) SELECT id, dia, valor::numeric(9, 3) AS total, ':x' AS t "
        "FROM v WHERE id::text LIKE '1%' ORDER BY 1; -- fim"
    )
    declare(lake, erp, f"SourceQuery(query={query!r}, rename={{'VALOR': 'TOTAL'}}")
    found = [(r["ID"], r["VALOR"], r["t"]) for r in rows_of(extract(lake, tmp_path))]
    assert found == [(number, Decimal("0.01"), ":x") for number in (1, 10, 11, 12)]


def test_a_query_cannot_write_to_the_erp(lake, erp, tmp_path):
    sell(erp, 1)
    erp.sql("CREATE SEQUENCE numero")
    declare(lake, erp, "SourceQuery(query=\"SELECT *, nextval('numero') FROM vendas\"")
    with pytest.raises(SourceError, match="read-only transaction"):
        extract(lake, tmp_path)


def test_a_slow_query_is_stopped_on_the_server_and_not_repeated(lake, erp, caplog):
    sell(erp, 1)
    declare(lake, erp, query_timeout=0.5)
    with erp.locked("vendas"):
        (attempt,) = lake.run("nova_loja_vendas", DAY).values()
        assert not erp.waiting()
    assert "took more than 0.5 s. Raise the company's query_timeout" in attempt.message
    assert "trying again" not in caplog.text


def test_the_time_limit_also_ends_a_result_that_is_read_slowly(lake, erp, tmp_path, monkeypatch):
    sell(erp, 5000)
    batches = []
    after_each_batch(monkeypatch, lambda: (batches.append(1), time.sleep(1)))
    with pytest.raises(SourceError, match="took more than 1 s"):
        extract(declare(lake, erp, query_timeout=1), tmp_path)
    assert len(batches) <= 1  # Of five.


@pytest.mark.parametrize("machines", [1, 5])
def test_runs_together_never_pass_max_connections(lake, erp, postgresql, tmp_path, machines):
    sell(erp, 1)
    shared = Postgres(postgresql).url if machines > 1 else None
    lakes = [
        declare(type(lake)(tmp_path / str(n)), erp, max_connections=2, shared=shared).open()
        for n in range(machines)
    ]

    def count(run):
        opened = lakes[run % machines]
        with opened.database(opened.settings.companies["nova"]).connect() as source:
            return source.scalar(sa.text("SELECT COUNT(*) FROM vendas"))

    with ThreadPoolExecutor(5) as runs:
        with erp.locked("vendas"):
            counts = runs.map(count, range(5))
            wait_until(lambda: len(erp.waiting()) >= 2)
            time.sleep(0.5)
            assert len(erp.waiting()) == 2
        assert list(counts) == [1] * 5
    assert bool(list(tmp_path.glob("*/locks"))) == (machines == 1)


def test_a_connection_cut_in_mid_stream_is_retried_and_no_row_doubles(lake, erp, monkeypatch):
    sell(erp, 2500)
    batches = []

    def cut_once():
        batches.append(1)
        if len(batches) == 2:
            (reader,) = erp.sessions("query LIKE 'FETCH%'")
            erp.sql(f"SELECT pg_terminate_backend({reader}, 5000)")

    after_each_batch(monkeypatch, cut_once)
    declare(lake, erp).load("nova_loja_vendas", DAY)
    assert len(batches) == 2 + 3
    totals = f"SELECT COUNT(*), COUNT(DISTINCT ID), SUM(VALOR) FROM {BRONZE}"
    assert lake.sql(totals) == [(2500, 2500, 25)]


def test_rows_that_change_meanwhile_give_one_moments_view(lake, erp, tmp_path, monkeypatch):
    sell(erp, 2500)
    change = f"UPDATE vendas SET valor = 9; INSERT INTO vendas VALUES (0, '{DAY}', 1)"
    after_each_batch(monkeypatch, lambda: erp.sql(change))
    rows = rows_of(extract(declare(lake, erp), tmp_path))
    assert (len(rows), sum(row["VALOR"] for row in rows)) == (2500, 25)
    assert erp.sql("SELECT COUNT(*) FROM vendas") == [(2500 + 3,)]  # It changed after each batch.


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("DELETE FROM vendas WHERE id = 1", "counts 2 rows in vendas and sent 3"),
        ("UPDATE vendas SET valor = 0.02 WHERE id = 1", "sums 900000000000.03 in vendas"),
    ],
)
def test_without_a_snapshot_a_change_is_noticed(lake, erp, tmp_path, monkeypatch, change, words):
    sell(erp, 3)
    erp.sql("UPDATE vendas SET valor = 900000000000 WHERE id = 3")
    monkeypatch.setattr(connection, "_ISOLATION", {})  # As on SQL Server.
    after_each_batch(monkeypatch, lambda: erp.sql(change))
    with pytest.raises(connection.TransientError, match=f"(?i){words}"):
        extract(declare(lake, erp), tmp_path)


def test_a_wrong_password_is_tried_once_and_never_shown(lake, erp, caplog):
    caplog.set_level(logging.DEBUG)
    sell(erp, 1)
    declare(lake, erp, url=erp.login("leitor", "certa"))
    shown = []
    for password in ("segredo-errado", "com@segredo/barra"):
        os.environ["SENHA"] = password
        (attempt,) = lake.run("nova_loja_vendas", DAY).values()
        shown += [attempt.message, *map(str, diagnose(lake.open()))]
    assert "refused the login" in shown[0]
    assert "write @ as %40" in shown[-1]
    assert "trying again" not in caplog.text
    stored = b"".join(file.read_bytes() for file in lake.path.rglob("*") if file.is_file())
    assert "segredo" not in f"{shown} {caplog.text} {stored}"

    os.environ["SENHA"] = "certa"
    assert "permission denied for table vendas" in str(list(diagnose(lake.open()))[-1])


def test_memory_does_not_grow_with_the_rows(lake, erp, tmp_path, monkeypatch):
    erp.sql(f"""
        CREATE VIEW vendas AS SELECT n AS id, DATE '{DAY}' AS dia, 1 AS valor,
            repeat('x', 1000) || n AS texto FROM generate_series(1, 40000) n
    """)
    declare(lake, erp).open()
    fetches = []
    # The driver's own buffer is invisible to Python, so the server is asked what it has sent.
    after_each_batch(
        monkeypatch, lambda: fetches or fetches.extend(erp.sessions("query ~ '^FETCH'"))
    )
    tracemalloc.start()
    try:
        found = extract(lake, tmp_path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (found.count, len(found.parts), len(fetches)) == (40_000, 40, 1)
    assert peak < 10e6  # The rows hold 40 MB.
