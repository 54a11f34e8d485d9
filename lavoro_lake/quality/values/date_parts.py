"""Finds the columns that only restate the day's date, such as an accounting period."""

import re
from dataclasses import replace
from datetime import date

from lavoro_lake.quality.values.history import ValueHistory
from lavoro_lake.quality.values.profile import DayProfile

_SPELLINGS = ("%y", "%m", "%d", "%V", "%u", "%w", "%Y%m", "%m%Y", "%y%m", "%Y%m%d", "%d%m%Y")


def without_date_parts(day: date, today: DayProfile, history: ValueHistory) -> DayProfile:
    """Leave them out: their one value changes with the month or the year, and that is no fault."""
    days = [(day, today), *((each.day, each.profile) for each in history.trusted)]
    columns = {
        name: column
        for name, column in today.columns.items()
        if not all(_is_date_part(name, *each) for each in days)
    }
    return replace(today, columns=columns)


def _is_date_part(name: str, day: date, profile: DayProfile) -> bool:
    column = profile.columns.get(name)
    if not column or not column.values:
        return bool(column and column.rows == 1)  # The value of a single row is not kept.
    if column.blank or column.distinct > 1:
        return False
    # A crop year names the year before or after, too.
    years = {n for year in (day.year - 1, day.year, day.year + 1) for n in (year, year % 100)}
    parts = {*years, (day.month + 2) // 3, *(int(day.strftime(each)) for each in _SPELLINGS)}
    numbers = {int(digits) for value in column.values for digits in re.findall("[0-9]+", value)}
    return bool(numbers) and numbers <= parts
