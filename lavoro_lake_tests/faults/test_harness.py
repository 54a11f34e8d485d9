"""The harness can fail: the product is broken on purpose, once for each invariant."""

import re
from pathlib import Path

import duckdb
import pytest

from lavoro_lake.orchestration.runtime import launch
from lavoro_lake.pipeline.bronze.received_files import ReceivedFiles
from lavoro_lake.pipeline.commit import transaction as publishing
from lavoro_lake.records.ctl import lineage
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake_tests.faults.boundaries import Boundary
from lavoro_lake_tests.faults.invariants import BALANCED, FREE, SAME, TRUSTED, UNCHANGED, WHOLE
from lavoro_lake_tests.faults.kills import Kill, carry_out
from lavoro_lake_tests.faults.world import B_ORDERS

pytestmark = pytest.mark.faults


def commit_the_delete_alone():
    execute = duckdb.DuckDBPyConnection.execute

    def executing(connection, statement, *arguments):
        result = execute(connection, statement, *arguments)
        if re.match('DELETE FROM "bronze', statement):
            execute(connection, "COMMIT; BEGIN")
        return result

    duckdb.DuckDBPyConnection.execute = executing


def take_a_known_name_for_a_known_file():
    ReceivedFiles.load_of = lambda received, file, digest: received.by_name.get(file.name)


def miscount_the_filtered_rows():
    row_of = publishing.row_of
    publishing.row_of = lambda attempt: row_of(attempt) | {"linhas_filtradas": 7}


def forget_which_tables_read_which():
    lineage._inputs = lambda table: ()


def tidy_up_the_manifests():
    record = BronzeStore.record

    def recording(store, table, load):
        for path in map(Path, store.manifest_paths(table)):
            path.write_bytes(path.read_bytes() + b"\n")
        record(store, table, load)

    BronzeStore.record = recording


def leave_dead_runs_alone():
    launch.end_abandoned_runs = lambda instance: []


@pytest.mark.parametrize(
    ("sabotage", "broken"),
    [
        # Rows that are gone are not those of their record either.
        (commit_the_delete_alone, {WHOLE, BALANCED}),
        (take_a_known_name_for_a_known_file, {SAME}),
        (miscount_the_filtered_rows, {BALANCED}),
        # The rewritten days stay in doubt after the rerun, and gold does not show that either.
        (forget_which_tables_read_which, {TRUSTED, SAME}),
        (tidy_up_the_manifests, {UNCHANGED}),
        (leave_dead_runs_alone, {FREE}),
    ],
)
def test_a_broken_product_breaks_its_own_invariant(scenarios, tmp_path, sabotage, broken):
    kill = Kill(scenarios.again, Boundary(*B_ORDERS, "old rows deleted", 1))
    breaches = carry_out(kill, tmp_path / "lake", prepare=[sabotage]).breaches
    assert {breach.invariant for breach in breaches} == broken, breaches
