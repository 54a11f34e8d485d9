"""Which of a table's columns may be shown or exported."""

from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.privacy import privacy_of


def visible_columns(table: AnyTable) -> list[str]:
    """List the columns to show: not the hidden ones, nor a dimension's history of them."""
    privacy = privacy_of(table)
    return [name for name in table.shown_columns if not privacy.hides(name)]
