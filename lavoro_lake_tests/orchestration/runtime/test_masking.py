"""What people type into a run is stored without personal data."""

import sqlite3
from contextlib import closing

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill

from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.names import RELEASE_JOB, RELEASE_OP
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake_tests.lakes import ORDERS

CPF = "529.982.247-25"
DAY = "2026-01-02"


def stored(lake):
    """Return everything in the lake's folder, with Dagster's databases spelled out."""
    found = []
    for file in filter(lambda path: path.is_file(), lake.path.rglob("*")):
        found.append(file.read_bytes().decode("latin-1"))
        if file.suffix == ".db":
            with closing(sqlite3.connect(file)) as connection:
                found += connection.iterdump()
    return "\n".join(found)


def test_a_runs_config_tags_and_events_are_masked_and_its_ids_are_not(lake):
    catalog = lake.open().catalog
    typed = {"table": ORDERS, "day": DAY, "by": f"ana@lavoro.com {CPF}", "reason": f"CPF {CPF}"}
    parent = "0f8fad5b-d9cb-469f-a165-a52998224725"
    with open_instance(catalog) as instance:
        run = instance.create_run_for_job(
            assemble(catalog).resolve_job_def(RELEASE_JOB),
            run_config={"ops": {RELEASE_OP: {"config": typed}}},
            tags={"cliente": CPF, "dagster/parent_run_id": parent},
        )
        instance.add_run_tags(run.run_id, {"contato": "rui@x.com"})
        instance.handle_new_event(dg.EventLogEntry(None, "INFO", f"De {CPF}.", run.run_id, 0.0))
        instance.report_runless_asset_event(dg.AssetMaterialization("a", description=CPF))
        check = dg.AssetCheckEvaluation(dg.AssetKey("a"), "b", True, description=CPF)
        instance.report_runless_asset_event(check)
        status = BulkActionStatus.REQUESTED
        instance.add_backfill(
            PartitionBackfill("a", status, False, {"cliente": CPF}, 0.0, description=CPF)
        )
        run = instance.get_run_by_id(run.run_id)
        assert instance.all_logs(run.run_id)[-1].user_message == "De •••."
    masked = {"by": "ana@lavoro.com •••", "reason": "CPF •••"}
    assert run.run_config["ops"][RELEASE_OP]["config"] == typed | masked
    assert run.tags == {"cliente": "•••", "contato": "•••", "dagster/parent_run_id": parent}
    assert CPF not in stored(lake)


@pytest.mark.slow
def test_a_cpf_typed_in_a_command_is_stored_nowhere(lake):
    lines = (f"P-{n};{DAY};SP;Sementes;10.00;2;pago" for n in range(1000, 1200))
    lake.drop_orders("a.csv", *lines)
    lake.load(ORDERS, DAY)
    lake.drop_orders("a.csv", f"P-1000;{DAY};SP;Sementes;10.00;2;pago")
    assert lake.call("run", ORDERS, "--from", DAY).returncode == 1

    done = lake.call("release", ORDERS, DAY, "--reason", f"Pedido de {CPF}", "--by", f"Ana {CPF}")
    assert done.returncode == 0, done.stderr
    assert lake.call("ingestion", "off", "--reason", f"Pedido de {CPF}").returncode == 0
    stopped = lake.call("run", ORDERS, "--from", DAY)

    assert "Pedido de •••" in stopped.stderr
    assert "Pedido de " in stored(lake)
    assert CPF not in stored(lake) + done.stderr
