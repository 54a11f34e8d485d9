"""The common form in which every file reader returns rows, before they are given types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from lavoro_lake.model.unread import Unread

TOO_MANY_FIELDS = "CAMPOS_A_MAIS"
TOO_FEW_FIELDS = "CAMPOS_A_MENOS"
BROKEN_QUOTES = "ASPAS_SEM_FECHO"
BROKEN_LINE = "LINHA_ILEGIVEL"
REPEATED_FIELD = "CAMPO_REPETIDO"
TOTALS_ROW = "LINHA_DE_TOTAL"
REPEATED_HEADER = "CABECALHO_REPETIDO"


def rows_in_a_chunk(columns: int) -> int:
    return min(65_536, 1_000_000 // max(columns, 1))


@dataclass(frozen=True)
class CellError:
    """Why a whole row is not a record, and the row as it was written."""

    reason: str
    text: str


@dataclass(frozen=True)
class Chunk:
    """Consecutive data rows. `records` is their count according to the file's structure."""

    columns: Sequence[pa.Array]
    lines: pa.Array
    records: int
    faults: Mapping[int, CellError] = field(default_factory=dict)  # By line.
    # By column: which cells the file stored as numbers or dates. Their text is in standard form.
    typed: Mapping[int, pa.Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Cells:
    """A file's headers and a way to go through its rows, as many times as needed."""

    headers: Sequence[str]
    chunks: Callable[[], Iterator[Chunk]]
    types: Sequence[pa.DataType] | None = None  # Text, unless the file has a schema.
    separator: str = ";"
    row_word: str = "line"  # The word for a position in messages: line, row or record.
    stated_rows: int | None = None  # The row count, if it is known without reading the chunks.
    # What looks like data and is not in the chunks, or may be misread. It is asked for after one
    # whole pass over the chunks, so a reader may count as it goes.
    unread: Callable[[], Sequence[Unread]] = tuple
