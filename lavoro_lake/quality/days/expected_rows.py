"""Whether a day should have had rows, going by the table's own history."""

from collections.abc import Mapping
from datetime import date, timedelta

from lavoro_lake.model.calendar import Calendar, OccasionKind
from lavoro_lake.model.days import span

_WINDOW = timedelta(weeks=8)
_ENOUGH = 3
_USUALLY = 0.8
_SUNDAY = 6


def history_for(days: list[date]) -> list[date]:
    """List the days whose row counts `expects_rows` may want."""
    return span(min(days) - _WINDOW, max(days))


def expects_rows(day: date, rows: Mapping[date, int], *, snapshot: bool = False) -> bool:
    """Tell whether earlier days like this one had rows. With too few to tell, none are expected."""
    earlier = {d: count for d, count in rows.items() if day - _WINDOW <= d < day}
    if snapshot:
        return any(earlier.values())
    calendar = Calendar()

    def kind(each: date) -> int:
        # A holiday, and the days around it, go by whether the table works on Sundays.
        occasion = calendar.occasion(each)
        return (
            _SUNDAY if occasion and occasion.kind is not OccasionKind.MONTH_END else each.weekday()
        )

    alike = [count for d, count in earlier.items() if kind(d) == kind(day)]
    if len(alike) < _ENOUGH and kind(day) < 5 and all(alike):
        alike = [count for d, count in earlier.items() if kind(d) < 5]
    return len(alike) >= _ENOUGH and sum(map(bool, alike)) >= _USUALLY * len(alike)
