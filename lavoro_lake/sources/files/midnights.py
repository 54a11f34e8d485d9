"""Recognises dates that were written as midnight with an offset, such as 2026-01-05T00:00:00Z.

JavaScript and pandas write a date in this way. Read as an instant, it is the day before in Brazil.
"""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.typed_values import only, read_as

_OFFSET = r" ?(?:Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)$"
_WITH_OFFSET = rf"[T ]\d\d:?\d\d[\d:.,]*{_OFFSET}"
_MIDNIGHT = rf"[T ]00:?00[0:.,]*{_OFFSET}"


@dataclass
class MidnightCounter:
    """Counts a column's timestamps that have an offset, and those of them at midnight."""

    total: int = 0
    midnights: int = 0

    def add_text(self, iso: pa.Array, counts: pa.Array) -> None:
        def rows(pattern: str) -> int:
            matched = counts.filter(pc.match_substring_regex(iso, pattern))
            return int(pc.sum(matched, min_count=0).as_py())

        self.total += rows(_WITH_OFFSET)
        self.midnights += rows(_MIDNIGHT)

    def add_stored(self, values: pa.Array) -> None:
        if _has_zone(values):
            self.total += len(values) - values.null_count
            self.midnights += _is_midnight(values).true_count

    @property
    def are_dates(self) -> bool:
        """Tell whether there are far more midnights than real times of day would give."""
        return 4 * self.midnights > self.total and (self.midnights > 1 or self.total == 1)


def without_midnights(iso: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(iso, _MIDNIGHT, "")


def read_stored_midnights(values: pa.Array, type: str, timezone: str) -> pa.Array:
    """Read timestamps that have a zone. Each midnight stays on the day that it shows."""
    days = only(pc.local_timestamp(values), _is_midnight(values))
    return pc.coalesce(read_as(days, type, timezone), read_as(values, type, timezone))


def _has_zone(values: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(values.type) and values.type.tz)


def _is_midnight(values: pa.Array) -> pa.Array:
    local = pc.local_timestamp(values)
    return pc.equal(local, pc.floor_temporal(local, unit="day"))
