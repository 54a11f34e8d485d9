"""A lake written in format 1. kept_lake.py tells its story, from which these figures come."""

import pytest

from lavoro_lake.catalog.formats import FORMAT_VERSION
from lavoro_lake.records.attempt import State
from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze, rebuilt
from lavoro_lake_tests.upgrades.kept_lake import archive, unpack
from lavoro_lake_tests.upgrades.shop import GOLD, send, text

QUERIES = {
    "orders": f"SELECT data_pedido, uf, receita FROM {GOLD}.fato_vendas_diarias",
    "sales": f"SELECT dia, codigo, valor FROM {GOLD}.visao_vendas",
    "closed": f"SELECT mes_fechamento, codigo, valor FROM {GOLD}.fato_fechadas",
    "buyers": f"SELECT cliente, cidade, data_inicio_vigencia FROM {GOLD}.dim_compradores",
    "held": "SELECT DISTINCT data_particao FROM ctl_dev.publicacao WHERE situacao = 'RETIDA'",
    "released": "SELECT data_particao, liberada_por, motivo FROM ctl_dev.liberacoes",
    "rejected": "SELECT data_particao, motivo FROM ctl_dev.rejeitados WHERE tabela LIKE 'a%'",
}
AS_WRITTEN = {
    "orders": {"2026-01-30 SP 38.70"},
    "sales": {
        "2026-01-30 V1 93.00",
        "2026-01-31 V2 20.00",
        "2026-02-01 V3 7.00",
        "2026-02-04 V5 3.00",
    },
    "closed": {"2026-01 V1 100.01", "2026-01 V2 20.00"},
    "buyers": {"ANA CURITIBA 1900-01-01", "ANA LONDRINA 2026-02-01", "RUI CASTRO 1900-01-01"},
    "held": {"2026-02-01"},
    "released": {"2026-02-02 ana Greve."},
    "rejected": {"2026-02-03 DUPLICATA"},
}


def figures(lake):
    return {name: sorted(text(lake, query)) for name, query in QUERIES.items()}


def as_written(**added):
    return {name: sorted({*rows, *added.get(name, ())}) for name, rows in AS_WRITTEN.items()}


@pytest.fixture
def lake(tmp_path):
    return unpack(archive(1), tmp_path / "um lago")


def test_each_format_has_its_kept_lake():
    assert all(archive(version).is_file() for version in range(1, FORMAT_VERSION + 1))


def test_it_is_read(lake):
    assert figures(lake) == as_written()
    status = lake.call("status").stdout
    assert "lavoro release bronze_operacoes.a_loja_vendas 2026-02-01" in status
    assert "a was closed for 2026-01 at 120.01 and is now 113.00" in status


def test_a_closed_file_that_was_altered_is_never_published(lake):
    (file,) = (lake.path / "bronze").rglob("month=2026-01/*.parquet")
    assert b"CURITIBA" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"CURITIBA", b"CASCAVEL"))
    (attempt,) = lake.run("fato_fechadas", "2026-01-30", only=True).values()
    assert "the close of 2026-01, is missing or damaged" in attempt.message
    assert text(lake, f"SELECT MAX(cidade) FROM {GOLD}.fato_fechadas") == ["CURITIBA"]


def test_it_goes_on_loading_and_is_then_rebuilt_from_records_of_both_versions(lake):
    send(lake, "a", "02-05", "V6;RUI;TOLEDO;4")
    attempts = lake.run("fato_vendas", "2026-02-01", "2026-02-05")
    assert attempts["gold", "fato_vendas", "2026-02-01"].state is State.HELD
    checks = attempts["bronze", "a_loja_vendas", "2026-02-02"].checks
    assert [check.passed for check in checks if check.name == "vanished"] == [True]
    expected = as_written(sales=["2026-02-05 V6 4.00"], buyers=["RUI TOLEDO 2026-02-05"])
    assert figures(lake) == expected

    lose_all_but_bronze(lake)
    assert rebuilt(lake) == []
    assert figures(lake) == expected
