"""Column lineage of plain queries. Each expectation is read off the SQL."""

import pytest

from lavoro_lake.catalog.lineage.tracing import UntraceableError, trace

INPUTS = {"t": ["a", "b", "c"], "u": ["a", "D"]}

# The query; each column's origins; and what decides its rows.
CASES = [
    ("SELECT a + b AS x, 1 AS y FROM t", "x=t.a,t.b y=", ""),
    ("SELECT a FROM t WHERE b > 0", "a=t.a", "t.b"),
    ("SELECT d FROM t JOIN u ON t.b = u.a", "d=u.D", "t.b,u.a"),
    ("SELECT * FROM u JOIN t USING (a)", "a=t.a,u.a d=u.D b=t.b c=t.c", "t.a,u.a"),
    ("SELECT * EXCEPT (a) REPLACE (a AS b) FROM t", "b=t.a c=t.c", ""),
    ("SELECT v.* EXCEPT (a) FROM t, u AS v", "d=u.D", ""),
    ("SELECT b, c FROM t UNION ALL SELECT * FROM u", "b=t.b,u.a c=t.c,u.D", ""),
    ("SELECT b FROM t UNION DISTINCT SELECT d FROM u", "b=t.b,u.D", "t.b,u.D"),
    ("SELECT b FROM t EXCEPT DISTINCT SELECT d FROM u", "b=t.b", "t.b,u.D"),
    ("WITH t AS (SELECT b AS a FROM t WHERE c) SELECT * FROM t", "a=t.b", "t.c"),
    ("WITH unused AS (SELECT 1 FROM u WHERE d) SELECT a FROM t", "a=t.a", ""),
    ("SELECT a, SUM(b) AS s, COUNT(*) AS n FROM t GROUP BY 1", "a=t.a s=t.b n=", "t.a"),
    ("SELECT a AS k, SUM(b) AS s FROM t GROUP BY k HAVING s > 0", "k=t.a s=t.b", "t.a,t.b"),
    ("SELECT a, SUM(b) AS s FROM t GROUP BY ALL", "a=t.a s=t.b", "t.a"),
    ("SELECT DISTINCT a FROM t ORDER BY b", "a=t.a", "t.a"),
    ("SELECT a FROM t ORDER BY b LIMIT 1", "a=t.a", "t.b"),
    ("SELECT SUM(a) OVER (PARTITION BY b ORDER BY c) AS s FROM t", "s=t.a,t.b,t.c", ""),
    ("SELECT SUM(a) OVER w AS s FROM t WINDOW w AS (ORDER BY c)", "s=t.a,t.c", ""),
    ("SELECT a FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY c) = 1", "a=t.a", "t.c"),
    ("SELECT (SELECT MAX(d) FROM u WHERE a = b) AS m, c FROM t", "m=t.b,u.D,u.a c=t.c", ""),
    ("SELECT ARRAY(SELECT d FROM u ORDER BY a) AS l FROM t", "l=u.D,u.a", ""),
    ("SELECT c FROM t WHERE EXISTS (SELECT * FROM u WHERE u.a = t.b)", "c=t.c", "t.b,u.a"),
    ("SELECT c FROM t WHERE b IN (SELECT d FROM u)", "c=t.c", "t.b,u.D"),
    ("SELECT e, n FROM t, UNNEST(b) AS e WITH OFFSET AS n", "e=t.b n=t.b", "t.b"),
    ("SELECT e.price AS p, price AS q FROM t, UNNEST(b) AS e", "p=t.b q=", "t.b"),
    ("SELECT b.field AS f, t.c.field AS g FROM t", "f=t.b g=t.c", ""),
    ("SELECT DATE_DIFF(a, b, DAY) AS n FROM t", "n=t.a,t.b", ""),
    ("SELECT TO_JSON_STRING(v) AS j FROM u AS v", "j=u.D,u.a", ""),
    (
        "WITH RECURSIVE r AS (SELECT a AS x, b AS y, c AS z FROM t "
        "UNION ALL SELECT y, z, z FROM r) SELECT x FROM r",
        "x=t.a,t.b,t.c",
        "",
    ),
]


def spelled(origins):
    return ",".join(sorted(map(".".join, origins)))


@pytest.mark.parametrize(("sql", "columns", "rows"), CASES)
def test_each_column_is_followed_to_its_origins(sql, columns, rows):
    found = trace(sql, INPUTS)

    assert " ".join(f"{name}={spelled(origins)}" for name, origins in found.columns) == columns
    assert spelled(found.rows) == rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT FROM WHERE (",
        "SELECT b.* FROM t",
        "SELECT * FROM gold_operacoes.elsewhere",
        "SELECT * FROM t PIVOT (SUM(a) FOR b IN ('x'))",
    ],
)
def test_what_cannot_be_followed_is_said_and_not_guessed(sql):
    with pytest.raises(UntraceableError):
        trace(sql, INPUTS)
