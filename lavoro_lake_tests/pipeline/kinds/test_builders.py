"""Each kind's builder is found by its declaration, and can build days without committing them."""

from datetime import date

import pytest

from lavoro_lake.lake import Run
from lavoro_lake.pipeline.kinds import builder_of
from lavoro_lake.pipeline.publish import open_transaction
from lavoro_lake_tests.pipeline.mini_erp import MINI, drop, mini

GOLD = "gold_operacoes_dev"
DAY = date(2026, 1, 1)


def test_a_users_subclass_of_a_kind_is_built_like_that_kind(lake):
    mini(lake)
    subclasses = """
    class Planilhas(SourceFiles): ...
    class Cadastro(Dimension): ...
    LINHAS = Planilhas("""
    declarations = MINI.replace("    LINHAS = SourceFiles(", subclasses)
    lake.write("tables/mini.py", declarations.replace("Dimension(name", "Cadastro(name"))
    drop(lake, "01;A;ANTES;1", "02;A;DEPOIS;1")
    lake.load("dim_2", "2026-01-01", "2026-01-02")
    versions = lake.sql(f"SELECT texto, vigente_flag FROM {GOLD}.dim_2 ORDER BY texto")
    assert versions == [("ANTES", False), ("DEPOIS", True)]


@pytest.mark.parametrize(
    ("name", "relation", "upstream"),
    [
        ("a_mini_faturamento", "silver_operacoes_dev.a_mini_faturamento", "a_mini_linhas"),
        ("dim_2", f"{GOLD}.dim_2", "a_mini_linhas"),
        ("fato_movimentos_contabeis", f"{GOLD}.fato_movimentos_contabeis", "a_mini_lancamentos"),
    ],
)
def test_staging_and_checking_write_nothing_until_the_commit(lake, name, relation, upstream):
    def stored():
        return lake.sql(f"SELECT * FROM {relation}"), lake.sql("SELECT * FROM ctl_dev.execucao")

    mini(lake)
    drop(lake, "01;A;X;10")
    before = lake.load(name, DAY)
    drop(lake, "01;A;X;10", "01;B;X;5")
    lake.load(upstream, DAY)
    unchanged, opened = stored(), lake.open()
    table = opened.catalog.named(name)[-1]
    with open_transaction(Run(opened, "test"), table, [DAY]) as transaction:
        builder = builder_of(table)(transaction)
        (attempt,) = builder.check(builder.stage([DAY])).attempts
    published = before[table.id.layer.value, name, str(DAY)]
    assert (published.ledger.source.rows, attempt.ledger.source.rows) == (1, 2)
    assert attempt.version
    assert stored() == unchanged
