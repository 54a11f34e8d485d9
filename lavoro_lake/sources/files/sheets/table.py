"""Reads the rows under a sheet's header into chunks, which wait in a temporary file."""

import pickle
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from tempfile import SpooledTemporaryFile

import pyarrow as pa

from lavoro_lake.model.unread import Unread
from lavoro_lake.sources.files import cells, limits
from lavoro_lake.sources.files.cells import CellError, Cells, Chunk
from lavoro_lake.sources.files.column_formats import NUMBER_TYPES
from lavoro_lake.sources.files.headers import name_columns
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.formulas import FormulaCheck
from lavoro_lake.sources.files.sheets.merged_cells import MergedCells
from lavoro_lake.sources.files.sheets.sheet import Sheet, SheetRow, is_blank, text_of
from lavoro_lake.sources.files.stray_rows import RowsAround
from lavoro_lake.sources.files.totals import is_total, report_rows

_CHUNK_CELLS = 250_000  # As Python objects, these take about 50 MiB.
_CHUNK_CHARACTERS = 8 * limits.MIB


class SheetTable:
    def __init__(self, sheet: Sheet, headers: Sequence[str], request: ReadRequest) -> None:
        """Raises SourceError if the headers lack a required column."""
        self._request, self._name = request, sheet.name
        names = name_columns(headers, request)
        self._types = [request.columns.get(name) for name in names]
        self._declared = {i: name for i, name in enumerate(names) if name in request.columns}
        self._labels = [i for i in self._declared if self._types[i] not in NUMBER_TYPES]
        self._formulas = FormulaCheck(self._declared, sheet.is_calculated)
        self._merged = MergedCells(self._declared, request.columns)
        self._around = RowsAround(headers, names, request)
        self._file = Cells(headers, lambda: iter(()), row_word="row")
        self._spool = SpooledTemporaryFile(4 * limits.MIB)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._starts: list[int] = []
        self._count = 0

    def read(self, titles: Sequence[SheetRow], rows: Iterable[SheetRow]) -> None:
        self._around.add_titles([row.cells for row in titles])
        width = len(self._types)
        waiting: list[SheetRow] = []
        size = characters = 0
        for row in rows:
            self._merged.fill(row, self._is_record)
            if all(map(is_blank, row.cells.values())):
                self._check_formulas(row)
                continue
            waiting.append(row)
            size += max(width, max(row.cells)) + len(row.formulas) + 4
            characters += sum([len(cell) for cell in row.cells.values() if isinstance(cell, str)])
            characters += sum(map(len, row.formulas.values()))
            if size >= _CHUNK_CELLS or characters >= _CHUNK_CHARACTERS:
                self._store(waiting)
                waiting, size, characters = [], 0, 0
        if waiting:
            self._store(waiting)

    def cells(self, elsewhere: Sequence[Unread]) -> Cells:
        unread = [*elsewhere, *self._around.unread(self._name)]
        unread += [*self._formulas.unread(), *self._merged.unread()]
        return replace(
            self._file, chunks=self._chunks, stated_rows=self._count, unread=lambda: unread
        )

    def _chunks(self) -> Iterator[Chunk]:
        for start in self._starts:
            self._spool.seek(start)
            yield pickle.load(self._spool)  # Only `_store` writes to this nameless file.

    def _store(self, rows: Sequence[SheetRow]) -> None:
        width, faults = len(self._types), {}
        for row in rows:
            if self._around.unheaded or max(row.cells) >= width:
                beyond = {i: c for i, c in row.cells.items() if i >= width and not is_blank(c)}
                unheaded = (row.cells.get(i, "") for i in self._around.unheaded)
                self._around.beside.add([*unheaded, *beyond.values()])
                if beyond:
                    written = ";".join(texts_of(row)).rstrip(";")
                    faults[row.number + 1] = CellError(cells.TOO_MANY_FIELDS, written)
        columns, typed = [], {}
        for position in range(width):
            column = [row.cells.get(position, "") for row in rows]
            texts = [cell if isinstance(cell, str) else text_of(cell) for cell in column]
            columns.append(pa.array([text or None for text in texts], pa.string()))
            typed[position] = pa.array([not isinstance(cell, str) for cell in column])
        lines = pa.array([row.number + 1 for row in rows], pa.int64())
        chunk = Chunk(columns, lines, len(rows), faults, typed)
        if with_formulas := [row for row in rows if row.formulas]:
            totals = report_rows(chunk, self._file, self._types)
            for row in with_formulas:
                if row.number + 1 not in totals:
                    self._check_formulas(row)
        self._starts.append(self._spool.tell())
        pickle.dump(chunk, self._spool)
        self._count += len(rows)

    def _check_formulas(self, row: SheetRow) -> None:
        """Pass over a row with only amounts: a total, or a line of a form that nobody filled in."""
        labels = sum(position in row.cells or position in row.formulas for position in self._labels)
        required = sum(self._declared[i] not in self._request.optional for i in self._labels)
        if labels >= min(2, required):
            self._formulas.add(row)

    def _is_record(self, row: SheetRow) -> bool:
        """A subtotal would pass for a record if it were given the branch that is merged over it."""
        texts = [text_of(row.cells.get(i, "")).strip() for i in range(len(self._types))]
        return any(texts) and not is_total(texts, self._types)


def texts_of(row: SheetRow) -> list[str]:
    return [text_of(row.cells.get(i, "")) for i in range(max(row.cells, default=-1) + 1)]
