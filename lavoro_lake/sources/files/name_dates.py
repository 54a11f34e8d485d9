"""Reads the date in a file's name. As in a cell, the day comes first unless shown otherwise."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

from lavoro_lake.sources.files.dates import MONTHS

_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)", r"(?P<m>\d\d?)", r"(?P<y>20\d\d)"
_SIGN = "[-_./ ]"
_TIME = r"(?:(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?)?"  # Joined to the date, as in 202612231530.
_WORD = rf"(?:{_SIGN}de{_SIGN}|{_SIGN})?(?P<m>{'|'.join(filter(str.isalpha, MONTHS))})"
_WORD += rf"(?:{_SIGN}de{_SIGN}|{_SIGN})?"


def _patterns(*spellings: str) -> list[re.Pattern[str]]:
    # Inside a lookahead, so that matches may overlap.
    return [re.compile(rf"(?<!\d)(?=(?P<all>{spelling})(?!\d))") for spelling in spellings]


_YEAR_FIRST = _patterns(
    rf"{_YEAR}[-_]?(?P<m>\d\d)[-_]?(?P<d>\d\d){_TIME}",
    rf"{_YEAR}(?P<s>{_SIGN}){_MONTH}(?P=s){_DAY}",
    rf"{_YEAR}{_WORD}{_DAY}",
)
_YEAR_LAST = _patterns(
    rf"{_DAY}(?P<s>{_SIGN}){_MONTH}(?P=s){_YEAR}",
    rf"(?P<d>\d\d)(?P<m>\d\d){_YEAR}{_TIME}",
    rf"{_DAY}{_WORD}{_YEAR}",
)
_SHORT_YEAR = _patterns(
    r"(?P<d>\d\d)(?P<s>[-_. ]?)(?P<m>\d\d)(?P=s)(?P<y>\d\d)", rf"{_DAY}{_WORD}(?P<y>\d\d)"
)


@dataclass(frozen=True)
class _Spelling:
    """A part of a name that looks like a date, with each valid way to read it."""

    text: str
    start: int
    usual: date | None
    month_first: date | None = None
    year_first: date | None = None  # Only for a year of two digits.
    has_short_year: bool = False

    @property
    def readings(self) -> list[date]:
        return list(dict.fromkeys(filter(None, (self.usual, self.month_first, self.year_first))))

    @property
    def strength(self) -> int:
        """In 23-12-2026_10-30, the hyphens bind the year to the numbers before it."""
        return 0 if "/" in self.text else 1 if re.search("[_ ]", self.text) else 2

    def overlaps(self, other: "_Spelling") -> bool:
        return self.start < other.start + len(other.text) and other.start < self.start + len(
            self.text
        )


class NameDates:
    """Reads the names of one folder, whose days are expected from `first` to `last`."""

    def __init__(self, names: Iterable[str], first: date, last: date, *, month_first: bool) -> None:
        """`month_first` says that the settings give the folder's dates that way."""
        self._names = list(names)
        self._first, self._last = first, last
        self._is_set_month_first = month_first

    def day(self, name: str) -> date | None:
        """Give the name's day, if it has one beyond doubt."""
        days = self.possible_days(name)
        return days[0] if days and len(days) == 1 else None

    def possible_days(self, name: str) -> list[date] | None:
        """None if the name has no date, and empty if its date does not exist, as 31-02-2026."""
        spellings = _spellings(name)
        if days := sorted({day for spelling in spellings for day in self._read(spelling)}):
            return days
        # Digits alone may be any number, and a short year may be a time.
        signed = (s for s in spellings if re.fullmatch(r"\d+([-.])\d+\1\d+", s.text))
        return [] if any(not spelling.has_short_year for spelling in signed) else None

    def _read(self, spelling: _Spelling) -> list[date]:
        expected = [day for day in spelling.readings if self._first <= day <= self._last]
        if spelling.has_short_year and not expected:
            # Far from the folder's days, it is more likely a time or a code.
            near = range(self._first.year - 1, self._last.year + 2)
            return (
                [] if spelling.text.isdigit() else [d for d in spelling.readings if d.year in near]
            )
        if spelling.year_first in expected:
            return expected
        usual, swapped = spelling.usual, spelling.month_first
        if not usual or not swapped or usual == swapped:
            return expected if spelling.has_short_year else spelling.readings
        shows_day_first, shows_month_first = self._orders_shown
        if self._is_set_month_first and not shows_day_first:
            return [swapped]
        fits_only_swapped = expected == [swapped] and not shows_day_first
        is_in_doubt = self._is_set_month_first or shows_month_first or fits_only_swapped
        return [usual, swapped] if is_in_doubt else [usual]

    @cached_property
    def _orders_shown(self) -> tuple[bool, bool]:
        """Tell whether some name can only have the day first, and some other the month."""
        found = (s for name in self._names for s in _spellings(name) if not s.has_short_year)
        numeric = [s for s in found if re.match(rf"\d\d?{_SIGN}?\d\d?{_SIGN}?20\d\d", s.text)]
        return (
            any(s.usual and not s.month_first and not _is_year_first(s) for s in numeric),
            any(s.month_first and not s.usual for s in numeric),
        )


def _is_year_first(spelling: _Spelling) -> bool:
    return bool(spelling.usual and spelling.text.startswith(str(spelling.usual.year)))


@lru_cache(maxsize=2**16)
def _spellings(name: str) -> list[_Spelling]:
    """Look in the file's own name, and then in its folders. A whole year wins over a short one."""
    path = name.lower()
    places = [path.rpartition("/")[2], path]
    whole = [list(_whole_years(place)) for place in places]
    for found in (*whole, *(list(_short_years(place)) for place in places)):
        if valid := [spelling for spelling in found if spelling.readings]:
            return [
                a for a in valid if all(b.strength <= a.strength for b in valid if a.overlaps(b))
            ]
    return whole[0]


def _whole_years(text: str) -> Iterator[_Spelling]:
    for pattern in (*_YEAR_FIRST, *_YEAR_LAST):
        for found in pattern.finditer(text):
            year, month, day = found.group("y", "m", "d")
            swapped = _date(year, day, month) if pattern in _YEAR_LAST else None
            yield _Spelling(found["all"], found.start(), _date(year, month, day), swapped)


def _short_years(text: str) -> Iterator[_Spelling]:
    for found in (found for pattern in _SHORT_YEAR for found in pattern.finditer(text)):
        year, month, day = found.group("y", "m", "d")
        usual, swapped = _date(f"20{year}", month, day), _date(f"20{year}", day, month)
        year_first = _date(f"20{day}", month, year) if month.isdigit() else None
        yield _Spelling(found["all"], found.start(), usual, swapped, year_first, True)


def _date(year: str, month: str, day: str) -> date | None:
    with suppress(KeyError, ValueError):
        return date(int(year), int(MONTHS[month]), int(day))
    return None
