"""Jobs, retries and errors, through the official client against a stub."""

import io
import subprocess
import sys
from unittest.mock import patch

import google.auth
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lavoro_lake.model.environment import BigQuerySettings
from lavoro_lake.model.errors import WarehouseError
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.storage.places import open_place
from lavoro_lake.warehouse.bigquery.warehouse import BigQueryWarehouse
from lavoro_lake.warehouse.interface import Append, ConflictError
from lavoro_lake_tests.buckets import BUCKET, running_bucket
from lavoro_lake_tests.warehouse import bigquery_stub as stubs

CONCURRENT = "Transaction is aborted due to concurrent update against table p:d.t"


@pytest.fixture
def stub():
    with stubs.serve() as stub:
        yield stub


def commit(stub, table="vendas", **settings):
    settings = {"project": "p", "endpoint": stub.address, "retry_timeout": 1} | settings
    warehouse = BigQueryWarehouse(BigQuerySettings(**settings), "qa")
    with warehouse.writer(TableId(Layer.GOLD, "operacoes", table)) as session:
        session.commit([Append(Relation("ctl_qa", "execucao"), ["n"], "SELECT 1")], "SELECT TRUE")
    return session


def test_a_job_is_labelled_capped_located_and_billed(stub):
    session = commit(stub, maximum_bytes_billed=10**9, job_timeout=90)
    (job,) = stub.jobs.values()
    assert job["configuration"]["labels"] == {
        "app": "lavoro_lake",
        "environment": "qa",
        "layer": "gold",
        "project": "operacoes",
        "table": "vendas",
    }
    assert job["configuration"]["query"]["maximumBytesBilled"] == "1000000000"
    assert job["configuration"]["jobTimeoutMs"] == "90000"
    assert job["jobReference"]["location"] == "southamerica-east1"
    assert session.bytes_processed == 10_485_760


def test_commits_to_one_table_update_one_lock_and_other_tables_another(stub):
    for table in ("vendas", "vendas", "estoque"):
        commit(stub, table)
    scripts = [job["configuration"]["query"]["query"] for job in stub.jobs.values()]
    first, second, third = (script.split("UPDATE ")[1].split()[0] for script in scripts)
    assert first == second != third


@pytest.mark.parametrize(
    "act",
    [
        stubs.refused(403, "rateLimitExceeded"),
        stubs.refused(503, "backendError"),
        stubs.request_lost,
        stubs.reply_lost,
        stubs.answered_late,
    ],
)
def test_a_request_is_sent_again_under_the_same_id_and_runs_once(stub, act):
    stub.fail(act, times=2)
    commit(stub, request_timeout=0.3, retry_timeout=5)
    assert len(stub.job_ids()) == 3
    assert list(stub.jobs) == list(set(stub.job_ids()))


@pytest.mark.parametrize("failure", [("rateLimitExceeded",), ("invalidQuery", CONCURRENT)])
def test_a_job_that_failed_for_a_passing_reason_is_run_again_under_a_new_id(stub, failure):
    stub.fail(stubs.job_failed(*failure), times=2)
    commit(stub)
    assert len(set(stub.job_ids())) == 3
    assert len(stub.jobs) == 1


def test_contention_that_does_not_end_is_a_conflict(stub):
    stub.fail(stubs.job_failed("invalidQuery", CONCURRENT), times=99)
    with pytest.raises(ConflictError, match="Other runs kept writing"):
        commit(stub)


@pytest.mark.parametrize(
    ("act", "remedy"),
    [
        (stubs.job_failed("bytesBilledLimitExceeded"), "Raise bigquery.maximum_bytes_billed"),
        (stubs.job_failed("quotaExceeded"), "Wait for the quota"),
        (stubs.refused(403, "accessDenied"), "BigQuery Job User"),
    ],
)
def test_a_lasting_fault_is_not_retried_and_names_its_remedy(stub, act, remedy):
    stub.fail(act, times=99)
    with pytest.raises(WarehouseError, match=remedy):
        commit(stub)
    assert len(stub.job_ids()) == 1


def test_an_outage_ends_with_the_id_of_the_job_in_doubt(stub):
    stub.fail(stubs.request_lost, times=999)
    with pytest.raises(WarehouseError, match="did not answer") as caught:
        commit(stub, retry_timeout=0.2)
    assert stub.job_ids()[0] in str(caught.value)


def test_a_job_that_outlasts_its_time_is_cancelled(stub):
    stub.fail(stubs.never_ends)
    with pytest.raises(WarehouseError, match="job_timeout"):
        commit(stub, job_timeout=0.2)
    assert f"/jobs/{stub.job_ids()[0]}/cancel" in stub.requests[-1][1]


def test_parquet_in_a_bucket_is_loaded_from_there_in_one_job(stub):
    pytest.importorskip("gcsfs")
    file = io.BytesIO()
    pq.write_table(pa.table({"valor": pa.array([1], pa.decimal128(12, 2))}), file)
    warehouse = BigQueryWarehouse(BigQuerySettings(project="p", endpoint=stub.address), "qa")
    with running_bucket() as bucket, warehouse.writer(TableId(Layer.BRONZE, "p", "t")) as session:
        for name in "ab":
            bucket.put(f"bronze/{name}.parquet", file.getvalue())
        place = open_place(f"gs://{BUCKET}/bronze", bucket.settings()["dev"]["storage_options"])
        session.stage_parquet(place.filesystem, [(place / f"{n}.parquet").root for n in "ab"])
    (job,) = stub.jobs.values()
    load = job["configuration"]["load"]
    assert load["sourceUris"] == [f"gs://{BUCKET}/bronze/{name}.parquet" for name in "ab"]
    assert load["schema"]["fields"] == [{"name": "valor", "type": "NUMERIC", "mode": "NULLABLE"}]


def test_missing_credentials_are_one_line(lake):
    lake.configure(environments={"dev": {"warehouse": "bigquery"}})
    missing = google.auth.exceptions.DefaultCredentialsError("Several\nlines")
    with patch.object(google.auth, "default", side_effect=missing):
        result = lake.call("sql", "SELECT 1")
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "gcloud auth application-default login" in line


def test_an_endpoint_is_called_without_looking_for_credentials(stub):
    with patch.object(google.auth, "default", side_effect=AssertionError):
        commit(stub)
    assert len(stub.jobs) == 1


def test_a_lake_on_duckdb_loads_none_of_googles_clients(lake):
    program = """
import sys
import lavoro_lake.definitions
from lavoro_lake.catalog.home import open_home
from lavoro_lake.catalog.warehouses import open_warehouse
open_warehouse(open_home())
print([m for m in sys.modules if m.startswith(("google.auth", "google.cloud.", "dagster_gcp"))])
"""
    with patch.dict("os.environ", LAVORO_HOME=str(lake.path)):
        output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert output.stdout.strip() == "[]", output.stderr
