"""The same query on DuckDB and on ZetaSQL gives the same values, of the same types."""

import csv
import datetime as dt
import itertools
import json
import math
import random
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from lavoro_lake.warehouse.dialect import DialectError, duckdb_type, prepare, translate
from lavoro_lake_tests import zetasql_oracle

with (Path(__file__).parents[2] / "cases" / "dialect.csv").open(encoding="utf-8") as file:
    CASES = list(csv.DictReader(file))


def words(text):
    return text.split("|")


# An expression runs on every combination of the samples that it names, and of NULL.
SAMPLES = {
    "money": (
        "NUMERIC",
        words("0|2.01|0.000000005|-2.5|-123456789.123456789|7000000000000000.005"),
    ),
    "rate": ("NUMERIC", words("2|-3|0.5|0.000000007|1234567.891")),
    "whole": ("INT64", words("0|1|-2|5|13")),
    "measure": ("FLOAT64", words("0|-2.5|2.675|0.0009765625|1e15|7475581313.763142|1e-7")),
    "odd": ("FLOAT64", words("0|1.5|nan|inf")),
    "other": ("FLOAT64", words("0|1.5|nan|-inf")),
    "label": ("STRING", words('|  | a b |Ação\t|\n x\u00a0\t |straße \ufb01|a,b,,c|"q" \\ %_\x1f')),
    "piece": ("STRING", words("|a|,")),
    "figure": (
        "STRING",
        words("| 1 |-0|1.|.5|1e3|1_0|1,5|-0x1F|0b1|1e29|TRUE|t|-inf|1.0000000005"),
    ),
    "stamp": (
        "STRING",
        words(
            "2025-1-5| 2025-01-15|0000-01-01|2025-02-30|2025-01-15 10:00|2025-01-15T1:2:3.5|"
            "2025-01-15 23:59:60|2025-01-15 10:00:00-03:30|2025-01-15 10:00:00 America/Manaus|"
            "1:2:3|24:00:00|20250115|2025115|202501|00000000|5/1/25|15 jan 2025|093000|epoch"
        ),
    ),
    "d": ("DATE", words("2024-02-29|2025-01-05|2023-12-31|2021-01-03|1969-12-31|2025-03-31")),
    "e": ("DATE", words("2025-01-04|2024-12-30")),
    # Clocks in São Paulo went back on 2018-02-18, and forward on 2018-11-04.
    "instant": (
        "TIMESTAMP",
        words("2018-02-18 02:30:00|2018-11-04 12:00:00.5|1969-12-31 23:59:59.9"),
    ),
    "clock": ("DATETIME", words("2025-01-31 01:02:03.5|2018-02-17 23:30:00|2018-11-04 00:30:00")),
}
SAO_PAULO = "'America/Sao_Paulo'"
DATE_PARTS = "DAY|WEEK|WEEK(MONDAY)|ISOWEEK|MONTH|QUARTER|YEAR|ISOYEAR"
# <a|b> stands for one expression with a and another with b.
EXPRESSIONS = [
    "money <*|/|+|-|=> rate",
    "<MOD|DIV|SAFE_DIVIDE|GREATEST|LEAST|NULLIF|COALESCE>(ROUND(money, 2), rate)",
    "money * <whole|0.175|-1.5|(1 + 0.5)|IF(whole = 1, 1, -1)|IF(whole = 1, 1.5, 1)>",
    "<ROUND|TRUNC|CEIL|FLOOR|ABS|SIGN|-|TO_JSON_STRING>(money)",
    "<ROUND|TRUNC>(money, whole)",
    "ROUND(money, <2|-2|12|8, 'ROUND_HALF_EVEN'>)",
    "ROUND(measure, <0|2|8|-1>)",
    "CASE whole WHEN 0 THEN whole WHEN 1 THEN ROUND(money, 2) ELSE <0.125|money|1e0 + 1> END",
    "CAST(money AS <STRING|INT64|FLOAT64>)",
    "SAFE_CAST(<measure|odd> AS NUMERIC)",
    "CAST(measure AS <STRING|INT64>)",
    "SAFE_CAST(figure AS <INT64|NUMERIC|FLOAT64|BOOL>)",
    "SAFE_CAST(stamp AS <DATE|TIME|DATETIME|TIMESTAMP>)",
    "CAST(<instant|clock|d|TIME(clock)> AS STRING)",
    "odd <=|!=|IS DISTINCT FROM> other",
    "odd > other OR odd <= 1 OR odd BETWEEN other AND 2",
    "<GREATEST|LEAST|NULLIF|SAFE_DIVIDE|IEEE_DIVIDE>(odd, other)",
    "whole <IN (1, NULL)|NOT IN UNNEST(GENERATE_ARRAY(1, 3))|IN (SELECT NUMERIC '5')>",
    "(whole, piece) = (1, 'a')",
    "<TRIM|LTRIM|RTRIM|UPPER|LOWER|INITCAP|LENGTH|REVERSE|SAFE.ASCII|MD5|TO_JSON_STRING>(label)",
    "<TRIM|SPLIT|STRPOS|STARTS_WITH|ENDS_WITH|CONCAT|REGEXP_CONTAINS>(label, piece)",
    "SAFE.<LEFT|RIGHT|REPEAT|LPAD|RPAD|SUBSTR>(label, whole)",
    "SAFE.<LPAD(label, whole, piece)|SUBSTR(label, -9, whole)>",
    "REGEXP_EXTRACT(label, <'a*'|'(x)?a'|r'[(]?(\\w+)'>)",
    "REGEXP_REPLACE(NORMALIZE(label, NFD), r'\\pM', '')",
    "SPLIT(label)[<SAFE_OFFSET|SAFE_ORDINAL>(whole)]",
    "ARRAY_TO_STRING(<[label, piece], '-'|[label, piece], '-', '?'|SPLIT(label), piece>)",
    "FORMAT(<'%05d%%', whole|'%.2f', money|'%.3f', measure|'%-5s', label>)",
    "TO_JSON_STRING(STRUCT(d, [money] AS amounts, STRUCT(instant) AS nested))",
    f"EXTRACT(<{DATE_PARTS}|DAYOFWEEK|DAYOFYEAR> FROM d)",
    f"DATE_TRUNC(d, <{DATE_PARTS}>)",
    f"DATE_DIFF(d, e, <{DATE_PARTS}>)",
    "LAST_DAY(d, <WEEK|MONTH|QUARTER|YEAR>)",
    "DATE_SUB(d, INTERVAL whole <DAY|WEEK|MONTH|QUARTER|YEAR>)",
    "d + <whole|INTERVAL 1 MONTH>",
    "GENERATE_DATE_ARRAY(e, e + whole)",
    "DATETIME_DIFF(clock, d, <DAY|HOUR|MONTH>)",
    f"TIMESTAMP_TRUNC(instant, <HOUR|DAY|MONTH>, {SAO_PAULO})",
    f"TIMESTAMP(clock, <{SAO_PAULO}|'-03:30'|CONCAT('+', '5')>)",
    f"<DATE|DATETIME|TIME>(instant, {SAO_PAULO})",
    "UNIX_<SECONDS|MILLIS|MICROS>(instant)",
    "SAFE.<DATE|TIME>(whole, whole, 30)",
    "FORMAT_DATE('<%F|%a %B %j %u %U %V %G %y %e %Q %%>', d)",
    f"FORMAT_TIMESTAMP('<%FT%T%Ez|%I%p %E3S %E*S>', instant, {SAO_PAULO})",
    "SAFE.PARSE_DATE('<%Y%m%d|%Y-%m-%d|%d/%m/%y|%Y%m|%d %b %Y>', stamp)",
    f"SAFE.PARSE_TIMESTAMP('%Y-%m-%d<T%H:%M:%E*S| %T| %T%Ez>', stamp, {SAO_PAULO})",
    "SAFE.PARSE_TIME('%H%M%S', stamp)",
]
AMOUNTS = "UNNEST([NUMERIC '1.005', NULL, 2, 2, -0.3]) AS n WITH OFFSET AS i"
QUERIES = {
    "aggregates": f"""
        SELECT SUM(n), AVG(n), AVG(DISTINCT n), SUM(n * n) / SUM(i), AVG(i), SUM(i),
          COUNTIF(n > 1), ANY_VALUE(i HAVING MIN n), ARRAY_AGG(n IGNORE NULLS ORDER BY n LIMIT 2),
          STRING_AGG(DISTINCT CAST(n AS STRING), ';' ORDER BY CAST(n AS STRING) DESC)
        FROM {AMOUNTS}""",
    "aggregates of no rows": f"""
        SELECT SUM(n), AVG(n), COUNTIF(n > 1), ARRAY_AGG(n) FROM {AMOUNTS} WHERE FALSE""",
    "windows": f"""
        SELECT AVG(n) OVER w, LAG(n, 1, 0.5) OVER w, n / SUM(n) OVER (), RANK() OVER (ORDER BY n),
          LAST_VALUE(n IGNORE NULLS) OVER (w ROWS UNBOUNDED PRECEDING)
        FROM {AMOUNTS} WINDOW w AS (ORDER BY i) ORDER BY i""",
    "an alias hides a column in QUALIFY": f"""
        SELECT -i AS i FROM {AMOUNTS} QUALIFY ROW_NUMBER() OVER (ORDER BY i) = 1""",
    "casts that can fail, as keys": """
        SELECT CAST(s AS INT64) AS k, UPPER(TRIM(s)) AS u, 'x', COUNT(*) AS c
        FROM UNNEST(['1', '1', ' 2']) AS s GROUP BY 1, u, 3 HAVING c > 0
        QUALIFY ROW_NUMBER() OVER (ORDER BY k DESC) = 1""",
    "NULL and NaN sort first": """
        SELECT f, MIN(f) OVER () FROM UNNEST([1.5, CAST('nan' AS FLOAT64), NULL, -1]) AS f
        ORDER BY f""",
    "a union keeps every decimal": """
        WITH a AS (SELECT 1 AS Id, NUMERIC '1.5' AS v UNION ALL SELECT 2, 0.123456789
                   UNION ALL SELECT NULL, NULL),
          b AS (SELECT 2 AS Id, 'x' AS w UNION ALL BY NAME SELECT 'y' AS w, 3 AS Id)
        SELECT * EXCEPT (w) REPLACE (v / 3 AS v), b.w FROM a FULL JOIN b USING (Id) ORDER BY 1""",
    "arrays of structs": """
        SELECT t.k, e.a, b, o FROM (
          SELECT 1 AS k, [STRUCT(1 AS a, DATE '2020-01-01' AS b), (2, '2020-01-02')] AS l
          UNION ALL SELECT 2, []) AS t
        LEFT JOIN UNNEST(t.l) AS e WITH OFFSET AS o ORDER BY 1, 2""",
    "a check digit in a correlated subquery": """
        SELECT (SELECT MOD(SUM((ASCII(SUBSTR(s, p, 1)) - 48) * (MOD(12 - p, 8) + 2)), 11)
                FROM UNNEST(GENERATE_ARRAY(1, 12)) AS p)
        FROM UNNEST(['12ABC34501DE35', '', NULL]) AS s ORDER BY s""",
    "compound interest by recursion": """
        WITH RECURSIVE r AS (
          SELECT 1 AS i, NUMERIC '100' AS v UNION ALL SELECT i + 1, v * 1.015 FROM r WHERE i < 6)
        SELECT * FROM r ORDER BY i""",
}


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect() as opened:
        prepare(opened)
        yield opened


