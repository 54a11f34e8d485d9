from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files import text
from lavoro_lake_tests.sources.files.test_file_csv import load, typed
from lavoro_lake_tests.sources.files.test_file_kinds import parquet

FLAGGED = "V_ILEGIVEL"


def read(folder, type, cells, name="a.csv", **settings):
    content = "n;v\n" + "".join(f"{number};{cell}\n" for number, cell in enumerate(cells))
    table = load(folder, content, {"n": "STRING", "v": type}, name, format=FileFormat(**settings))
    return [anomaly or value for value, anomaly in typed(table, ["v"])]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,56", "1.234", "7"], ["1234.56", "1234", "7"]),
        (["1,234.56", "1,234", "7"], ["1234.56", "1234", "7"]),
        (["R$ 12,90", "R$\xa01.000,00", "-R$ 1,50", "R$ -2,50"], ["12.9", "1000", "-1.5", "-2.5"]),
        (["123,45-", "(1,50)", "\N{MINUS SIGN}2,5", "+3"], ["-123.45", "-1.5", "-2.5", "3"]),
        (["1 234,5", " 2,5 ", ",5"], ["1234.5", "2.5", "0.5"]),
        (["1.234.567", "1.234"], ["1234567", "1234"]),
        (["0.125", "1.234"], ["0.125", "1.234"]),
        (["1234,567", "1,234"], ["1234.567", "1.234"]),
        (["1,29E+01", "5e-1"], ["12.9", "0.5"]),
        ([" R$ 1.000,00 ", " R$ -   ", " - ", "R$-", "\N{EN DASH}"], ["1000", "0", "0", "0", "0"]),
        (["1.200"] * 50 + ["12,5"], ["1200"] * 50 + ["12.5"]),
        (["5,899"] * 9 + ["5,9"], ["5.899"] * 9 + ["5.9"]),
        (["12,50", "13,00", "1,200"], ["12.5", "13", "1.2"]),
        (["701712689266,33"], ["701712689266.33"]),
    ],
)
def test_amounts_are_read_in_the_columns_own_spelling(tmp_path, cells, expected):
    assert read(tmp_path, "NUMERIC", cells) == [Decimal(value) for value in expected]


@pytest.mark.parametrize(
    "cell",
    ["12.90", "0.125", "1.23,4", "n/d", "NaN", "#N/D", "10%", "US$ 5", "-1-", "(5", "1,23457E+13"],
)
def test_an_amount_in_another_spelling_is_flagged(tmp_path, cell):
    readings = read(tmp_path, "NUMERIC", ["1,5", "2,5", "3,5", "", cell])
    assert readings == [Decimal("1.5"), Decimal("2.5"), Decimal("3.5"), None, FLAGGED]


def test_a_count_may_be_written_with_decimals_or_an_exponent_but_must_be_whole(tmp_path):
    cells = ["3,00", "1.200", "1,2e+03", "3e0", "3,5"]
    assert read(tmp_path, "INT64", cells) == [3, 1200, 1200, 3, FLAGGED]


def test_a_lone_ambiguous_amount_asks_for_the_decimal_setting(tmp_path):
    with pytest.raises(SourceError, match=r"a\.csv: column v has '1\.234' on line 3.*`decimal"):
        read(tmp_path, "NUMERIC", ["7", "1.234"])
    assert read(tmp_path, "NUMERIC", ["1.234"], decimal=",") == [1234]
    assert read(tmp_path, "NUMERIC", ["1.234"], decimal=".") == [Decimal("1.234")]


@pytest.mark.parametrize("cells", [["1,5", "2.5"], ["1,5", "2,5", "3.5", "1.234"]])
def test_a_column_torn_between_decimal_marks_is_refused(tmp_path, cells):
    with pytest.raises(SourceError, match="`decimal"):
        read(tmp_path, "NUMERIC", cells)


@pytest.mark.parametrize("type", ["NUMERIC", "INT64", "FLOAT64"])
@pytest.mark.parametrize(
    "cells", [["1.200"] * 3 + ["12.5"], ["R$ 1,200"] * 50 + ["12,50"], ["1.234"] * 50 + ["2.5"]]
)
def test_one_decimal_does_not_make_fractions_of_many_thousands(tmp_path, cells, type):
    with pytest.raises(SourceError, match=r"on line 2.*decimals or thousands.*`decimal"):
        read(tmp_path, type, cells)


