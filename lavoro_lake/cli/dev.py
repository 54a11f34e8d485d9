"""`lavoro dev`: serves the Dagster UI, with the schedule and sensors."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from lavoro_lake.cli.arguments import Port
from lavoro_lake.cli.init import make_drop_folders

if TYPE_CHECKING:
    from lavoro_lake.catalog.graph import Catalog


def dev(port: Port = 3000) -> None:
    """Serve the Dagster UI on the lake, with its schedule and sensors."""
    from lavoro_lake.catalog.graph import Catalog
    from lavoro_lake.catalog.home import open_home

    serve_lake(Catalog(open_home()), port, browse=False)


def serve_lake(
    catalog: "Catalog", port: int, *, browse: bool, load: Callable[[], None] | None = None
) -> None:
    """Start the UI while `load` fills the lake, and open it only if that returns."""
    from lavoro_lake.orchestration.runtime.lake_instance import LakeInstance
    from lavoro_lake.orchestration.runtime.launch import open_instance
    from lavoro_lake.orchestration.runtime.serve import serve
    from lavoro_lake.orchestration.user_code.merge import require_loadable

    def prepare() -> None:
        if load:
            load()
        make_drop_folders(catalog)

    require_loadable(catalog)
    with open_instance(catalog) as instance:
        # Only the lake's own class can make the UI wait, and dagster.yaml may name another.
        after = prepare if load and isinstance(instance, LakeInstance) else None
    if not after:
        prepare()
    raise typer.Exit(1 if serve(catalog.home, port, browse=browse, after=after) else 0)
