from decimal import Decimal

import pytest

from lavoro_lake.model.errors import UsageError
from lavoro_lake_tests.tables.erp_cases import (
    FIRST,
    SECOND,
    SUBJECTS,
    Erp,
    case_scripts,
    expected_billing,
    load_billing,
    load_cases,
)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    path, options = tmp_path_factory.mktemp("protheus"), {"table_suffix": "020", "cnpj": "11222333"}
    return load_cases(Erp(path, "protheus", *case_scripts("protheus"), **options))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_row_of_the_case_is_in_silver_or_left_out_for_its_reason(cases, subject):
    found, expected = cases.found_and_expected(subject)
    assert found == expected


def test_a_rejected_row_makes_its_day_partial_by_its_amount(cases):
    assert cases.missing("faturamento") == {FIRST: 600 + 50 + 800, "2026-03-04": 1 + 2 + 4 - 32}
    assert cases.missing("pedidos_de_compra") == {SECOND: 0}  # With no rate, nobody knows it.


@pytest.mark.slow
def test_billing_needs_only_its_own_tables_and_follows_the_companys_cfops(tmp_path):
    erp = load_billing(tmp_path, "protheus")
    assert erp.daily_billing() == expected_billing("protheus")

    def amounts(**options):
        erp.configure(**options).run(["faturamento"], FIRST, SECOND, only=True)
        return [amount for _, _, amount in erp.daily_billing(erp.silver("faturamento"))]

    # The 500 billed in advance move to the day of their delivery.
    assert amounts(future_delivery="delivery") == [Decimal("1350.34"), Decimal("450.00")]
    # Only the advance and the return are left, and the five sales under 5102 and 6102 show.
    assert amounts(revenue_cfops=[5101]) == [Decimal("500.00"), Decimal("-100.01")]
    assert erp.counted("faturamento", "rejected") == {"CFOP_NAO_CLASSIFICADO": 5}
    assert amounts(ignored_cfops=["5.102"]) == [Decimal("500.00"), Decimal("-100.01")]
    assert not erp.counted("faturamento", "rejected")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"revenue_cfops": ["5102", "6117"]}, "count twice"),
        ({"revenue_cfops": ["510"]}, "revenue_cfops"),
        ({"currencies": {1: "USD"}}, "currencies"),
    ],
)
def test_options_that_would_give_wrong_numbers_are_refused(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        Erp(tmp_path, "protheus", **options).lake.open()
