"""The schema that a source is expected to have: showing it, and putting another in its place."""

from pathlib import Path

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.quality import drift
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.quality.reference_schema import ReferenceSchema, path_of, reference_of


def expected_schema(lake: Lake, table: AnyTable, *, accept: bool = False) -> ReferenceSchema:
    """Give what is expected now or, with `accept`, once the last load's changes are taken in."""
    loads = sorted(lake.bronze.loads(table.id), key=lambda load: load.extracted_at)
    expected = drift.expectation(table.declaration, reference_of(lake.home.path, table.id), loads)
    if accept:
        if not loads or not loads[-1].layout:
            raise UsageError(f"{table.id} has no load to accept. `lavoro run` loads it.")
        expected = drift.accepted(expected, loads[-1].layout)
    return drift.as_reference(table.id.name, expected)


def shown_schema(lake: Lake, table: AnyTable) -> ReferenceSchema:
    reference = expected_schema(lake, table)
    hides = privacy_of(table, lake.catalog.tables.values()).hides
    shown = tuple(column for column in reference.columns if not hides(column.name))
    return reference.model_copy(update={"columns": shown})


def expect(lake: Lake, table: AnyTable, reference: ReferenceSchema) -> Path:
    path = path_of(lake.home.path, table.id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(reference.as_json(), encoding="utf-8")
    return path
