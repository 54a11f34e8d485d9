"""Conditions for Oracle, run on a SQLite in which every empty text is NULL."""

import re
import sqlite3

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import oracle, sqlite

from lavoro_lake.sources.database import layout
from lavoro_lake.sources.database.oracle import with_empty_texts
from lavoro_lake.tables.protheus.system import is_live, is_zero

COLUMNS = {"id": sa.INTEGER(), "D_E_L_E_T_": sa.CHAR(1), "serie": sa.CHAR(3), "taxa": sa.NUMERIC()}
ROWS = [(1, "", "", 0), (2, " ", "   ", None), (3, "*", "A  ", 5.25), (4, "A", "19", 0.0)]


def selected(condition_of):
    found = ({"name": name, "type": kind, "nullable": True} for name, kind in COLUMNS.items())
    table = sa.Table("t", sa.MetaData(), *(layout._column(oracle.dialect(), c) for c in found))
    row = dict(zip(COLUMNS, table.alias("item").c, strict=True))
    statement = sa.select(row["id"]).where(with_empty_texts(condition_of(row)), row["id"] != 9)
    assert str(statement.compile(dialect=oracle.dialect()))
    sql = str(statement.compile(dialect=sqlite.dialect(), compile_kwargs={"literal_binds": True}))
    database = sqlite3.connect(":memory:")
    database.create_function("rtrim", 1, lambda text: (text or "").rstrip() or None)
    database.create_function("replace", 3, lambda x, a, b: (x or "").replace(a, b or "") or None)
    database.execute(f"CREATE TABLE t ({', '.join(COLUMNS)})")
    stored = [[None if cell == "" else cell for cell in each] for each in ROWS]
    # The last row is there to show a rewritten condition that lacks its parentheses.
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", [*stored, (9, None, None, 0)])
    return [number for (number,) in database.execute(re.sub("''", "NULL", sql))]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (lambda row: is_live(row, None)[0], [1, 2, 4]),
        (lambda row: is_zero(row["taxa"]), [1, 4]),
        (lambda row: row["serie"] == "", [1]),
        (lambda row: row["serie"] == "19", [4]),
        (lambda row: sa.func.rtrim(row["serie"]) != "", [3, 4]),
        (lambda row: row["D_E_L_E_T_"].in_(["", " "]), [1, 2]),
        (lambda row: row["D_E_L_E_T_"].not_in(["", " "]), [3, 4]),
        (lambda row: row["D_E_L_E_T_"].not_in(["A", " "]), [1, 3]),
        (lambda row: row["serie"].not_like("_9%"), [1, 2, 3]),
        (lambda row: ~sa.cast(row["taxa"], sa.String(40)).like("5%"), [1, 4]),
        (lambda row: (row["serie"] != "19") & (row["id"] > 1), [2, 3]),
        (lambda row: ~row["serie"].startswith("1"), [1, 2, 3]),
        (lambda row: ~row["serie"].contains("A"), [1, 2, 4]),
        (lambda row: row["serie"].not_ilike("a%"), [1, 2, 4]),
        (lambda row: row["serie"].like("%"), [1, 2, 3, 4]),
        (lambda row: row["serie"] > "", [2, 3, 4]),
        (lambda row: row["serie"] < "", []),
        (lambda row: row["serie"] < "2", [1, 2, 4]),
        (lambda row: row["serie"].between("", "2"), [1, 2, 4]),
        (lambda row: ~row["serie"].between("1", "2"), [1, 2, 3]),
        (lambda row: row["taxa"].between(0, 1), [1, 4]),
        (lambda row: row["serie"].in_([""]), [1]),
        (lambda row: row["serie"].not_in([""]), [2, 3, 4]),
        (lambda row: ~((row["serie"] == "19") | (row["D_E_L_E_T_"] == "*")), [1, 2]),
        (lambda row: ~(row["serie"].in_(["19"]) & (row["id"] > 0)), [1, 2, 3]),
        (lambda row: layout.equal(row["D_E_L_E_T_"], row["serie"]), [2]),
    ],
)
def test_a_condition_keeps_the_rows_whose_text_is_empty(condition, expected):
    assert selected(condition) == expected
