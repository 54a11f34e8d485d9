"""Writes a lake with the last release that had no doubts, commit ff89c96:

python -m lavoro_lake_tests.upgrades.before_doubts PATH_OF_THAT_RELEASES_LAVORO
"""

import os
import subprocess
import sys
from pathlib import Path

from lavoro_lake_tests.lakes import ORDERS, ORDERS_HEADER
from lavoro_lake_tests.pipeline.mini_erp import drop, mini
from lavoro_lake_tests.upgrades.kept_lake import write

ARCHIVE = Path(__file__).with_name("before_doubts.tar.xz")


def orders(day, rows):
    return [f"P{day}-{n};2026-01-{day:02};SP;Sementes;10,00;1;pago" for n in range(rows)]


def live(lake):
    def lavoro(*arguments):
        environment = os.environ | {"LAVORO_HOME": str(lake.path)}
        subprocess.run([sys.argv[1], *arguments], env=environment, check=False)

    mini(lake, a={"last_day": "2026-01-02"}, exemplo={"system": "arquivo"})
    drop(lake, "01;1;ANA;100", "02;2;RUI;20")
    lavoro("run", "visao_faturamento", "--from", "2026-01-01", "--to", "2026-01-02")
    drop(lake, "01;1;ANA;100", "02;2;RUI;20", "02;3;IVO;5")
    lavoro("reconcile", "bronze.a_mini_linhas", "--from", "2026-01-02", "--to", "2026-01-02")

    for day in range(1, 23):  # The 22nd has twice the orders, and the 23rd has no category.
        lake.drop_orders(f"2026-01-{day:02}.csv", *orders(day, 200 if day == 22 else 100))
    text = "\n".join([ORDERS_HEADER, *orders(23, 100), ""])
    lake.write(
        f"entrada/{ORDERS}/2026-01-23.csv", text.replace("categoria;", "").replace("Sementes;", "")
    )
    lavoro("run", "fato_vendas_diarias", "--from", "2026-01-01", "--to", "2026-01-23")


if __name__ == "__main__":
    write(live, ARCHIVE)
