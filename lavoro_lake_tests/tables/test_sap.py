import re
import shutil
from decimal import Decimal

import pytest

from lavoro_lake.model.errors import UsageError
from lavoro_lake_tests.postgres import Postgres
from lavoro_lake_tests.tables.erp_cases import (
    FIRST,
    SECOND,
    SUBJECTS,
    Erp,
    case_scripts,
    expected_billing,
    load_billing,
    load_cases,
    yesterday,
)

OPTIONS = {
    "client": 100,
    "company_codes": ["BR01", "CO01"],
    "cnpj": "12.ABC.345",
    "rate_units": {"CLP": 1000},
    "closing_periods": [16],
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return load_cases(Erp(tmp_path_factory.mktemp("sap"), "sap", *case_scripts("sap"), **OPTIONS))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_row_of_the_case_is_in_silver_or_left_out_for_its_reason(cases, subject):
    found, expected = cases.found_and_expected(subject)
    assert found == expected


def test_a_figure_that_nothing_confirms_is_kept_with_a_warning(cases):
    assert cases.warnings("faturamento") == [
        ("NOTA_CANCELADA NAO_CONTABILIZADA", 100),
        *(("SEM_NOTA_FISCAL", amount) for amount in (-30, 55, 500)),
    ]
    assert cases.warnings("estoque") == [("SEM_CUSTO", 0)]


@pytest.mark.slow
def test_billing_and_its_sellers_need_only_their_own_tables(tmp_path):
    erp = load_billing(tmp_path, "sap")
    assert erp.daily_billing() == expected_billing("sap")
    assert erp.rows("estrutura_comercial", "codigo", "gerente") == [("42", "SUL")]


def test_netwr_may_hold_the_taxes_that_are_inside_the_price(cases, tmp_path):
    shutil.copytree(cases.lake.path, tmp_path, dirs_exist_ok=True)
    erp = Erp(tmp_path, "sap", **OPTIONS, netwr_includes_taxes=True)
    erp.run(["faturamento"], FIRST, only=True)

    # Of 36 in taxes, 18 are on top of the price. Of 36 dollars at 5, 50 reais are.
    amounts = erp.rows("faturamento", "numero_documento", "valor_total", "valor_liquido")
    assert {("16", "82", "64"), ("18", "-82", "-64"), ("21", "410", "280")} <= set(amounts)


def test_a_companys_own_view_may_stand_for_acdoca(tmp_path):
    view = {"ledger_view": "ZC_GLLITEMS", "ledger_columns": {"HSL": "Montante", "DRCRK": ""}}
    erp = Erp(tmp_path, "sap", *case_scripts("sap"), **OPTIONS, **view)
    erp.run(["lancamentos"], FIRST, SECOND)
    bronze = "SELECT COUNT(*) FROM bronze_operacoes_dev.agro_sap_zc_gllitems"
    assert erp.lake.sql(bronze) == [(11,)]  # Not the other client's line, nor BR02's.
    # With no side to read, the negative posting of 30 is an ordinary reversal.
    sums = f"SELECT SUM(valor_debito), SUM(valor_credito) FROM {erp.silver('lancamentos')}"
    assert erp.lake.sql(sums) == [(Decimal("630.10"), Decimal("630.10"))]

    # Told that credits are positive, it takes them as they come.
    erp.configure(credits_are_negative=False).run(["lancamentos"], FIRST, SECOND, only=True)
    assert erp.lake.sql(sums) == [(Decimal("630.10"), Decimal("-630.10"))]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"client": 8}, "client"),
        ({"ledger_view": "two words"}, "ledger_view"),
        ({"ledger_columns": {"HSL": "Montante"}}, "name it in ledger_view"),
        ({"ledger_view": "Z", "ledger_columns": {"VALOR": "Montante"}}, "VALOR"),
        ({"ledger_view": "Z", "ledger_columns": {"HSL": ""}}, "must give a column for HSL"),
    ],
)
def test_wrong_options_are_refused(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        Erp(tmp_path, "sap", **options).lake.open()


@pytest.mark.parametrize(("quoted", "schema"), [(False, "erp"), (True, "Erp")])
def test_the_sellers_query_finds_postgresql_names_in_either_case(
    postgresql, tmp_path, quoted, schema
):
    script = """
        CREATE TABLE <VBRK> (<MANDT> text, <VBELN> text, <FKDAT> text);
        CREATE TABLE <VBRP> (<MANDT> text, <VBELN> text, <POSNR> text, <VKBUR> text, <VKGRP> text);
        CREATE TABLE <VBPA> (<MANDT> text, <VBELN> text, <POSNR> text, <PARVW> text, <PERNR> text);
        INSERT INTO <VBRK> VALUES ('100', '1', '20260303'), ('100', '2', '20260302');
        INSERT INTO <VBRP> VALUES ('100', '1', '10', 'SUL', '1'), ('100', '2', '10', 'NORTE', '1');
        INSERT INTO <VBPA> VALUES ('100', '1', '0', 'VE', '42'), ('100', '2', '0', 'VE', '42');
    """
    database = Postgres(postgresql)
    tables = re.sub("[<>]", '"' * quoted, script)
    database.sql(f'CREATE SCHEMA "{schema}"; SET search_path = "{schema}"; {tables}')
    erp = Erp(tmp_path, "sap", url=database.url, schema=schema, quoted_names=quoted)
    erp.run(["vendedores"], yesterday())
    sellers = "SELECT VENDEDOR, VKBUR FROM bronze_operacoes_dev.agro_sap_vendedores"
    assert erp.lake.sql(sellers) == [("42", "SUL")]  # The office of the latest invoice.
