"""Tells which days a dropped file holds, or may hold, without reading it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.files.manifest import Load

# Two weeks of daily files show what is particular to a weekday, such as Monday's longer file.
_NEARBY_DATES = 14


def day_in(name: str) -> date | None:
    found = re.findall(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)", name)
    with suppress(ValueError):
        return date(*map(int, found[0])) if len(found) == 1 else None
    return None


def snapshot_day(name: str, today: date) -> date:
    """A snapshot is of the day in its name or, like a database's, of the day just ended."""
    return day_in(name) or today - ONE_DAY


def own_days(name: str, deliveries: Mapping[str, Load]) -> set[date]:
    """Give the day in a file's name, and the days that its earlier version covered."""
    earlier = deliveries[name].covered if name in deliveries else set()
    return earlier.union(filter(None, [day_in(name)]))


def possible_days(
    table: AnyTable, name: str, deliveries: Mapping[str, Load], today: date
) -> set[date]:
    """Give every day that a file may hold. The result is empty if nothing tells.

    A name often has the day of the export, and not that of the rows. So the file may hold any day
    that lies as far from the date in its name as the days of nearby files lay from theirs.
    """
    own, named = own_days(name, deliveries), day_in(name)
    if table.is_snapshot:
        return {snapshot_day(name, today)} if own else own
    if named is None:
        return own
    dated = [(day, load) for other, load in deliveries.items() if (day := day_in(other))]
    nearby = sorted({day for day, _ in dated}, key=lambda d: (abs(d - named), d))[:_NEARBY_DATES]
    offsets = [edge - day for day, load in dated if day in nearby for edge in load.covers or ()]
    return own.union(span(named + min(offsets), named + max(offsets))) if offsets else own
