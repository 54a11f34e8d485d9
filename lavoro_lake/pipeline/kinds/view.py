"""A view: each day is checked like a table's, and only the definition is stored."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from functools import partial

from lavoro_lake.model.audit_columns import EXTRACTED_AT
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.builder import Draft
from lavoro_lake.pipeline.commit.table_storage import schema_of
from lavoro_lake.pipeline.kinds.gold import GoldBuilder
from lavoro_lake.pipeline.transform.build import StagedDays
from lavoro_lake.pipeline.transform.inputs import resolve_whole
from lavoro_lake.quality.rows.conform import with_optional_columns
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.warehouse.interface import Change, Schema
from lavoro_lake.warehouse.quoting import Sql


class ViewBuilder(GoldBuilder):
    _returned: Collection[str] = ()  # Known once days are checked, which saves a dry run.

    def stored_tables(self) -> Sequence[AnyTable]:
        return [read.table for read in self.table.inputs if read.table.declaration.stores_rows]

    def schemas(self) -> Sequence[Schema]:
        """An input gets its table or new column now, so that the view shows it once it loads."""
        columns = self.session.columns
        return [s for s in super().schemas() if s.types.keys() - set(columns(s.relation) or ())]

    def check(self, staged: StagedDays) -> Draft:
        self._returned = staged.rows.judged.returned if staged.rows else ()
        return super().check(staged)

    def replacements(self, select: Sql, days: Sequence[date]) -> Sequence[Change]:
        return ()

    def commit(self, draft: Draft) -> list[Attempt]:
        # Defined only now, so that nobody sees a definition that fails its checks.
        if good := [attempt.day for attempt in draft.attempts if attempt.version]:
            self.define(good)
        return super().commit(draft)

    def restore_without_template(self, published: Mapping[date, Attempt]) -> bool:
        self.ensure_tables()
        self.define(list(published))
        return True

    def define(self, days: Sequence[date]) -> None:
        table, schema = self.table, schema_of(self.lake, self.table)
        query = self.lake.catalog.render(table, days, partial(resolve_whole, self.transaction))
        if not (returned := self._returned) or table.declaration.optional_types:
            query, returned = with_optional_columns(self.session, table, query)
        if EXTRACTED_AT not in map(str.lower, returned):
            behind = [each.id for each in table.daily_lineage if each.id.layer is table.id.layer]
            query = self.control.sql(
                "pipeline/kinds/view_extracted_at",
                query=query,
                behind=sorted(behind),
                day=table.day_column,
            )
        wrapper = "status/view_with_status" if table.declaration.show_status else "records/ctl/copy"
        rows = self.control.sql(wrapper, query=query, columns=list(table.columns), table=table)
        self.session.ensure_view(schema, rows)
