"""Tells from the journal, with no query, whether another run has committed to a table."""

from collections import defaultdict
from collections.abc import Iterable

from lavoro_lake.lake import Lake
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.files.journal import Journal
from lavoro_lake.status.planner import Planner


class OtherRuns:
    def __init__(self, lake: Lake, before: Planner) -> None:
        self._lake = lake
        self._before = before  # The lake as this run found it.
        self._own_commits: dict[AnyTable, set[int]] = defaultdict(set)

    def add_own(self, table: AnyTable, attempts: Iterable[Attempt]) -> None:
        self._own_commits[table].update(attempt.sequence for attempt in attempts)

    def have_committed(self, table: AnyTable) -> bool:
        before = self._before
        if saved := before.checkpoint.get(table.id):
            last = saved.commits
        else:
            last = max((summary.sequence for summary in before.outlines(table).values()), default=0)
        while last + 1 in self._own_commits[table]:
            last += 1
        return Journal(self._lake.bronze, table.id).has(last + 1)
