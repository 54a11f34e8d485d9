"""The benchmarks' data, their check of gold and their table. No test here times anything."""

import csv
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from benchmarks.figures import MIB, BenchmarkError, Cost, Figure
from benchmarks.lakes import ScratchLake
from benchmarks.orders import NO_PRICE, order_file

DAY = date(2026, 3, 2)


def test_the_generator_knows_the_totals_of_the_file_that_it_writes(tmp_path):
    file = order_file(tmp_path, DAY, 5000)
    with file.path.open(encoding="utf-8") as text:
        rows = list(csv.DictReader(text, delimiter=";"))
    revenue = {
        row["pedido_id"]: Decimal(row["preco_unitario"].replace(",", ".")) * int(row["quantidade"])
        for row in rows
        if len(row["uf"]) == 2 and row["status"] == "pago" and row["quantidade"]
        if row["preco_unitario"] not in (NO_PRICE, "0,00")
    }

    assert (file.valid, file.centavos) == (len(revenue), 100 * sum(revenue.values()))
    assert 0.005 < 1 - len(revenue) / len(rows) < 0.015
    assert order_file(tmp_path, DAY, 5000) == file
    assert order_file(tmp_path, DAY, 5000, edition=1).centavos != file.centavos


def test_a_figure_that_is_a_centavo_off_stops_the_benchmark(lake):
    with pytest.raises(BenchmarkError, match=r"gives 7, 10\.01, and should give 7, 10\.00"):
        ScratchLake(lake.path).require("SELECT 7, NUMERIC '10.01'", 7, Decimal("10.00"))


@pytest.mark.slow
def test_the_command_measures_a_small_backfill():
    command = [sys.executable, "-m", "benchmarks", "backfill", "--runs", "1", "--rows", "200"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[2].startswith("|The backfill")


def test_a_row_shows_the_medians_and_is_missed_if_any_target_is():
    usual = Figure("Usual", [Cost(9, 1, MIB), Cost(2, 3, MIB), Cost(1, 4, MIB)], seconds=2)
    large = Figure("Large", [Cost(21, 30, 2048 * MIB)], times=(11, usual), mebibytes=2048)

    assert str(usual) == "|Usual|3|2.00 s|3.00 s|1 MiB|2 s|met|"
    assert str(large) == "|Large|1|21.00 s, 10.50 times|30.00 s|2048 MiB|11 times, 2048 MiB|missed|"
