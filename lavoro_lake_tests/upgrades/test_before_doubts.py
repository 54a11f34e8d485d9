"""A lake written before days had doubts. before_doubts.py tells its story."""

import json

import pytest

from lavoro_lake.pipeline.upgrade import upgrade_warehouse
from lavoro_lake_tests.lakes import ORDERS
from lavoro_lake_tests.upgrades.before_doubts import ARCHIVE
from lavoro_lake_tests.upgrades.kept_lake import unpack
from lavoro_lake_tests.upgrades.shop import GOLD, text

DIFFERING = "bronze_operacoes.a_mini_linhas"
OLD_QUERY = f"SELECT data_emissao, valor_total, situacao_publicacao FROM {GOLD}.visao_faturamento"
OWN_TEMPLATE = """
    SELECT
      fato.*, 'MEU' AS cliente, '' AS cliente_grupo_key, '' AS uf, '' AS municipio, '' AS produto,
      '' AS grupo_produto, '' AS unidade, '' AS vendedor, '' AS supervisor, '' AS gerente,
      calendario.safra, p.situacao AS situacao_publicacao, p.empresas_ausentes
    FROM {{ gold('fato_faturamento') }} AS fato
    LEFT JOIN {{ gold('dim_calendario') }} AS calendario ON calendario.data = fato.data_emissao
    LEFT JOIN {{ ctl('publicacao') }} AS p
      ON p.tabela = 'fato_faturamento' AND p.data_particao = fato.data_emissao"""


@pytest.fixture
def lake(tmp_path):
    return unpack(ARCHIVE, tmp_path / "lake")


def doubts(lake):
    entries = json.loads(lake.call("status", "--format", "json").stdout)
    others = ("AVISO", "NAO_CARREGADA")
    return [(e["codigo"], e["tabela"]) for e in entries if e["codigo"] not in others]


def test_it_has_a_flagged_volume_and_a_lost_column(lake):
    flagged = (
        f"SELECT data_particao FROM ctl_dev.execucao WHERE tabela = '{ORDERS}' AND alertas > 0"
    )
    assert sorted(text(lake, flagged)) == ["2026-01-22", "2026-01-23"]


def test_status_reads_it_as_it_is_and_doubts_only_its_open_difference(lake):
    stored = (lake.path / "lake.duckdb").read_bytes()
    assert doubts(lake) == [("DIVERGENTE", DIFFERING)]
    assert (lake.path / "lake.duckdb").read_bytes() == stored


@pytest.mark.parametrize(
    "upgrade",
    [
        lambda lake: lake.call("run", "fato_vendas_diarias", "--from", "2026-01-01"),
        lambda lake: upgrade_warehouse(lake.open()),
    ],
    ids=["a run of another table", "a sensor's first step"],
)
def test_the_first_write_adds_the_columns_and_old_queries_give_the_same(lake, upgrade):
    old = ["2026-01-01 100.00 PUBLICADA", "2026-01-02 20.00 PUBLICADA"]
    assert sorted(text(lake, OLD_QUERY)) == old

    upgrade(lake)

    assert sorted(text(lake, OLD_QUERY)) == old
    shown = f"SELECT data_emissao, confiavel_flag, ressalvas FROM {GOLD}.visao_faturamento"
    assert sorted(text(lake, shown)) == ["2026-01-01 True None", "2026-01-02 False DIVERGENTE"]
    assert text(lake, "SELECT DISTINCT origem FROM ctl_dev.ressalvas") == [DIFFERING]


def test_its_own_template_for_the_view_gains_the_columns_too(lake):
    lake.write("sql/gold/visao_faturamento.sql", OWN_TEMPLATE)

    upgrade_warehouse(lake.open())

    shown = f"SELECT cliente, valor_total, confiavel_flag FROM {GOLD}.visao_faturamento"
    assert sorted(text(lake, shown)) == ["MEU 100.00 True", "MEU 20.00 False"]
