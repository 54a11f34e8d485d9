"""Checks that descriptions give a table's origin, and a column's origin and transformation."""

import re
from collections.abc import Iterator

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.lint.finding import Convention, LintFinding, authored_columns

_TABLES = "Banco/Tabelas"
_LINES = {
    "Tipo de extração": "incremental, por dia",
    "Tecnologia da fonte de dados": "SQL Server",
    _TABLES: "SD2, SF2",
}
_ORIGIN = re.compile(r"Campo (?:origem:|derivado:|baseado\b)(.*)", re.DOTALL)
_LINKING_WORDS = {"e", "ou", "de", "da", "do"}


def description_findings(table: AnyTable) -> Iterator[LintFinding]:
    if table.id.layer is Layer.BRONZE:
        return
    for problem, remedy in _table_faults(table):
        yield LintFinding(Convention.TABLE_DESCRIPTION, str(table.id), problem, remedy)
    for column in authored_columns(table):
        for problem, remedy in _column_faults(column.description):
            yield LintFinding(
                Convention.COLUMN_DESCRIPTION, str(table.id), problem, remedy, column.name
            )


def _table_faults(table: AnyTable) -> Iterator[tuple[str, str]]:
    description = table.declaration.description
    for label, example in _LINES.items():
        if not re.search(rf"{label}:[^\w\n]*\w", description):
            yield f"its description lacks {label}", f'Add a line such as "{label}: {example}"'
    _, listed, tables = description.partition(f"{_TABLES}:")
    sources = (read.table.declaration for read in table.inputs)
    read = {re.sub(r"\{.*?\}", "", s.table) for s in sources if s.keeps_source_name}
    if listed and (missing := sorted(name for name in read if name.upper() not in tables.upper())):
        yield f"it reads {', '.join(missing)}, which its description omits", f"Complete {_TABLES}"


def _column_faults(description: str) -> Iterator[tuple[str, str]]:
    origin = _ORIGIN.search(description)
    if origin is None or not origin[1].strip(" ."):
        remedy = 'Write "Campo origem: FIELD. What is done to it" or "Campo derivado: how"'
        yield "its description gives no origin", remedy
    elif not any(map(_is_prose, re.findall(r"\w+", origin[1])[1:])):
        yield "its description gives no transformation", 'Say what is done, or "Sem alteração"'


def _is_prose(word: str) -> bool:
    """Tell a word of a sentence from a field's name, such as D2_TOTAL or CardCode."""
    return word.isalpha() and word[1:] == word[1:].lower() and word not in _LINKING_WORDS
