"""The Dagster entry point: the lake in LAVORO_HOME, in the environment LAVORO_ENV."""

from lavoro_lake.model.garbage_collection import reduce_garbage_collection

reduce_garbage_collection()

from lavoro_lake.catalog.graph import Catalog  # noqa: E402
from lavoro_lake.catalog.home import open_home_or_preview  # noqa: E402
from lavoro_lake.orchestration.assembly import assemble  # noqa: E402

defs = assemble(Catalog(open_home_or_preview()))
