"""A slowly changing dimension.

What readers see derives only from the daily snapshots, so the order in which days are loaded
cannot matter.
"""

from collections.abc import Sequence
from datetime import date

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import ONE_DAY
from lavoro_lake.model.kinds import ABSENT, COMPANY
from lavoro_lake.model.naming import Relation
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.commit.table_storage import CHANGES, SNAPSHOTS, companion
from lavoro_lake.pipeline.kinds.gold import GoldBuilder
from lavoro_lake.pipeline.transform.build import StagedDays
from lavoro_lake.warehouse.interface import Change, Deferred, Replace, Schema
from lavoro_lake.warehouse.quoting import Sql


class DimensionBuilder(GoldBuilder):
    _stored_days: Deferred | None = None

    @classmethod
    def required_companions(cls, lake: Lake, table: AnyTable) -> tuple[Schema, Schema]:
        """Describe the table of daily snapshots, and the far smaller one of their changes."""

        def holding(names: Sequence[str], day: str | None, suffix: str, what: str) -> Schema:
            types = {name: table.shown_columns[name].type for name in names}
            relation = companion(lake.relation(table), suffix)
            return Schema(relation, types, f"Uso interno: cada {what} de {table.id.name}.", day=day)

        return (
            holding(list(table.columns), table.day_column, SNAPSHOTS, "fotografia"),
            holding([*table.columns, ABSENT], None, CHANGES, "mudança"),
        )

    @classmethod
    def daily_rows(cls, lake: Lake, table: AnyTable) -> Relation:
        return companion(lake.relation(table), SNAPSHOTS)

    def stage(self, days: Sequence[date]) -> StagedDays:
        staged = super().stage(days)
        if staged.rows:
            self._stored_days = self._defer_stored_days(min(days))
        return staged

    def replacements(self, select: Sql, days: Sequence[date]) -> Sequence[Change]:
        """Replace the days' snapshots, then the changes from there on, then all that is shown."""
        table, control, day = self.table, self.control, self.table.day_column
        snapshots, changes = self.required_companions(self.lake, table)
        # A new day replaces nothing, which saves two statements on BigQuery.
        stored = (self._stored_days or self._defer_stored_days(min(days))).rows
        reloaded = [r["_day"] for r in stored if r["part"] == SNAPSHOTS and r["_day"] in days]
        outdated = [r["_day"] for r in stored if r["part"] == CHANGES and r["_day"] >= min(days)]
        new_changes = control.sql(
            "pipeline/kinds/dimension_new_changes",
            table=table.declaration,
            staged=select,
            daily=snapshots.relation,
            changes=changes.relation,
            days=days,
            day_before=min(days) - ONE_DAY,
            from_snapshots=table.is_snapshot,
            listed_whole=_companies_listed_whole(table),
        )
        kept, shown = list(changes.types), list(table.shown_columns)
        new_changes = control.sql("records/ctl/copy", query=new_changes, columns=kept)
        rows = control.sql(
            f"pipeline/kinds/dimension_type_{table.declaration.scd}",
            table=table.declaration,
            changes=changes.relation,
            columns=shown,
        )
        return [
            Replace(snapshots.relation, list(table.columns), select, day, reloaded),
            Replace(changes.relation, kept, new_changes, day, outdated),
            Replace(self.lake.relation(table), shown, rows),
        ]

    def removals(self, days: Sequence[date]) -> Sequence[Change]:
        nothing = self.no_rows(self.lake.relation(self.table), list(self.table.columns))
        return self.replacements(nothing, days)

    def _defer_stored_days(self, first: date) -> Deferred:
        own = self.lake.relation(self.table)
        query = self.control.sql(
            "pipeline/kinds/dimension_stored_days",
            relations={suffix: companion(own, suffix) for suffix in (SNAPSHOTS, CHANGES)},
            day=self.table.day_column,
            first=first,
        )
        return self.session.defer(query)


def _companies_listed_whole(table: AnyTable) -> list[str]:
    """Name the companies for which a day with any member has all of them."""

    def is_whole(each: AnyTable) -> bool:
        return each.is_snapshot or any(read.declaration.has_periods for read in each.driving)

    drivers = [each for each in table.driving if each.company and COMPANY in table.columns]
    dated = {each.owner.name for each in drivers if not is_whole(each)}
    return sorted(name.upper() for name in {each.owner.name for each in drivers} - dated)
