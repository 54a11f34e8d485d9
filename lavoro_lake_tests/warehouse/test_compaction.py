"""The checkpoint is written and read on every engine."""

from datetime import date

from lavoro_lake.status.compaction import compact
from lavoro_lake.status.planner_reads import read_planner
from lavoro_lake_tests.lakes import CASES, ORDERS, LakeFolder


def test_the_checkpoint_and_its_tail_show_the_stale_days(engine, tmp_path):
    lake = LakeFolder(tmp_path).configure("2026-01-03", environments={"dev": engine})
    lake.write(f"entrada/{ORDERS}/pedidos.csv", (CASES / "orders/pedidos.csv").read_bytes())
    lake.load(f"bronze.{ORDERS}", "2026-01-03")
    opened = lake.open()
    compact(opened)
    lake.load(f"bronze.{ORDERS}", "2026-01-05")

    planner = read_planner(opened)
    (silver,) = opened.catalog.named(f"silver.{ORDERS}")
    assert planner.checkpoint
    assert planner.stale_days(silver) == {date(2026, 1, 3), date(2026, 1, 5)}
