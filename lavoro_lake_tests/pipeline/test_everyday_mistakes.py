"""What users do to the order files, and in tables of their own over them."""

import csv
from datetime import date, time
from decimal import Decimal

import pytest

from lavoro_lake.model.errors import UsageError
from lavoro_lake_tests.lakes import ORDERS

TYPES = """
    from datetime import date, time

    from lavoro_lake.declare import *

    class Entrega(DataFrameModel):
        pedido_id: str = column("Pedido.")
        data_pedido: date = column("Dia.")
        hora: time = column("Hora.")
        extras: dict = column("Extras.")
        etiquetas: list[str] = column("Etiquetas.")
        volume: dict = column("Volume.", type="STRUCT<caixas INT64, uf STRING>")
        destino: str = column("Destino.", type="GEOGRAPHY")

        @check("hora")
        def em_horario_comercial(cls, values):
            return values < time(18)

    ENTREGAS = Silver(
        system="arquivo", name="entregas", description="Entregas.", contract=Entrega,
        key="pedido_id", day="data_pedido",
    )
"""
TEMPLATE = """
    -- Unlike silver_operacoes_dev.exemplo_arquivo_pedidos, it keeps cancelled orders.
    SELECT pedido_id, data_pedido, TIME(quantidade, 30, 0) AS hora, '{"a":1}' AS extras,
      [uf, status] AS etiquetas, STRUCT(quantidade AS caixas, uf) AS volume,
      'POINT(1 2)' AS destino, {{ origin() }}
    FROM {{ bronze('pedidos') }}
"""


def test_a_contract_takes_times_json_arrays_structs_and_places(lake):
    lake.configure().write("tables/entregas.py", TYPES)
    lake.write("sql/silver/arquivo_entregas.sql", TEMPLATE)
    lake.drop_orders("a.csv", "P1;2026-01-01;SP;x;1,00;9;PAGO", "P2;2026-01-01;SP;x;1,00;19;PAGO")
    lake.load("exemplo_arquivo_entregas", "2026-01-01")
    columns = "hora, extras, etiquetas, volume, destino"
    assert lake.sql(f"SELECT {columns} FROM silver_operacoes_dev.exemplo_arquivo_entregas") == [
        (time(9, 30), '{"a":1}', ["SP", "PAGO"], {"caixas": 9, "uf": "SP"}, "POINT(1 2)")
    ]


@pytest.mark.parametrize(
    "name", [f"silver_operacoes_dev.{ORDERS}", f"`meu-projeto.silver_operacoes.{ORDERS}`"]
)
def test_a_template_that_names_a_table_directly_is_refused(lake, name):
    lake.configure().write("sql/gold/fato_vendas_diarias.sql", f"SELECT * FROM {name}")
    with pytest.raises(UsageError, match=r"fato_vendas_diarias.sql names .*\{\{ silver\('name'\)"):
        lake.open()


def test_a_growing_file_that_arrives_broken_is_named_on_the_day_that_it_lacks(lake):
    lake.configure().drop_orders("pedidos.csv", "P1;2026-01-01;SP;x;10,00;1;PAGO")
    lake.load(f"bronze.{ORDERS}", "2026-01-01")
    lake.write(f"entrada/{ORDERS}/pedidos.csv", "pedido_id;data_pedido\nP2;2026-01-02\n")
    earlier, failed = lake.run(f"bronze.{ORDERS}", "2026-01-02").values()
    assert (earlier.day.day, earlier.state) == (1, "PARCIAL")  # The new version may change it.
    assert (failed.day, failed.state.is_good) == (date(2026, 1, 2), False)
    assert "pedidos.csv" in failed.message and "preco_unitario" in failed.message


def test_reconciling_order_files_says_how_much_money_is_missing(lake):
    first = "P1;2026-01-01;SP;x;12,90;3;PAGO"
    lake.configure().drop_orders("a.csv", first)
    lake.load(f"bronze.{ORDERS}", "2026-01-01")
    lake.drop_orders("a.csv", first, "P2;2026-01-01;SP;x;0,35;7;PAGO", "P3;2026-01-01;SP;x;5;;PAGO")
    said = lake.call("reconcile", f"bronze.{ORDERS}", "--from", "2026-01-01", "--format", "csv")
    (row,) = csv.DictReader(said.stdout.splitlines())
    money = [Decimal(row[f"valor_{side}"]) for side in ("origem", "lake", "faltante")]
    assert money == [Decimal("41.15"), Decimal("38.70"), Decimal("2.45")]


def test_a_row_typed_with_last_year_is_counted_and_delivers_no_other_day(lake):
    rows = ["P1;2026-01-03;SP;x;10,00;1;PAGO", "P2;2025-01-03;SP;x;20,00;1;PAGO"]
    lake.configure().drop_orders("a.csv", *rows)
    missing, loaded = lake.run(f"bronze.{ORDERS}", "2026-01-02", "2026-01-03").values()
    assert "No file covers this day" in missing.message
    assert (loaded.ledger.valid.rows, loaded.undated) == (1, 1)


def test_a_correction_under_another_name_is_told_how_to_take_effect(lake):
    lake.configure().drop_orders("a.csv", "P1;2026-01-01;SP;x;10,00;1;PAGO")
    lake.drop_orders("a (1).csv", "P1;2026-01-01;SP;x;11,00;1;PAGO")
    silver = lake.load(f"silver.{ORDERS}", "2026-01-01")["silver", ORDERS, "2026-01-01"]
    (warning,) = (check.summary for check in silver.checks if not check.passed)
    assert "1 are duplicates" in warning and "under the same name" in warning
