"""A run builds independent tables at once, with the result of one at a time."""

import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from datetime import date
from unittest.mock import patch

import pyarrow as pa
import pytest

from lavoro_lake.model.environment import BigQuerySettings
from lavoro_lake.model.errors import WarehouseError
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.pipeline.bronze import database_loads
from lavoro_lake.pipeline.side_by_side import side_by_side
from lavoro_lake.sources.database.connection import UnreachableError
from lavoro_lake.warehouse.bigquery.connection import Connection
from lavoro_lake.warehouse.bigquery.pace import Pace
from lavoro_lake.warehouse.interface import Append, Deferred, Schema
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.warehouse.bigquery_limits import Limits
from lavoro_lake_tests.warehouse.test_statement_counts import TABLES, TEMPLATES, deliver
from lavoro_lake_tests.warehouse.timed_stub import timed_stub

NAMES = ["fato", "visao", "dim_calendario"]
RECORDS = """
    SELECT camada, tabela, data_particao, sequencia, situacao, mensagem, linhas_validas
    FROM ctl_dev.execucao ORDER BY 1, 2, 3, 4"""
RESULTS = [
    RECORDS,
    "SELECT codigo, filial, dia, valor FROM gold_operacoes_dev.visao ORDER BY 1",
    "SELECT camada, tabela, data_particao, confiavel_flag FROM ctl_dev.publicacao ORDER BY 1, 2, 3",
]
ERPS = {name: {"system": "protheus", "url": "sqlite://", "table_suffix": "010"} for name in "ab"}


def on_bigquery(width):
    return {"dev": {"warehouse": "bigquery", "bigquery": {"tables_at_once": width}}}


def two_runs(lake, width):
    """Load two days into an empty lake. Then load the second, after the first's file changed."""
    settings = {"companies": {"a": {"system": "loja"}}}
    lake.configure("2026-01-30", environments=on_bigquery(width), **settings)
    with timed_stub(lake.open().home, 0.01) as stub:
        lake.load(NAMES, "2026-01-30", "2026-01-31")
        changed = "dia;codigo;filial;valor\n" + "".join(f"2026-01-30;{n};1;25\n" for n in "wxyz")
        lake.write("entrada/a_loja_linhas/2026-01-30.csv", changed)
        lake.load(NAMES, "2026-01-31")
    lake.configure("2026-01-30", **settings)
    return stub, [lake.sql(query) for query in RESULTS]


@pytest.mark.slow
def test_tables_overlap_within_the_limits_and_give_the_gold_and_records_of_a_serial_run(tmp_path):
    lake = LakeFolder(tmp_path / "serial")
    lake.write("tables/loja.py", TABLES)
    for name, text in TEMPLATES.items():
        lake.write(f"sql/{name}.sql", text)
    for day in (30, 31):
        deliver(lake, date(2026, 1, day))
    other = LakeFolder(shutil.copytree(lake.path, tmp_path / "wide"))

    (serial, expected), (wide, found) = two_runs(lake, 1), two_runs(other, 16)

    assert serial.limits.most_queries == 1 < wide.limits.most_queries
    assert serial.limits.refused == wide.limits.refused == []
    assert found == expected
    assert [row[3] for row in found[1] if row[2] == date(2026, 1, 30)] == [25] * 4


@pytest.mark.parametrize("is_paced", [True, False])
def test_thirty_commits_to_one_table_are_refused_unless_they_are_paced(lake, is_paced):
    opened = lake.configure(environments=on_bigquery(30)).open()
    shared = Relation("ctl_dev", "registros")

    def commit(number):
        with opened.warehouse.writer(TableId(Layer.GOLD, "p", f"t{number}")) as session:
            session.commit([Append(shared, ["n"], "SELECT 1")], "SELECT TRUE")

    with (
        timed_stub(opened.home, 0.01, window=1) as stub,
        nullcontext() if is_paced else patch.object(Pace, "turn", lambda *_: nullcontext()),
    ):
        stub.engine.ensure_table(Schema(shared, {"n": "INT64"}))
        with ThreadPoolExecutor(30) as threads:
            commits = [threads.submit(commit, number) for number in range(30)]
        stored = len(stub.engine.rows("SELECT n FROM ctl_dev.registros"))

    refused = 0 if is_paced else 5
    assert stub.limits.refused == ["too many DML statements on ctl_dev.registros"] * refused
    assert (stored, sum(bool(each.exception()) for each in commits)) == (30 - refused, refused)


