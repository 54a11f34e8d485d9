from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lavoro_lake.sources.typed_values import ARROW_TYPES, read_as, unreadable

ZONE = "America/Sao_Paulo"
NEEDS_THE_SLOW_PATH = "?"


def moment(text):
    return datetime.fromisoformat(text)


@pytest.mark.parametrize(
    ("sent", "type", "expected"),
    [
        (1000.1, "NUMERIC", Decimal("1000.1")),
        (123456789.12, "NUMERIC", Decimal("123456789.12")),
        (0.30000000000000004, "NUMERIC", Decimal("0.3")),
        (5e-10, "NUMERIC", Decimal("1e-9")),
        (-2.5e-9, "NUMERIC", Decimal("-3e-9")),
        (1.5e20, "NUMERIC", Decimal("1.5e20")),
        (2**63 - 1, "NUMERIC", Decimal(2**63 - 1)),
        (Decimal("1.0000000005"), "NUMERIC", Decimal("1.000000001")),
        ("  123.45-", "NUMERIC", Decimal("-123.45")),
        ("+.5", "NUMERIC", Decimal("0.5")),
        (3.0, "INT64", 3),
        (Decimal("3.00"), "INT64", 3),
        ("000012 ", "INT64", 12),
        ("12-", "INT64", -12),
        (True, "INT64", 1),
        (1001.0, "STRING", "1001"),
        (123456789012345.0, "STRING", "123456789012345"),
        (Decimal("1001.00"), "STRING", "1001"),
        (7, "STRING", "7"),
        ("1.5e3", "FLOAT64", 1500.0),
        ("X", "BOOL", True),
        (0, "BOOL", False),
        ("20260103", "DATE", date(2026, 1, 3)),
        (20260103, "DATE", date(2026, 1, 3)),
        ("2024-02-29 ", "DATE", date(2024, 2, 29)),
        ("9999-12-31", "DATE", date(9999, 12, 31)),
        ("2026-01-03 23:59:59.0000000", "DATE", date(2026, 1, 3)),
        ("2026-01-04T01:30:00Z", "DATE", date(2026, 1, 3)),
        (moment("2026-01-04 01:30"), "DATE", date(2026, 1, 4)),
        (moment("1969-12-31 23:00"), "DATE", date(1969, 12, 31)),
        (moment("2026-01-04 01:30Z"), "DATE", date(2026, 1, 3)),
        (moment("2026-01-03 22:30"), "TIMESTAMP", moment("2026-01-04 01:30Z")),
        (date(2026, 1, 3), "TIMESTAMP", moment("2026-01-03 03:00Z")),
        ("2018-11-04", "TIMESTAMP", moment("2018-11-04 03:00Z")),
        ("20260103223000", "TIMESTAMP", moment("2026-01-04 01:30Z")),
        ("2026-01-03 22:30:00 -04:00", "TIMESTAMP", moment("2026-01-04 02:30Z")),
        ("093005", "TIME", time(9, 30, 5)),
        (93005, "TIME", time(9, 30, 5)),
        (timedelta(hours=9, minutes=30), "TIME", time(9, 30)),
        (moment("2026-01-03 22:30"), "TIME", time(22, 30)),
    ],
)
def test_a_value_is_read_as_its_declared_type(sent, type, expected):
    readings = read_as(pa.array([sent, None]), type, ZONE)
    assert readings.type == ARROW_TYPES[type]
    assert readings.to_pylist() == [expected, None]
    if isinstance(sent, str):
        dirty = pa.array([sent, NEEDS_THE_SLOW_PATH])
        assert read_as(dirty, type, ZONE).to_pylist() == [expected, None]


@pytest.mark.parametrize(
    ("type", "values"),
    [
        ("INT64", [3.5, 1e19, 2.0**60, float("nan"), "0x10", "1,5", "1.5", str(2**63), "-"]),
        ("NUMERIC", [1e29, float("inf"), "1,5", "1.2.3", ".", "-", "--1", "-1-", "1e999"]),
        ("NUMERIC", ["9" * 29 + ".9999999995", "9" * 40, date(2026, 1, 3)]),
        ("FLOAT64", ["nan", "inf", "1e999", "1,5"]),
        ("BOOL", [2, "talvez"]),
        ("DATE", ["2026-02-30", "1900-02-29", "20261301", "03/01/2026", "0000-01-01", 46025]),
        ("TIMESTAMP", ["2026-01-03 25:00", "2026-01-03 10:00+99", "9999-12-31 23:59:59"]),
        ("TIME", ["24:00", "12:60", timedelta(hours=30)]),
    ],
)
def test_a_value_that_cannot_be_read_becomes_null_and_is_marked(type, values):
    for value in values:
        sent = pa.array([value, None])
        readings = read_as(sent, type, ZONE)
        assert readings.to_pylist() == [None, None], value
        assert unreadable(sent, readings).to_pylist() == [True, False], value


def test_blank_text_and_the_zero_date_are_empty_rather_than_unreadable():
    sent = pa.array(["", "        ", "00000000", "0000-00-00", None, "x"])
    readings = read_as(sent, "DATE", ZONE)
    assert readings.null_count == 6
    assert unreadable(sent, readings).to_pylist() == [False] * 5 + [True]


def test_dictionary_sliced_and_nanosecond_arrays_are_read_like_any_other():
    coded = pa.array(["9", "1", "2"]).dictionary_encode().slice(1)
    assert read_as(coded, "INT64", ZONE).to_pylist() == [1, 2]
    fine = pa.array([1_000_000_999], pa.timestamp("ns", "UTC"))
    assert read_as(fine, "TIMESTAMP", ZONE).to_pylist() == [datetime.fromtimestamp(1, UTC)]
    assert read_as(pa.array([0.1], pa.float32()), "NUMERIC", ZONE)[0].as_py() == Decimal("0.1")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.floats(-1e18, 1e18), min_size=1))
def test_floats_round_as_pythons_decimal_rounds_their_shortest_spelling(floats):
    expected = [Decimal(repr(value)).quantize(Decimal("1e-9"), ROUND_HALF_UP) for value in floats]
    assert read_as(pa.array(floats), "NUMERIC", ZONE).to_pylist() == expected


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text("0123456789.-+e:TZ ", max_size=22)))
def test_no_text_makes_a_reading_raise(texts):
    for type, arrow_type in ARROW_TYPES.items():
        readings = read_as(pa.array(texts, pa.string()), type, ZONE)
        assert (readings.type, len(readings)) == (arrow_type, len(texts))
