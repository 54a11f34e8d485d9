"""Finds a header among the rows, as on a report's new page or where two exports were joined."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.model.unread import Unread
from lavoro_lake.sources.files.cells import REPEATED_HEADER, CellError, Cells, Chunk
from lavoro_lake.sources.files.column_formats import DATE_TYPES, NUMBER_TYPES
from lavoro_lake.sources.files.headers import loose_heading
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.typed_values import on_distinct

_VALUE_START = r"^\W*(R\$\W*)?\d"
_HEADING = re.compile(r"[^\W\d]\D*")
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
        self._first_line: int | None = None
        self._renamed_at: int | None = None  # The line of the first header in other words.
        self._rows_under_it = 0

    def find(self, chunk: Chunk) -> dict[int, CellError]:
        """Find repeated headers, by line. Refuse one whose rows would be in the wrong columns."""
        if self._file.types or not self._headings:
            return {}
        if self._first_line is None and len(chunk.lines):
            self._first_line = chunk.lines[0].as_py()
        repeated: dict[int, CellError] = {}
        for *cells, line in zip(*self._suspects(chunk), strict=True):
            row = [loose_heading(cell or "") for cell in cells]
            present = set(row)
            lacking = sum(heading.isdisjoint(present) for heading in self._headings.values())
            # The row right under a header may give its units, or translate it.
            is_under_a_header = line == self._first_line or line - 1 in repeated
            if lacking and not is_under_a_header and self._is_in_other_words(cells, lacking):
                self._renamed_at = self._renamed_at or line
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
        self._count_rows_under(chunk)
        return repeated

    def unread(self) -> Iterator[Unread]:
        if self._rows_under_it:
            yield Unread(
                f"under {self._file.row_word} {self._renamed_at}, which looks like a second "
                "header with other headings,",
                f"sob um segundo cabeçalho (linha {self._renamed_at})",
                self._rows_under_it,
                "Send each part as a file of its own, or give all parts the same columns",
                is_misread=True,
            )

    def _is_in_other_words(self, cells: Sequence[str | None], lacking: int) -> bool:
        """Tell whether each declared column has a word of its own, even dates and amounts."""
        words = {(cells[position] or "").strip() for position in self._headings}
        # One word in the place of an amount is only a bad cell.
        is_enough = len(self._typed) + (lacking < len(self._headings)) > 1
        is_whole = len(words) == len(self._headings) > 2
        return is_enough and is_whole and all(map(_HEADING.fullmatch, words))

    def _count_rows_under(self, chunk: Chunk) -> None:
        """Count those that fit the columns' types. The others are flagged anyway."""
        if self._renamed_at is not None:
            fit = (_starts_as_value(chunk.columns[i]) for i in self._typed)
            is_under = pc.greater(chunk.lines, self._renamed_at)
            self._rows_under_it += reduce(pc.and_, fit, is_under).true_count

    def _suspects(self, chunk: Chunk) -> list[list[Any]]:
        """Return the columns and lines of the few rows that may be a header."""
        rows = pa.record_batch([*chunk.columns, chunk.lines], [""] * (len(chunk.columns) + 1))
        for position in self._typed:
            if not rows.num_rows:
                return [[]]
            is_value = on_distinct(rows[position], _starts_as_value)
            rows = rows.filter(pc.invert(is_value.fill_null(False)))
        if len(rows) > _FEW_ROWS:
            found = (pc.is_in(pc.utf8_lower(c), self._spellings) for c in rows.columns[:-1])
            rows = rows.filter(reduce(pc.or_, found))
        return [column.to_pylist() for column in rows.columns]


def _starts_as_value(cells: pa.Array) -> pa.Array:
    return pc.match_substring_regex(cells, _VALUE_START)
