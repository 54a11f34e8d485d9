"""The date in a file's name."""

from datetime import date

import pytest

from lavoro_lake.sources.files.name_dates import NameDates

JAN_5, MAY_1, DEC_23 = date(2026, 1, 5), date(2026, 5, 1), date(2026, 12, 23)


def possible(name, *others, first=date(2026, 1, 1), last=date(2026, 12, 31), month_first=False):
    return NameDates([name, *others], first, last, month_first=month_first).possible_days(name)


@pytest.mark.parametrize(
    "name",
    [
        *("2026-12-23", "2026_12_23", "20261223", "2026.12.23", "2026 12 23", "202612-23"),
        *("23-12-2026", "23_12_2026", "23.12.2026", "23 12 2026", "23122026", "12-23-2026"),
        *("23dez2026", "23-DEZ-2026", "23 de dezembro de 2026", "23-dez-26", "2026-Dec-23"),
        *("23-12-26", "23.12.26", "231226", "26-12-23", "261223"),
        *("20261223153000", "231220261530", "2026-12-23T15-30-00", "20261223_101226"),
        *("23-12-2026_10-30", "23122026_1030", "01_02_2026-12-23", "010101_23-12-2026"),
        *("2026/12/23/loja", "2026/11/23-12-2026", "23-12-2026/loja", "2026-12-23_20261223"),
    ],
)
def test_each_spelling_gives_the_day(name):
    assert possible(f"estoque_{name}.csv") == [DEC_23]


@pytest.mark.parametrize(
    "name", ["", "2026", "202612", "010101", "12345678", "20999999", "v1.2.10", "10-30-00"]
)
def test_other_numbers_are_no_date(name):
    assert possible(f"estoque_{name}.csv") is None


def test_a_date_that_does_not_exist_is_not_taken_for_none():
    assert possible("estoque_31-02-2026.csv") == possible("estoque_2026-02-31.csv") == []


def test_the_day_comes_first_unless_something_speaks_against_it():
    assert possible("05-01-2026.csv") == possible("5.1.2026.csv") == possible("05-01-26") == [JAN_5]
    assert possible("05-01-2026.csv", month_first=True) == [MAY_1]
    assert possible("05-01-2026.csv", "04-30-2026.csv") == [JAN_5, MAY_1]
    assert possible("05-01-2026.csv", "30-04-2026.csv", month_first=True) == [JAN_5, MAY_1]
    # On 10 January, the first of May has not come yet.
    assert possible("01-05-2026.csv", last=date(2026, 1, 10)) == [JAN_5, MAY_1]
    assert possible("01-05-2026.csv", "20260104.csv", last=date(2026, 1, 10)) == [JAN_5, MAY_1]


def test_two_dates_and_a_short_year_that_fits_either_end_are_in_doubt():
    assert possible("2026-01-05_a_2026-12-23.csv") == [JAN_5, DEC_23]
    assert possible("23-12-26.csv", first=date(2023, 1, 1)) == [date(2023, 12, 26), DEC_23]
