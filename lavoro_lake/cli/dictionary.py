"""`lavoro dictionary`: prints the data dictionary."""

from typing import Annotated

import typer

from lavoro_lake.cli.output import Format, write_rows


def dictionary(
    format: Annotated[
        Format, typer.Option(help="table is Markdown. The others give a row for each column.")
    ] = Format.TABLE,
) -> None:
    """Print the data dictionary: the shipped tables, and the lake's own."""
    from lavoro_lake.catalog.dictionary import column_rows, dictionary_of
    from lavoro_lake.catalog.discovery import discover
    from lavoro_lake.catalog.home import home_path

    declarations = discover(home_path())
    if format is Format.TABLE:
        print(dictionary_of(declarations), end="")
    else:
        names = ("table", "column", "type", "personal", "description")
        write_rows(names, column_rows(declarations), format)
