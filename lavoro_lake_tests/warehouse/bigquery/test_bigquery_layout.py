"""What only BigQuery has: locations, partitions, clustering, expiry and metadata limits."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.warehouse.bigquery.warehouse import BigQueryWarehouse
from lavoro_lake.warehouse.interface import ConflictError, Schema

OWNER = TableId(Layer.GOLD, "teste", "vendas")
TABLE = Schema(
    Relation("gold_teste_dev", "vendas"),
    {"dia": "DATE", "empresa": "STRING", "local": "GEOGRAPHY"},
    "Vendas por dia.",
    {"dia": "Dia da venda.", "empresa": "é" * 2000},
    day="dia",
    cluster=["empresa"],
)
VIEW = Schema(Relation("gold_teste_dev", "dias"), {"dia": "DATE"}, "Dias.", {"dia": "Um dia."})


def ensure(warehouse, table=TABLE):
    with warehouse.writer(OWNER) as session:
        session.ensure_table(table)
        session.ensure_view(VIEW, "SELECT dia FROM gold_teste_dev.vendas")


@pytest.fixture(scope="module")
def warehouse(bigquery_settings):
    warehouse = BigQueryWarehouse(bigquery_settings, "dev")
    ensure(warehouse)
    return warehouse


def test_a_table_is_partitioned_clustered_and_described_in_its_location(warehouse):
    client = warehouse.connection.client
    table, view = (client.get_table(str(schema.relation)) for schema in (TABLE, VIEW))
    assert client.get_dataset("gold_teste_dev").location == "southamerica-east1"
    assert (table.time_partitioning.type_, table.time_partitioning.field) == ("DAY", "dia")
    assert table.clustering_fields == ["empresa"]
    assert table.description == "Vendas por dia."
    assert [field.description for field in table.schema] == ["Dia da venda.", "é" * 1024, None]
    assert (view.description, view.schema[0].description) == ("Dias.", "Um dia.")


def test_what_is_unchanged_is_only_read_and_several_changes_are_one_update(warehouse):
    connection = warehouse.connection.client._connection

    def methods(table):
        with patch.object(connection, "api_request", wraps=connection.api_request) as request:
            ensure(warehouse, table)
        return [call.kwargs["method"] for call in request.call_args_list]

    other = replace(TABLE, relation=Relation("gold_teste_dev", "outra"))
    assert methods(other) == ["GET", "POST", "GET"]
    assert methods(other) == ["GET", "GET"]
    changed = replace(other, types={"a": "INT64", "b": "BOOL"}, description="Nova.")
    assert methods(changed) == ["GET", "PATCH", "GET"]


def test_scratch_tables_are_dropped_and_would_expire_anyway(warehouse):
    client = warehouse.connection.client
    with warehouse.writer(OWNER) as session:
        scratch = session.stage("SELECT 1 AS um")
        assert client.get_dataset(scratch.dataset).default_table_expiration_ms == 86_400_000
    assert not list(client.list_tables(scratch.dataset))


def test_a_dataset_in_another_location_is_refused(warehouse, bigquery_settings):
    elsewhere = BigQueryWarehouse(bigquery_settings.model_copy(update={"location": "EU"}), "dev")
    with pytest.raises(UsageError, match="set it to southamerica-east1"):
        ensure(elsewhere, replace(TABLE, relation=Relation("gold_teste_dev", "nova")))


def test_the_guard_still_stops_a_commit_after_somebody_empties_the_lock(warehouse):
    with warehouse.writer(OWNER) as session:
        session.commit([], "SELECT TRUE")
    lock = f"{warehouse.lock_dataset}.gold_teste__vendas"
    # Not with DELETE: the emulator would go on counting the deleted row.
    warehouse.connection.client.query(f"CREATE OR REPLACE TABLE {lock} (commits STRING)").result()
    with warehouse.writer(OWNER) as session, pytest.raises(ConflictError):
        session.commit([], "SELECT FALSE")
