"""One day goes through each cause in turn, an hour apart."""

import json
from datetime import UTC, date, datetime

import pytest
import time_machine

from lavoro_lake.lake import Run
from lavoro_lake.operations.accept.command import accept, plan_acceptance
from lavoro_lake.operations.retention.command import retain
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.operations import sales
from lavoro_lake_tests.operations.sales import BRONZE, SECOND, SILVER, at, rows_of, run
from lavoro_lake_tests.pipeline.transform.test_volume_holds import release
from lavoro_lake_tests.upgrades.kept_lake import archive, unpack
from lavoro_lake_tests.upgrades.shop import FIRST, send

pytestmark = pytest.mark.slow
HEADER = "dia;codigo;cliente;cidade;valor\n"
STORY = [
    "PUBLICADA - 30.00 PRIMEIRA_CARGA -",
    "PUBLICADA 30.00 30.00 MESMAS_LINHAS -",
    "PUBLICADA 30.00 35.00 ARQUIVO_REENVIADO, LINHAS_ALTERADAS -",
    "PUBLICADA 35.00 38.00 LOGICA_ALTERADA rui",
    "PUBLICADA 38.00 42.00 ARQUIVO_NOVO, LINHAS_ATRASADAS, LOGICA_ALTERADA -",
    "PUBLICADA 42.00 32.00 CHAVE_MOVIDA -",
    "RETIDA 32.00 32.00 RETIDA -",
    "PUBLICADA 32.00 0.00 ARQUIVO_REENVIADO, LINHAS_REMOVIDAS, LIBERACAO ana",
]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = sales.new_lake(tmp_path_factory.mktemp("lake"))
    with at(1):
        send(lake, "a", "01-30", "V1;ANA;CASTRO;10", "V2;RUI;TOLEDO;20", "V3;EVA;TESTE;3")
        run(lake)
    with at(2):
        run(lake)
    with at(3):
        send(lake, "a", "01-30", "V1;ANA;CASTRO;10", "V2;RUI;TOLEDO;25", "V3;EVA;TESTE;3")
        run(lake)
    with at(4):
        sales.set_template(lake, filtered="cidade = 'NENHUMA'")
        sales.apply(lake, "Teste também é venda.")
    with at(5):
        sales.set_template(lake)
        lake.write("entrada/a_loja_vendas/tarde.csv", f"{HEADER}{FIRST};V4;EVA;LAPA;7\n")
        run(lake)
    with at(6):
        send(lake, "a", "01-31", "V1;ANA;CASTRO;11")
        run(lake, SECOND)
    with at(7):
        send(lake, "a", "01-30")
        lake.write("entrada/a_loja_vendas/tarde.csv", HEADER)
        run(lake)
    with at(8):
        release(lake, "gold.fato_vendas", date(2026, 1, 30))
    return lake


def explain(lake, table, day=FIRST, *columns):
    columns = columns or ("situacao", "valor_antes", "valor_depois", "causas", "autor")
    return rows_of(lake.call("explain", table, day, "--format", "csv"), *columns)


def test_gold_gives_the_cause_that_lies_in_its_inputs(lake):
    assert explain(lake, "fato_vendas") == STORY


def test_the_text_names_the_file_the_person_and_the_change(lake):
    text = lake.call("explain", "fato_vendas", FIRST).stdout
    for words in (
        "rows 2 -> 2, amount 30.00 -> 35.00 (+5.00)\n  Rows: 0 added, 0 removed, 1 changed.",
        f"{BRONZE}: The file 2026-01-30.csv was sent again.",
        f"{SILVER}: The logic changed. By rui: Teste também é venda.",
        "+IF(cidade = 'NENHUMA'",
        "1 late row, in tarde.csv.",
        f"{BRONZE}: 4 of the day's 4 published rows have vanished",
        "without `lavoro apply`",
        f"1 row lost the key to another day's. This commit also published {SECOND}.",
    ):
        assert words in text


def test_bronze_shows_the_file_that_was_held_and_its_release(lake):
    assert explain(lake, BRONZE, FIRST, "situacao", "linhas_depois", "causas", "autor")[-2:] == [
        "RETIDA 4 ARQUIVO_REENVIADO, LINHAS_REMOVIDAS, RETIDA -",
        "PUBLICADA 0 ARQUIVO_REENVIADO, LINHAS_REMOVIDAS, LIBERACAO ana",
    ]


def test_each_instant_that_is_printed_shows_that_version_as_of(lake):
    line = lake.call("explain", "fato_vendas", FIRST).stdout.split("\n\n")[3]
    query = f"SELECT SUM(valor) AS v FROM {sales.FACT}"
    assert rows_of(lake.call("sql", query, "--as-of", line[:19], "--format", "csv")) == ["35.00"]


