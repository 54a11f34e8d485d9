"""A table that no source feeds. It is built once, and that outcome is recorded for every day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from lavoro_lake.lake import Run
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.builder import Draft
from lavoro_lake.pipeline.kinds.gold import GoldBuilder
from lavoro_lake.pipeline.publish import publish
from lavoro_lake.pipeline.transform.build import StagedDays
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.warehouse.interface import Change, Replace
from lavoro_lake.warehouse.quoting import Sql


class GeneratedBuilder(GoldBuilder):
    @classmethod
    def run(cls, run: Run, table: AnyTable, days: Sequence[date]) -> Iterator[list[Attempt]]:
        yield publish(run, table, days, cls)

    def stage(self, days: Sequence[date]) -> StagedDays:
        return replace(super().stage(days[-1:]), days=days)

    def check(self, staged: StagedDays) -> Draft:
        draft = super().check(staged)
        (built,) = draft.attempts
        return replace(draft, attempts=[replace(built, day=day) for day in staged.days])

    def replacements(self, select: Sql, days: Sequence[date]) -> Sequence[Change]:
        columns = list(self.table.shown_columns)
        rows = self.control.sql("records/ctl/copy", query=select, columns=columns)
        return [Replace(self.lake.relation(self.table), columns, rows)]
