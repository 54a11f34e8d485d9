"""The oracle itself: values pass through it unchanged, and it reads a script to the end."""

import datetime as dt
from decimal import Decimal

import pytest

from lavoro_lake_tests.zetasql_oracle import ZetaSqlError, analyze, execute

TABLES = {"gold.vendas": ({"valor": "NUMERIC(31, 2)"}, [])}


def test_rows_of_every_type_come_back_as_they_went_in():
    instant = dt.datetime(2026, 1, 2, 3, 4, 5, 6, tzinfo=dt.UTC)
    samples = {
        "a": ("NUMERIC", Decimal("-99999999999999999999999999999.999999999")),
        "b": ("TIMESTAMP", instant),
        "c": ("DATETIME", instant.replace(tzinfo=None)),
        "d": ("TIME", instant.time()),
        "e": ("ARRAY<STRUCT<dia DATE, pago BOOL>>", [{"dia": instant.date(), "pago": False}]),
        "f": ("STRING", "AÇÃO"),
    }
    columns = {name: of for name, (of, _) in samples.items()}
    row = {name: value for name, (_, value) in samples.items()}

    rows = execute("SELECT * FROM d.t ORDER BY f DESC", {"d.t": (columns, [row, {}])})

    assert rows == [row, dict.fromkeys(columns)]


def test_a_fault_in_the_last_statement_of_a_script_is_found():
    script = """
        CREATE TEMP TABLE novas AS SELECT NUMERIC '1' AS valor;
        BEGIN TRANSACTION;
        MERGE `gold.vendas` USING novas ON FALSE
          WHEN NOT MATCHED THEN INSERT (valor) VALUES (novas.valor);
        COMMIT TRANSACTION;
    """
    analyze(script, TABLES)

    with pytest.raises(ZetaSqlError, match="Unrecognized name: valr"):
        analyze(script + "DELETE FROM gold.vendas WHERE valr > 0", TABLES)


def test_precision_is_allowed_in_a_column_but_not_in_a_cast():
    analyze("CREATE TABLE gold.metas (valor NUMERIC(31, 2))")

    with pytest.raises(ZetaSqlError, match="Parameterized types"):
        analyze("SELECT CAST(1 AS NUMERIC(31, 2))")
