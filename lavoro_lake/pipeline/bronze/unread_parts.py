"""Tells which days are doubted by the parts of loaded files that were not read."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import date

from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.unread import Unread, unread_key
from lavoro_lake.records.attempt import Finding
from lavoro_lake.records.files.manifest import Load, latest_deliveries


class UnreadParts:
    """A part doubts every day of its load, and the days of its own rows."""

    def __init__(self, table: AnyTable, history: Sequence[Load]) -> None:
        self._of_other_days: dict[date, list[tuple[Load, Unread]]] = {}
        # The dates in a snapshot's rows are not its days.
        if not table.is_snapshot and any(load.unread for load in history):
            for load, part in _parts(latest_deliveries(history).values()):
                for day in filter(table.is_active, set(part.days) - load.covered):
                    self._of_other_days.setdefault(day, []).append((load, part))
        # The doubted days that the part's own load does not cover.
        self.other_days = self._of_other_days.keys()

    def findings(self, day: date, loads: Iterable[Load]) -> dict[Finding, str]:
        """Give the findings of a day that is made of `loads`, each with its English summary."""
        parts = [*_parts(loads), *self._of_other_days.get(day, ())]
        return {_finding(load, part): part.summary(load.source) for load, part in parts}


def _parts(loads: Iterable[Load]) -> list[tuple[Load, Unread]]:
    return [(load, part) for load in loads for part in load.unread]


def _finding(load: Load, part: Unread) -> Finding:
    # A release is for this content. It outlasts a new load of the same file, but not an edit.
    content = load.delivery.sha256 if load.delivery else load.load_id
    digest = hashlib.sha256(repr((load.source, content, part.what)).encode()).hexdigest()[:16]
    return Finding(DoubtCode.UNREADABLE_FILE, part.notice(load.source), key=unread_key(digest))
