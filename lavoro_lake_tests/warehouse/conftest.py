"""The engines that the warehouse suite runs on.

DuckDB always; the emulator when LAVORO_TEST_EMULATOR names its environment, as `make test-bigquery`
does; and BigQuery itself when LAVORO_TEST_PROJECT names a project with no datasets.
"""

import os
import uuid
from contextlib import contextmanager

import pytest

from lavoro_lake.model.environment import BigQuerySettings
from lavoro_lake_tests import emulator

EMULATOR = os.environ.get("LAVORO_TEST_EMULATOR")
PROJECT = os.environ.get("LAVORO_TEST_PROJECT")
BIGQUERY_ENGINES = ["emulator"] * bool(EMULATOR) + ["project"] * bool(PROJECT)

# These need an engine that plays BigQuery, and are left to `make test-bigquery`.
collect_ignore = (
    []
    if BIGQUERY_ENGINES
    else ["bigquery/test_bigquery_layout.py", "bigquery/test_bigquery_rebuild.py"]
)
collect_ignore += [] if EMULATOR else ["bigquery/test_bigquery_recovery.py"]


@pytest.fixture(scope="session")
def emulator_address():
    with emulator.serve(EMULATOR) as address:
        yield address


@pytest.fixture(scope="module", params=["duckdb", *BIGQUERY_ENGINES])
def engine(request):
    """An empty warehouse, as an environment's settings in lake.yaml."""
    if request.param == "duckdb":
        yield {"warehouse": "duckdb"}
    else:
        with _empty_project(request) as settings:
            yield {"warehouse": "bigquery", "bigquery": settings}


@pytest.fixture(scope="module", params=BIGQUERY_ENGINES)
def bigquery_settings(request):
    with _empty_project(request) as settings:
        yield BigQuerySettings(**settings)


@contextmanager
def _empty_project(request):
    from lavoro_lake.warehouse.bigquery.connection import Connection

    if request.param == "emulator":
        address = request.getfixturevalue("emulator_address")
        yield {"project": f"test-{uuid.uuid4().hex[:8]}", "endpoint": address}
        return
    settings = {"project": PROJECT, "maximum_bytes_billed": 10**9}
    client = Connection(BigQuerySettings(**settings)).client
    if list(client.list_datasets()):
        pytest.exit(
            f"{PROJECT} has datasets, and the tests would overwrite them. Use an empty one."
        )
    try:
        yield settings
    finally:
        for dataset in client.list_datasets():
            if dataset.dataset_id.endswith(("_dev", "_dev_rascunhos", "_dev_travas")):
                client.delete_dataset(dataset, delete_contents=True)
