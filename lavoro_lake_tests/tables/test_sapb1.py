import pytest

from lavoro_lake_tests.tables.erp_cases import (
    LAST,
    SECOND,
    SUBJECTS,
    Erp,
    billing_script,
    case_scripts,
    expected_billing,
    load_billing,
    load_cases,
)

SCRIPTS = [billing_script("sapb1"), *case_scripts("sapb1")]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return load_cases(Erp(tmp_path_factory.mktemp("sapb1"), "sapb1", *SCRIPTS, cnpj="12ABC345"))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_row_of_the_case_is_in_silver_or_left_out_for_its_reason(cases, subject):
    found, expected = cases.found_and_expected(subject)
    assert found == expected


def test_a_rejected_row_makes_its_day_partial_by_its_amount(cases):
    partial = {subject: days for subject in SUBJECTS if (days := cases.missing(subject))}
    assert partial == {"faturamento": {LAST: 40 + 60}}


def test_a_figure_that_had_to_be_estimated_is_kept_with_a_warning(cases):
    taxes = [("IMPOSTOS_SEM_DETALHE", 200), ("IMPOSTO_DESCONHECIDO", 50)]
    assert cases.warnings("faturamento") == taxes
    assert cases.warnings("estoque") == [("SEM_CUSTO", 0)]


def test_no_customer_reaches_the_bronze_of_operations(cases):
    for table in ("ocrd", "crd7"):
        query = f"SELECT CardCode FROM bronze_operacoes_dev.agro_sapb1_{table}"
        assert cases.lake.sql(query) == [("F0001",)]


@pytest.mark.slow
def test_billing_needs_only_its_own_tables(tmp_path):
    assert load_billing(tmp_path, "sapb1").daily_billing() == expected_billing("sapb1")


def test_the_options_move_what_counts(tmp_path):
    options = {"future_delivery": "delivery", "lines_without_cfop": "ignore", "stock_cost": "item"}
    taxes = ["ICMS", "PIS", "COFINS", "icms pr"]
    erp = Erp(tmp_path, "sapb1", *SCRIPTS, ignored_cfops=["5656"], price_taxes=taxes, **options)
    erp.run(["faturamento", "estoque"], "2026-03-04", LAST)

    assert erp.lake.sql(
        f"SELECT numero_documento, quantidade, valor_liquido FROM {erp.silver('faturamento')} "
        "WHERE numero_documento IN ('12', '515', '516', '601') ORDER BY 1"
    ) == [("516", 1, 50 - 6), ("601", 4, 360)]
    assert erp.counted("faturamento", "rejected") == {"DETALHE_ILEGIVEL": 1}
    assert erp.lake.sql(f"SELECT SUM(valor_total) FROM {erp.silver('estoque')}") == [(400,)]


def test_an_order_whose_date_moved_does_not_share_its_discount_with_its_old_copy(tmp_path):
    erp = Erp(tmp_path, "sapb1", *SCRIPTS)
    erp.run(["por1"], SECOND)
    erp.lake.database("agro", "UPDATE OPOR SET DocDate = '2026-03-04 00:00:00' WHERE DocNum = 904")
    erp.run(["por1"], "2026-03-04")
    erp.run(["pedidos_de_compra"], SECOND, "2026-03-04", only=True)

    rows = erp.rows("pedidos_de_compra", "numero_pedido", "valor_total")
    assert [amount for number, amount in rows if number == "904"] == ["180", "90"]
