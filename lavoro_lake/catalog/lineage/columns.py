"""The lineage of a lake's tables: each template's trace, put in terms of the tables it reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.input_columns import input_types
from lavoro_lake.catalog.lineage import cache
from lavoro_lake.catalog.lineage.tracing import NONE, Origins
from lavoro_lake.catalog.references import Reference
from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.model.window import Window
from lavoro_lake.warehouse.quoting import Sql

_AS_OF = (audit.DAY, audit.SNAPSHOT_DAY)  # What a lookup adds to a snapshot's columns.
# Comments and names are matched too, so that a quote inside one does not open a string.
_QUOTED = re.compile(
    r"""(--[^\n]*|\#[^\n]*|/\*.*?\*/|`[^`]*`)|('{3}|"{3}|'|")(?:\\.|[^\\])*?\2""", re.DOTALL
)


class Read(NamedTuple):
    table: AnyTable
    reading: Reading
    or_newer: bool = False
    window: Window | None = None


class Origin(NamedTuple):
    table: AnyTable
    column: str


@dataclass(frozen=True)
class Lineage:
    reads: Sequence[Read]
    columns: Mapping[str, frozenset[Origin]]  # What each column's values are made from.
    rows: frozenset[Origin]  # What decides which rows there are, and so bears on every column.
    # Why the SQL could not be followed. Every column of its inputs is then in `rows`.
    doubt: str = ""

    @property
    def origins(self) -> frozenset[Origin]:
        """Give every column that the table depends on."""
        return self.rows.union(*self.columns.values())


def lineage_of(catalog: Catalog, table: AnyTable) -> Lineage:
    if table.id.layer is Layer.BRONZE:
        return Lineage((), {}, frozenset())
    sql, references = _rendered(catalog, table)
    tables = {name: catalog.referred(table, each) for name, each in references.items()}
    reads = [
        Read(read, reference.reading, reference.or_newer, reference.window)
        for name, reference in references.items()
        for read in tables[name]
    ]
    inputs = tuple(
        (name, tuple(input_types(each, tables[name]))) for name, each in references.items()
    )
    traced = cache.traced(sql, inputs, catalog.home.cache_folder("lineage"))
    if isinstance(traced, str):
        every = (Origin(read.table, name) for read in reads for name in read.table.shown_columns)
        return Lineage(reads, {}, frozenset(every), traced)

    def bound(origins: Origins) -> frozenset[Origin]:
        return frozenset(
            Origin(read, column if column in read.shown_columns else read.day_column)
            for name, column in origins
            for read in tables[name]
            if column in read.shown_columns or column in _AS_OF
        )

    def of(names: Iterable[str]) -> Origins:
        return NONE.union(*(traced.get(name.lower()) or NONE for name in names))

    columns = {name: bound(of(table.declaration.made_from(name))) for name in table.shown_columns}
    return Lineage(reads, columns, bound(traced.rows | of(_deciding(table))))


def _rendered(catalog: Catalog, table: AnyTable) -> tuple[str, dict[str, Reference]]:
    """Render with a placeholder for each reference and no text, which is how companies differ."""
    references: dict[str, Reference] = {}

    def placeholder(reference: Reference) -> Sql:
        name = f"_input_{len(references)}"
        references[name] = reference
        return Sql(name)

    if table.declaration.links:  # They are counted, and change no value.
        table = replace(table, declaration=replace(table.declaration, links=()))
    sql = catalog.render(table, [catalog.home.settings.start_date], placeholder)
    return _without_text(sql), references


def _without_text(sql: str) -> str:
    return _QUOTED.sub(lambda match: match[1] or "'1'", sql)


def _deciding(table: AnyTable) -> list[str]:
    """Name the template's columns by which the lake itself drops, merges or splits rows."""
    conditions = " ".join(_without_text(r.condition) for r in table.declaration.rejecting_rules)
    return [*table.declaration.deciding_columns, *re.findall(r"\w+", conditions)]
