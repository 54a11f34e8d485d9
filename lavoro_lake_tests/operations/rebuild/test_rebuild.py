"""A warehouse is lost after an eventful week, with the sources and the dropped files."""

import shutil
from datetime import date
from unittest.mock import patch

import duckdb
import pytest

from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.operations.rebuild import command as rebuilding
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake.records.attempt import State
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.pipeline.transform.test_volume_holds import release
from lavoro_lake_tests.upgrades.contents import contents, differing, lose_all_but_bronze, rebuilt
from lavoro_lake_tests.upgrades.shop import (
    DECLARATIONS,
    FIRST,
    GOLD,
    TABLES,
    close_january,
    open_shops,
    send,
    text,
)

pytestmark = pytest.mark.slow

FACT = "gold.fato_vendas"
SALES = f"SELECT dia, valor FROM {GOLD}.fato_vendas ORDER BY 1"


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("week"))
    open_shops(lake, "a", "b")
    for number, day in enumerate(["01-30", "01-31", "02-01", "02-02", "02-03", "02-04"]):
        send(lake, "a", day, f"A{number};ANA;CASTRO;100", f"X{number};ANA;CASTRO;1")
        send(lake, "b", day, f"B{number};RUI;TOLEDO;10")
    lake.load(TABLES, FIRST, "2026-02-04")
    close_january(lake)

    send(lake, "a", "01-30", "A0;ANA;CASTRO;93", "X0;ANA;CASTRO;1")
    # Rows vanish, so gold keeps the other company's earlier load too.
    send(lake, "a", "02-01")
    send(lake, "b", "02-01", "B2;RUI;LAPA;15")
    send(lake, "b", "02-02")  # These vanish as well, and somebody will accept it.
    # Too much is rejected, and in the same run the last good version loses a key.
    send(lake, "a", "02-03", "A4;ANA;CASTRO;cem", "X4;ANA;CASTRO;2", "Y4;ANA;CASTRO;5")
    send(lake, "a", "02-04", "A5;ANA;IRATI;100", "X4;ANA;IRATI;3", "X0;ANA;IRATI;4")
    lake.run(TABLES, FIRST, "2026-02-04")
    release(lake, "bronze.b_loja_vendas", date(2026, 2, 2))

    send(lake, "b", "01-31", "B1;RUI;TOLEDO;11")  # Silver has yet to follow this one.
    lake.load("bronze.b_loja_vendas", "2026-01-31")
    return lake


@pytest.fixture(scope="module")
def restored(week, tmp_path_factory):
    """Rebuilt in chunks other than those it was loaded in, and interrupted in mid-table."""
    lake = week.copy_into(tmp_path_factory.mktemp("restored"))
    lose_all_but_bronze(lake)
    lake.write("lake.yaml", (lake.path / "lake.yaml").read_text() + "chunk_days: 5\n")
    restore_records = rebuilding._restore_records

    def interrupted(transaction, inventory):
        if str(transaction.table.id) == "silver_operacoes.a_loja_vendas":
            raise KeyboardInterrupt
        restore_records(transaction, inventory)

    with (
        patch.object(rebuilding, "_restore_records", interrupted),
        pytest.raises(KeyboardInterrupt),
    ):
        rebuilt(lake)
    with pytest.raises(LakeError, match="Run `lavoro rebuild`"):
        lake.run("fato_vendas", "2026-02-01")
    lake.result = lake.call("rebuild")
    return lake


def test_every_table_and_record_is_as_it_was(week, restored):
    assert restored.result.returncode == 0, restored.result.stderr
    before = contents(week)
    assert before["silver_operacoes_dev._a_loja_vendas_duplicatas"]
    assert differing(before, contents(restored)) == {}


def test_each_day_shows_what_its_incident_left(restored):
    daily = f"SELECT SUM(valor) FROM {GOLD}.visao_vendas GROUP BY dia ORDER BY dia"
    assert restored.sql(daily) == [
        (93 + 10,),
        (101 + 10,),
        (101 + 10,),
        (101,),
        (101 + 10,),
        (107 + 10,),
    ]
    silver = "SELECT codigo FROM silver_operacoes_dev.a_loja_vendas WHERE dia = '2026-02-03'"
    assert restored.sql(silver) == [("A4",)]
    held = "SELECT DISTINCT data_particao FROM ctl_dev.publicacao WHERE situacao = 'RETIDA'"
    assert sorted(restored.sql(held)) == [(date(2026, 2, 1),), (date(2026, 2, 3),)]
    # A held balance is still that of before January was corrected.
    balance = f"SELECT total FROM {GOLD}.fato_acumulado WHERE dia = '2026-02-01'"
    assert restored.sql(balance) == [(3 * 111,)]
    assert restored.sql(f"SELECT SUM(valor) FROM {GOLD}.fato_fechadas") == [(2 * 111,)]
    assert restored.sql("SELECT tabela, liberada_por, motivo FROM ctl_dev.liberacoes") == [
        ("b_loja_vendas", "ana", "Greve.")
    ]


def test_it_is_a_run_in_the_ui_that_says_what_is_held_and_what_is_not_restored(restored):
    assert "a_loja_vendas 2026-02-03: held. 33.3% of" in restored.result.stderr
    assert "Not restored, as bronze does not hold them: past alerts" in restored.result.stderr
    with open_instance(restored.open().catalog) as instance:
        (run,) = instance.get_runs()
    assert (run.job_name, run.is_success) == ("reconstruir", True)


def test_a_warehouse_that_is_not_lost_is_left_alone(week, tmp_path, caplog):
    lake = week.copy_into(tmp_path)
    before = (lake.path / "lake.duckdb").read_bytes()
    with caplog.at_level("INFO", "lavoro_lake"):
        assert rebuilt(lake) == []
    assert "The warehouse is not lost" in caplog.text
    assert (lake.path / "lake.duckdb").read_bytes() == before