def test_the_stub_refuses_two_transactions_that_delete_in_a_table_and_a_sixth_update():
    limits = Limits(window=60)
    with limits.transaction() as first, limits.transaction() as second:
        limits.mutate("a", first)
        with pytest.raises(WarehouseError, match="concurrent update of a"):
            limits.mutate("a", second)
    for _ in range(5):
        limits.modify("b")
    with pytest.raises(WarehouseError, match="metadata updates of b"):
        limits.modify("b")


def test_the_stub_refuses_too_many_modifications_in_a_day_and_too_many_queries():
    limits = Limits(window=0)
    for _ in range(1500):
        limits.modify("a")
    with pytest.raises(WarehouseError, match="modifications of a in a day"):
        limits.modify("a")
    with ExitStack() as running:
        for _ in range(100):
            running.enter_context(limits.query())
        with pytest.raises(WarehouseError, match="too many queries"):
            running.enter_context(limits.query())


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return LakeFolder(tmp_path_factory.mktemp("lake")).configure(companies=ERPS).open().catalog


def test_a_table_waits_for_all_that_is_upstream_and_for_its_companys_connections(catalog):
    # Silver is left out, so gold depends on bronze only through tables outside the run.
    tables = [table for table in catalog.tables.values() if table.id.layer is not Layer.SILVER]
    running, done, seen = set(), set(), []

    def build(table):
        assert set(catalog.with_upstream([table])) & set(tables) <= done | {table}
        running.add(table)
        time.sleep(0.02)
        seen.append(Counter(t.company and t.company.name for t in list(running)))
        running.remove(table)
        done.add(table)
        yield [table]

    commits = list(side_by_side(catalog, tables, build, 5))

    assert Counter(table for (table,) in commits) == Counter(tables)
    assert [max(at_once[company] for at_once in seen) for company in "ab"] == [2, 2]
    assert max(at_once.total() for at_once in seen) <= 5


def test_nothing_is_built_beside_a_table_that_must_be_alone(catalog):
    tables = list(catalog.tables.values())
    alone, running, seen = tables[1::9], set(), []

    def build(table):
        running.add(table)
        time.sleep(0.005)
        seen.append(set(running))
        running.remove(table)
        yield [table]

    assert len(list(side_by_side(catalog, tables, build, 2, alone))) == len(tables)
    assert {len(at_once) for at_once in seen if at_once & set(alone)} == {1}
    assert max(map(len, seen)) == 2


@pytest.mark.parametrize("cause", ["the caller", "an error"])
def test_a_run_that_stops_waits_for_the_commits_under_way_and_starts_no_table(catalog, cause):
    tables, together = list(catalog.tables.values()), threading.Barrier(3, timeout=30)
    started, committed, ended = [], [], []

    def build(table):
        started.append(table)
        try:
            if together.wait() == 0 and cause == "an error":
                raise KeyError("a bug")
            while True:
                time.sleep(0.05)
                committed.append(table)
                yield [table]
        finally:
            ended.append(table)

    commits, reported = side_by_side(catalog, tables, build, 3), []
    if cause == "the caller":
        next(commits)
        commits.close()
    else:
        with pytest.raises(KeyError, match="a bug"):
            reported.extend(table for (table,) in commits)
        assert Counter(reported) == Counter(committed)

    assert len(started) == len(ended) == 3
    assert len(set(committed)) == (3 if cause == "the caller" else 2)


def test_a_database_that_refuses_the_password_is_asked_once(lake):
    company = ERPS["a"] | {"max_connections": 4}
    lake.configure(companies={"a": company}, environments=on_bigquery(16))
    opened, asked = lake.open(), []
    tables = [table for table in opened.catalog.tables.values() if table.declaration.reads_database]
    run = database_loads.Run(opened, "test")

    def refuse(*_):
        asked.append(time.sleep(0.05))
        raise UnreachableError("The password is wrong.")

    with patch.object(database_loads, "extract", refuse), ThreadPoolExecutor(4) as threads:
        days = [date(2026, 1, 2)]
        reads = [
            threads.submit(database_loads.read_source, run, t, days, lake.path) for t in tables
        ]
        assert {str(read.exception()) for read in reads} == {"The password is wrong."}
    assert len(asked) == 1


def test_one_tables_query_does_not_wait_for_anothers():
    together = threading.Barrier(2, timeout=10)
    results = [Deferred(lambda: pa.table({"n": [together.wait()]})) for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(lambda result: result.rows[0]["n"], results)) == [0, 1]


def test_the_client_keeps_a_connection_for_each_table():
    settings = BigQuerySettings(project="p", endpoint="http://127.0.0.1:9", tables_at_once=40)
    adapter = Connection(settings).client._http.get_adapter(settings.endpoint)  # Sends nothing.
    assert adapter.poolmanager.connection_pool_kw["maxsize"] >= 40
