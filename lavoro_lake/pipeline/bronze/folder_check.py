"""Records the unreadable files that were found by looking at a drop folder, without loading it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from lavoro_lake.lake import Run
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.build import BronzeBuilder, StagedLoads
from lavoro_lake.pipeline.bronze.delivery_check import days_to_recheck
from lavoro_lake.pipeline.bronze.load_result import LoadResult
from lavoro_lake.pipeline.builder import Draft
from lavoro_lake.pipeline.commit.journal import require_writable
from lavoro_lake.pipeline.publish import publish
from lavoro_lake.records.attempt import Attempt, State
from lavoro_lake.records.ctl.states import summaries_of


def record_unreadable(run: Run, table: AnyTable, result: LoadResult, latest_day: date) -> None:
    """Bring the published days in line with the files that could not be read.

    A file that says nothing of its days is taken for `latest_day`, and for any day that already
    waits for a file.
    """
    with run.lake.warehouse.reader() as session:
        summaries = summaries_of(run.lake.control.states(session, [table.id]).get(table.id, {}))
    likely = {latest_day, *(day for day, last in summaries.items() if last.state is State.PARTIAL)}
    files = [replace(file, days=file.days or likely) for file in result.unreadable]
    result = replace(result, unreadable=files)
    changed = days_to_recheck(run.lake, table, result, summaries)
    if days := sorted(day for day in changed if summaries[day].state.is_good):
        require_writable(run.lake, [table])
        publish(run, table, days, partial(_FolderCheck, result=result), result.started_at)


class _FolderCheck(BronzeBuilder):
    def stage(self, days: Sequence[date]) -> StagedLoads:
        older = [day for day in days if not self._has_newer_news(day)]
        return replace(super().stage(older), days=days)

    def commit(self, draft: Draft) -> list[Attempt]:
        """Nothing was loaded, so each day keeps the time at which its source was last read."""
        kept = [replace(a, started_at=self._last(a.day).started_at) for a in draft.attempts]
        return super().commit(replace(draft, attempts=kept))

    def _has_newer_news(self, day: date) -> bool:
        """A run may have read the folder since. If the two overlapped, the doubt wins."""
        last = self._last(day)
        seen_at = last.finished_at if last.state is State.PARTIAL else last.started_at
        return bool(seen_at and seen_at > self._result.started_at)

    def _last(self, day: date) -> Attempt:
        state = self.transaction.planner.state(self.table, day)
        assert state, "Only recorded days are checked again."
        return state.last