def test_no_other_command_works_on_a_lost_warehouse(week, tmp_path):
    lake = week.copy_into(tmp_path)
    (lake.path / "lake.duckdb").unlink()
    files = sorted((lake.path / "bronze").rglob("*"))
    for command in (
        ("run", "--from", "2026-02-01"),
        ("release", "fato_vendas", "2026-02-01", "--reason", "Greve."),
        ("close", "2026-01"),
    ):
        result = lake.call(*command)
        assert (result.returncode, "Run `lavoro rebuild`" in result.stderr) == (1, True), command
    assert sorted((lake.path / "bronze").rglob("*")) == files


def test_dropped_tables_and_deleted_rows_are_put_back(week, tmp_path):
    lake = week.copy_into(tmp_path)
    with duckdb.connect(lake.path / "lake.duckdb") as by_hand:
        by_hand.execute(f"DROP TABLE {GOLD}.dim_compradores")
        by_hand.execute(f"DELETE FROM {GOLD}.fato_vendas WHERE valor = 93")
    (refused,) = lake.run("dim_compradores", "2026-02-04", only=True).values()
    assert "is gone from the warehouse. `lavoro rebuild`" in refused.message
    assert rebuilt(lake) == []
    assert set(differing(contents(week), contents(lake))) == {
        "ctl_dev.execucao",
        "ctl_dev.publicacao",
    }


@pytest.fixture(scope="module")
def two_days(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("two_days"))
    open_shops(lake, "a")
    lake.write("tables/loja.py", DECLARATIONS.partition("FECHADAS")[0])
    send(lake, "a", "02-05", "V1;ANA;CASTRO;10")
    lake.load(FACT, "2026-02-05")
    shutil.copy(lake.path / "lake.duckdb", lake.path / "backup")
    send(lake, "a", "02-06", "V2;ANA;CASTRO;20")
    lake.load(FACT, "2026-02-06")
    return lake


@pytest.fixture
def lost(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    lose_all_but_bronze(lake)
    return lake


def test_an_old_copy_of_the_warehouse_is_brought_up_to_date(two_days, lost):
    (lost.path / "backup").rename(lost.path / "lake.duckdb")
    with pytest.raises(LakeError, match="is an old copy"):
        lost.run(FACT, "2026-02-05")
    assert rebuilt(lost) == []
    assert differing(contents(two_days), contents(lost)) == {}


def test_a_day_that_comes_out_otherwise_is_reported_and_judged_again(lost):
    lost.write("sql/gold/fato_vendas.sql", "SELECT * FROM {{ silver('vendas') }} WHERE valor < 15")
    (fault,) = rebuilt(lost)
    assert "2026-02-06: not restored as published. It had 1 row worth 20.00, and came" in fault
    assert text(lost, SALES) == ["2026-02-05 10.00"]
    states = "SELECT situacao, linhas FROM ctl_dev.publicacao WHERE tabela = 'fato_vendas'"
    assert lost.sql(f"{states} ORDER BY data_particao") == [("PUBLICADA", 1), ("RETIDA", 0)]


def test_a_missing_bronze_file_costs_only_its_day_until_it_is_back(lost):
    manifests = (lost.path / "bronze").rglob("load_date=*/*.json")
    (load,) = (file for file in manifests if "02-06.csv" in file.read_text())
    away = load.with_suffix(".parquet").rename(lost.path / "away")
    assert "missing or damaged" in rebuilt(lost)[0]
    assert text(lost, SALES) == ["2026-02-05 10.00"]
    away.rename(load.with_suffix(".parquet"))
    lost.load(FACT, "2026-02-06")
    assert text(lost, SALES) == ["2026-02-05 10.00", "2026-02-06 20.00"]


def test_loads_with_no_verdict_on_record_are_judged(lost):
    for folder in list((lost.path / "bronze").rglob("_commits")):
        shutil.rmtree(folder)
    assert rebuilt(lost) == []
    assert text(lost, SALES) == ["2026-02-05 10.00", "2026-02-06 20.00"]


def test_a_commit_that_was_never_copied_is_copied_by_the_next(two_days, tmp_path):
    lake = two_days.copy_into(tmp_path)
    max((lake.path / "bronze/silver_operacoes_dev/_commits").rglob("*.json")).unlink()
    (attempt,) = lake.run("a_loja_vendas", "2026-02-05", only=True).values()
    assert attempt.state is State.PUBLISHED
    before = contents(lake)
    lose_all_but_bronze(lake)
    assert rebuilt(lake) == []
    assert differing(before, contents(lake)) == {}


def test_it_never_puts_a_version_back_over_a_newer_one(two_days, tmp_path):
    lake, restore = two_days.copy_into(tmp_path), rebuilding._restore
    with duckdb.connect(lake.path / "lake.duckdb") as by_hand:
        by_hand.execute(f"DELETE FROM {GOLD}.fato_vendas WHERE valor = 20")

    def overtaken(*arguments):
        send(lake, "a", "02-06", "V2;ANA;CASTRO;25")
        lake.load(FACT, "2026-02-06")
        return restore(*arguments)

    with patch.object(rebuilding, "_restore", overtaken), pytest.raises(LakeError, match="Another"):
        rebuilt(lake)
    assert text(lake, SALES) == ["2026-02-05 10.00", "2026-02-06 25.00"]


def test_a_damaged_file_and_an_empty_bronze_folder_are_explained(lake):
    with pytest.raises(UsageError, match="nothing to rebuild from"):
        rebuilt(lake)
    lake.write("lake.duckdb", b"damaged" * 2000)
    with pytest.raises(LakeError, match="move it away and rebuild again"):
        rebuilt(lake)