def comparable(value):
    """With its type, since Python holds 1, 1.0 and Decimal(1) equal, and NaN unequal to itself."""
    if isinstance(value, dict):
        return [(name, comparable(member)) for name, member in value.items()]
    if isinstance(value, list):
        return [comparable(item) for item in value]
    is_nan = isinstance(value, float) and math.isnan(value)
    return type(value).__name__, "nan" if is_nan else value


def on_duckdb(connection, sql, columns=None):
    result = connection.execute(translate(sql, lambda *_: columns).sql)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def assert_same(connection, sql):
    assert comparable(on_duckdb(connection, sql)) == comparable(zetasql_oracle.execute(sql))


def as_in_the_cases(value):
    if isinstance(value, list):
        return f"[{', '.join(map(as_in_the_cases, value))}]"
    if isinstance(value, Decimal):
        return f"NUMERIC {value.normalize():f}"
    if isinstance(value, dt.datetime):
        return f"{'TIMESTAMP' if value.tzinfo else 'DATETIME'} {value.replace(tzinfo=None)}"
    if isinstance(value, float | dt.date | dt.time):
        return f"{type(value).__name__.upper()} {value}"
    return "NULL" if value is None else repr(value)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["query"][7:70])
def test_each_recorded_case_gets_bigquerys_answer_or_fails_as_it_does(connection, case):
    if "FARM_FINGERPRINT" in case["query"]:
        with pytest.raises(DialectError, match="FARM_FINGERPRINT"):
            on_duckdb(connection, case["query"])
    elif case["bigquery"].startswith("ERROR: [OUT_OF_RANGE]"):
        # A bad value. Any other error from DuckDB would mean that the translation is not valid SQL.
        with pytest.raises((duckdb.ConversionException, duckdb.InvalidInputException)):
            on_duckdb(connection, case["query"])
    elif case["bigquery"].startswith("ERROR"):
        with pytest.raises(DialectError):
            on_duckdb(connection, case["query"])
    else:
        rows = on_duckdb(connection, case["query"])
        assert " | ".join(as_in_the_cases(row["r"]) for row in rows) == case["bigquery"]


