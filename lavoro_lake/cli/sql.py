"""`lavoro sql`: runs a read-only query."""

import itertools
import sys
from typing import Annotated

import typer

from lavoro_lake.cli.output import Format, FormatOption, write_rows


def sql(
    query: Annotated[str, typer.Argument(help="One query, in BigQuery's dialect.")],
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a read-only query on the warehouse."""
    from lavoro_lake.catalog.home import open_home
    from lavoro_lake.catalog.warehouses import open_warehouse

    with open_warehouse(open_home()).reader() as session:
        # Fetch all rows first, so that a pager that waits on the output does not block the
        # pipeline.
        batches = list(session.stream(query))
    for warning in sorted(session.warnings):
        print(f"Warning: {warning}", file=sys.stderr)
    columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
    rows = itertools.chain.from_iterable(zip(*batch, strict=True) for batch in columns)
    write_rows(batches[0].schema.names, rows, format)
