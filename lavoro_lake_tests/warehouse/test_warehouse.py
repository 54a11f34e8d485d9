"""What every warehouse must do. The same tests run on each engine in conftest.py."""

import uuid
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem

from lavoro_lake.catalog.home import open_home
from lavoro_lake.catalog.warehouses import open_warehouse
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import Layer, Relation, TableId
from lavoro_lake.warehouse.interface import (
    Append,
    BadValueError,
    ConflictError,
    Replace,
    Schema,
)
from lavoro_lake.warehouse.quoting import literal
from lavoro_lake_tests.lakes import LakeFolder

OWNER = TableId(Layer.SILVER, "teste", "vendas")
DATASET = "silver_teste_dev"
COLUMNS = ["dia", "valor"]
FIRST, SECOND, THIRD = (date(2026, 3, day) for day in (1, 2, 3))


@pytest.fixture(scope="module")
def warehouse(engine, tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("lake")).configure(environments={"dev": engine})
    return open_warehouse(open_home(lake.path))


@pytest.fixture
def session(warehouse):
    with warehouse.writer(OWNER) as session:
        yield session


def new_relation():
    return Relation(DATASET, f"t_{uuid.uuid4().hex}")


def sales(*rows):
    return " UNION ALL ".join(
        f"SELECT {literal(day)} AS dia, NUMERIC '{amount}' AS valor" for day, amount in rows
    )


def filled(session):
    schema = Schema(new_relation(), {"dia": "DATE", "valor": "NUMERIC(31, 2)"}, day="dia")
    session.ensure_table(schema)
    rows = sales((FIRST, "1.10"), (SECOND, "2.20"), (THIRD, "3.30"))
    session.commit([Append(schema.relation, COLUMNS, rows)], "SELECT TRUE")
    return schema


def amounts(session, relation):
    rows = session.rows(f"SELECT valor FROM {literal(relation)} ORDER BY valor")
    return [f"{row['valor']:.2f}" for row in rows]


def test_replacing_days_leaves_the_others_and_empties_a_day_without_rows(session):
    table = filled(session).relation
    change = Replace(table, COLUMNS, sales((FIRST, "7.70"), (FIRST, "7.70")), "dia", [FIRST, THIRD])
    session.commit([change], "SELECT TRUE")
    assert amounts(session, table) == ["2.20", "7.70", "7.70"]


def test_replacing_without_a_day_swaps_the_whole_table(session):
    table = filled(session).relation
    session.commit([Replace(table, COLUMNS, sales((SECOND, "9.00")))], "SELECT TRUE")
    assert amounts(session, table) == ["9.00"]


@pytest.mark.parametrize("guard", ["SELECT FALSE", "SELECT CAST(NULL AS BOOL)"])
def test_a_guard_that_is_not_true_stops_the_commit(session, guard):
    table = filled(session).relation
    with pytest.raises(ConflictError):
        session.commit([Replace(table, COLUMNS, sales((FIRST, "9.00")))], guard)
    assert amounts(session, table) == ["1.10", "2.20", "3.30"]


def test_a_commit_that_fails_halfway_changes_nothing(session):
    table = filled(session).relation
    texts = session.stage_rows(pa.table({"texto": ["doze"]}))
    broken = (
        f"SELECT {literal(FIRST)} AS dia, CAST(texto AS NUMERIC) AS valor FROM {literal(texts)}"
    )
    changes = [Replace(table, COLUMNS, sales((FIRST, "9.00"))), Append(table, COLUMNS, broken)]
    with pytest.raises(BadValueError):
        session.commit(changes, "SELECT TRUE")
    assert amounts(session, table) == ["1.10", "2.20", "3.30"]


def test_replacing_no_day_deletes_nothing(session):
    table = filled(session).relation
    session.commit([Replace(table, COLUMNS, sales((FIRST, "9.00")), "dia", [])], "SELECT TRUE")
    assert amounts(session, table) == ["1.10", "2.20", "3.30", "9.00"]


