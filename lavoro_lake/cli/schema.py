"""`lavoro schema`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lavoro_lake.cli.drafts import Name, System, hand_over
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.model.errors import UsageError


def schema(
    table: Annotated[
        str | None, typer.Argument(help="A bronze table. With --import, by default the file's.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="A reference schema, in JSON.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Expect from now on what the last load brought.")
    ] = False,
    declare: Annotated[
        bool, typer.Option("--declare", help="With --import, draft a new table from it.")
    ] = False,
    name: Name = None,
    system: System = "arquivo",
) -> None:
    """Show, import or update the schema that a source is expected to have."""
    from lavoro_lake.catalog.targets import bronze_table
    from lavoro_lake.model.file_format import FileFormat
    from lavoro_lake.pipeline.expectations import expect, expected_schema, shown_schema
    from lavoro_lake.quality import drafting
    from lavoro_lake.quality.reference_schema import read_reference

    if (accept and file) or (declare and not file):
        raise UsageError("Use --accept alone, and --declare with --import.")
    reference = read_reference(file) if file else None
    if reference and declare:
        fields = drafting.fields_of_reference(reference)
        name = name or drafting.name_for(reference.table)
        hand_over(drafting.Draft(system, name, fields, FileFormat()))
        return
    if not (table := table or (reference.table if reference else None)):
        raise UsageError("Name a bronze table, or give a reference schema with --import.")
    lake = open_lake()
    bronze = bronze_table(lake.catalog, table)
    if not reference and not accept:
        print(shown_schema(lake, bronze).as_json(), end="")
        return
    path = expect(lake, bronze, reference or expected_schema(lake, bronze, accept=True))
    print(f"Wrote {path}. New loads of {bronze.id} are compared with it.", file=sys.stderr)
