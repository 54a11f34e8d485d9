"""Judges all the series of a table: rows and amount, for the whole table and for each branch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from lavoro_lake.quality.volume.series import Series, mark_from_verdict
from lavoro_lake.quality.volume.types import (
    Measure,
    Observation,
    SeriesMark,
    VolumeRule,
    VolumeStatus,
    VolumeVerdict,
)
from lavoro_lake.records.ctl.volumes import DayVolume, PastVolume
from lavoro_lake.records.ledger import Tally

# Three years of history give each holiday enough precedents. There can be hundreds of branches, so
# they keep less.
TABLE_MEMORY = timedelta(days=3 * 366)
BRANCH_MEMORY = timedelta(weeks=26)


class SeriesKey(NamedTuple):
    """Identifies one series: a measure, for the whole table or for one branch."""

    measure: Measure
    branch: str | None = None

    def __str__(self) -> str:
        return self.measure.value if self.branch is None else f"{self.measure} {self.branch}"

    def read(self, day: date, volume: DayVolume, mark: SeriesMark | None = None) -> Observation:
        tally = volume.total if self.branch is None else volume.branches.get(self.branch, Tally())
        if self.measure is Measure.ROWS:
            return Observation(day, tally.rows, mark)
        return Observation(day, tally.amount, mark, tally.rows)


TABLE_ROWS = SeriesKey(Measure.ROWS)
TABLE_AMOUNT = SeriesKey(Measure.AMOUNT)


@dataclass(frozen=True)
class NewDay:
    volume: DayVolume
    accepted_as: SeriesMark | None = None  # The mark that a release gives each flagged series.
    doubted: bool = False  # Another check holds the day.


@dataclass(frozen=True)
class TableVerdicts:
    verdicts: Mapping[SeriesKey, VolumeVerdict]
    marks: Mapping[str, str | None]  # As in PastVolume.


def judge_table(
    days: Mapping[date, NewDay], past: Mapping[date, PastVolume], rule: VolumeRule, *, amounts: bool
) -> dict[date, TableVerdicts]:
    """Judge the new days in order, each by the past and by the new days before it."""
    past = {day: each for day, each in past.items() if day not in days and day < max(days)}
    volumes = {day: each.volume for day, each in past.items()}
    volumes = dict(sorted((volumes | {day: each.volume for day, each in days.items()}).items()))
    verdicts: dict[date, dict[SeriesKey, VolumeVerdict]] = {day: {} for day in days}
    marks: dict[date, dict[str, str | None]] = {day: {} for day in days}
    # When the table's row count is in doubt, so is every other series of that day.
    doubted = {day for day, each in past.items() if _is_doubted(each)}
    doubted |= {day for day, each in days.items() if each.doubted}

    def decide(key: SeriesKey, verdict: VolumeVerdict) -> SeriesMark:
        day = verdict.day
        mark = days[day].accepted_as if verdict.flagged else None
        mark = mark or mark_from_verdict(verdict)
        verdicts[day][key] = verdict
        if mark is not SeriesMark.PASSED:
            marks[day][str(key)] = mark.value
        elif verdict.status is VolumeStatus.NO_REFERENCE:
            marks[day][str(key)] = None  # Judge it again if earlier days are loaded.
        if key == TABLE_ROWS and mark is SeriesMark.FLAGGED:
            doubted.add(day)
        return SeriesMark.FLAGGED if day in doubted else mark

    for key, first, own in series_of(volumes, rule, amounts=amounts):
        series = Series(own)
        for day, volume in volumes.items():
            if day in days and day >= first:
                series.take(key.read(day, volume), partial(decide, key))
            elif day >= first:
                mark = SeriesMark.FLAGGED if day in doubted else _mark(past[day], key)
                series.recall(key.read(day, volume, mark))
    return {day: TableVerdicts(verdicts[day], marks[day]) for day in days}


def series_of(
    volumes: Mapping[date, DayVolume], rule: VolumeRule, *, amounts: bool
) -> Iterator[tuple[SeriesKey, date, VolumeRule]]:
    """List a table's series, its own rows first, each with its first day and its rule."""
    measures = list(Measure) if amounts else [Measure.ROWS]
    opened = _first_days(volumes)
    for branch, first in [(None, date.min), *opened.items()]:
        together = 1 if branch is None else len(opened) * len(measures)
        for measure in measures:
            yield (
                SeriesKey(measure, branch),
                first,
                replace(rule, measure=measure, together=together),
            )


def _first_days(volumes: Mapping[date, DayVolume]) -> dict[str, date]:
    """Return each branch's first day, or nothing for a single branch, which equals the table."""
    opened: dict[str, date] = {}
    for day, volume in volumes.items():
        for branch in volume.branches:
            opened.setdefault(branch, day)
    return opened if len(opened) > 1 else {}


def _is_doubted(past: PastVolume) -> bool:
    return not past.published or _mark(past, TABLE_ROWS) is SeriesMark.FLAGGED


def _mark(past: PastVolume, key: SeriesKey) -> SeriesMark | None:
    stored = past.marks.get(str(key), SeriesMark.PASSED)
    return SeriesMark(stored) if stored else None