@pytest.mark.parametrize(("top", "expected"), [(2, [1, 2, 30]), (3, [1, 2, 3])])
def test_ranking_changes_the_staged_rows_that_repeat_a_key(session, top, expected):
    def rank(rows):
        place = "ROW_NUMBER() OVER (PARTITION BY k ORDER BY n)"
        return f"SELECT k, IF({place} > 1, n * 10, n) AS n FROM ({rows}) AS numbers"

    select = f"SELECT LEAST(n, {top}) AS k, n FROM UNNEST([1, 2, 3]) AS n"
    ranked = literal(session.stage_ranked(select, rank, ["k"]))
    assert [row["n"] for row in session.rows(f"SELECT n FROM {ranked} ORDER BY n")] == expected


def test_deferred_queries_each_get_their_own_rows_types_and_order(session):
    table = literal(filled(session).relation)
    ordered = session.defer(f"SELECT dia, -valor AS menos FROM {table} ORDER BY menos", ["menos"])
    empty = session.defer(f"SELECT dia FROM {table} WHERE FALSE")
    blank = session.defer("WITH one AS (SELECT CAST(NULL AS STRING) AS nada) SELECT * FROM one")
    instant = session.defer("SELECT TIMESTAMP '2026-03-01 23:30:00.000001+00' AS instante")
    assert blank.rows == [{"nada": None}]
    later = session.defer("SELECT 1 AS um")
    assert ordered.rows == [
        {"dia": day, "menos": Decimal(amount)}
        for day, amount in [(THIRD, "-3.30"), (SECOND, "-2.20"), (FIRST, "-1.10")]
    ]
    assert (empty.table.column_names, empty.rows) == (["dia"], [])
    assert instant.rows == [{"instante": datetime(2026, 3, 1, 23, 30, 0, 1, UTC)}]
    assert later.rows == [{"um": 1}]


@pytest.mark.parametrize("copies", [0, 1, 5000])
def test_inlined_rows_read_back_as_they_were_however_many(session, copies):
    row = {
        "texto": 'd\'água \\ `x`;\n\t"{}" -- ?',
        "inteiro": -(2**63) + 1,
        "real": 1e-7,
        "valor": Decimal("-12345678901234567890123456789.123456789"),
        "dia": FIRST,
        "instante": datetime(2026, 3, 1, 23, 30, 0, 1, UTC),
        "sim": True,
    }
    rows = [row, dict.fromkeys(row)] * copies
    inlined = session.inline_rows(pa.Table.from_pylist(rows, pa.Table.from_pylist([row]).schema))
    found = session.rows(f"SELECT * FROM {inlined} ORDER BY sim DESC")
    assert found == [row] * copies + [dict.fromkeys(row)] * copies


def test_a_bad_value_is_told_from_a_bad_query(session):
    texts = literal(session.stage_rows(pa.table({"texto": ["doze"]})))
    with pytest.raises(BadValueError):
        session.stage(f"SELECT CAST(texto AS INT64) AS numero FROM {texts}")
    with pytest.raises(LakeError, match="ausente") as caught:
        session.stage(f"SELECT ausente FROM {texts}")
    assert not isinstance(caught.value, BadValueError)


def test_a_new_column_is_added_and_none_is_dropped_or_changed(session):
    schema = filled(session)
    session.ensure_table(replace(schema, types={"DIA": "DATE", "filial": "STRING"}))
    expected = {"dia": "DATE", "valor": "NUMERIC(31, 2)", "filial": "STRING"}
    assert session.columns(schema.relation) == expected
    assert amounts(session, schema.relation) == ["1.10", "2.20", "3.30"]


def test_every_type_reads_back_as_it_was_declared(session):
    declared = [
        "STRING",
        "INT64",
        "FLOAT64",
        "NUMERIC",
        "BOOL",
        "DATE",
        "DATETIME",
        "TIMESTAMP",
        "TIME",
        "BYTES",
        "JSON",
    ]
    declared += ["NUMERIC(31, 2)", "ARRAY<STRING>", "ARRAY<STRUCT<uf STRING, total INT64>>"]
    schema = Schema(new_relation(), {f"c{n}": kind for n, kind in enumerate(declared)})
    session.ensure_table(schema)
    assert list(session.columns(schema.relation).values()) == declared
    assert [session.stored_type(kind) for kind in declared] == declared


