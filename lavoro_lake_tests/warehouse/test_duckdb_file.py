"""The DuckDB file is free, and whole, once a session has ended."""

import subprocess
import sys

import pytest

from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.warehouse import duckdb_file
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake.warehouse.interface import Append, Schema
from lavoro_lake.warehouse.quoting import Sql

TABLE, NUMBERS = TableId(Layer.GOLD, "a", "numeros"), Relation("a", "numeros")


@pytest.fixture
def warehouse(tmp_path):
    warehouse = DuckDBWarehouse(tmp_path / "lake.duckdb", lock_timeout=5)
    with warehouse.writer(TABLE) as session:
        session.ensure_table(Schema(NUMBERS, {"n": "INT64"}))
    return warehouse


def add_numbers(session, count):
    select = Sql(f"SELECT n FROM UNNEST(GENERATE_ARRAY(1, {count})) AS n")
    session.commit([Append(NUMBERS, ["n"], select)], "SELECT TRUE")


def test_a_commit_stands_when_the_file_cannot_be_compacted_after_it(warehouse, caplog):
    config = {**duckdb_file.CONFIG, "debug_checkpoint_abort": "before_header"}

    with DuckDBWarehouse(warehouse.path, 5, config).writer(TABLE) as session:
        add_numbers(session, 3)

    assert "could not be compacted" in caplog.text
    with warehouse.reader() as session:
        assert session.rows("SELECT SUM(n) AS total FROM a.numeros") == [{"total": 6}]


def test_a_result_that_was_left_half_read_does_not_keep_other_processes_out(warehouse):
    with warehouse.writer(TABLE) as session:
        add_numbers(session, 900_000)
    with warehouse.reader() as session:
        batches = session.stream("SELECT n FROM a.numeros")
        next(batches), next(batches)

    write = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", write, warehouse.path]).returncode == 0
