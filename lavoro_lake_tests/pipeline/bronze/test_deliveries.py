"""Which dropped files are new deliveries, and which day and settings each one is read with."""

import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from unittest.mock import patch

import pytest
import time_machine

from lavoro_lake.operations.reconcile.new_files import days_started_by, unreceived
from lavoro_lake.operations.status.command import report_status
from lavoro_lake.records.attempt import State
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.sources.files.drop_folder import dropped_files
from lavoro_lake_tests.lakes import ORDERS
from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze, rebuilt

slow = pytest.mark.slow
BRONZE, STOCK = f"bronze.{ORDERS}", "q_loja_estoque"
P1, P2 = "P1;2026-01-05;SP;GRAOS;10,50;2;FATURADO", "P2;2026-01-05;SP;GRAOS;4,00;1;FATURADO"
P3 = "P3;2026-01-06;SP;GRAOS;7,00;1;FATURADO"
TABLES = """
    from decimal import Decimal

    from lavoro_lake.declare import SourceFiles

    ESTOQUE = SourceFiles(
        system="loja", name="estoque", description="Estoque.", amount="valor",
        columns={"item": str, "valor": Decimal},
    )
"""


def on(day):
    return time_machine.travel(datetime(2026, 1, day, 15, tzinfo=UTC))


def stock_lake(lake, **settings):
    lake.write("tables/loja.py", TABLES)
    return lake.configure(companies={"q": {"system": "loja", "files": {"estoque": settings}}})


def drop_stock(lake, name, *values):
    lines = "".join(f"I{n};{value}\n" for n, value in enumerate(values))
    return lake.write(f"entrada/{STOCK}/{name}", f"item;valor\n{lines}")


def stock(lake):
    query = f"SELECT brz_day, SUM(valor) FROM bronze_operacoes_dev.{STOCK} GROUP BY 1"
    return {day.day: total for day, total in lake.sql(query)}


def orders(lake):
    rows = lake.sql(f"SELECT pedido_id FROM bronze_operacoes_dev.{ORDERS} ORDER BY 1")
    return [order for (order,) in rows]


def sensed(lake, name):
    """Give the days that the sensor of new files would load."""
    opened = lake.open()
    (table,) = opened.catalog.named(name)
    files = unreceived(opened, table, dropped_files(opened.drop_folder / table.id.name))
    changed, broken = days_started_by(opened, table, files)
    return {day.day for day in changed | broken}


def test_a_new_setting_reads_a_snapshot_again_only_for_its_own_day_and_when_asked(lake):
    with on(6):
        drop_stock(stock_lake(lake), "estoque.csv", "1.200", "2.5")
        lake.load(STOCK, "2026-01-05")
    with on(9):
        stock_lake(lake, decimal=",")
        assert not sensed(lake, STOCK)
        lake.load(STOCK, "2026-01-08")
        assert stock(lake) == {5: Decimal("3.7")}
        lake.load(STOCK, "2026-01-05", "2026-01-08")
        assert stock(lake) == {5: 1200}  # 2.5 is now unreadable.


@slow
def test_a_new_column_reads_a_snapshot_again_for_its_own_day(lake):
    with on(6):
        drop_stock(stock_lake(lake), "estoque.csv", "10")
        lake.load(STOCK, "2026-01-05")
    with on(9):
        lake.write(
            "tables/loja.py",
            TABLES.replace('"item": str', '"item": str, "lote": str').replace(
                "amount=", 'optional=["lote"], amount='
            ),
        )
        assert sensed(lake, STOCK) == {5}
        lake.load(STOCK, "2026-01-08")
    assert stock(lake) == {5: 10}


@slow
def test_a_setting_for_new_files_leaves_the_old_ones_as_they_were_read(lake):
    lake.drop_orders("a.csv", P1)
    lake.load(BRONZE, "2026-01-05")
    lake.configure(
        companies={"exemplo": {"system": "arquivo", "files": {"pedidos": {"decimal": "."}}}}
    )
    lake.drop_orders("b.csv", P3.replace(",", "."))
    assert sensed(lake, BRONZE) == {6}
    lake.load(BRONZE, "2026-01-06")
    query = f"SELECT preco_unitario FROM bronze_operacoes_dev.{ORDERS} ORDER BY pedido_id"
    assert lake.sql(query) == [(Decimal("10.5"),), (7,)]


