"""One table's days, arranged for what the planner asks of each of them again and again."""

from bisect import bisect_right
from collections.abc import Mapping
from datetime import date
from functools import cache, cached_property
from itertools import accumulate

from lavoro_lake.model.days import ONE_DAY, span, start_of
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.records.attempt import State
from lavoro_lake.records.states import Outline, microseconds


class Timeline:
    def __init__(self, table: AnyTable, outlines: Mapping[date, Outline], settings: Settings):
        self.outlines = outlines
        self._table = table
        self._settings = settings

    @cached_property
    def days(self) -> list[date]:
        """List the days attempted, in order."""
        return list(self.outlines)

    @cached_property
    def has_published(self) -> bool:
        return any(outline.version for outline in self.outlines.values())

    @cached_property
    def snapshots(self) -> list[date]:
        return [day for day in self.days if self.outlines[day].shows_extraction]

    @cached_property
    def early(self) -> set[date]:
        """Find the days whose source was read before they had ended."""
        if self._table.id.layer is not Layer.BRONZE:
            return set()
        timezone = self._settings.timezone
        return {
            day
            for day, outline in self.outlines.items()
            if outline.started is not None and outline.started < _end_of(day, timezone)
        }

    @cached_property
    def doubtful(self) -> list[date]:
        """List the days not published in full, up to the last one attempted."""
        so_far = span(self._settings.start_date, self.days[-1]) if self.days else []
        return [day for day in so_far if self._table.is_active(day) and not self._is_whole(day)]

    def snapshot_for(self, day: date) -> date | None:
        """Master data carries over gaps, and before its first snapshot reads as that snapshot."""
        taken = self.snapshots
        return taken[max(0, bisect_right(taken, day) - 1)] if taken else None

    def version(self, reading: Reading, day: date) -> str | None:
        """Describe what building a day would read of this table."""
        if reading is Reading.SAME_DAY:
            return self._daily_versions.get(day)
        if reading is Reading.LOOKUP:
            if not self._table.is_active(day):
                return None
            if self._shows_only_the_present:
                # Following it would rebuild every day, every day.
                return "present" if self.has_published else None
            if self._table.is_snapshot:
                taken = self.snapshot_for(day)
                return self.outlines[taken].version if taken else None
        position = bisect_right(self.days, day)
        return str(self._newest[position - 1]) if position else None

    @cached_property
    def _daily_versions(self) -> dict[date, str]:
        # Read again once it has ended, a day is due its volume check even if no row changed.
        return {
            day: f"{outline.version} {outline.state!s}{' early' if day in self.early else ''}"
            for day, outline in self.outlines.items()
            if self._table.is_active(day)
        }

    @cached_property
    def _newest(self) -> list[int]:
        """Give the latest commit up to each of the days."""
        return list(accumulate((self.outlines[day].sequence for day in self.days), max))

    @cached_property
    def _shows_only_the_present(self) -> bool:
        return self._table.shows_only_the_present

    @cached_property
    def _feeding(self) -> dict[str, AnyTable]:
        inputs = self._table.inputs
        return {str(r.table.id): r.table for r in inputs if r.reading is Reading.SAME_DAY}

    def _is_whole(self, day: date) -> bool:
        """A day published before a company joined the lake lacks that company."""
        outline = self.outlines.get(day)
        if outline is None or outline.state is not State.PUBLISHED:
            return False
        unread = self._feeding.keys() - outline.inputs.keys()
        return not any(self._feeding[name].is_active(day) for name in unread)


@cache
def _end_of(day: date, timezone: str) -> int:
    return microseconds(start_of(day + ONE_DAY, timezone))
