"""One module for each kind of table or source: how it is stored, built and checked."""

from typing import Any

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.kinds import Dimension, DoubleEntry, Frozen, Generated, View
from lavoro_lake.model.sources import SourceFiles, SourceQuery, SourceTable
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.transforms import Gold, Silver
from lavoro_lake.pipeline.builder import Builder
from lavoro_lake.pipeline.kinds.dimension import DimensionBuilder
from lavoro_lake.pipeline.kinds.double_entry import DoubleEntryBuilder
from lavoro_lake.pipeline.kinds.frozen import FrozenBuilder
from lavoro_lake.pipeline.kinds.generated import GeneratedBuilder
from lavoro_lake.pipeline.kinds.gold import GoldBuilder
from lavoro_lake.pipeline.kinds.silver import SilverBuilder
from lavoro_lake.pipeline.kinds.source_database import DatabaseBuilder
from lavoro_lake.pipeline.kinds.source_files import FilesBuilder
from lavoro_lake.pipeline.kinds.view import ViewBuilder

# A new kind is a declaration class, a builder in this folder, and a line here.
BUILDERS: dict[type, type[Builder[Any]]] = {
    SourceFiles: FilesBuilder,
    SourceTable: DatabaseBuilder,
    SourceQuery: DatabaseBuilder,
    Silver: SilverBuilder,
    Gold: GoldBuilder,
    Dimension: DimensionBuilder,
    DoubleEntry: DoubleEntryBuilder,
    Frozen: FrozenBuilder,
    Generated: GeneratedBuilder,
    View: ViewBuilder,
}


def builder_of(table: AnyTable) -> type[Builder[Any]]:
    """Find the builder of the table's kind. A subclass of a kind is built like its parent."""
    kind = type(table.declaration)
    for parent in kind.__mro__:
        if parent in BUILDERS:
            return BUILDERS[parent]
    known = ", ".join(each.__name__ for each in BUILDERS)
    raise UsageError(f"{table.id} is a {kind.__name__}, which cannot be built. Use one of {known}.")
