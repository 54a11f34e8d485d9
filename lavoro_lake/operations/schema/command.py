"""The schema that a source is expected to have: showing it, and putting another in its place."""

from datetime import date
from pathlib import Path

from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.build import publish_loads
from lavoro_lake.pipeline.bronze.load_result import LoadResult
from lavoro_lake.pipeline.commit.journal import require_writable
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.quality.schema import drift
from lavoro_lake.quality.schema.reference_schema import ReferenceSchema, path_of, reference_of
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.status.lake_status import read_status


def expected_schema(lake: Lake, table: AnyTable, *, accept: bool = False) -> ReferenceSchema:
    """Give what is expected now or, with `accept`, once the last load's changes are taken in."""
    loads = sorted(lake.bronze.loads(table.id), key=lambda load: load.extracted_at)
    expected = drift.expectation(table.declaration, reference_of(lake.home.path, table.id), loads)
    if accept:
        if not loads:
            raise UsageError(f"{table.id} has no load to accept. `lavoro run` loads it.")
        expected = drift.accepted(expected, loads[-1].layout)
    return drift.as_reference(table.id.name, expected)


def shown_schema(lake: Lake, table: AnyTable) -> ReferenceSchema:
    reference = expected_schema(lake, table)
    hides = privacy_of(table, lake.catalog.tables.values()).hides
    shown = tuple(column for column in reference.columns if not hides(column.name))
    return reference.model_copy(update={"columns": shown})


def expect(run: Run, table: AnyTable, reference: ReferenceSchema) -> tuple[Path, list[Attempt]]:
    """Write the schema, and end the doubts of the changes that it expects. No source is read."""
    path = path_of(run.lake.home.path, table.id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(reference.as_json(), encoding="utf-8")
    if not (days := days_with_drift(run.lake, table)):
        return path, []
    require_writable(run.lake, [table])
    return path, publish_loads(run, table, LoadResult(days, source_was_read=False))


def days_with_drift(lake: Lake, table: AnyTable) -> list[date]:
    with lake.warehouse.reader() as session:
        untrusted = read_status(lake, session, [table.id]).untrusted(table.id).values()
    published = (each for each in untrusted if each.state and each.state.is_good)
    return [each.day for each in published if DoubtCode.SCHEMA_CHANGED in each.codes]
