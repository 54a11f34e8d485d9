"""Judges a table's series side by side: rows and amount, of the whole and of each branch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from lavoro_lake.quality.volume.series import Series, by_verdict
from lavoro_lake.quality.volume.terms import Mark, Measure, Reading, Rule, Status, Verdict
from lavoro_lake.records.ledger import Tally
from lavoro_lake.records.volumes import DayVolume, PastVolume

# Three years give each holiday a habit. Branches come in hundreds, so they remember less.
TABLE_MEMORY = timedelta(days=3 * 366)
BRANCH_MEMORY = timedelta(weeks=26)


class Key(NamedTuple):
    measure: Measure
    branch: str | None = None

    def __str__(self) -> str:
        return self.measure.value if self.branch is None else f"{self.measure} {self.branch}"

    def read(self, day: date, volume: DayVolume, mark: Mark | None = None) -> Reading:
        tally = volume.total if self.branch is None else volume.branches.get(self.branch, Tally())
        if self.measure is Measure.ROWS:
            return Reading(day, tally.rows, mark)
        return Reading(day, tally.amount, mark, tally.rows)


TABLE_ROWS = Key(Measure.ROWS)


@dataclass(frozen=True)
class NewDay:
    volume: DayVolume
    accepted_as: Mark | None = None  # What a release makes of each series that is flagged.
    doubted: bool = False  # Another check holds the day.


@dataclass(frozen=True)
class Judgement:
    verdicts: Mapping[Key, Verdict]
    marks: Mapping[str, str | None]  # As in PastVolume.


def judge_table(
    days: Mapping[date, NewDay], past: Mapping[date, PastVolume], rule: Rule, *, amounts: bool
) -> dict[date, Judgement]:
    """Judge the new days in order, each by the past and by the new days before it."""
    past = {day: each for day, each in past.items() if day not in days and day < max(days)}
    volumes = {day: each.volume for day, each in past.items()}
    volumes = dict(sorted((volumes | {day: each.volume for day, each in days.items()}).items()))
    verdicts: dict[date, dict[Key, Verdict]] = {day: {} for day in days}
    marks: dict[date, dict[str, str | None]] = {day: {} for day in days}
    # When the table's rows are in doubt, so is every part of them, flagged or not.
    doubted = {day for day, each in past.items() if _is_doubted(each)}
    doubted |= {day for day, each in days.items() if each.doubted}

    def decide(key: Key, verdict: Verdict) -> Mark:
        day = verdict.day
        mark = days[day].accepted_as if verdict.flagged else None
        mark = mark or by_verdict(verdict)
        verdicts[day][key] = verdict
        if mark is not Mark.PASSED:
            marks[day][str(key)] = mark.value
        elif verdict.status is Status.NO_REFERENCE:
            marks[day][str(key)] = None  # Earlier days may yet be loaded, and show it up.
        if key == TABLE_ROWS and mark is Mark.FLAGGED:
            doubted.add(day)
        return Mark.FLAGGED if day in doubted else mark

    measures = list(Measure) if amounts else [Measure.ROWS]
    opened = _first_days(volumes)
    for branch, first in [(None, date.min), *opened.items()]:
        together = 1 if branch is None else len(opened) * len(measures)
        for key in (Key(measure, branch) for measure in measures):
            series = Series(replace(rule, measure=key.measure, together=together))
            for day, volume in volumes.items():
                if day in days and day >= first:
                    series.take(key.read(day, volume), partial(decide, key))
                elif day >= first:
                    mark = Mark.FLAGGED if day in doubted else _mark(past[day], key)
                    series.recall(key.read(day, volume, mark))
    return {day: Judgement(verdicts[day], marks[day]) for day in days}


def _first_days(volumes: Mapping[date, DayVolume]) -> dict[str, date]:
    """Say when each branch is first seen. A sole branch would only repeat the table."""
    opened: dict[str, date] = {}
    for day, volume in volumes.items():
        for branch in volume.branches:
            opened.setdefault(branch, day)
    return opened if len(opened) > 1 else {}


def _is_doubted(past: PastVolume) -> bool:
    return not past.published or _mark(past, TABLE_ROWS) is Mark.FLAGGED


def _mark(past: PastVolume, key: Key) -> Mark | None:
    stored = past.marks.get(str(key), Mark.PASSED)
    return Mark(stored) if stored else None
