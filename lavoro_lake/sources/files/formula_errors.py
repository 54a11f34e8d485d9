"""Finds the errors that a spreadsheet leaves in text columns, such as #N/D from a failed lookup."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files.cells import CellError, Chunk
from lavoro_lake.sources.typed_values import trimmed

FORMULA_ERROR = "ERRO_DE_FORMULA"
# As Excel, LibreOffice and Google Sheets write them, in English, Portuguese and Spanish.
_ERROR = (
    r"(?i)^(#N/[AD]|#N/DISP|#GETTING_DATA|#(NAME|NOME|¿NOMBRE)\?|Erro?:5\d\d|#¡?(DIV/0|REF|VALUE|"
    r"VALOR|N[UÚ]M|NULL|NULO|SPILL|DESPEJAR|CALC|FIELD|CAMPO|ERROR|ERRO)!)$"
)


def formula_errors(chunk: Chunk, types: Sequence[str | None]) -> dict[int, CellError]:
    """Find such rows, by line. In a column of another type, an error is an unreadable value."""
    found = {}
    for values, type in zip(chunk.columns, types, strict=True):
        if type != "STRING" or values.type != pa.string() or not _may_hold_one(values):
            continue
        is_error = pc.match_substring_regex(trimmed(values), _ERROR)
        lines, errors = chunk.lines.filter(is_error), values.filter(is_error)
        for line, error in zip(lines.to_pylist(), errors.to_pylist(), strict=True):
            found[line] = CellError(FORMULA_ERROR, error)
    return found


def _may_hold_one(values: pa.Array) -> bool:
    """Skip the pattern for most columns: it takes many times longer than this search."""
    data = bytes(values.buffers()[2] or b"")
    return b"#" in data or b":5" in data
