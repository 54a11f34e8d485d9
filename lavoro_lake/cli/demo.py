"""`lavoro demo`: fills a demo lake, and opens the UI."""

import sys
from typing import Annotated

import typer

from lavoro_lake.cli.arguments import Port
from lavoro_lake.cli.dev import serve_lake
from lavoro_lake.cli.run import load


def demo(
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days, to yesterday.")] = 35,
    ui: Annotated[bool, typer.Option(help="Open the Dagster UI afterwards.")] = True,
    port: Port = 3000,
) -> None:
    """Fill a demo lake with invented companies, and open the UI. It never touches a real lake."""
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import home_path, open_home
    from lavoro_lake.demo.incidents import cancel_an_invoice, scale_sales
    from lavoro_lake.demo.lake import write_demo
    from lavoro_lake.orchestration.runtime.serve import require_free_port

    if ui:
        require_free_port(port)
    print(f"Generating {days} days of business in {home_path()}.", file=sys.stderr)
    invented = write_demo(home_path(), days)
    catalog = Catalog(open_home())

    def fill() -> None:
        tables = list(catalog.tables.values())
        if not load(catalog, tables, invented.days, expected=invented.cut_day):
            raise typer.Exit(1)
        cancel_an_invoice(home_path())
        if invented.day_in_centavos:  # The company has since corrected it.
            scale_sales(home_path(), invented.day_in_centavos, 0.01)
        print("The demo is loaded, with the incidents of docs/tutorial.md.", file=sys.stderr)

    if ui:
        serve_lake(catalog, port, browse=True, load=fill)
    else:
        fill()
