"""Loading from a database: by day and by snapshot, in chunks, and against its own count."""

import json
from datetime import date

import pytest
import time_machine

from lavoro_lake.lake import Run
from lavoro_lake.pipeline.bronze import database_loads
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.records.attempt import State
from lavoro_lake.sources.database.connection import TransientError

DECLARATIONS = """
    from datetime import date
    from decimal import Decimal

    from lavoro_lake.declare import *

    COLUMNS = {"numero": int, "dia": str, "item": str, "valor": Decimal}
    VENDAS = SourceTable(
        system="erp", name="vendas", table="vendas", description="Vendas.",
        columns=COLUMNS, day="dia", amount="valor",
    )
    GRANDES = SourceQuery(
        system="erp", name="grandes", description="Vendas grandes.", columns=COLUMNS, day="dia"
    )
    ITENS = SourceTable(
        system="erp", name="itens", table="itens", description="Itens.",
        columns={"item": str, "nome": str},
    )
    ATUAIS = SourceQuery(
        system="erp", name="atuais", description="Itens.", columns={"item": str},
        query="SELECT * FROM itens", keep="latest",
    )

    class Venda(DataFrameModel):
        numero: int = column("Número.")
        data_venda: date = column("Dia.")
        nome: str = column("Item.", sparse=True)
        valor: Decimal = money("Valor.")

    SILVER = Silver(
        system="erp", name="vendas", description="Vendas.", contract=Venda,
        key="numero", day="data_venda", amount="valor",
    )
"""
TEMPLATE = """
    SELECT numero, venda.brz_day AS data_venda, nome, valor, {{ origin('venda') }}
    FROM {{ bronze('vendas') }} AS venda
    LEFT JOIN {{ bronze('itens', lookup=true) }} AS cadastro USING (brz_day, item)
"""
NAMES = "SELECT numero, nome FROM silver_operacoes_dev.loja_erp_vendas ORDER BY 1"


@pytest.fixture
def erp(lake):
    url = lake.database(
        "erp",
        "CREATE TABLE vendas (numero INTEGER, dia TEXT, item TEXT, valor FLOAT, extra TEXT);"
        "CREATE TABLE itens (item TEXT, nome TEXT); INSERT INTO itens VALUES ('A', 'Antigo');",
        *(f"INSERT INTO vendas VALUES ({n}, '2026010{n}', 'A', {n}.1, 'x')" for n in range(1, 7)),
    )
    lake.configure(chunk_days=2, companies={"loja": {"system": "erp", "url": url}})
    lake.write("tables/erp.py", DECLARATIONS)
    lake.write("sql/silver/erp_vendas.sql", TEMPLATE)
    lake.write("sql/bronze/erp_grandes.sql", "SELECT * FROM vendas WHERE valor > 3 -- 10:30;")
    return lake


def manifests(lake, table):
    files = lake.path.glob(f"bronze/*/loja_erp_{table}/*/*.json")
    return sorted(
        (json.loads(file.read_bytes()) for file in files), key=lambda m: m["extracted_at"]
    )


def test_a_table_keeps_columns_that_nobody_declared_and_a_query_is_read_by_day(erp):
    erp.load(["bronze.loja_erp_vendas", "loja_erp_grandes"], "2026-01-02", "2026-01-03")
    vendas = "SELECT numero, dia, extra FROM bronze_operacoes_dev.loja_erp_vendas ORDER BY 1"
    assert erp.sql(vendas) == [(2, "20260102", "x"), (3, "20260103", "x")]
    assert erp.sql("SELECT numero FROM bronze_operacoes_dev.loja_erp_grandes") == [(3,)]


def test_rows_with_a_blank_or_impossible_date_are_counted_on_their_own(erp):
    erp.database(
        "erp", "INSERT INTO vendas (numero, dia) VALUES (7, '        '), (8, NULL), (9, '20991231')"
    )
    (attempt,) = erp.load("bronze.loja_erp_vendas", "2026-01-01").values()
    assert (attempt.ledger.valid.rows, attempt.undated) == (1, 3)


