"""`lavoro schema`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lavoro_lake.cli.drafts import Name, System, print_draft
from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, write_rows
from lavoro_lake.model.days import describe, stretches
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
    format: Annotated[
        Format, typer.Option(help="json is what --import reads; the others list the columns.")
    ] = Format.JSON,
) -> None:
    """Show, import or update the schema that a source is expected to have."""
    from lavoro_lake.catalog.targets import bronze_table
    from lavoro_lake.lake import Run
    from lavoro_lake.model.file_format import FileFormat
    from lavoro_lake.operations.profile import draft
    from lavoro_lake.operations.schema.command import (
        days_with_drift,
        expect,
        expected_schema,
        shown_schema,
    )
    from lavoro_lake.quality.schema.reference_schema import ReferenceColumn, read_reference
    from lavoro_lake.status.releasable import release_command

    if (accept and file) or (declare and not file):
        raise UsageError("Use --accept alone, and --declare with --import.")
    reference = read_reference(file) if file else None
    if reference and not reference.columns:
        raise UsageError(f"{file} lists no columns. Add the columns that the source has.")
    if reference and declare:
        fields = draft.fields_of_reference(reference)
        name = name or draft.name_for(reference.table)
        print_draft(draft.TableDraft(system, name, fields, FileFormat()))
        return
    if not (table := table or (reference.table if reference else None)):
        raise UsageError("Name a bronze table, or give a reference schema with --import.")
    lake = open_lake()
    bronze = bronze_table(lake.catalog, table)
    if not reference and not accept:
        shown = shown_schema(lake, bronze)
        if format is Format.JSON:
            print(shown.as_json(), end="")
        else:
            rows = (list(column.model_dump().values()) for column in shown.columns)
            write_rows(list(ReferenceColumn.model_fields), rows, format)
        return
    reference = reference or expected_schema(lake, bronze, accept=True)
    path, _ = expect(Run(lake, "schema"), bronze, reference)
    print(f"Wrote {path}. New loads of {bronze.id} are compared with it.", file=sys.stderr)
    for days in stretches(days_with_drift(lake, bronze)):
        print(
            f"The load of {describe(days)} still differs from it, and is not trusted. Load it "
            f"again from a corrected source, or accept it: {release_command(bronze, days)}",
            file=sys.stderr,
        )
