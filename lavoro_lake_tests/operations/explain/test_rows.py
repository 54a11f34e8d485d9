"""`lavoro explain --key`."""

import pytest

from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.operations import sales
from lavoro_lake_tests.operations.sales import SECOND, SILVER, rows_of, run
from lavoro_lake_tests.upgrades.shop import FIRST, send

GOLD = "fato_vendas_diarias"
DAY = "2026-01-05"
COLUMNS = ("resultado", "chave", "valor", "regra", "brz_source_file", "brz_row")
P_1 = "PUBLICADA ###############P-1-EXEMPLO-ARQUIVO 20.00 - a.csv 2"


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("lake")).configure()
    lake.drop_orders(
        "a.csv",
        f"P-1;{DAY};SP;Bebidas;10,00;2;pago",
        f"P-2;{DAY};SP;Bebidas;5,00;1;pago",
        f"P-3;{DAY};XX;Bebidas;7,00;1;pago",
        "P-4;2026-01-06;PR;Bebidas;8,00;1;pago",
    )
    lake.load(GOLD, DAY, "2026-01-06")
    return lake


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    lake = sales.new_lake(tmp_path_factory.mktemp("lake"))
    sales.edit_declarations(lake, 'column("Cliente.")', 'column("Cliente.", pii=True)')
    send(lake, "a", "01-30", "V1;ANA;CASTRO;10", "V2;RUI;TESTE;20", "V3;EVA;LAPA;30")
    send(lake, "a", "01-31", "V3;EVA;LAPA;30")
    run(lake, FIRST, SECOND, table="visao_vendas")
    return lake


def follow(lake, table, day, *keys, format="csv"):
    options = (word for key in keys for word in ("--key", key))
    return lake.call("explain", table, day, *options, "--format", format)


@pytest.mark.parametrize("key", ["p-1", "pedido_id=###############P-1-EXEMPLO-ARQUIVO"])
def test_an_id_is_found_with_or_without_its_padding_and_suffix(orders, key):
    assert rows_of(follow(orders, ORDERS, DAY, key), *COLUMNS) == [P_1]


def test_a_grouped_row_lists_the_rows_that_it_sums(orders):
    result = follow(orders, GOLD, DAY, "SP", "bebidas")
    assert rows_of(result, *COLUMNS) == [
        f"PUBLICADA {DAY} | SP | BEBIDAS 25.00 - - -",
        P_1,
        "PUBLICADA ###############P-2-EXEMPLO-ARQUIVO 5.00 - a.csv 3",
    ]
    assert "sums up 2 rows" in result.stderr


def test_an_input_row_is_placed_in_its_group(orders):
    result = follow(orders, GOLD, DAY, "P-1")
    assert rows_of(result, *COLUMNS) == [P_1]
    assert "its row of uf=SP, categoria=BEBIDAS" in result.stderr


def test_a_rejected_row_names_its_rule_and_its_line(orders):
    (row,) = rows_of(follow(orders, GOLD, DAY, "P-3"), *COLUMNS)
    assert row == "REJEITADA ###############P-3-EXEMPLO-ARQUIVO 7.00 UF_FORA_DO_DOMINIO a.csv 4"


@pytest.mark.slow
def test_a_key_of_another_day_is_found_there(orders):
    result = follow(orders, ORDERS, DAY, "P-4")
    assert rows_of(result, "data_particao", "brz_row") == ["2026-01-06 5"]
    assert f"not on {DAY}" in result.stderr


@pytest.mark.slow
def test_a_key_is_only_ever_text(orders):
    result = follow(orders, GOLD, DAY, "' OR TRUE --", format="table")
    assert (result.returncode, result.stdout) == (1, "")
    assert follow(orders, ORDERS, DAY, "pedido=1").returncode == 2


@pytest.mark.slow
def test_bronze_is_searched_by_any_column(orders):
    result = follow(orders, f"bronze.{ORDERS}", DAY, "uf=XX")
    assert rows_of(result, "brz_source_file", "brz_row") == ["a.csv 4"]


@pytest.mark.slow
def test_a_row_is_followed_through_a_view_with_personal_data_masked(shop):
    tables = rows_of(follow(shop, "visao_vendas", FIRST, "V1"), "tabela")
    assert tables == ["gold_operacoes.visao_vendas", "gold_operacoes.fato_vendas", SILVER]
    text = follow(shop, "visao_vendas", FIRST, "V1", format="table").stdout
    assert "From line 2 of the file 2026-01-30.csv." in text
    assert "cliente=•••" in text
    assert "ANA" not in text


@pytest.mark.slow
def test_a_row_that_lost_its_key_to_another_day_shows_both(shop):
    result = follow(shop, SILVER, FIRST, "V3")
    assert rows_of(result, "data_particao", "resultado", "regra") == [
        f"{SECOND} PUBLICADA -",
        f"{FIRST} REJEITADA DUPLICATA",
    ]


@pytest.mark.slow
def test_a_filtered_row_names_its_filter_unless_the_logic_has_changed(shop, tmp_path):
    result = follow(shop, "fato_vendas", FIRST, "V2")
    assert rows_of(result, *COLUMNS) == ["FILTRADA V2 20.00 VENDA_DE_TESTE 2026-01-30.csv 3"]
    assert result.stderr == ""
    by_column = follow(shop, SILVER, FIRST, "empresa=A")
    assert rows_of(by_column, "chave", "resultado") == [
        "V1 PUBLICADA",
        "V3 REJEITADA",
        "V2 FILTRADA",
    ]

    lake = shop.copy_into(tmp_path)
    sales.set_template(lake, filtered="FALSE")
    result = follow(lake, "fato_vendas", FIRST, "V2")
    assert rows_of(result, "resultado") == ["NAO_PUBLICADA"]
    assert "published with other logic" in result.stderr
