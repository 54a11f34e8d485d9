"""Gives a bronze day its `schema` check, from the drift that its loads recorded."""

from collections.abc import Sequence
from functools import cached_property

from lavoro_lake.catalog.lineage.columns import lineage_of
from lavoro_lake.lake import Lake
from lavoro_lake.model.sources import Source
from lavoro_lake.model.table import Table
from lavoro_lake.pipeline.bronze.load_result import redacted
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.quality.schema import drift
from lavoro_lake.quality.schema.reference_schema import reference_of
from lavoro_lake.records.attempt import Check
from lavoro_lake.records.drift import Drift, Severity
from lavoro_lake.records.files.manifest import Load


class SchemaCheck:
    def __init__(self, lake: Lake, table: Table[Source]) -> None:
        self._lake = lake
        self._table = table

    def of(self, loads: Sequence[Load], failures: Sequence[Drift] = ()) -> Check:
        """`failures` is what unreadable files lacked. Those files have a doubt of their own."""
        changes = [change for load in loads for change in self._not_accepted(load)]
        has_warning = any(_warns(change) for change in changes)
        return drift.check_schema([*failures, *changes], self._read if has_warning else ())

    def _not_accepted(self, load: Load) -> Sequence[Drift]:
        """Leave out the changes that the reference schema has accepted since the load."""
        if not any(map(_warns, load.drift)) or self._accepted is None:
            return load.drift
        store = self._lake.bronze
        # The list of loads leaves out the counts of values, which a comparison needs.
        path = store.path(self._table.id, f"{load.file.removesuffix('.parquet')}.json")
        layout = store.read_manifest(Load, path).layout
        today = drift.compare(self._table.declaration, self._accepted, layout)
        as_recorded = (redacted(self._lake, self._table, c) for c in today if _warns(c))
        remaining = {(change.issue, change.column) for change in as_recorded}
        return [c for c in load.drift if not _warns(c) or (c.issue, c.column) in remaining]

    @cached_property
    def _accepted(self) -> drift.ExpectedSchema | None:
        reference = reference_of(self._lake.home.path, self._table.id)
        return drift.expectation(self._table.declaration, reference, []) if reference else None

    @cached_property
    def _read(self) -> set[str]:
        """Name the source's columns that some template reads, as drift names them."""
        catalog, source = self._lake.catalog, self._table
        redact = privacy_of(source, catalog.tables.values()).redact
        readers = (t for t in catalog.tables.values() if any(r.table is source for r in t.inputs))
        return {
            redact(origin.column).lower()
            for lineage in (lineage_of(catalog, reader) for reader in readers)
            for origin in lineage.rows.union(*lineage.columns.values())
            if origin.table is source
        }


def _warns(change: Drift) -> bool:
    return change.severity is Severity.WARN and not change.from_the_start
