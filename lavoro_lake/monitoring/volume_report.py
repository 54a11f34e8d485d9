"""Each table's latest volume against its reference, as the check `volume` recorded it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from enum import StrEnum

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import describe, span
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.limits import volume_limits
from lavoro_lake.quality.volume.check import VOLUME, SeriesDetails
from lavoro_lake.quality.volume.types import VolumeStatus
from lavoro_lake.records.attempt import Attempt, DayState


class VolumeOutcome(StrEnum):
    NOT_ARRIVED = "NOT ARRIVED"
    UNUSUAL = "UNUSUAL"
    NORMAL = "normal"
    NOT_JUDGED = "not judged"


def volume_report(lake: Lake) -> list[str]:
    """Give a heading, then a line for each table's latest day and for each recent problem."""
    catalog, settings = lake.catalog, lake.settings
    silver = (table for table in catalog.tables.values() if table.id.layer is Layer.SILVER)
    tables = [table for table in silver if volume_limits(catalog, table).enabled]
    yesterday = lake.today() - timedelta(1)
    first = max(settings.start_date, yesterday - timedelta(settings.alerts.recent_days))
    days = span(first, yesterday)
    with lake.warehouse.reader() as session:
        states = lake.control.states(session, [table.id for table in tables], days, checks=True)
    due = [day for day in days if settings.is_due(day)]
    found = [
        (outcome, f"{outcome}  {table.id.name}  {text}")
        for table in tables
        for outcome, text in _of_table(table, states.get(table.id, {}), due)
    ]
    counts = Counter(outcome for outcome, _ in found)
    heading = ", ".join(f"{counts[each]} {each.lower()}" for each in VolumeOutcome)
    found.sort(key=lambda line: list(VolumeOutcome).index(line[0]))
    return [f"{heading}.", *(line for _, line in found)]


def _of_table(
    table: AnyTable, states: Mapping[date, DayState], due: list[date]
) -> Iterator[tuple[VolumeOutcome, str]]:
    """A day has arrived once its rows were checked, even if it was then held."""
    arrived = {day: state.last for day, state in states.items() if state.last.checks}
    if missing := [day for day in due if day not in arrived and table.is_active(day)]:
        why = states[missing[-1]].last.message if missing[-1] in states else "No load has run."
        yield VolumeOutcome.NOT_ARRIVED, f"{describe(missing)}: {why}"
    for day, attempt in sorted(arrived.items()):
        outcome, text = _of_day(attempt)
        if outcome is VolumeOutcome.UNUSUAL or day == max(arrived):
            yield outcome, f"{day:%a %Y-%m-%d}: {text}"


def _of_day(attempt: Attempt) -> tuple[VolumeOutcome, str]:
    check = next((check for check in attempt.checks if check.name == VOLUME), None)
    if check is None:
        return VolumeOutcome.NOT_JUDGED, attempt.message or "It is not a whole, ordinary day."
    if not check.passed:
        return VolumeOutcome.UNUSUAL, check.summary
    series = check.details.read_as(SeriesDetails)
    is_judged = series is None or series.direction is not VolumeStatus.NO_REFERENCE
    return VolumeOutcome.NORMAL if is_judged else VolumeOutcome.NOT_JUDGED, check.summary
