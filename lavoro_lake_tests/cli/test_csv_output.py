"""In a CSV, text is never a formula and a number stays a number."""

import csv
import io
from decimal import Decimal

import pytest

from lavoro_lake.cli.output import Format, write_rows


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+55 11 5555", "'+55 11 5555"),
        ("-2+3", "'-2+3"),
        ("-5\n+A1", "'-5\n+A1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("  =A1", "'  =A1"),
        ("\t=A1", "'\t=A1"),
        ("\r=A1", "'\r=A1"),
        ("a\r=A1", "a\r=A1"),  # In quotes, so it starts no row.
        ("a;=A1;-5;b", "a;'=A1;-5;b"),
        (b"\xfb\xff", "'+/8="),
        ("a = b; c - d", "a = b; c - d"),
        ("-1.234,50", "-1.234,50"),
        ("-12.50", "-12.50"),
        (-5, "-5"),
        (Decimal("-0.500000000"), "-0.50"),
        (-1e-07, "-1e-07"),
        (float("-inf"), "-inf"),
    ],
)
def test_only_what_would_be_a_formula_gets_an_apostrophe(capsys, value, cell):
    write_rows(["a", "b"], [[value, None]], Format.CSV)
    written = io.StringIO(capsys.readouterr().out, newline="")
    assert list(csv.reader(written)) == [["a", "b"], [cell, ""]]


def test_a_querys_headings_stay_text_too_and_json_is_unchanged(lake):
    query = "SELECT '=1+1' AS `=A1`, -5 AS n"
    assert lake.call("sql", query, "--format", "csv").stdout == "'=A1,n\n'=1+1,-5\n"
    assert '"=A1": "=1+1"' in lake.call("sql", query, "--format", "json").stdout