def test_a_renamed_file_is_the_same_load_and_is_corrected_under_its_new_name(lake):
    file = lake.drop_orders("a.csv", P1, P2)
    (first,) = lake.load(BRONZE, "2026-01-05").values()
    file.rename(file.with_name("b.csv"))
    (again,) = lake.load(BRONZE, "2026-01-05").values()
    assert (again.version, orders(lake)) == (first.version, ["P1", "P2"])
    lake.drop_orders("a.csv", P3)
    lake.drop_orders("b.csv", P1, P2.replace("P2", "P4"))
    lake.load(BRONZE, "2026-01-05", "2026-01-06")
    assert orders(lake) == ["P1", "P3", "P4"]


@slow
def test_the_sensor_notes_a_new_name_and_starts_no_run(lake):
    file = lake.drop_orders("a.csv", P1)
    lake.load(BRONZE, "2026-01-05")
    file.rename(file.with_name("b.csv"))
    assert not sensed(lake, BRONZE)
    lake.drop_orders("b.csv", P2)
    assert sensed(lake, BRONZE) == {5}
    lake.load(BRONZE, "2026-01-05")
    assert orders(lake) == ["P2"]


@slow
def test_a_file_that_is_put_aside_for_the_next_one_keeps_its_rows_through_a_rebuild(lake):
    file = lake.drop_orders("pedidos.csv", P1)
    lake.load(BRONZE, "2026-01-05")
    file.rename(file.with_name("antigo.csv"))
    lake.drop_orders("pedidos.csv", P3)
    assert sensed(lake, BRONZE) == {6}
    lake.load(BRONZE, "2026-01-06")
    assert orders(lake) == ["P1", "P3"]
    lose_all_but_bronze(lake)
    assert (rebuilt(lake), orders(lake)) == ([], ["P1", "P3"])


@slow
def test_a_copy_beside_its_original_counts_once_and_goes_with_it_once_deleted(lake):
    file = lake.drop_orders("a.csv", P1)
    copy = shutil.copy(file, file.with_name("a (1).csv"))
    lake.load(BRONZE, "2026-01-05")
    assert orders(lake) == ["P1"]
    copy.unlink()
    lake.drop_orders("a.csv", P2)
    lake.load(BRONZE, "2026-01-05")
    assert orders(lake) == ["P2"]


@slow
def test_a_corrected_file_wins_over_its_old_copy(lake):
    others = [P2.replace("P2", f"Q{n}") for n in range(3)]
    file = lake.drop_orders("a.csv", P1)
    lake.load(BRONZE, "2026-01-05")
    shutil.copy(file, file.with_name("copia.csv"))
    lake.drop_orders("a.csv", *others, P1.replace("10,50", "50,00"))
    lake.load(f"silver.{ORDERS}", "2026-01-05")
    assert lake.sql(f"SELECT SUM(receita) FROM silver_operacoes_dev.{ORDERS}") == [(3 * 4 + 100,)]


@slow
def test_a_header_alone_under_each_date_is_a_delivery_of_that_date(lake):
    lake.drop_orders("pedidos_05-01-2026.csv")
    lake.drop_orders("pedidos_06-01-2026.csv")
    assert sensed(lake, BRONZE) == {5, 6}
    attempts = lake.run(BRONZE, "2026-01-05", "2026-01-07")
    assert [a.state for a in attempts.values()] == [State.PUBLISHED] * 2 + [State.FAILED]


@slow
def test_the_same_snapshot_under_a_new_date_is_new_and_under_another_name_is_not(lake):
    with on(6):
        file = drop_stock(stock_lake(lake), "estoque.csv", "10")
        lake.load(STOCK, "2026-01-05")
    with on(9):
        file = file.rename(file.with_name("antigo.csv"))
        for name in ("estoque_2026-01-05.csv", "estoque_06-01-2026.csv", "estoque_07.01.2026.csv"):
            shutil.copy(file, file.with_name(name))
        lake.load(STOCK, "2026-01-05", "2026-01-08")
    assert stock(lake) == {5: 10, 6: 10, 7: 10}


