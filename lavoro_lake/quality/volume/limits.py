"""Finds the volume limits in `lake.yaml` that apply to a table."""

from collections.abc import Collection
from difflib import get_close_matches

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import SETTINGS_FILE
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.volume import VolumeLimits


def limits_of(catalog: Catalog, table: AnyTable) -> VolumeLimits:
    """Return the table's own limits, or else those of the tables that are built from it."""
    return catalog.home.settings.volume.limits(_names(table, catalog.tables.values()))


def require_known_tables(catalog: Catalog) -> None:
    """Refuse limits that apply to no table, so that a misspelt name is noticed."""
    tables = catalog.tables.values()
    judged = (table for table in tables if table.id.layer is not Layer.GOLD)
    named = catalog.home.settings.volume.tables
    known = sorted({name for table in judged for name in _names(table, tables)}) if named else []
    for name in named:
        if name not in known:
            close = get_close_matches(name, known) or known[:8]
            raise UsageError(
                f"{SETTINGS_FILE}: volume.tables names {name!r}, which is not a table checked for "
                f"volume. Try: {', '.join(close)}."
            )


def _names(table: AnyTable, tables: Collection[AnyTable]) -> list[str]:
    driven = [name for other in tables if table in other.driving for name in _names(other, tables)]
    return [*driven, table.declaration.name, table.id.name]
