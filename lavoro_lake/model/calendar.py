"""Holidays and other special days, on which a business is not expected to behave as usual."""

import warnings
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum
from functools import cache, lru_cache
from typing import Self

from dateutil.easter import easter
from pydantic import BaseModel, ConfigDict, Field, model_validator

from lavoro_lake.model.days import ONE_DAY
from lavoro_lake.model.errors import UsageError

CARNIVAL = "Carnaval"
# The optional days on which Brazilian banks close, counted from Easter Sunday.
_BANK_CLOSINGS = {-48: CARNIVAL, -47: CARNIVAL, 60: "Corpus Christi"}
# Trade stops from the Saturday before Carnival until noon on Ash Wednesday.
_AROUND_CARNIVAL = {-50: "Sábado de Carnaval", -49: "Domingo de Carnaval", -46: "Cinzas"}
_CHRISTMAS_AND_NEW_YEAR = ((12, 25), (1, 1))
_YEAR_END_STARTS, _YEAR_END_ENDS = (12, 22), (1, 3)
_CLOSING_DAYS = 3


class OccasionKind(Enum):
    HOLIDAY = "feriado"
    GREAT_HOLIDAY = "Natal ou Ano-Novo"  # Many who work on other holidays close on these two.
    BRIDGE = "ponte"
    LONG_WEEKEND = "fim de semana prolongado"
    YEAR_END = "fim de ano"
    DECLARED = "dia declarado"
    MONTH_END = "fim de mês"


@dataclass(frozen=True)
class Occasion:
    """The reason why a day is special. The name is the same in every year."""

    kind: OccasionKind
    name: str


class DeclaredDays(BaseModel):
    """A local holiday or a shutdown: `{name: Inventário, from: 2026-06-29, to: 2026-06-30}`."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    name: str = Field(min_length=1)
    first: date = Field(alias="from")
    last: date | None = Field(default=None, alias="to")
    yearly: bool = False

    @model_validator(mode="after")
    def _days_are_in_order(self) -> Self:
        length = ((self.last or self.first) - self.first).days
        if length < 0:
            raise ValueError("`from` is after `to`")
        if self.yearly and length >= 365:
            raise ValueError("a yearly range must be shorter than a year")
        return self

    def covers(self, day: date) -> bool:
        last = self.last or self.first
        if not self.yearly:
            return self.first <= day <= last
        start, end, asked = ((each.month, each.day) for each in (self.first, last, day))
        return start <= asked <= end if start <= end else asked >= start or asked <= end


@dataclass(frozen=True)
class Calendar:
    """The holidays of a country (`BR`) or state (`BR-PR`), and the days a company declares."""

    country: str = "BR"
    declared: tuple[DeclaredDays, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "country", self.country.strip().upper())
        object.__setattr__(self, "declared", tuple(self.declared))
        _weekend(self.country)

    def is_weekend(self, day: date) -> bool:
        return day.weekday() in _weekend(self.country)

    def occasion(self, day: date) -> Occasion | None:
        """Return why the day is special, or None for an ordinary day."""
        for days in self.declared:
            if days.covers(day):
                return Occasion(OccasionKind.DECLARED, days.name)
        return _occasion(self, day)

    def is_bridge(self, day: date) -> bool:
        """Tell whether the day lies between a holiday and a weekend.

        At the year end, `occasion` reports such a day as year end instead.
        """
        return self._bridge(day) is not None

    def _holiday(self, day: date) -> str | None:
        public = _holidays(self.country, day.year).get(day)
        return public or next((days.name for days in self.declared if days.covers(day)), None)

    def _bridge(self, day: date) -> str | None:
        """Name the holiday, if this is the only working day between it and a weekend."""
        if self.is_weekend(day):
            return None
        for step in (ONE_DAY, -ONE_DAY):
            if self.is_weekend(day - step) and (name := self._holiday(day + step)):
                return name
        return None

    def _long_weekend(self, day: date) -> str | None:
        """Name the holiday that falls in this weekend, or lengthens it."""
        if not self.is_weekend(day):
            return None
        for step in (ONE_DAY, -ONE_DAY):
            beside = day + step
            while self.is_weekend(beside) and not self._holiday(beside):
                beside += step
            if name := self._holiday(beside) or self._bridge(beside):
                return name
        return None

    def _month_end(self, day: date) -> str | None:
        later = [day + timedelta(ahead) for ahead in range(1, 11)]
        if later[-1].month == day.month:
            return None
        rest = [each for each in later if each.month == day.month]
        if self.is_weekend(day):
            return None if rest else "último dia do mês"
        working = sum(not (self.is_weekend(each) or self._holiday(each)) for each in rest)
        if working >= _CLOSING_DAYS:
            return None
        return f"{('último', 'penúltimo', 'antepenúltimo')[working]} dia útil do mês"


def banking_holidays(first: date, last: date) -> dict[date, str]:
    """Brazil's national holidays, with Carnival and Corpus Christi, in order and in Portuguese."""
    years = (_holidays("BR", year) for year in range(first.year, last.year + 1))
    return {day: name for year in years for day, name in year.items() if first <= day <= last}


# Hundreds of branches ask about the same days.
@lru_cache(maxsize=16384)
def _occasion(calendar: Calendar, day: date) -> Occasion | None:
    month_day = (day.month, day.day)
    if name := calendar._holiday(day):
        great = month_day in _CHRISTMAS_AND_NEW_YEAR
        return Occasion(OccasionKind.GREAT_HOLIDAY if great else OccasionKind.HOLIDAY, name)
    if month_day >= _YEAR_END_STARTS or month_day <= _YEAR_END_ENDS:
        return Occasion(OccasionKind.YEAR_END, f"fim de ano, {day:%d/%m}")
    if _is_brazil(calendar.country) and (
        name := _AROUND_CARNIVAL.get((day - easter(day.year)).days)
    ):
        return Occasion(OccasionKind.BRIDGE, name)
    if name := calendar._bridge(day):
        return Occasion(OccasionKind.BRIDGE, f"ponte de {name}")
    if name := calendar._long_weekend(day):
        return Occasion(OccasionKind.LONG_WEEKEND, f"fim de semana de {name}")
    if name := calendar._month_end(day):
        return Occasion(OccasionKind.MONTH_END, name)
    return None


@cache
def _holidays(country: str, year: int) -> dict[date, str]:
    import holidays

    code, _, state = country.partition("-")
    # Without this, the language would follow the machine's locale.
    language = "pt_BR" if _is_brazil(country) else "en_US"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some countries warn of years that they do not cover.
        found = dict(holidays.country_holidays(code, state or None, year, language=language))
    if _is_brazil(country):
        for offset, name in _BANK_CLOSINGS.items():
            found.setdefault(easter(year) + timedelta(offset), name)
    return dict(sorted(found.items()))


@cache
def _weekend(country: str) -> frozenset[int]:
    import holidays

    code, _, state = country.partition("-")
    known = holidays.list_supported_countries()
    if code not in known or (state and state not in known[code]):
        raise UsageError(
            f"There is no holiday calendar for {country!r}. "
            "Give an ISO country code such as BR or US, or one with a state, such as BR-PR."
        )
    return frozenset(holidays.country_holidays(code).weekend)


def _is_brazil(country: str) -> bool:
    return country.partition("-")[0] in ("BR", "BRA")