def test_it_survives_retention_and_a_lost_warehouse(lake, tmp_path):
    lake = lake.copy_into(tmp_path)
    with time_machine.travel(datetime(2028, 1, 1, tzinfo=UTC)):
        assert retain(lake.open()).attempts
    assert explain(lake, "fato_vendas") == STORY
    (lake.path / "lake.duckdb").unlink()
    assert explain(lake, "fato_vendas") == STORY


def test_a_new_column_and_an_apply_that_changes_nothing(lake, tmp_path):
    lake = lake.copy_into(tmp_path)
    with at(9):
        sales.set_template(lake, filtered="cidade IN ('TESTE', 'NENHUMA')")
        sales.apply(lake)
    same = "PUBLICADA 11.00 11.00 LOGICA_ALTERADA, MESMAS_LINHAS rui"
    assert explain(lake, SILVER, SECOND)[-1] == same
    with at(10):
        column = '    valor: Decimal = money("Valor.")\n'
        sales.edit_declarations(lake, column, f'{column}    um: int = column("Um.")\n')
        sales.set_template(lake, more="1 AS um,")
        sales.apply(lake)
    assert explain(lake, "fato_vendas", SECOND) == [
        "PUBLICADA - 11.00 PRIMEIRA_CARGA -",
        "PUBLICADA 11.00 11.00 CONTRATO_ALTERADO, LOGICA_ALTERADA rui",
    ]


def test_a_day_with_no_record_says_what_to_do(lake):
    result = lake.call("explain", "fato_vendas", "2026-02-01", "--format", "json")
    assert (result.returncode, json.loads(result.stdout)) == (1, [])
    assert "lavoro run gold_operacoes.fato_vendas --from 2026-02-01" in result.stderr


def test_a_lake_of_the_first_release_is_explained_and_left_as_it_is(tmp_path):
    lake = unpack(archive(1), tmp_path / "lake")
    stored = (lake.path / "lake.duckdb").read_bytes()
    resent = "ARQUIVO_REENVIADO, LINHAS_ALTERADAS"
    assert explain(lake, "fato_vendas")[1] == f"PUBLICADA 100.01 93.00 {resent} -"
    assert explain(lake, "fato_vendas", "2026-02-02")[-1].endswith("LIBERACAO ana")
    assert explain(lake, "fato_acumulado", SECOND)[1] == f"PUBLICADA - - OUTROS_DIAS, {resent} -"
    assert "FECHAMENTO" in explain(lake, "fato_fechadas", FIRST, "causas")
    assert (lake.path / "lake.duckdb").read_bytes() == stored


def test_a_window_names_only_the_days_that_it_reads(tmp_path):
    lake = sales.new_lake(tmp_path / "lake")
    template = lake.path / "sql/gold/fato_acumulado.sql"
    window = template.read_text("utf-8").replace("history=true", "days_back=1")
    template.write_text(window.replace("<= hoje", "BETWEEN hoje - 1 AND hoje"), "utf-8")
    for hour, amount in [(1, 10), (2, 11)]:
        with at(hour):
            send(lake, "a", "01-30", f"V1;ANA;CASTRO;{amount}")
            send(lake, "a", "01-31", f"V2;ANA;CASTRO;{amount}")
            send(lake, "a", "02-01", "V3;ANA;CASTRO;5")
            run(lake, FIRST, "2026-02-01", table="fato_acumulado")
    (_, detail) = explain(lake, "fato_acumulado", "2026-02-01", "detalhe")
    assert f"which has a new version of {SECOND}." in detail
    assert f"On {SECOND}: The file {SECOND}.csv was sent again." in detail
    assert FIRST not in detail


def test_an_accepted_setting_has_its_person_and_its_reason(tmp_path):
    lake = LakeFolder(tmp_path).configure(FIRST)
    with at(1):
        lake.drop_orders("a.csv", f"P-1;{FIRST};SP;Bebidas;10,00;2;pago")
        lake.load(ORDERS, FIRST)
    with at(2):
        lake.configure(FIRST, companies={"exemplo": {"system": "arquivo", "id_suffix": "X"}})
        accepting, decision = Run(lake.open(), "accept"), {"by": "eva", "reason": "Fusão."}
        list(accept(accepting, plan_acceptance(accepting, ["exemplo"], **decision), **decision))
    assert (
        explain(lake, ORDERS, FIRST, "causas", "autor", "motivo")[1] == "LOGICA_ALTERADA eva Fusão."
    )
