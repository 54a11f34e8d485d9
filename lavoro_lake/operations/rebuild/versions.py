"""Every version that a table's days have had, and which versions of its inputs each one read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from lavoro_lake.model.table import AnyTable, Input, Reading
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.status.planner import Planner

# The publication that each of some days showed; None where it showed nothing yet.
Shown = Mapping[date, Attempt | None]


class Versions:
    def __init__(self, attempts: Iterable[Attempt]) -> None:
        self._by_day: dict[date, list[Attempt]] = {}
        for attempt in sorted(attempts, key=lambda attempt: attempt.sequence):
            if attempt.version:
                earlier = self._by_day.setdefault(attempt.day, [])
                if earlier and not attempt.state.is_good:
                    # A held day that lost a key to another: its rows are still the earlier ones.
                    attempt = replace(attempt, inputs=earlier[-1].inputs)
                earlier.append(attempt)
        self.current = {day: versions[-1] for day, versions in sorted(self._by_day.items())}

    def named(self, day: date, version: str) -> Attempt | None:
        return _last(self._by_day.get(day, ()), lambda attempt: attempt.version == version)

    def as_of(self, sequence: int, until: date) -> Shown:
        return {
            day: _last(versions, lambda attempt: attempt.sequence <= sequence)
            for day, versions in self._by_day.items()
            if day <= until
        }

    def superseded(self, shown: Shown) -> Shown:
        """Keep the days that show something else now."""
        return {
            day: then
            for day, then in shown.items()
            if day in self.current and (then and then.version) != self.current[day].version
        }


def read_earlier(
    table: AnyTable, built: Attempt, planner: Planner, versions_of: Callable[[AnyTable], Versions]
) -> dict[Input, Shown]:
    """Find the inputs' days that have changed since a version was built from them."""
    current = planner.versions(table, built.day)
    found = {}
    for read in table.inputs:
        name = read.name
        then = built.inputs.get(name)
        if then != current.get(name) and read.table.is_stored_by_day:
            versions = versions_of(read.table)
            found[read] = versions.superseded(_read(read, built.day, then, planner, versions))
    return {read: shown for read, shown in found.items() if shown}


def _read(read: Input, day: date, version: str | None, planner: Planner, known: Versions) -> Shown:
    """Undo `TableDays.version`, which spells a version according to how it is read."""
    if read.reading is Reading.SAME_DAY:
        return {day: known.named(day, version.split()[0]) if version else None}
    if read.reading is Reading.LOOKUP and read.table.is_snapshot:
        taken = planner.snapshot_for(read.table, day)
        then = known.named(taken, version) if taken and version else None
        return {then.day: then} if then else {}
    return known.as_of(int(version or 0), day)


def _last(attempts: Sequence[Attempt], wanted: Callable[[Attempt], bool]) -> Attempt | None:
    return next(filter(wanted, reversed(attempts)), None)