def test_one_decimal_in_another_column_does_not_either(tmp_path):
    with pytest.raises(SourceError, match=r"column a has '1\.200'"):
        load(tmp_path, "a;b\n" + "1.200;3\n" * 50 + "7;2.5\n", {"a": "NUMERIC", "b": "NUMERIC"})


@pytest.mark.parametrize("type", ["STRING", "NUMERIC", "INT64", "DATE", "TIME", "BOOL"])
def test_a_word_for_no_value_is_empty_in_any_column(tmp_path, type):
    assert read(tmp_path, type, ["NULL", "\\N", " null ", "None", "<NA>", "NaT"]) == [None] * 6
    assert read(tmp_path, type, ["<nil>", "(vazio)", "(em branco)", "(blank)"]) == [None] * 4


def test_codes_that_resemble_such_words_are_kept_and_bronze_keeps_the_word(tmp_path):
    codes = ["NA", "N/A", "NAN", "NULO", "NULL1", "#123", "#NOME", "-", "N", "12:50"]
    assert read(tmp_path, "STRING", [*codes, "nan", "NaN"]) == [*codes, None, None]
    assert load(tmp_path, "v\nNULL\n", {"v": "STRING"})["v"].to_pylist() == ["NULL"]


def test_a_spreadsheets_error_is_not_taken_for_text(tmp_path):
    errors = ["#N/D", "#N/A", "#REF!", "#VALOR!", "#NOME?", "#DIV/0!", " #NÚM! ", "Err:502"]
    assert read(tmp_path, "STRING", errors) == ["ERRO_DE_FORMULA"] * len(errors)


def test_another_column_settles_an_ambiguous_one(tmp_path):
    columns = {"preco": "NUMERIC", "quantidade": "INT64"}
    table = load(tmp_path, "preco;quantidade\n12,90;1.200\n", columns)
    assert typed(table, columns) == [(Decimal("12.9"), 1200, None)]


def test_the_last_row_of_a_long_file_settles_the_first(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    assert read(tmp_path, "NUMERIC", ["1.234"] * 50 + ["0.250"])[0] == Decimal("1.234")


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-01-03", "2026-1-3", "2026/01/03", "2026.01.03", "20260103", "46025", "46025,75"),
        *("03/01/2026", "3/1/26", "03.01.2026", "03-01-2026", "03/01/2026 23:59", "03/jan/26"),
        *("3 de janeiro de 2026", "03-JAN-2026", "Jan 3, 2026", "2026-01-03T23:59:59.123"),
        *("2026-01-04T01:30:00Z", "2026-01-04 03:30:00+02:00", "04/01/2026 01:30 +0000"),
    ],
)
def test_each_spelling_of_a_day_gives_the_lakes_own_day(tmp_path, cell):
    assert read(tmp_path, "DATE", [cell]) == [date(2026, 1, 3)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-01-05T00:00:00.000Z", "2026-01-05 00:00:00+00:00", "2026-01-05 00:00:00 UTC"),
        *("2026-01-05T00:00:00+0100", "05/01/2026 00:00 GMT", "20260105T000000Z"),
        *("1767571200", "1767571200000", "1767571200000000000", "/Date(1767571200000)/"),
    ],
)
def test_a_date_written_as_midnight_stays_on_its_day(tmp_path, cell):
    assert read(tmp_path, "DATE", [cell] * 2) == [date(2026, 1, 5)] * 2


def test_a_midnight_among_real_times_is_an_instant(tmp_path):
    cells = ["2026-01-05T00:00:00Z", "2026-01-05T14:10:00Z"]
    assert read(tmp_path, "DATE", cells) == [date(2026, 1, 4), date(2026, 1, 5)]
    assert read(tmp_path, "DATE", ["1767574800000"]) == [date(2026, 1, 4)]  # 01:00 UTC.


def test_a_timestamp_at_midnight_moves_only_if_it_gives_the_row_its_day(tmp_path):
    midnight = datetime.fromisoformat("2026-01-05 00:00Z")
    stored = parquet(pa.table({"a": [midnight], "b": [midnight], "c": [midnight]}))
    written = "a;b;c\n" + ";".join([midnight.isoformat()] * 3)
    columns = {"a": "TIMESTAMP", "b": "TIMESTAMP", "c": "DATE"}
    expected = (datetime.fromisoformat("2026-01-05 03:00Z"), midnight, date(2026, 1, 5), None)
    for content in (written, stored):
        assert typed(load(tmp_path, content, columns, day="a"), columns) == [expected]


