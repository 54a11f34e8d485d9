"""Workbooks and exports that are easy to misread give the right figure in gold, or a doubt."""

from datetime import date

import pytest

from lavoro_lake_tests.lakes import CASES, ORDERS

pytestmark = pytest.mark.slow

DAY = date(2026, 1, 5)
SALES, BILLING = "fato_vendas_diarias", "fato_faturamento"
HPRO = {"q": {"system": "hpro", "faturamento": {}, "estoque": {}}}


def load(lake, case, **settings):
    is_hpro = case.startswith("hpro")
    lake.configure(DAY, **({"companies": HPRO} if is_hpro else settings))
    folder = "q_hpro_faturamento" if is_hpro else ORDERS
    lake.write(f"entrada/{folder}/{case}", (CASES / "workbooks" / case).read_bytes())
    lake.run(BILLING if is_hpro else SALES, DAY)


def is_trusted(lake, table):
    query = f"SELECT confiavel_flag FROM ctl_dev.publicacao WHERE tabela = '{table}'"
    ((flag,),) = lake.sql(query)
    return flag


def revenue(lake):
    return lake.sql(f"SELECT SUM(receita) FROM gold_operacoes_dev.{SALES}")[0][0]


@pytest.mark.parametrize("case", ["html_table.xls", "spreadsheet_2003.xls", "gzip_named_as.csv"])
def test_an_export_with_the_wrong_suffix_is_loaded(lake, case):
    load(lake, case)
    assert (revenue(lake), is_trusted(lake, SALES)) == (21, True)


@pytest.mark.parametrize(
    ("case", "table", "cause"),
    [
        ("second_sheet_without_header.xlsx", SALES, "3 linhas da aba 'Planilha2' não foram"),
        ("formula_as_status.xlsx", SALES, "2 células da coluna status, com fórmula"),
        ("hpro_formula_cached_as_zero.xlsx", BILLING, "2 células da coluna valor_total, com"),
    ],
)
def test_what_was_not_read_doubts_gold_and_is_named(lake, case, table, cause):
    load(lake, case)
    query = "SELECT causa FROM ctl_dev.ressalvas WHERE codigo = 'ARQUIVO_ILEGIVEL' AND tabela = "
    ((shown,),) = lake.sql(f"{query}'{table}'")
    assert cause in shown
    assert not is_trusted(lake, table)


def test_naming_the_sheet_ends_the_doubt(lake):
    load(lake, "second_sheet_without_header.xlsx")
    company = {"system": "arquivo", "files": {"pedidos": {"sheet": "Sheet"}}}

    lake.configure(DAY, companies={"exemplo": company}).load(SALES, DAY)

    assert (revenue(lake), is_trusted(lake, SALES)) == (63, True)


def test_a_merged_branch_is_the_branch_of_both_rows(lake):
    load(lake, "hpro_merged_branch.xlsx")
    query = f"SELECT filial, valor_total FROM gold_operacoes_dev.{BILLING} ORDER BY valor_total"
    assert lake.sql(query) == [("01", 100), ("01", 200)]
    assert is_trusted(lake, BILLING)
