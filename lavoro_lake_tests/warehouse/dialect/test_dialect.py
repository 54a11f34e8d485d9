"""What the translation accepts, refuses and warns about, and how it names and stores things."""

import re
from decimal import Decimal

import duckdb
import pytest

from lavoro_lake.warehouse.dialect import (
    DialectError,
    bigquery_type,
    duckdb_type,
    prepare,
    translate,
)

ITEMS = {"D2_TOTAL": "NUMERIC(31, 2)", "DocEntry": "INT64", "D_E_L_E_T_": "STRING"}


def columns_of(dataset, table):
    return ITEMS if (dataset, table) == ("bronze", "itens") else None


@pytest.fixture
def lake(tmp_path):
    with duckdb.connect(tmp_path / "lake.duckdb") as connection:
        prepare(connection)
        connection.execute(
            "CREATE SCHEMA bronze; CREATE TABLE bronze.itens AS"
            " SELECT 2.01::DECIMAL(31,2) AS D2_TOTAL, 2::BIGINT AS DocEntry, ' ' AS D_E_L_E_T_"
        )
        yield connection


@pytest.mark.parametrize("table", ["bronze.itens", "`bronze.itens`", "`bronze`.`itens`"])
def test_results_keep_the_spelling_that_the_query_or_table_gave_them(lake, table):
    sql = f"SELECT d2_total, 1, * EXCEPT (d2_TOTAL), 2, docentry AS Doc FROM {table}"

    result = lake.execute(translate(sql, columns_of).sql)

    names = [column[0] for column in result.description]
    assert names == ["d2_total", "f0_", "DocEntry", "D_E_L_E_T_", "f1_", "Doc"]


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("DELETE FROM bronze.itens WHERE TRUE", "DELETE"),
        ("CREATE TABLE bronze.x AS SELECT 1", "CREATE"),
        ("WITH a AS (SELECT 1) INSERT INTO bronze.itens SELECT * FROM a", "only a query"),
        ("SELECT 1 INTO bronze.x", "INTO"),
        ("SELECT 1; SELECT 2", "2 statements"),
        ("-- nothing", "0 statements"),
        ("SELECT * FROM read_csv('pedidos.csv')", "read_csv"),
        ("SELECT * FROM 'pedidos.csv'", "pedidos.csv"),
        ("SELECT * FROM itens", "dataset.table"),
        ("SELECT * FROM bronze.notas", "bronze.notas"),
        ("SELECT d2_totl FROM bronze.itens", "Did you mean D2_TOTAL?"),
        ("SELECT DocEntry FROM bronze.itens a, bronze.itens b", "ambiguous"),
        ("SELECT FROM WHERE", "Syntax error"),
        ("SELECT 'open", "Syntax error"),
        ("SELECT current_setting('threads')", "CURRENT_SETTING"),
        ("SELECT ST_DISTANCE(ST_GEOGPOINT(0, 0), ST_GEOGPOINT(1, 1))", "ST_DISTANCE"),
        ("SELECT * FROM bronze.itens TABLESAMPLE SYSTEM (1 PERCENT)", "TABLESAMPLE"),
        ("SELECT 1 | 2 & 3", "parentheses"),
        ("SELECT 1 FROM bronze.itens WHERE DocEntry = '2'", "INT64, STRING"),
        ("SELECT " + "(" * 2000 + "1" + ")" * 2000, "nested too deeply"),
    ],
    ids=lambda given: given[:40],
)
def test_a_refusal_names_what_is_wrong(sql, named):
    with pytest.raises(DialectError, match="(?i)" + re.escape(named)):
        translate(sql, columns_of)


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("SIN(1)", "SIN"),
        ("SQRT(D2_TOTAL)", "SQRT"),
        ("CAST(D2_TOTAL AS BIGNUMERIC)", "BIGNUMERIC"),
        ("D2_TOTAL * @rate", "@rate"),
    ],
)
def test_an_answer_that_may_differ_is_warned_about_by_name(expression, named):
    (warning,) = translate(f"SELECT {expression} FROM bronze.itens", columns_of).warnings

    assert named in warning


def test_a_parameter_in_a_cast_or_a_comparison_needs_no_warning(lake):
    sql = "SELECT D2_TOTAL * CAST(@rate AS NUMERIC) FROM bronze.itens WHERE DocEntry = @entry"

    translation = translate(sql, columns_of)

    assert translation.warnings == ()
    given = {"rate": Decimal("0.5"), "entry": 2}
    assert lake.execute(translation.sql, given).fetchall() == [(Decimal("1.005"),)]


def test_a_stored_view_gives_the_same_answer_to_a_reader_with_other_settings(lake, tmp_path):
    sql = """
        SELECT ROUND(D2_TOTAL / DocEntry, 2), UPPER(TRIM(D_E_L_E_T_ || 'ß\\t')),
          CAST(DATE(TIMESTAMP '2026-01-02 01:00:00') AS STRING)
        FROM bronze.itens"""
    lake.execute(f"CREATE VIEW bronze.v AS {translate(sql, columns_of).sql}")
    lake.close()

    with duckdb.connect(tmp_path / "lake.duckdb", read_only=True) as reader:
        prepare(reader)
        reader.execute("SET TimeZone = 'America/Sao_Paulo'; RESET ieee_floating_point_ops")
        assert reader.execute("FROM bronze.v").fetchall() == [(Decimal("1.01"), "SS", "2026-01-02")]


def test_nesting_makes_the_sql_grow_in_proportion_and_no_faster():
    def size(depth):
        nested = "D2_TOTAL"
        for _ in range(depth):
            nested = f"GREATEST(ROUND(SAFE_DIVIDE({nested} * D2_TOTAL, 3), 2), 0)"
        return len(translate(f"SELECT {nested} FROM bronze.itens", columns_of).sql)

    assert size(8) < 2.2 * size(4)


@pytest.mark.parametrize(
    "declared",
    [
        *("STRING", "INT64", "FLOAT64", "NUMERIC", "BOOL", "BYTES", "JSON"),
        *("DATE", "TIMESTAMP", "DATETIME", "TIME"),
        "NUMERIC(31, 2)",
        "ARRAY<STRING>",
        "STRUCT<rua STRING, visitas ARRAY<STRUCT<em TIMESTAMP, valor NUMERIC>>>",
    ],
)
def test_a_declared_type_reads_back_from_duckdbs_catalog(lake, declared):
    lake.execute(f"CREATE TABLE typed (c {duckdb_type(declared)})")

    query = "SELECT data_type FROM information_schema.columns WHERE table_name = 'typed'"
    [(stored,)] = lake.execute(query).fetchall()

    assert bigquery_type(stored) == declared


@pytest.mark.parametrize("declared", ["NUMERIC(38, 2)", "MONEY", "ARRAY", "not a type"])
def test_a_type_that_bigquery_lacks_is_refused(declared):
    with pytest.raises(DialectError, match=re.escape(declared)):
        duckdb_type(declared)


def test_geography_is_stored_as_well_known_text(lake):
    sql = "SELECT ST_ASTEXT(ST_GEOGFROMTEXT('point ( -46.63  -23.55 )'))"

    assert duckdb_type("GEOGRAPHY") == "VARCHAR"
    assert lake.execute(translate(sql, columns_of).sql).fetchall() == [("POINT(-46.63 -23.55)",)]
