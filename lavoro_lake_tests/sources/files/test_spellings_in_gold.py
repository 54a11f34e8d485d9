"""Files that are easy to misread, each from the drop folder through to gold."""

from datetime import date
from decimal import Decimal

import pytest

from lavoro_lake_tests.lakes import CASES, ORDERS, ORDERS_HEADER, LakeFolder

pytestmark = pytest.mark.slow

DAY = date(2026, 1, 5)
SALES = "gold_operacoes.fato_vendas_diarias"
REVENUE = "SELECT data_pedido, categoria, receita FROM gold_operacoes_dev.fato_vendas_diarias"
TRUSTED = "SELECT data_particao FROM ctl_dev.publicacao WHERE camada = 'gold' AND confiavel_flag"


def lake_with(folder, name, table=ORDERS, **settings):
    lake = LakeFolder(folder).configure(DAY, **settings)
    lake.write(f"entrada/{table}/{name}", (CASES / "spellings" / name).read_bytes())
    return lake


@pytest.mark.parametrize(
    "name",
    ["dates_at_utc_midnight.json", "epoch_dates.json", "pages.json", "whole_lines_quoted.csv"],
)
def test_two_orders_of_21_reach_their_day(tmp_path, name):
    lake = lake_with(tmp_path, name)
    lake.load(SALES, DAY)
    assert lake.sql(REVENUE) == [(DAY, "SEMENTES", 42)]
    assert lake.sql(TRUSTED) == [(DAY,)]


def test_words_for_no_value_are_empty_and_errors_reject_their_rows(tmp_path):
    lake = lake_with(tmp_path, "null_words.csv")
    lake.load(SALES, DAY)
    assert lake.sql(REVENUE) == [(DAY, "SEM CATEGORIA", 63)]
    flagged = f"SELECT pedido_id FROM bronze_operacoes_dev.{ORDERS} WHERE brz_anomaly IS NOT NULL"
    assert sorted(lake.sql(flagged)) == [("P4",), ("P5",)]


def test_an_accounting_zero_keeps_its_row(tmp_path):
    companies = {"q": {"system": "hpro", "faturamento": {}}}
    lake = lake_with(
        tmp_path, "hpro_accounting_zero.csv", "q_hpro_faturamento", companies=companies
    )
    lake.load("gold_operacoes.fato_faturamento", DAY)
    total = "SELECT COUNT(*), SUM(valor_total) AS total FROM gold_operacoes_dev.fato_faturamento"
    assert lake.sql(total) == [(2, Decimal(1500))]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("second_header_reordered.csv", "line 22 is a second header"),
        ("dates_half_converted.xlsx", "swapped their day and month"),
        ("one_decimal_among_thousands.csv", "separates decimals or thousands"),
        ("error_body_2026-01-05.json", "reports an error"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_cause(tmp_path, name, cause):
    lake = lake_with(tmp_path, name)
    attempts = lake.run(SALES, DAY)
    assert cause in " ".join([*lake.faults, *(a.message or "" for a in attempts.values())])
    assert lake.sql(TRUSTED) == []


def test_a_cut_file_doubts_its_day_until_it_is_sent_whole(tmp_path):
    lake = LakeFolder(tmp_path).configure(DAY)
    orders = [f"P{number};05/01/2026;SP;Sementes;10,00;1;pago" for number in range(30)]
    whole = "\n".join([ORDERS_HEADER, *orders])
    lake.write(f"entrada/{ORDERS}/pedidos.csv", whole[:-15])
    lake.load(SALES, DAY)
    assert lake.sql(TRUSTED) == []
    assert "line 31, where the file is cut short" in " ".join(lake.call("status").stdout.split())

    lake.write(f"entrada/{ORDERS}/pedidos.csv", whole)
    lake.load(SALES, DAY)
    assert lake.sql(TRUSTED) == [(DAY,)]
    assert lake.sql(REVENUE) == [(DAY, "SEMENTES", 300)]
