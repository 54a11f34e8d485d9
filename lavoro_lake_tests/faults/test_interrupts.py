"""Ctrl-C and SIGTERM."""

import signal
from functools import partial

import pytest

from lavoro_lake_tests.faults.boundaries import Boundary, Trap, send
from lavoro_lake_tests.faults.processes import Process, lavoro
from lavoro_lake_tests.faults.sight import run_statuses
from lavoro_lake_tests.faults.world import B_ORDERS, D29, S_ORDERS
from lavoro_lake_tests.postgres import Postgres, wait_until

pytestmark = pytest.mark.faults

SAID = "Interrupted. Every day is whole, old or new. Run the command again to finish it."


def was_interrupted(result, status):
    assert "Traceback" not in result.stderr
    assert (result.returncode, result.stderr.count(SAID)) == (status, 1), result.stderr
    return True


@pytest.mark.parametrize(
    ("number", "status", "at"),
    [
        (signal.SIGINT, 130, Boundary(*S_ORDERS, "old rows deleted", 1)),
        (signal.SIGTERM, 143, Boundary(*B_ORDERS, "file written but not named", 1)),
    ],
    ids=str,
)
def test_a_run_stops_with_one_line_and_shows_as_canceled(scenarios, tmp_path, number, status, at):
    lake = scenarios.again.copy_to(tmp_path / "lake")
    trap = Trap(tmp_path / "trail", at, partial(send, number))
    assert was_interrupted(lavoro(lake, *scenarios.again.command, prepare=[trap]), status)
    assert run_statuses(lake.path) == ["SUCCESS", "CANCELED"]
    assert not scenarios.again.judge(lake)


@pytest.mark.parametrize("command", ["run", "reconcile"])
def test_a_command_that_waits_for_a_database_stops_too(scenarios, postgresql, tmp_path, command):
    lake, erp = scenarios.again.copy_to(tmp_path / "lake"), Postgres(postgresql)
    scenarios.after.set_up(lake, erp)
    with erp.locked("vendas"):
        process = Process(lake, command, "nova_loja_vendas", "--from", D29)
        wait_until(erp.waiting)
        process.signal(signal.SIGINT)
        assert was_interrupted(process.wait(), 130)


def test_a_long_query_stops_too(scenarios):
    numbers = "UNNEST(GENERATE_ARRAY(1, 100000))"
    query = f"SELECT SUM(MOD(a * b, 7)) FROM {numbers} AS a, {numbers} AS b"
    process = Process(scenarios.again.end, "sql", query)
    process.signal_after(1, signal.SIGINT)
    assert was_interrupted(process.wait(), 130)
