"""Many processes on one lake at once."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal

import pytest

from lavoro_lake_tests.faults import invariants
from lavoro_lake_tests.faults.processes import Process, lavoro, succeed
from lavoro_lake_tests.faults.scenarios import backfill
from lavoro_lake_tests.faults.sight import look
from lavoro_lake_tests.faults.ticking import tick
from lavoro_lake_tests.faults.world import D28, D29, D30, D31, G_SALES
from lavoro_lake_tests.postgres import wait_until

pytestmark = pytest.mark.faults

SALES = "SELECT dia, venda_id, valor FROM gold_operacoes_dev.fato_loja ORDER BY venda_id"


def test_four_runs_over_overlapping_days_finish_while_sensors_tick_and_readers_read(
    scenarios, tmp_path
):
    scenario = scenarios.again
    lake = scenario.copy_to(tmp_path / "lake")
    ranges = [(D28, D30), (D29, D31), (D30, D31), (D29, D30)]
    runs = [Process(lake, *backfill(*days)) for days in ranges]

    def meanwhile(action):
        found = [action()]
        while any(run.is_alive for run in runs):
            found.append(action())
        return found

    def read():
        sight = look(lake, at_rest=False)
        return sight, json.loads(succeed(lake, "sql", SALES, "--format", "json").stdout)

    with ThreadPoolExecutor() as others:
        ticks, reads = others.submit(meanwhile, lambda: tick(lake)), others.submit(meanwhile, read)
    results = [run.wait() for run in runs]

    assert [result.returncode for result in results] == [0] * 4, results
    assert all(len(said) >= 4 for said in ticks.result())
    assert any("STARTED" in sight.runs for sight, _ in reads.result())
    for sight, rows in reads.result():
        assert not list(invariants.whole(sight, scenario.versions))
        assert not list(invariants.balanced(sight, settled=False))
        for day in (D28, D29, D30, D31):
            seen = [(r["venda_id"], Decimal(r["valor"])) for r in rows if r["dia"] == str(day)]
            assert seen in [version[G_SALES].get(day, []) for version in scenario.versions]
    end = look(lake)
    # A row's place in its extraction depends on which of the ranges was read last.
    assert not scenario.judge_end(end, ignoring={"brz_row"})
    assert end.runs == ["SUCCESS"] * 5  # No live run was taken for dead.


@contextmanager
def outside_program(lake):
    script = "import duckdb, sys; kept = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", script, lake.path / "lake.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        try:
            yield program
        finally:
            program.kill()


def test_a_program_that_holds_the_file_is_waited_for_and_then_named(scenarios, tmp_path):
    lake = scenarios.again.copy_to(tmp_path / "lake")
    with outside_program(lake) as program:
        patient = Process(lake, "sql", SALES)
        wait_until(lambda: "Waiting for lake.duckdb" in patient.said)
        assert patient.is_alive
    assert patient.wait().returncode == 0

    scenarios.after.set_up(lake, environments={"dev": {"lock_timeout": 1}})
    with outside_program(lake) as program:
        refused = [lavoro(lake, "sql", SALES), lavoro(lake, *scenarios.again.command)]
    for result in refused:
        assert (result.returncode, "Waiting for lake.duckdb" in result.stderr) == (1, True)
        named = rf"is open in \S*python\S* \(PID {program.pid}\).*\. Close it there"
        assert re.search(named, result.stderr), result.stderr
    assert not scenarios.again.judge(lake)