@pytest.mark.parametrize("pattern", EXPRESSIONS)
def test_expressions_agree_with_zetasql_on_awkward_values(connection, pattern):
    choice = re.search(r"<([^<>]*\|[^<>]*)>", pattern)
    variants = [pattern.replace(choice[0], x) for x in words(choice[1])] if choice else [pattern]
    named = [name for name in SAMPLES if re.search(rf"(?<!%)\b{name}\b", pattern)]
    sources = []
    for name in named:
        of, samples = SAMPLES[name]
        items = ", ".join(f"CAST({json.dumps(sample)} AS {of})" for sample in samples)
        sources.append(f"UNNEST([{items}, NULL]) AS {name} WITH OFFSET AS {name}_at")
    order = ", ".join(f"{name}_at" for name in named)

    assert_same(
        connection,
        f"SELECT {', '.join(named + variants)} FROM {', '.join(sources)} ORDER BY {order}",
    )


@pytest.mark.parametrize("name", QUERIES)
def test_whole_queries_agree_with_zetasql(connection, name):
    assert_same(connection, QUERIES[name])


def test_money_is_exact_from_billionths_to_quadrillions(connection):
    chance = random.Random(7)

    def amount(decimals, digits):
        units = chance.randrange(10 ** (decimals + digits)) // 5 * 5  # Many end in a half.
        return Decimal(units * chance.choice([1, -1])).scaleb(-decimals)

    columns = {"k": "INT64", "a": "NUMERIC", "b": "NUMERIC", "cents": "NUMERIC(31, 2)"}
    sizes = itertools.product((0, 3, 9), (1, 5, 9, 17), (1, 9), (1, 5, 10), range(8))
    rows = [
        {"k": k, "a": amount(*size[:2]), "b": amount(*size[2:4]), "cents": amount(2, size[1])}
        for k, size in enumerate(sizes)
    ]
    definitions = ", ".join(f"{name} {duckdb_type(of)}" for name, of in columns.items())
    connection.execute(f"CREATE SCHEMA d; CREATE TABLE d.t ({definitions})")
    connection.executemany("INSERT INTO d.t VALUES (?, ?, ?, ?)", [[*r.values()] for r in rows])
    sql = """
        SELECT a * b, cents * b, SAFE_DIVIDE(a, b), SAFE_DIVIDE(cents, k), a / 2, ROUND(a, 2),
          ROUND(a * b / 100, 2), COALESCE(cents, a) + b, AVG(a) OVER (ORDER BY k ROWS 3 PRECEDING),
          CAST(a AS FLOAT64), CAST(CAST(a AS FLOAT64) / 7 AS NUMERIC), CAST(a AS STRING)
        FROM d.t ORDER BY k"""

    expected = zetasql_oracle.execute(sql, {"d.t": (columns, rows)})

    assert comparable(on_duckdb(connection, sql, columns)) == comparable(expected)
