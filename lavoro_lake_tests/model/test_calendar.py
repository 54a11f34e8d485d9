from datetime import date

import pytest
from pydantic import ValidationError

from lavoro_lake.model.calendar import Calendar, DeclaredDays, OccasionKind, banking_holidays
from lavoro_lake.model.errors import UsageError


def kind_of(day, calendar=None):
    occasion = (calendar or Calendar()).occasion(date.fromisoformat(day))
    return occasion and occasion.kind


def test_the_banking_holidays_of_2026_are_the_national_ones_with_carnival_and_corpus_christi():
    found = banking_holidays(date(2026, 1, 1), date(2026, 12, 31))
    assert " ".join(f"{day:%d/%m}" for day in found) == (
        "01/01 16/02 17/02 03/04 21/04 01/05 04/06 07/09 12/10 02/11 15/11 20/11 25/12"
    )
    assert found[date(2026, 4, 3)] == "Sexta-feira Santa"


def test_movable_holidays_follow_easter_and_the_range_includes_its_ends():
    found = banking_holidays(date(2027, 2, 8), date(2027, 5, 27))
    assert " ".join(f"{day:%d/%m}" for day in found) == "08/02 09/02 26/03 21/04 01/05 27/05"


def test_the_twentieth_of_november_is_a_holiday_from_2024_only():
    found = banking_holidays(date(2023, 1, 1), date(2024, 12, 31))
    assert date(2023, 11, 20) not in found
    assert date(2024, 11, 20) in found


@pytest.mark.parametrize(
    ("day", "kind"),
    [
        ("2026-03-11", None),
        ("2026-02-14", OccasionKind.BRIDGE),
        ("2026-02-17", OccasionKind.HOLIDAY),
        ("2026-02-18", OccasionKind.BRIDGE),
        ("2026-04-20", OccasionKind.BRIDGE),
        ("2026-04-22", None),
        ("2026-06-05", OccasionKind.BRIDGE),
        ("2026-06-07", OccasionKind.LONG_WEEKEND),
        ("2026-09-05", OccasionKind.LONG_WEEKEND),
        ("2026-07-28", None),
        ("2026-07-29", OccasionKind.MONTH_END),
        ("2026-12-25", OccasionKind.GREAT_HOLIDAY),
        ("2026-12-29", OccasionKind.YEAR_END),
    ],
)
def test_each_day_has_its_kind(day, kind):
    assert kind_of(day) == kind


def test_other_countries_and_states_have_their_own_days():
    assert kind_of("2026-11-26", Calendar("us")) == OccasionKind.HOLIDAY
    assert kind_of("2026-02-18", Calendar("US")) is None
    assert kind_of("2026-07-09", Calendar("BR-SP")) == OccasionKind.HOLIDAY


@pytest.mark.parametrize("country", ["XX", "BR-XX", "", "utils"])
def test_an_unknown_country_is_refused_with_a_remedy(country):
    with pytest.raises(UsageError, match="ISO country code"):
        Calendar(country)


def test_a_yearly_shutdown_comes_round_across_the_new_year():
    shutdown = {"name": "Férias", "from": "2025-12-15", "to": "2026-01-12", "yearly": True}
    calendar = Calendar(declared=(DeclaredDays(**shutdown),))
    assert (
        kind_of("2028-01-12", calendar) == kind_of("2027-12-15", calendar) == OccasionKind.DECLARED
    )
    assert kind_of("2028-01-13", calendar) is None


def test_a_local_holiday_makes_a_bridge_and_comes_once():
    calendar = Calendar(declared=(DeclaredDays(name="Padroeira", first=date(2026, 8, 13)),))
    assert kind_of("2026-08-14", calendar) == OccasionKind.BRIDGE
    assert kind_of("2027-08-13", calendar) is None


def test_a_range_that_ends_before_it_starts_is_refused():
    with pytest.raises(ValidationError, match="is after"):
        DeclaredDays(name="Obra", first=date(2026, 8, 13), last=date(2026, 8, 1))