def test_an_interrupted_range_resumes_and_a_finished_one_loads_again(erp):
    lake = erp.open()
    days = [date(2026, 1, day) for day in range(1, 7)]
    commits = run_tables(Run(lake, "cut short"), lake.catalog.named("bronze.loja_erp_vendas"), days)
    next(commits)
    commits.close()
    assert len(manifests(erp, "vendas")) == 1

    erp.load("bronze.loja_erp_vendas", days[0], days[-1])
    assert [m["covers"][0] for m in manifests(erp, "vendas")] == [
        f"2026-01-0{n}" for n in (1, 3, 5)
    ]
    erp.load("bronze.loja_erp_vendas", days[0], days[-1])
    assert len(manifests(erp, "vendas")) == 6
    assert erp.sql("SELECT COUNT(*) FROM bronze_operacoes_dev.loja_erp_vendas") == [(6,)]


def test_a_transient_error_is_tried_again(erp, monkeypatch):
    real, faults = database_loads.extract, [TransientError("connection reset")]

    def flaky(*arguments):
        if faults:
            raise faults.pop()
        return real(*arguments)

    monkeypatch.setattr(database_loads, "extract", flaky)
    (attempt,) = erp.load("bronze.loja_erp_vendas", "2026-01-01").values()
    assert (faults, attempt.ledger.valid.rows) == ([], 1)


def test_a_query_that_outlasts_its_limit_is_stopped(erp):
    erp.configure(
        companies={"loja": {"system": "erp", "url": "sqlite:///erp.db", "query_timeout": 0.3}}
    )
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"
    erp.write("sql/bronze/erp_grandes.sql", f"SELECT * FROM vendas WHERE numero < ({endless})")
    (attempt,) = erp.run("loja_erp_grandes", "2026-01-01").values()
    assert attempt.state is State.FAILED
    assert "query_timeout" in attempt.message


def test_each_day_reads_the_master_data_of_its_own_time(erp):
    with time_machine.travel("2026-01-03 06:00-03:00"):
        erp.load("loja_erp_vendas", "2026-01-01")  # The snapshot is of the 2nd, outside the range.
    erp.database("erp", "UPDATE itens SET nome = 'Novo'")
    with time_machine.travel("2026-01-03 09:00-03:00"):
        erp.load("loja_erp_vendas", "2026-01-02")
    with time_machine.travel("2026-01-05 06:00-03:00"):
        erp.load("loja_erp_vendas", "2026-01-01", "2026-01-04")
    assert erp.sql(NAMES) == [(1, "Antigo"), (2, "Antigo"), (3, "Antigo"), (4, "Novo")]
    assert [m["covers"][0] for m in manifests(erp, "itens")] == ["2026-01-02", "2026-01-04"]


def test_todays_snapshot_gives_way_to_the_first_one_after_midnight(erp):
    with time_machine.travel("2026-01-01 15:00-03:00"):
        erp.load("loja_erp_vendas", "2026-01-01")
    erp.database("erp", "UPDATE itens SET nome = 'Novo'")
    with time_machine.travel("2026-01-02 06:00-03:00"):
        erp.load("loja_erp_vendas", "2026-01-01")
    assert erp.sql(NAMES) == [(1, "Novo")]


def test_a_full_load_shows_only_its_latest_snapshot(erp):
    for day in (2, 3):
        with time_machine.travel(f"2026-01-0{day} 06:00-03:00"):
            erp.load("loja_erp_atuais", f"2026-01-0{day - 1}")
    assert erp.sql("SELECT brz_day FROM bronze_operacoes_dev.loja_erp_atuais") == [
        (date(2026, 1, 2),)
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("WHERE numero != 2", "drops 1 and adds 0"),
        ("CROSS JOIN UNNEST(IF(numero = 2, [1, 2], [1])) AS copy", "drops 0 and adds 1"),
    ],
)
def test_a_template_that_drops_or_multiplies_rows_holds_only_their_day(erp, change, words):
    erp.write("sql/silver/erp_vendas.sql", TEMPLATE + change)
    attempts = erp.run("loja_erp_vendas", "2026-01-01", "2026-01-02")
    held = attempts["silver", "loja_erp_vendas", "2026-01-02"]
    assert held.state is State.HELD
    assert words in held.message
    assert erp.sql(NAMES) == [(1, "Antigo")]


def test_a_value_that_stops_the_template_fails_only_its_day(erp):
    broken = TEMPLATE.replace("nome, valor", "nome, valor / (numero - 2) AS valor")
    erp.write("sql/silver/erp_vendas.sql", broken)
    attempts = erp.run("loja_erp_vendas", "2026-01-01", "2026-01-02")
    assert attempts["silver", "loja_erp_vendas", "2026-01-02"].state is State.FAILED
    assert erp.sql(NAMES) == [(1, "Antigo")]
