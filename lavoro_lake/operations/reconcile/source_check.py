"""Compares one bronze table with its database, its function or its drop folder."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import now
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.settings import Company
from lavoro_lake.model.sources import Source
from lavoro_lake.model.table import AnyTable, Table
from lavoro_lake.operations.reconcile.compare import Unlike, compare
from lavoro_lake.operations.reconcile.fingerprints import (
    Arrival,
    LiveSource,
    fingerprint_spec,
    live_source,
    of_file,
)
from lavoro_lake.operations.reconcile.periods import period_arrivals
from lavoro_lake.pipeline.bronze.file_loads import unreadable_file
from lavoro_lake.pipeline.bronze.future_rows import last_day_of_rows
from lavoro_lake.pipeline.bronze.load_fingerprints import of_loads
from lavoro_lake.pipeline.bronze.load_result import UnreadableFile, explain_error
from lavoro_lake.pipeline.bronze.period_folder import PeriodFolder
from lavoro_lake.pipeline.bronze.received_files import ReceivedFiles
from lavoro_lake.records.attempt import DayState
from lavoro_lake.records.ctl.differences import Difference, DifferenceKind
from lavoro_lake.records.files.manifest import Load, current_loads, latest_deliveries
from lavoro_lake.sources.files.drop_folder import DroppedFile, dropped_files
from lavoro_lake.sources.fingerprint import BranchFingerprint, Fingerprint, FingerprintSpec

_MOST_ROWS_COMPARED = 2_000_000


@dataclass
class Outcome:
    """The result of comparing one table with its source."""

    table: AnyTable
    days: Sequence[date]
    checked_at: datetime = field(default_factory=now)
    differences: list[Difference] = field(default_factory=list)
    # The days that extracting again would change, each with a digest of what the source has.
    reload: dict[date, str] = field(default_factory=dict)
    # When each load was extracted that is not published yet, and already differs from the source.
    outdated_loads: dict[date, datetime] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    unreadable: list[UnreadableFile] = field(default_factory=list)  # Of any day.
    files_are_waiting: bool | None = None  # Any new, readable file. None if it was not looked for.
    notice: str = ""  # Why the source was deliberately left alone.
    is_complete: bool = False  # All of the source was read, so what was not found is not there.
    is_too_slow: bool = False  # It was given up, for taking longer than the caller could wait.

    def add_unreadable(self, file: UnreadableFile, *, is_new: bool) -> None:
        """An old file that stays broken is a fault only for the days that it may hold."""
        self.unreadable.append(file)
        if is_new or not file.days or not set(self.days).isdisjoint(file.days):
            self.faults.append(file.error.message)


class SourceCheck:
    """Compares one table, and fills in its outcome."""

    def __init__(self, lake: Lake, outcome: Outcome, states: Mapping[date, DayState]) -> None:
        self._lake, self._outcome = lake, outcome
        self._table: Table[Source] = outcome.table
        self._states = states
        self._list_loads()
        self._add_future_days(self._latest)

    def against_database(self, company: Company, doubted: Collection[date]) -> None:
        """Totals could not clear a `doubted` day, so it is compared like a recent one."""
        lake, table, outcome = self._lake, self._table, self._outcome
        outcome.checked_at = now()
        database = live_source(lake, table, company, self._loads)
        since = lake.today() - timedelta(lake.settings.reconciliation.recent_days)
        alike: dict[frozenset[str], list[date]] = {}
        for day in outcome.days:
            alike.setdefault(frozenset(filter(database.has, self._unasked(day))), []).append(day)
        unlike: dict[date, list[Unlike]] = {}
        stamps: dict[tuple[date, str], list[datetime]] = {}
        outcome.reload, outcome.outdated_loads = {}, {}
        for unasked, days in alike.items():
            spec = self._spec.without(unasked)
            closely = (day for day in days if day >= since or day in doubted)
            recent = list(filter(self._fits_in_memory, closely))
            is_marked = database.has(spec.mark)
            source = database.take(spec, days, () if is_marked else recent)
            if is_marked and not source.has_marks():
                # The column is there, but nothing fills it.
                is_marked, rows = False, database.take(spec, recent, recent)
                source.by_row = rows.by_row
                source.days.update({day: rows.days[day] for day in recent})
            unlike |= (found := self._compare(source, days))
            stamps |= self._stamps(database, found) if is_marked and found else {}
        self._report(unlike, stamps)

    def _unasked(self, day: date) -> set[str]:
        """Name the optional columns that were declared only after the day was loaded."""
        unasked: set[str] = set()
        for load in self._shown.get(day, []):
            asked = load.asked_columns
            unasked.update(name for name in self._table.declaration.optional if name not in asked)
        return unasked

    def arrivals(self, names: Collection[str] | None = None) -> list[Arrival]:
        """Read the files that are new or have changed: those named, or any in the folder."""
        lake, table, days = self._lake, self._outcome.table, set(self._outcome.days)
        if table.declaration.has_periods:
            return self._period_arrivals(names)
        files = dropped_files(lake.drop_folder / table.id.name)
        received = ReceivedFiles(lake, table, files)
        found: dict[str, Arrival] = {}
        for file in files:
            if names is not None and file.name not in names:
                continue
            # As in a load, size and date are not enough for a day that was asked for.
            if received.is_untouched(file) and not received.covers(file, days):
                continue
            try:
                found |= self._arrival(file, received, found)
            except (LakeError, OSError) as error:
                fault = explain_error(lake, table, file.name, error)
                broken = unreadable_file(file, fault, received.days)
                self._outcome.add_unreadable(broken, is_new=names is not None)
        self._outcome.files_are_waiting = bool(found)
        self._list_loads()
        return list(found.values())

    def against_files(self, arrivals: Sequence[Arrival]) -> None:
        """The source is what the lake has received, with the arrivals in their names' place."""
        names = {name for arrival in arrivals for name in arrival.names}
        staying_ids = {
            load.load_id
            for name, load in latest_deliveries(self._loads).items()
            if name not in names
        }
        if has_periods := self._table.declaration.has_periods:
            replaced = {load for arrival in arrivals for load in arrival.replaces}
            staying_ids = {load.load_id for load in self._loads} - replaced
        touched = {day for arrival in arrivals for day in arrival.covered}
        self._add_future_days(touched)
        kept = {}
        for day in self._outcome.days:
            latest = self._latest.get(day, [])
            staying = [load for load in latest if load.load_id in staying_ids or not load.delivery]
            if day in touched or staying != latest or self._is_behind(day):
                kept[day] = staying
        by_row = () if has_periods else kept.keys() & self._latest.keys()
        source = of_loads(self._lake, self._table, kept, Fingerprint(self._spec, by_row))
        stamps: dict[tuple[date, str], list[datetime]] = {}
        for arrival in arrivals:
            for day in filter(kept.__contains__, arrival.covered):
                source.add_day(day, arrival.fingerprint.days[day])
                if arrival.modified_at:
                    for branch in arrival.fingerprint.days[day]:
                        stamps.setdefault((day, branch), []).append(arrival.modified_at)
        self._report(self._compare(source, list(kept)), stamps)
        # A file with no rows for a day that was missing says that it was empty.
        for day in (touched & kept.keys()) - (set() if has_periods else self._latest.keys()):
            self._outcome.reload[day] = source.digest(day)

    def against_stored_loads(self, spec: FingerprintSpec) -> None:
        """Take the latest loads for the source, on any published day too. Publishing repairs it."""
        outcome, asked = self._outcome, {*self._outcome.days, *self._shown}
        days = sorted(d for d in asked if self._table.is_active(d) and self._is_behind(d))
        by_row = [day for day in days if self._shown.get(day)]
        source = self._of(self._latest, days, Fingerprint(spec, by_row))
        shown = self._of(self._shown, days, source)
        self._report({day: list(compare(source, shown, day)) for day in days}, {})
        # A difference ends with a load that is no older than it, and it dates from this one.
        stored_at = {day: load.extracted_at for day in days for load in self._latest.get(day, ())}
        outcome.differences = [
            replace(each, checked_at=min(each.checked_at, stored_at.get(each.day, each.checked_at)))
            for each in outcome.differences
        ]
        tried = {day: set(state.last.inputs) for day, state in self._states.items()}
        outcome.reload = {
            day: source.digest(day)
            for day in days
            if tried.get(day) != {load.load_id for load in self._latest.get(day, ())}
        }

    def _period_arrivals(self, names: Collection[str] | None) -> list[Arrival]:
        outcome, is_quick = self._outcome, names is not None
        folder = PeriodFolder(self._lake, outcome.table, () if is_quick else outcome.days)
        found = period_arrivals(self._lake, outcome.table, folder, is_quick=is_quick)
        for name, broken in folder.refused.items():
            if names is None or name in names:
                outcome.add_unreadable(broken, is_new=is_quick)
        outcome.files_are_waiting = bool(found)
        return found

    def _add_future_days(self, days: Iterable[date]) -> None:
        """Nobody can ask for a day ahead by its date, so every comparison has them all."""
        table, today = self._table, self._lake.today()
        first, last = self._lake.settings.start_date, last_day_of_rows(table, today)
        ahead = (day for day in days if table.is_ahead(day, today) and table.is_active(day))
        if found := {day for day in ahead if first <= day <= last}:
            self._outcome.days = sorted(found.union(self._outcome.days))

    def _list_loads(self) -> None:
        self._loads = self._lake.bronze.loads(self._table.id)
        by_id = {load.load_id: load for load in self._loads}
        # A day held in bronze has a newer load than the one that it shows.
        self._latest = current_loads(self._table.declaration, self._loads)
        self._shown = {
            day: [by_id[load] for load in state.published.inputs if load in by_id]
            for day, state in self._states.items()
            if state.published
        }

    def _arrival(
        self, file: DroppedFile, received: ReceivedFiles, found: Mapping[str, Arrival]
    ) -> dict[str, Arrival]:
        """Give the file by its content, unless the lake has it. A new name is put on record."""
        earlier = received.by_name.get(file.name)
        with file.opened() as (path, digest):
            same = received.load_of(file, digest)
            # A known file that is put in the place of another changes the other's days.
            if not same or (earlier and earlier.load_id != same.load_id):
                into = Fingerprint(self._spec, self._days_with_loads)
                arrival = of_file(self._lake, self._outcome.table, file, path, into, received)
                # With no rows, only its name tells its day.
                key = digest if any(arrival.fingerprint.days.values()) else file.name
                names = arrival.names | received.former_names(file, digest)
                copies = found[key].names if key in found else set()
                return {key: replace(arrival, names=names | copies)}
        received.record_name(file, same)
        return {}

    @cached_property
    def _days_with_loads(self) -> list[date | None]:
        return [None, *self._latest.keys() & set(self._outcome.days)]

    @cached_property
    def _spec(self) -> FingerprintSpec:
        return fingerprint_spec(self._lake, self._table)

    def _fits_in_memory(self, day: date) -> bool:
        """An opening day may hold decades. One that was never loaded has no rows to match."""
        rows = sum(load.days[day].rows for load in self._latest.get(day, []) if day in load.days)
        return day in self._latest and rows <= _MOST_ROWS_COMPARED

    def _is_behind(self, day: date) -> bool:
        shown, latest = (
            {load.load_id for load in loads.get(day, [])} for loads in (self._shown, self._latest)
        )
        return shown != latest

    def _of(
        self, loads: Mapping[date, Sequence[Load]], days: Iterable[date], like: Fingerprint
    ) -> Fingerprint:
        wanted = {day: loads.get(day, []) for day in days}
        return of_loads(self._lake, self._table, wanted, Fingerprint(like.spec, like.by_row))

    def _compare(self, source: Fingerprint, days: Sequence[date]) -> dict[date, list[Unlike]]:
        shown = self._of(self._shown, days, source)
        unlike = {day: found for day in days if (found := list(compare(source, shown, day)))}
        # Loading a held day again is pointless until its source changes once more.
        behind = [day for day in days if self._is_behind(day)]
        latest = self._of(self._latest, behind, source)
        changed = {day for day in behind if any(compare(source, latest, day))}
        self._outcome.outdated_loads |= {
            day: max(load.extracted_at for load in loads)
            for day in changed
            if (loads := self._latest.get(day))
        }
        changed |= unlike.keys() - set(behind)
        self._outcome.reload |= {day: source.digest(day) for day in changed}
        return unlike

    def _stamps(
        self, database: LiveSource, days: Collection[date]
    ) -> dict[tuple[date, str], list[datetime]]:
        """Find the change marks that the source has and the lake has not."""
        mark = self._spec.mark or ""
        spec = replace(self._spec, codes=[mark], others=(), sums=())
        source = database.take(spec, [day for day in days if day in self._shown], ())
        shown = self._of(self._shown, days, source)
        return {
            (day, name): list(_marks(branch) - _marks(shown.days[day][name]))
            for day in days
            for name, branch in source.days[day].items()
        }

    def _report(
        self,
        unlike: Mapping[date, Sequence[Unlike]],
        stamps: Mapping[tuple[date, str], Sequence[datetime]],
    ) -> None:
        for day, branches in sorted(unlike.items()):
            extracted_at = max((x.extracted_at for x in self._shown.get(day, [])), default=None)
            for each in branches:
                marks = [mark.astimezone(UTC) for mark in stamps.get((day, each.branch), [])]
                self._outcome.differences.append(
                    Difference(
                        table=self._table.id,
                        day=day,
                        branch=each.branch,
                        kind=_kind(each) if day in self._shown else DifferenceKind.NOT_LOADED,
                        source=each.source,
                        lake=each.lake,
                        changed=each.changed,
                        columns=each.columns,
                        checked_at=self._outcome.checked_at,
                        extracted_at=extracted_at,
                        stamps=(min(marks), max(marks)) if marks else None,
                    )
                )


def _marks(branch: BranchFingerprint) -> Counter[datetime]:
    found: Counter[datetime] = Counter()
    for group in branch.groups.values():
        if group.mark:
            found[group.mark] += group.rows
    return found


def _kind(unlike: Unlike) -> DifferenceKind:
    if unlike.source.rows == unlike.lake.rows:
        return DifferenceKind.CHANGED
    return DifferenceKind.MISSING if unlike.source.rows > unlike.lake.rows else DifferenceKind.EXTRA
