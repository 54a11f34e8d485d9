"""A run whose process has died is marked as failed, and one that is alive never is."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from functools import partial

import dagster as dg
import pytest

from lavoro_lake.orchestration.runtime.dead_runs import end_abandoned_runs, hold_run_lock
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake.storage import run_locks
from lavoro_lake_tests.faults.boundaries import Boundary, Trap
from lavoro_lake_tests.faults.processes import Process, succeed
from lavoro_lake_tests.faults.sight import run_statuses
from lavoro_lake_tests.faults.ticking import tick
from lavoro_lake_tests.faults.world import D29
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.postgres import Postgres, wait_until

pytestmark = pytest.mark.faults

SENSOR = "runs_interrompidos"
STARTED = Boundary("dagster", "run", "started", 1)
NEVER_ENDS = """
    import os, pathlib, time
    from datetime import date
    from lavoro_lake.declare import DataFrameModel, Silver, column, dataframe_check

    class Pedido(DataFrameModel):
        pedido_id: str = column("Pedido.")
        data_pedido: date = column("Dia.")

        @dataframe_check
        def demora(cls, rows):
            pathlib.Path(os.environ["LAVORO_HOME"], "at_work").touch()
            time.sleep(900)

    LENTA = Silver(
        system="arquivo", name="lenta", description="Lenta.", contract=Pedido, key="pedido_id",
        day="data_pedido", template="arquivo_pedidos.sql",
    )
"""


def test_a_run_that_is_silent_is_left_alone_until_it_dies(scenarios, tmp_path):
    lake = scenarios.again.copy_to(tmp_path / "lake")
    # Sent to this very thread, which could otherwise go on and be stopped inside a SQLite lock.
    trap = Trap(tmp_path / "trail", STARTED, partial(signal.raise_signal, signal.SIGSTOP))
    frozen = Process(lake, *scenarios.again.command, prepare=[trap])
    try:
        wait_until(lambda: STARTED in trap.passed())
        assert tick(lake, SENSOR) == {SENSOR: "No run has died."}
        assert run_statuses(lake.path) == ["SUCCESS", "STARTED"]
    finally:
        frozen.signal(signal.SIGKILL)
    frozen.wait()
    tick(lake, SENSOR)
    assert run_statuses(lake.path) == ["SUCCESS", "FAILURE"]


def test_a_run_of_the_daemon_is_failed_after_both_are_killed(lake):
    yesterday = str(lake.open().today() - timedelta(1))
    lake.configure(yesterday).write("tables/lenta.py", NEVER_ENDS)
    lake.drop_orders("pedidos.csv", f"P1;{yesterday};SP;Sementes;10,00;1;pago")
    succeed(lake, "run", f"bronze_operacoes.{ORDERS}", "--from", yesterday)

    def sensors_ticks():
        with closing(sqlite3.connect(lake.path / "dagster/dev/schedules/schedules.db")) as ticks:
            query = "SELECT status FROM job_ticks WHERE status != 'STARTED' AND tick_body LIKE ?"
            return {status for (status,) in ticks.execute(query, [f"%{SENSOR}%"])}

    command = [sys.executable, "-m", "lavoro_lake", "serve", "daemon"]
    environment = os.environ | {"LAVORO_HOME": str(lake.path)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as daemon:
        try:
            wait_until(lambda: (lake.path / "at_work").exists() or daemon.poll(), 600)
            tick(lake, SENSOR)
            assert (run_statuses(lake.path)[:2], sensors_ticks()) == (
                ["SUCCESS", "STARTED"],
                {"SKIPPED"},
            )
        finally:
            os.killpg(daemon.pid, signal.SIGKILL)
    wait_until(lambda: tick(lake, SENSOR) != {SENSOR: "No run has died."})
    assert run_statuses(lake.path)[:2] == ["SUCCESS", "FAILURE"]


def test_another_machine_tells_a_dead_run_from_one_that_lost_its_connection(
    scenarios, postgresql, tmp_path, monkeypatch
):
    storage, erp = Postgres(postgresql), Postgres(postgresql)
    ours, theirs = LakeFolder(tmp_path / "ours"), LakeFolder(tmp_path / "theirs")
    for lake in (ours, theirs):
        shared = {"dev": {"dagster_postgres_url": storage.url}}
        scenarios.after.set_up(lake, erp, environments=shared)
    monkeypatch.setattr(run_locks, "_GRACE_SECONDS", 5)
    holders = "SELECT pid FROM pg_locks WHERE locktype = 'advisory'"

    with open_instance(ours.open().catalog) as instance, erp.locked("vendas"):
        run = Process(theirs, "run", "nova_loja_vendas", "--from", D29)
        try:
            wait_until(erp.waiting)
            assert end_abandoned_runs(instance) == []
            # As a restart of the server would.
            storage.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM ({holders}) AS holders")
            assert end_abandoned_runs(instance) == []
        finally:
            run.signal(signal.SIGKILL)
        run.wait()
        wait_until(lambda: not storage.sql(holders))
        (ended,) = end_abandoned_runs(instance)
        assert instance.get_run_by_id(ended).is_failure
        assert f"Its process, {run.pid} on " in instance.all_logs(ended)[-1].message


def test_only_a_run_that_took_a_lock_here_is_judged_by_it(lake):
    status = dg.DagsterRunStatus
    with open_instance(lake.open().catalog) as instance:

        def add(run_id, status, tags):
            instance.add_run(dg.DagsterRun("job", run_id, status=status, tags=tags))

        for run_id, own in {"dead": status.STARTED, "canceling": status.CANCELING}.items():
            with hold_run_lock(instance, run_id) as tags:
                add(run_id, own, tags)
        add("executed again", status.NOT_STARTED, tags)
        add(
            "of another folder",
            status.STARTED,
            dict.fromkeys(tags, "1 on a, for of another folder"),
        )
        end_abandoned_runs(instance)
        assert {run.run_id: run.status for run in instance.get_runs()} == {
            "dead": status.FAILURE,
            "canceling": status.CANCELED,
            "executed again": status.NOT_STARTED,
            "of another folder": status.STARTED,
        }
