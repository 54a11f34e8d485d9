"""`lavoro init`, `lavoro dev` and `lavoro demo`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.arguments import parse_day
from lavoro_lake.cli.loading import load
from lavoro_lake.model.errors import UsageError

if TYPE_CHECKING:
    from lavoro_lake.catalog.graph import Catalog

Port = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port, on 127.0.0.1.")]


def init(
    start_date: Annotated[
        str | None, typer.Option(metavar="DAY", help="The first day. By default, 1 January.")
    ] = None,
) -> None:
    """Start a lake in LAVORO_HOME."""
    from lavoro_lake.catalog.formats import stamp
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import SETTINGS_FILE, home_path, open_home, starter_settings
    from lavoro_lake.sources.places import open_place

    path = home_path()
    settings = starter_settings(parse_day(start_date) if start_date else None)
    if (path / SETTINGS_FILE).exists():
        raise UsageError(f"{path} already holds a lake. To start another, set LAVORO_HOME.")
    for folder in ("tables", "sql/silver", "sql/gold"):
        (path / folder).mkdir(parents=True, exist_ok=True)
    stamp(open_place(str(path)))
    (path / SETTINGS_FILE).write_text(settings, encoding="utf-8")
    _make_drop_folders(Catalog(open_home(path)))
    print(f"Started a lake in {path}. List its companies in {SETTINGS_FILE}, then `lavoro dev`.")


def dev(port: Port = 3000) -> None:
    """Serve the Dagster UI on the lake, with its schedule and sensors."""
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import open_home

    _serve(Catalog(open_home()), port, browse=False)


def demo(
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days, to yesterday.")] = 35,
    ui: Annotated[bool, typer.Option(help="Open the Dagster UI afterwards.")] = True,
    port: Port = 3000,
) -> None:
    """Fill a demo lake with invented companies, and open the UI. It never touches a real lake."""
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import home_path, open_home
    from lavoro_lake.demo.incidents import cancel_an_invoice
    from lavoro_lake.demo.lake import write_demo
    from lavoro_lake.orchestration.serving import require_free

    if ui:
        require_free(port)
    print(f"Inventing {days} days of business in {home_path()}.", file=sys.stderr)
    invented = write_demo(home_path(), days)
    catalog = Catalog(open_home())
    if not load(catalog, list(catalog.tables.values()), invented.days, expected=invented.cut_day):
        raise typer.Exit(1)
    cancel_an_invoice(home_path())
    print("The demo is loaded, with the incidents of the README's tour.", file=sys.stderr)
    if ui:
        _serve(catalog, port, browse=True)


def _serve(catalog: "Catalog", port: int, *, browse: bool) -> None:
    from lavoro_lake.orchestration.launching import open_instance
    from lavoro_lake.orchestration.serving import serve

    _make_drop_folders(catalog)
    open_instance(catalog).dispose()
    raise typer.Exit(1 if serve(catalog.home, port, browse=browse) else 0)


def _make_drop_folders(catalog: "Catalog") -> None:
    from lavoro_lake.model.sources import SourceFiles
    from lavoro_lake.pipeline.lake import Lake

    drop = Lake(catalog).drop_folder
    for table in catalog.tables.values():
        if drop.is_local and isinstance(table.declaration, SourceFiles):
            drop.filesystem.makedirs((drop / table.id.name).root, exist_ok=True)
