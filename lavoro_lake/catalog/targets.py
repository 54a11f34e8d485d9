"""What `TABLE` and `TABLE.COLUMN` mean, on the command line and in a dashboard's `reads`."""

from difflib import get_close_matches
from typing import NamedTuple

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable


class Target(NamedTuple):
    table: AnyTable
    column: str | None = None  # None for the whole table.


def tables_called(catalog: Catalog, name: str) -> list[AnyTable]:
    """Find a table or, if none has that name, a job's tables."""
    found = catalog.named(name)
    return [table for table in found if table.id.name == name] or found


def targets_of(catalog: Catalog, text: str) -> list[Target]:
    name, dot, column = text.rpartition(".")
    try:
        return [Target(table) for table in tables_called(catalog, text)]
    except UsageError:
        layers = {table.id.layer for table in catalog.tables.values()}
        is_a_table = any(name in (t.id.name, t.job) for t in catalog.tables.values())
        if not dot or ("." not in name and name.split("_")[0] in layers and not is_a_table):
            raise
    tables = tables_called(catalog, name)
    columns = [Target(table, own) for table in tables for own in table.shown_columns]
    if found := [each for each in columns if str(each.column).lower() == column.lower()]:
        return found
    known = list(dict.fromkeys(own for table in tables for own in _suggested(table)))
    close = get_close_matches(column, known) or known[:8]
    raise UsageError(f"{name} has no column {column!r}. Try: {', '.join(close)}.")


def _suggested(table: AnyTable) -> list[str]:
    hidden = getattr(table.declaration, "hidden", ())
    return [name for name, c in table.shown_columns.items() if not c.hidden and name not in hidden]


def one_table(catalog: Catalog, name: str) -> AnyTable:
    tables = tables_called(catalog, name)
    if len(tables) > 1 and tables[-1].id.name != name:
        some = ", ".join(str(table.id) for table in tables[:5])
        raise UsageError(f"{name} is a job. Name one of its tables, such as {some}.")
    return tables[-1]


def bronze_table(catalog: Catalog, name: str) -> AnyTable:
    """Find a bronze table, which may also go by its source's short name."""
    sources = [table for table in catalog.tables.values() if table.id.layer is Layer.BRONZE]

    def spellings(table: AnyTable) -> tuple[str, ...]:
        relation = table.id.relation(catalog.home.environment)
        return table.id.name, table.declaration.name, str(table.id), str(relation)

    found = [t for t in sources if name.lower().removeprefix("bronze.") in spellings(t)]
    if len(found) == 1:
        return found[0]
    known = ", ".join(table.id.name for table in (found or sources)[:8])
    if found:
        raise UsageError(f"{name} could be any of {known}. Say which.")
    raise UsageError(
        f"This lake has no bronze table {name!r}. Name one, such as {known or 'a declared one'}, "
        "or draft a new one with --import FILE --declare."
    )
