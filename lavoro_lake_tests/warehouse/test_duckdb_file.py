"""The DuckDB file is free, and whole, once a session has ended."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.warehouse import duckdb_file, duckdb_kept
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


def total(warehouse):
    with warehouse.reader() as session:
        return session.rows("SELECT SUM(n) AS total FROM a.numeros")[0]["total"]


@pytest.fixture
def openings(monkeypatch):
    """Count the times that the file is opened. Only a waiting reader can end a turn."""
    monkeypatch.setattr(duckdb_kept, "_LONGEST_TURN", 600)
    with patch.object(duckdb_file, "_attach", wraps=duckdb_file._attach) as attach:
        yield attach


def test_a_run_opens_the_file_once_and_leaves_it_free(warehouse, openings):
    with warehouse.kept_open():
        for count in (1, 2, 3):
            with warehouse.writer(TABLE) as session:
                add_numbers(session, count)
        assert total(warehouse) == 1 + 3 + 6

    assert openings.call_count == 1
    write = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", write, warehouse.path]).returncode == 0


def test_a_run_that_is_busy_elsewhere_gives_way_to_a_reader(warehouse, openings):
    with warehouse.kept_open():
        with warehouse.writer(TABLE) as session:
            add_numbers(session, 2)
        assert total(DuckDBWarehouse(warehouse.path, lock_timeout=20)) == 3
        with warehouse.writer(TABLE) as session:
            add_numbers(session, 1)
    assert total(warehouse) == 4


def test_a_run_that_never_pauses_gives_way_too(warehouse, openings):
    with warehouse.kept_open(), ThreadPoolExecutor(1) as other:
        reading = None
        while not (reading and reading.done()):
            with warehouse.writer(TABLE) as session:
                add_numbers(session, 1)
            reading = reading or other.submit(total, DuckDBWarehouse(warehouse.path, 20))
    assert reading.result() >= 1


def test_two_tables_that_never_pause_together_give_way_and_lose_no_commit(warehouse, openings):
    together, was_read = threading.Barrier(3, timeout=20), threading.Event()

    def build(name):
        with warehouse.writer(TABLE) as session:
            together.wait()
            session.ensure_table(Schema(Relation("new", name), {"n": "INT64"}))
        commits = 0
        while not (commits and was_read.is_set()):
            with warehouse.writer(TABLE) as session:
                add_numbers(session, 1)
            commits += 1
        return commits

    with warehouse.kept_open(), ThreadPoolExecutor(2) as threads:
        builds = [threads.submit(build, name) for name in "xy"]
        together.wait()
        try:
            while not total(DuckDBWarehouse(warehouse.path, 20)):
                assert not any(each.done() for each in builds)
        finally:
            was_read.set()
    assert total(warehouse) == sum(each.result() for each in builds)


@pytest.mark.parametrize("relation", [Relation("a", "nova"), NUMBERS], ids=["table", "column"])
def test_two_views_may_both_find_that_their_input_is_missing(warehouse, openings, relation):
    schema, together = Schema(relation, {"n": "INT64", "m": "DATE"}), threading.Barrier(2)

    def ensure(_):
        with warehouse.writer(TABLE) as session:
            found = session.columns(relation)
            together.wait(timeout=20)
            with patch.object(session, "columns", return_value=found):
                session.ensure_table(schema)
            return session.columns(relation)

    with warehouse.kept_open(), ThreadPoolExecutor(2) as threads:
        assert list(threads.map(ensure, range(2))) == [schema.types] * 2


def test_one_tables_error_does_not_close_the_file_under_another(warehouse, openings):
    def fail():
        with warehouse.writer(TABLE) as session:
            session.rows("SELECT 1 / 0")

    with warehouse.kept_open(), warehouse.writer(TABLE) as session, ThreadPoolExecutor(1) as other:
        assert isinstance(other.submit(fail).exception(), LakeError)
        add_numbers(session, 2)
    assert total(warehouse) == 3


def test_a_run_goes_on_after_an_error_with_what_it_had_committed(warehouse, openings):
    with warehouse.kept_open():
        with warehouse.writer(TABLE) as session:
            add_numbers(session, 2)
        with pytest.raises(LakeError), warehouse.writer(TABLE) as session:
            session.rows("SELECT 1 / 0")
        with warehouse.writer(TABLE) as session:
            add_numbers(session, 1)
    assert total(warehouse) == 4
