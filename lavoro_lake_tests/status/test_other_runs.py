"""A run tells its own commits from those that another run made meanwhile."""

import pytest

from lavoro_lake.status.other_runs import OtherRuns
from lavoro_lake.status.planner_reads import read_planner
from lavoro_lake_tests.lakes import ORDERS

BRONZE = f"bronze.{ORDERS}"


@pytest.mark.parametrize(
    ("commits", "expected"),
    [([], False), (["own", "own"], False), (["own", "other"], True), (["other", "own"], True)],
)
def test_only_a_commit_that_is_not_its_own_counts(lake, commits, expected):
    lake.drop_orders("a.csv", "P-1;2026-01-05;SP;Bebidas;10,00;1;pago")
    lake.load(BRONZE, "2026-01-05")
    opened = lake.open()
    (table,) = opened.catalog.named(BRONZE)
    other_runs = OtherRuns(opened, read_planner(opened, [table]))
    for whose in commits:
        attempts = lake.load(BRONZE, "2026-01-05")
        if whose == "own":
            other_runs.add_own(table, attempts.values())
    assert other_runs.have_committed(table) is expected