@slow
def test_a_snapshot_whose_name_has_two_readings_fails_both_days(lake):
    drop_stock(stock_lake(lake), "estoque_01-13-2026.csv", "1")
    drop_stock(lake, "estoque_01-02-2026.csv", "2")
    attempts = lake.run(STOCK, "2026-01-02")
    assert "may be 2026-01-02 or 2026-02-01" in attempts["bronze", STOCK, "2026-01-02"].message
    assert stock(lake) == {13: 1}


def test_rows_from_before_the_start_date_are_counted_with_their_amount(lake):
    lake.drop_orders("a.csv", P3, P1.replace("2026-01-05", "2025-12-30"))
    lake.drop_orders("b.csv", P2.replace("2026-01-05", "2025-12-31"))
    assert lake.load(BRONZE, "2026-01-06")["bronze", ORDERS, "2026-01-06"].undated == 1
    (warning,) = (e for e in report_status(lake.open()).entries if e.kind == "warning")
    assert warning.amount == Decimal("10.50") * 2 + 4
    assert warning.days == [date(2025, 12, 30), date(2025, 12, 31)]
    assert "2 rows worth 25.00" in warning.cause


@slow
def test_the_loads_are_listed_as_often_for_twenty_files_as_for_two(lake):
    def listings(numbers):
        for n in numbers:
            lake.drop_orders(f"{n}.csv", P1.replace("P1", f"P{n}"))
        with patch.object(
            BronzeStore, "loads", autospec=True, side_effect=BronzeStore.loads
        ) as spy:
            lake.load(BRONZE, "2026-01-05")
        return spy.call_count

    assert listings(range(2)) == listings(range(2, 22))


@slow
def test_a_file_renamed_under_a_new_setting_counts_once_and_can_be_corrected(lake):
    file = lake.drop_orders("a.csv", P1)
    lake.load(BRONZE, "2026-01-05")
    file.rename(file.with_name("b.csv"))
    lake.configure(
        companies={"exemplo": {"system": "arquivo", "files": {"pedidos": {"decimal": ","}}}}
    )
    lake.load(BRONZE, "2026-01-05")
    assert orders(lake) == ["P1"]
    lake.drop_orders("b.csv", P2)
    lake.load(BRONZE, "2026-01-05")
    assert orders(lake) == ["P2"]


@slow
@pytest.mark.parametrize("archived", ["antigo.csv", "estoque_2026-01-05.csv"])
def test_an_archived_snapshot_that_is_read_again_counts_once(lake, archived):
    with on(6):
        file = drop_stock(stock_lake(lake), "estoque.csv", "10")
        lake.load(STOCK, "2026-01-05")
    with on(7):
        file.rename(file.with_name(archived))
        drop_stock(lake, "estoque.csv", "20")
        lake.load(STOCK, "2026-01-06")
        stock_lake(lake, decimal=",").load(STOCK, "2026-01-05", "2026-01-06")
    assert stock(lake) == {5: 10, 6: 20}


@slow
def test_the_last_snapshot_kept_under_a_fixed_name_is_not_added_to_the_next(lake):
    stock_lake(lake)
    for day, value in ((5, "10"), (6, "20"), (7, "40"), (8, "10")):
        with on(day + 1):
            file = drop_stock(lake, "estoque.csv", value)
            assert day in sensed(lake, STOCK)
            lake.load(STOCK, f"2026-01-0{day}")
            file.rename(file.with_name("anterior.csv"))
    assert stock(lake) == {5: 10, 6: 20, 7: 40, 8: 10}


@slow
def test_a_replaced_snapshot_that_returns_under_another_name_keeps_its_day(lake):
    stock_lake(lake)
    for day, value in ((5, "10"), (6, "20")):
        with on(day + 1):
            drop_stock(lake, "estoque.csv", value)
            lake.load(STOCK, f"2026-01-0{day}")
    with on(8):
        drop_stock(lake, "estoque.csv", "40")
        drop_stock(lake, "backup.csv", "10")
        lake.load(STOCK, "2026-01-07")
    assert stock(lake) == {5: 10, 6: 20, 7: 40}
