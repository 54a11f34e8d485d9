"""Dagster's storage on a real PostgreSQL."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import yaml

from lavoro_lake.catalog.home import open_home
from lavoro_lake.lake.shared_storage import local_storage_warnings
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.orchestration.runtime.instance import prepare_instance
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.postgres import Postgres, wait_until
from lavoro_lake_tests.servers import free_port

pytestmark = pytest.mark.slow

PASSWORD = "segredo-do-dagster"
TABLES = """
    from datetime import date
    from lavoro_lake.declare import SourceTable

    VENDAS = SourceTable(
        system="loja", name="vendas", table="vendas", description="Vendas.", day="dia",
        columns={"dia": date},
    )
"""


@pytest.fixture(scope="module")
def shared(postgresql, tmp_path_factory):
    """Two first runs at once, from folders that share nothing, as on two machines."""
    pytest.importorskip("dagster_postgres")
    storage, erp = Postgres(postgresql), Postgres(postgresql)
    url = storage.login("dagster", PASSWORD)
    storage.sql(f"ALTER DATABASE {storage.name} OWNER TO dagster")
    erp.sql("CREATE TABLE vendas AS SELECT DATE '2026-03-01' + n dia FROM generate_series(0, 1) n")
    lakes = [LakeFolder(tmp_path_factory.mktemp("machine")) for _ in range(2)]
    for lake in lakes:
        lake.write("tables/loja.py", TABLES)
        lake.configure(
            companies={"nova": {"system": "loja", "url": erp.url}},
            environments={"dev": {"dagster_postgres_url": url}},
        )
    with ThreadPoolExecutor(2) as machines:
        with erp.locked("vendas"):
            runs = [
                machines.submit(
                    lake.cli, "run", "nova_loja_vendas", "--from", f"2026-03-0{n}", SENHA=PASSWORD
                )
                for n, lake in enumerate(lakes, 1)
            ]
            wait_until(lambda: len(erp.waiting()) == 2 or any(run.done() for run in runs), 300)
            assert not [run.result() for run in runs if run.done()]
            meanwhile = storage.sql("SELECT status FROM runs")
        return storage, lakes, [run.result() for run in runs], meanwhile


def test_two_runs_at_once_share_dagsters_storage(shared):
    storage, lakes, results, meanwhile = shared
    assert [result.returncode for result in results] == [0, 0], results
    assert meanwhile == [("STARTED",)] * 2
    assert storage.sql("SELECT status FROM runs") == [("SUCCESS",)] * 2
    materialized = storage.sql(
        "SELECT partition FROM event_logs WHERE dagster_event_type = 'ASSET_MATERIALIZATION'"
    )
    assert sorted(materialized) == [("2026-03-01",), ("2026-03-02",)]
    for lake in lakes:
        kept = {file.name for file in (lake.path / "dagster").rglob("*") if file.is_file()}
        assert kept == {"dagster.yaml", "workspace.yaml"}
        assert not (lake.path / "locks").exists()


def test_the_password_is_in_no_file_log_or_event(shared):
    storage, lakes, results, _ = shared
    files = [f.read_bytes() for lake in lakes for f in lake.path.rglob("*") if f.is_file()]
    rows = [storage.sql(f"SELECT * FROM {table}") for table in ("runs", "run_tags", "event_logs")]
    assert PASSWORD not in f"{files} {rows} {results}"


def test_what_stays_on_one_machine_is_called_out(shared):
    said = shared[2][0].stderr
    assert "but the warehouse is a DuckDB file" in said
    assert "but bronze is a local folder" in said


def test_the_read_only_ui_shows_both_runs_and_deletes_none(shared):
    storage, lakes, _, _ = shared
    port = free_port()
    serve = "import typer; from lavoro_lake.cli.serve import serve; typer.run(serve)"
    command = [sys.executable, "-c", serve, "ui", "--read-only", f"--port={port}"]
    environment = os.environ | {"LAVORO_HOME": str(lakes[0].path), "SENHA": PASSWORD}

    def ask(query):
        body = json.dumps({"query": query}).encode()
        address = f"http://127.0.0.1:{port}/graphql"
        request = Request(address, body, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)["data"]

    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as ui:
        try:
            assert any("The lake is at" in line for line in ui.stderr)
            seen = ask("{ runsOrError { ... on Runs { results { id } } } instance { info } }")
            first, _ = seen["runsOrError"]["results"]
            refusal = ask(f'mutation {{ deleteRun(runId: "{first["id"]}") {{ __typename }} }}')
        finally:
            ui.terminate()
    assert refusal == {"deleteRun": {"__typename": "UnauthorizedError"}}
    assert storage.sql("SELECT COUNT(*) FROM runs") == [(2,)]
    assert PASSWORD not in str(seen)
    assert ui.returncode == 0


def test_a_wrong_password_is_one_line_without_it(shared):
    os.environ["SENHA"] = "segredo-errado"
    with pytest.raises(LakeError, match=r"authentication failed.*dagster_postgres_url") as error:
        open_instance(shared[1][0].open().catalog)
    assert "segredo" not in str(error.value)


def test_nothing_is_called_out_when_all_is_shared(lake):
    places = {"bronze": "gs://lago/bronze", "drop_folder": "gs://lago/entrada"}
    target = {"warehouse": "bigquery", "dagster_postgres_url": "${URL}", **places}
    assert not local_storage_warnings(open_home(lake.configure(environments={"dev": target}).path))


def test_a_storage_of_the_users_own_replaces_the_lakes_but_not_its_url(lake):
    lake.write("dagster.yaml", "storage: {sqlite: {base_dir: outro}}")
    written = prepare_instance(open_home(lake.path)) / "dagster.yaml"
    assert [key for key in yaml.safe_load(written.read_text()) if "storage" in key] == ["storage"]
    lake.configure(environments={"dev": {"dagster_postgres_url": "postgresql://127.0.0.1/x"}})
    with pytest.raises(UsageError, match="Remove one"):
        prepare_instance(open_home(lake.path))
