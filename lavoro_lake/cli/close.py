"""`lavoro close`."""

from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.run import load


def close(
    month: Annotated[str, typer.Argument(metavar="MONTH", help="The month, as YYYY-MM.")],
    company: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this company. By default, all.")
    ] = None,
) -> None:
    """Freeze a month into fato_faturamento_historico, for good."""
    from lavoro_lake.lake import Run
    from lavoro_lake.operations.month_close.command import close_month, days_of, frozen_tables

    lake = open_lake()
    print("\n".join(close_month(Run(lake, "close"), month, company)))
    if not load(lake.catalog, frozen_tables(lake.catalog), days_of(lake, month)):
        raise typer.Exit(1)