def test_values_survive_the_round_trip(session):
    row = {
        "texto": "d'água \\ `x`\n",
        "inteiro": 2**63 - 1,
        "valor": Decimal("12345678901234567890123456789.123456789"),
        "dia": FIRST,
        "hora": time(23, 59, 59, 999999),
        "local": datetime(2026, 3, 1, 23, 30),  # noqa: DTZ001
        "instante": datetime(2026, 3, 1, 23, 30, 0, 1, UTC),
        "sim": True,
    }
    staged = session.stage_rows(pa.Table.from_pylist([row]))
    copy = session.stage(f"SELECT * FROM {literal(staged)}")
    assert session.rows(f"SELECT * FROM {literal(copy)}") == [row]


def test_json_arrays_and_bytes_come_back_as_text_lists_and_bytes(session):
    (row,) = session.rows("""SELECT JSON '{"a":1}' AS objeto, [1, 2] AS lista, b'ab' AS binario""")
    assert row == {"objeto": '{"a":1}', "lista": [1, 2], "binario": b"ab"}


def test_an_empty_result_still_has_its_columns(session):
    empty = session.stage_rows(pa.schema({"dia": pa.date32()}).empty_table())
    batches = list(session.stream(f"SELECT dia FROM {literal(empty)}"))
    assert batches[0].schema.names == ["dia"]
    assert sum(map(len, batches)) == 0


def test_a_query_is_described_and_a_missing_table_has_no_columns(session):
    described = session.describe("SELECT 1 AS um, 'a' AS letra, DATE '2026-03-01' AS dia")
    assert described == {"um": "INT64", "letra": "STRING", "dia": "DATE"}
    assert session.columns(Relation("ausente_dev", "ausente")) is None


def test_parquet_with_null_columns_naive_times_and_several_scales_is_staged(session, tmp_path):
    local = datetime(2026, 3, 1, 23, 30)  # noqa: DTZ001
    paths = []
    for number, (amount, scale) in enumerate([("1.25", 2), ("0.0625", 4)]):
        paths.append(str(tmp_path / f"{number}.parquet"))
        columns = {
            "valor": pa.array([Decimal(amount)], pa.decimal128(12, scale)),
            "vazia": pa.nulls(1),
            "local": pa.array([local], pa.timestamp("ns")),
        }
        pq.write_table(pa.table(columns), paths[-1])
    staged = session.stage_parquet(LocalFileSystem(), paths)
    assert session.rows(f"SELECT * FROM {literal(staged)} ORDER BY valor") == [
        {"valor": Decimal(amount), "vazia": None, "local": local} for amount in ("0.0625", "1.25")
    ]


def test_a_view_follows_its_latest_definition(session):
    table = literal(filled(session).relation)
    view = Schema(new_relation(), {"valor": "NUMERIC"}, "Uma visão.", {"valor": "Em reais."})
    session.ensure_view(view, f"SELECT valor FROM {table} WHERE valor > 3")
    assert amounts(session, view.relation) == ["3.30"]
    session.ensure_view(view, f"SELECT valor FROM {table} WHERE valor < 2")
    assert amounts(session, view.relation) == ["1.10"]
    session.drop(view.relation)
    session.ensure_view(view, f"SELECT valor FROM {table} WHERE valor < 2")
    assert amounts(session, view.relation) == ["1.10"]


def test_a_reader_cannot_write(warehouse):
    with warehouse.writer(OWNER) as writer:
        schema = filled(writer)
    table = literal(schema.relation)
    statements = [
        f"DELETE FROM {table} WHERE TRUE",
        f"DROP TABLE {table}",
        f"SELECT 1; DELETE FROM {table} WHERE TRUE",
        f"/* SELECT */ CREATE OR REPLACE TABLE {table} AS SELECT 1 AS um",
    ]
    with warehouse.reader() as reader:
        for statement in statements:
            with pytest.raises(LakeError, match="query"):
                reader.rows(statement)
        with pytest.raises(LakeError, match=r"only reads|read-only"):
            reader.commit([Replace(schema.relation, COLUMNS, sales((FIRST, "9")))], "SELECT TRUE")
        with pytest.raises(LakeError, match=r"only reads|read-only"):
            reader.ensure_table(replace(schema, relation=new_relation()))
        assert amounts(reader, schema.relation) == ["1.10", "2.20", "3.30"]
