"""How many statements BigQuery is sent, one after another, for one day of each kind of table.

Each query and load job counts, and so does each step of a commit's script, from BEGIN to COMMIT.
A table is also charged with the reads that the runner makes for it.
"""

from collections import Counter, defaultdict
from contextvars import ContextVar
from datetime import UTC, date, datetime
from unittest.mock import patch

import pytest
import time_machine

from lavoro_lake.lake import Run
from lavoro_lake.operations.month_close.command import close_month
from lavoro_lake.status.affected_days import AffectedDays
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.warehouse.bigquery_path import DRY_RUN, on_the_bigquery_path

MOST = 12
COMMIT = 4  # The shortest script: BEGIN, the lock, the records, COMMIT.
TABLES = """
    from datetime import date
    from decimal import Decimal

    from lavoro_lake.declare import *

    class Venda(DataFrameModel):
        codigo: str = column("Código.")
        empresa: str = column("Empresa.")
        filial: str = column("Filial.")
        dia: date = column("Dia.")
        valor: Decimal = money("Valor.")

    class Loja(DataFrameModel):
        filial: str = column("Filial.")
        nome: str = column("Nome.")
        data_referencia: date = column("Dia.")

    def warning(condition):
        return {"rules": [Rule("AVISO", condition, "Avisa.")], "on_failure": {"AVISO": "warn"}}

    SALES = {
        "description": "Vendas.", "contract": Venda, "key": "codigo", "day": "dia",
        "amount": "valor", "branch": "filial", **warning("valor < 20"),
    }
    FROM_FACT = {"driving": ["fato"], "template": "copia.sql", **SALES}
    LINHAS = SourceFiles(
        system="loja", name="linhas", description="Linhas.", day="dia",
        columns={"dia": date, "codigo": str, "filial": str, "valor": Decimal},
    )
    LOJAS = SourceFiles(
        system="loja", name="lojas", description="Lojas.", columns={"filial": str, "nome": str}
    )
    VENDAS = Silver(system="loja", name="vendas", rejection_limit=1, **SALES)
    DIMENSAO = Dimension(
        name="dim", description="Lojas.", contract=Loja, key="filial", scd=2,
        **warning("nome = 'CENTRO'"),
    )
    FATO = Gold(name="fato", driving=["vendas"], links=[Link("filial", "dim")], **SALES)
    RAZAO = DoubleEntry(
        name="razao", **FROM_FACT,
        balances=[Balance(name, "valor", "ABS(valor)", "Fecha.") for name in ("um", "dois")],
    )
    VISAO = View(name="visao", **FROM_FACT)
    FECHADO = Frozen(name="fechado", **FROM_FACT)
"""
TEMPLATES = {
    "silver/loja_vendas": """
        SELECT codigo, 'A' AS empresa, filial, dia, valor, {{ origin() }}
        FROM {{ bronze('linhas') }}
        LEFT JOIN (SELECT filial, brz_day FROM {{ bronze('lojas', lookup=true) }}) AS lojas
          USING (filial, brz_day)""",
    "gold/dim": "SELECT filial, nome, brz_day AS data_referencia FROM {{ bronze('lojas') }}",
    "gold/fato": "SELECT codigo, empresa, filial, dia, valor FROM {{ silver('vendas') }}",
    "gold/copia": "SELECT * FROM {{ gold('fato') }}",
}
NAMES = ["razao", "visao", "fechado", "dim_calendario"]
KINDS = {
    "bronze": "a_loja_linhas",
    "bronze snapshot": "a_loja_lojas",
    "silver": "a_loja_vendas",
    "gold": "fato",
    "dimension": "dim",
    "double entry": "razao",
    "view": "visao",
    "frozen": "fechado",
    "generated": "dim_calendario",
}


def deliver(lake, day):
    # The codes of every day are mixed in their order, so their range rules out no other day.
    rows = [f"1-{day};1;10", f"1-{day};1;11", f"2-{day};2;30", f"3-{day};1;doze"]
    lines = "".join(f"{day};{row}\n" for row in rows)
    lake.write(f"entrada/a_loja_linhas/{day}.csv", f"dia;codigo;filial;valor\n{lines}")
    lake.write(f"entrada/a_loja_lojas/{day}.csv", f"filial;nome\n1;CENTRO\n2;LOJA {day}\n")


def counted_run(lake, day):
    """Run a day. Gives what was sent for each table, and under None for the run as a whole."""
    sent, table = defaultdict(Counter), ContextVar("table", default=None)
    extra_days = AffectedDays.extra_days

    def starting(affected, next_table, wanted):
        table.set(next_table.id.name)
        return extra_days(affected, next_table, wanted)

    with (
        patch.object(AffectedDays, "extra_days", starting),
        on_the_bigquery_path(lambda session, kind, text: sent[table.get()].update([kind])),
    ):
        return lake.load(NAMES, day), sent


def statements(sent):
    return sent.total() - sent[DRY_RUN]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("lake"))
    lake.configure("2026-01-30", companies={"a": {"system": "loja", "first_day": "2026-01-30"}})
    lake.write("tables/loja.py", TABLES)
    for name, text in TEMPLATES.items():
        lake.write(f"sql/{name}.sql", text)
    with time_machine.travel(datetime(2026, 1, 31, 12, tzinfo=UTC)):
        deliver(lake, date(2026, 1, 30))
        lake.load(NAMES, "2026-01-30")
    with time_machine.travel(datetime(2026, 2, 1, 12, tzinfo=UTC)):
        deliver(lake, date(2026, 1, 31))
        new = counted_run(lake, "2026-01-31")
        close_month(Run(lake.open(), "test"), "2026-01", None)
        again = counted_run(lake, "2026-01-31")
    return {"new": new, "again": again}


def test_the_counted_days_have_every_check_and_rows_that_break_rules(runs):
    new, again = (attempts for attempts, _ in runs.values())
    silver = new["silver", "a_loja_vendas", "2026-01-31"]
    assert [check.name for check in silver.checks] == [
        "ledger",
        "rules",
        "values",
        "volume",
        "changes",
    ]
    # One duplicate and one unreadable amount.
    assert (silver.ledger.valid.rows, silver.ledger.rejected.rows) == (2, 2)
    for name in ("dim", "fato", "razao", "visao"):
        checks = {check.name: check for check in new["gold", name, "2026-01-31"].checks}
        assert not checks["rules"].passed, name
    frozen = again["gold", "fechado", "2026-01-31"]
    assert [check.name for check in frozen.checks] == ["ledger", "close"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_day_takes_twelve_statements_at_most(runs, kind):
    sent = runs["new"][1][KINDS[kind]]
    assert COMMIT < statements(sent) <= MOST, sent
    assert sent[DRY_RUN] <= 1, sent


@pytest.mark.parametrize("kind", KINDS)
def test_a_day_loaded_again_after_its_close_takes_twelve_or_for_a_dimension_two_more(runs, kind):
    sent = runs["again"][1][KINDS[kind]]
    # A dimension must first delete the day's snapshot, and its changes.
    assert COMMIT < statements(sent) <= MOST + 2 * (kind == "dimension"), sent


def test_a_run_reads_little_before_its_first_table(runs):
    assert 0 < statements(runs["new"][1][None]) <= 4