@pytest.mark.parametrize("settings", [{}, {"date_format": "%d/%m/%Y"}])
@pytest.mark.parametrize(
    "cells",
    [
        ["2026-02-01", "2026-03-01", "13/01/2026"],
        ["2026-12-01 10:00", "13/01/2026 10:00", "14/01/2026 10:00"],
        ["46054", "46082", "01/13/2026"],
    ],
)
def test_dates_that_a_spreadsheet_half_converted_are_refused(tmp_path, cells, settings):
    with pytest.raises(SourceError, match="swapped their day and month"):
        read(tmp_path, "DATE", cells, **settings)


def test_one_date_typed_as_text_among_near_ones_is_only_flagged(tmp_path):
    readings = read(tmp_path, "DATE", ["2026-01-05", "2026-01-06", "13/01/2026"])
    assert readings == [date(2026, 1, 5), date(2026, 1, 6), FLAGGED]


@pytest.mark.parametrize("cell", ["201011", "2010-11", "11/2010", "nov/2010"])
def test_a_month_is_its_first_day(tmp_path, cell):
    assert read(tmp_path, "DATE", [cell]) == [date(2010, 11, 1)]


@pytest.mark.parametrize("cell", ["2026-01-15", "31/02/2026", "15/01/26", "15/01/2026 25:00", "7"])
def test_a_date_that_departs_from_the_column_is_flagged(tmp_path, cell):
    readings = read(tmp_path, "DATE", [cell, "15/01/2026", "16/01/2026", "  /  /  ", "00/00/0000"])
    assert readings == [FLAGGED, date(2026, 1, 15), date(2026, 1, 16), None, None]


@pytest.mark.parametrize(
    ("cells", "name", "suggested"),
    [
        (["01/03/2026", "01/15/2026"], "a.csv", "%m/%d/%Y"),
        (["1/3/2026", "1/4/2026", "1/5/2026"], "a.csv", "%m/%d/%Y"),
        (["01/03/2026"], "pedidos_2026-01-03.csv", "%m/%d/%Y"),
        (["26-01-03"], "a.csv", "%y-%m-%d"),
    ],
)
def test_dates_that_may_not_be_day_first_ask_for_a_format(tmp_path, cells, name, suggested):
    with pytest.raises(SourceError, match=f'column v has .* on line .*`date_format: "{suggested}"'):
        read(tmp_path, "DATE", cells, name)
    assert read(tmp_path, "DATE", cells, name, date_format=suggested)[0] == date(2026, 1, 3)


def test_a_given_format_never_bends_a_date_into_another(tmp_path):
    readings = read(tmp_path, "DATE", ["201011", "201013", "20101"], date_format={"v": "%Y%m"})
    assert readings == [date(2010, 11, 1), FLAGGED, FLAGGED]
    assert read(tmp_path, "DATE", ["02/31/2026"], date_format="%m/%d/%Y") == [FLAGGED]


@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        ("2026-01-15 22:30", {}),
        ("2026-01-15T21:30:00-04:00", {}),
        ("15/01/2026 22h30", {}),
        ("46037.9375", {}),
        ("1/15/2026 10:30 PM", {"date_format": "%m/%d/%Y"}),
        ("15012026 2230", {"date_format": "%d%m%Y %H%M"}),
    ],
)
def test_a_timestamp_is_in_the_lakes_zone_unless_it_has_an_offset(tmp_path, cell, settings):
    expected = datetime.fromisoformat("2026-01-16 01:30Z")
    assert read(tmp_path, "TIMESTAMP", [cell], **settings) == [expected]


def test_times_and_truth_values_are_read_as_people_write_them(tmp_path):
    times = read(tmp_path, "TIME", ["9:05", "12:10 AM", "14h30", "25:00"])
    assert times == [time(9, 5), time(0, 10), time(14, 30), FLAGGED]
    truths = read(tmp_path, "BOOL", ["Sim", "NÃO", "VERDADEIRO", "0", "talvez"])
    assert truths == [True, False, True, False, FLAGGED]
