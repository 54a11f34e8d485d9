"""The data dictionary: every silver and gold table's declaration, as Markdown."""

from collections.abc import Iterable, Iterator

from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import Table
from lavoro_lake.model.transforms import Gold, Silver

_HEADING = """\
# Data dictionary

Written by `lavoro dictionary`, from the declarations. Datasets take `_dev` or `_qa` outside
production. Each company has its own copy of its system's silver tables.
"""


def dictionary_of(declarations: Iterable[object]) -> str:
    sections = (line for table in _tables(declarations) for line in _section(table))
    return "\n".join([_HEADING, *sections])


def column_rows(declarations: Iterable[object]) -> list[tuple[object, ...]]:
    return [
        (str(table.id), column.name, column.type, bool(column.pii), column.description)
        for table in _tables(declarations)
        for column in table.shown_columns.values()
        if not column.hidden
    ]


def _tables(declarations: Iterable[object]) -> list[Table[Gold | Silver]]:
    tables = [_table(d) for d in declarations if isinstance(d, Gold | Silver)]
    return sorted(tables, key=lambda table: (table.id.layer is not Layer.GOLD, table.id.name))


def _table(declaration: Gold | Silver) -> Table[Gold | Silver]:
    if isinstance(declaration, Gold):
        return Table(TableId(Layer.GOLD, declaration.project, declaration.name), declaration)
    name = f"{{empresa}}_{declaration.system}_{declaration.name}"
    return Table(TableId(Layer.SILVER, declaration.project, name), declaration)


def _section(table: Table[Gold | Silver]) -> Iterator[str]:
    declaration = table.declaration
    yield f"## `{table.id}`\n"
    yield declaration.description.replace("\n", " ") + "\n"
    key = ", ".join(f"`{name}`" for name in declaration.key)
    yield f"Key: {key}. {declaration.history_note}".strip() + "\n"
    yield "|Column|Type|Personal|Description|\n|-|-|-|-|"
    for column in table.shown_columns.values():
        if not column.hidden:
            text = " ".join(column.description.replace("|", r"\|").split())
            yield f"|`{column.name}`|`{column.type}`|{'yes' if column.pii else ''}|{text}|"
    yield ""
