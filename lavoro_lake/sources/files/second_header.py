"""Finds a header among the rows, as on a report's new page or where two exports were joined."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files.cells import REPEATED_HEADER, CellError, Cells, Chunk
from lavoro_lake.sources.files.column_formats import DATE_TYPES, NUMBER_TYPES
from lavoro_lake.sources.files.headers import loose_heading
from lavoro_lake.sources.files.request import ReadRequest

_VALUE_START = r"^\W*(R\$\W*)?\d"
_FEW_ROWS = 100


class SecondHeaders:
    def __init__(self, file: Cells, names: Sequence[str], request: ReadRequest) -> None:
        self._file, self._request = file, request
        headed = [position for position, heading in enumerate(file.headers) if heading]
        types = {i: request.columns[names[i]] for i in headed if names[i] in request.columns}
        # One heading alone could be a value, so the undeclared columns then count too.
        spellings = {i: (names[i], file.headers[i]) for i in (types if len(types) > 1 else headed)}
        self._headings = {i: set(map(loose_heading, pair)) for i, pair in spellings.items()}
        lowered = [name.lower() for pair in spellings.values() for name in pair]
        self._spellings = pa.array(lowered, pa.string())
        self._typed = [i for i, type in types.items() if type in (*DATE_TYPES, *NUMBER_TYPES)]

    def find(self, chunk: Chunk) -> dict[int, CellError]:
        """Find repeated headers, by line. Refuse one whose rows would be in the wrong columns."""
        if self._file.types or not self._headings:
            return {}
        repeated = {}
        for *cells, line in zip(*self._suspects(chunk), strict=True):
            row = [loose_heading(cell or "") for cell in cells]
            present = set(row)
            lacking = sum(heading.isdisjoint(present) for heading in self._headings.values())
            # A summary under the table has some of its headings. Its rows are flagged as short.
            if 2 * lacking >= len(self._headings) or (lacking > 1 and line in chunk.faults):
                continue
            moved = [i for i, heading in self._headings.items() if row[i] not in heading]
            if lacking and any(row[position].isdigit() for position in moved):
                continue  # A row whose words happen to be headings.
            if moved:
                raise self._request.refusal(
                    f"{self._file.row_word} {line} is a second header, with other columns or in "
                    "another order",
                    "Send each part as a file of its own, or give all parts the same columns",
                )
            written = self._file.separator.join(cell or "" for cell in cells)
            repeated[line] = CellError(REPEATED_HEADER, written)
        return repeated

    def _suspects(self, chunk: Chunk) -> list[list[Any]]:
        """Return the columns and lines of the few rows that may be a header."""
        rows = pa.record_batch([*chunk.columns, chunk.lines], [""] * (len(chunk.columns) + 1))
        for position in self._typed:
            is_value = pc.match_substring_regex(rows[position], _VALUE_START)
            rows = rows.filter(pc.invert(is_value.fill_null(False)))
        if len(rows) > _FEW_ROWS:
            found = (pc.is_in(pc.utf8_lower(c), self._spellings) for c in rows.columns[:-1])
            rows = rows.filter(reduce(pc.or_, found))
        return [column.to_pylist() for column in rows.columns]
