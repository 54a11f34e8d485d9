"""A sample of what `make soak` does in full, and what killed runs leave behind."""

import random
import signal

import pytest
import sqlalchemy as sa

from lavoro_lake_tests.faults.boundaries import Boundary, send
from lavoro_lake_tests.faults.conftest import SEED
from lavoro_lake_tests.faults.kills import Kill, at_boundaries, at_random, carry_out, strike
from lavoro_lake_tests.faults.processes import lavoro, succeed
from lavoro_lake_tests.faults.scenarios import REASON
from lavoro_lake_tests.faults.sight import look
from lavoro_lake_tests.faults.world import B_ORDERS, B_SALES, G_CLOSED, G_SALES, S_ORDERS

pytestmark = pytest.mark.faults


def survives(kill, path):
    breaches = carry_out(kill, path / "lake").breaches
    assert not breaches, "\n".join([f"SEED={SEED}, {kill}", *map(str, breaches)])


@pytest.mark.parametrize("number", range(4))
def test_a_backfill_killed_at_a_random_moment(scenarios, tmp_path, number):
    survives(at_random(scenarios, 4)[number], tmp_path)


@pytest.mark.parametrize(
    ("name", "table", "step"),
    [
        ("again", B_SALES, "file in place"),
        # The load brings a new column, which only its manifest yet tells of.
        ("again", B_ORDERS, "manifest in place"),
        # A key has left a day outside the range, and gold is yet to follow.
        ("again", S_ORDERS, "committed"),
        ("again", G_SALES, "old rows deleted"),
        ("close", G_CLOSED, "manifest in place"),
    ],
    ids=str,
)
def test_work_killed_between_writing_recording_and_publishing(
    scenarios, tmp_path, name, table, step
):
    scenario = getattr(scenarios, name)
    last = max(each for each in scenario.boundaries if each[:3] == (*table, step))
    survives(Kill(scenario, last), tmp_path)


def test_work_killed_at_any_other_boundary(scenarios, tmp_path):
    every = at_boundaries(scenarios.again, scenarios.release, scenarios.close)
    survives(random.Random(SEED).choice(every), tmp_path)


def test_a_lake_that_was_killed_and_run_again_can_still_be_rebuilt(scenarios, tmp_path):
    """The kill falls between a commit and its copy beside bronze."""
    scenario = scenarios.release
    lake, _ = strike(Kill(scenario, Boundary(*B_SALES, "committed", 1)), tmp_path / "lake")
    assert not scenario.judge(lake)
    (lake.path / "lake.duckdb").unlink()
    succeed(lake, "rebuild")
    rebuilt = look(lake)
    assert not scenario.judge_end(rebuilt)
    assert [row["motivo"] for row in rebuilt.rows["ctl", "liberacoes"]] == [REASON]


def test_the_trap_sees_each_step_of_each_layer(scenarios):
    """Or a change in how the product writes would leave the kills with nothing to aim at."""
    steps = {(boundary.layer, boundary.step) for boundary in scenarios.again.boundaries}
    publishing = ("old rows deleted", "before the commit", "committed")
    assert steps >= {
        *((layer, step) for layer in ("bronze", "silver", "gold") for step in publishing),
        *(("bronze", f"{what} in place") for what in ("file", "manifest")),
        *(("dagster", step) for step in ("created", "started", "end logged")),
    }


def _die_while_dagster_creates_its_tables():
    @sa.event.listens_for(sa.Table, "after_create")
    def die(table, *_, **__):
        if table.name == "event_logs":
            send(signal.SIGKILL)


def test_a_first_run_killed_while_its_storage_is_half_made(scenarios, tmp_path):
    lake = scenarios.first.copy_to(tmp_path / "lake")
    died = lavoro(lake, *scenarios.first.command, prepare=[_die_while_dagster_creates_its_tables])
    assert died.returncode == -signal.SIGKILL
    lake.write("lake.duckdb.partial", b"\0" * 100)  # As a kill during its creation leaves it.
    assert not scenarios.first.judge(lake)


def test_what_a_killed_run_leaves_behind_is_never_read(scenarios, tmp_path):
    at = Boundary(*B_SALES, "manifest written but not named", 1)
    (spool := tmp_path / "spool").mkdir()
    lake, _ = strike(Kill(scenarios.again, at), tmp_path / "lake", TMPDIR=str(spool))
    folder = lake.path / "bronze/bronze_operacoes_dev" / B_SALES[1]
    assert list(folder.rglob("*.partial"))
    assert len(list(folder.rglob("*.parquet"))) == len(list(folder.rglob("*.json"))) + 1
    assert not [file for file in spool.rglob("*") if file.is_file()]

    lake.write("lake.duckdb.tmp/duckdb_temp_storage_DEFAULT-0.tmp", b"\xff" * 4096)
    lake.write("lake.duckdb.holder", b"process 1 (\xff")
    assert not scenarios.again.judge(lake)
