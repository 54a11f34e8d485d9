"""A lake that kept its own copies of the first release's ledger, stock and purchase templates."""

import shutil

import pytest

from lavoro_lake_tests.lakes import EARLIER_TEMPLATES
from lavoro_lake_tests.operations.plan.changes import apply
from lavoro_lake_tests.tables.erp_cases import FIRST, SAP_OPTIONS, Erp, case_scripts, yesterday

OPTIONS = {"protheus": {"table_suffix": "020"}, "sap": SAP_OPTIONS, "sapb1": {}}
FACTS = {
    "fato_estoque": "valor_total",
    "fato_pedidos_de_compra": "valor_total",
    "fato_balancete": "ABS(saldo_final)",
}
DOUBTS = "SELECT DISTINCT tabela, codigo FROM ctl_dev.ressalvas WHERE camada = 'gold'"


def totals(lake):
    return [
        lake.sql(f"SELECT COUNT(*), SUM({amount}) FROM gold_operacoes_dev.{fact}")
        for fact, amount in FACTS.items()
    ]


@pytest.mark.slow
@pytest.mark.parametrize("system", OPTIONS)
def test_its_days_are_built_and_then_follow_the_shipped_templates(tmp_path, system):
    lake = Erp(tmp_path, system, *case_scripts(system), **OPTIONS[system]).lake
    shutil.copytree(
        EARLIER_TEMPLATES, lake.path / "sql", ignore=shutil.ignore_patterns("*_faturamento.sql")
    )
    lake.load(["fato_pedidos_de_compra", "fato_balancete"], FIRST)
    lake.load("fato_estoque", yesterday())
    before, doubts = totals(lake), sorted(lake.sql(DOUBTS))
    assert all(rows for ((rows, _),) in before)

    # The tables that only today's templates read were never loaded, and a past day of stock
    # cannot get them.
    shutil.rmtree(lake.path / "sql")
    apply(lake)

    assert totals(lake) == before
    assert sorted(lake.sql(DOUBTS)) == doubts
    failed = "SELECT tabela FROM ctl_dev.publicacao WHERE situacao IN ('FALHA', 'RETIDA')"
    assert lake.sql(failed) == []
