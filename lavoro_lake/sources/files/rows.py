"""Turns a file's cells into batches, with each cell as sent, its typed value and any anomaly."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.model import audit_columns
from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.cells import CellError, Cells, Chunk
from lavoro_lake.sources.files.column_formats import FormatDetector
from lavoro_lake.sources.files.formula_errors import formula_errors
from lavoro_lake.sources.files.headers import name_columns
from lavoro_lake.sources.files.numbers import has_lost_digits
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.second_header import SecondHeaders
from lavoro_lake.sources.files.totals import report_rows
from lavoro_lake.sources.typed_values import ARROW_TYPES, as_text, unreadable

# A file up to this size is parsed once; a larger one again for its batches, to bound memory.
KEPT_BYTES = 64 * limits.MIB


class FileRows:
    """A file that has been scanned to its end, and whose batches can now be streamed."""

    def __init__(self, file: Cells, request: ReadRequest) -> None:
        self._file = file
        self._names = name_columns(file.headers, request)
        self.headings = dict(zip(self._names, file.headers, strict=True))  # By column name.
        self._types = [request.columns.get(name) for name in self._names]
        sent = file.types or [pa.string()] * len(self._names)
        declared = {name: i for i, name in enumerate(self._names) if name in request.columns}
        as_declared = [c for c, i in declared.items() if sent[i] == ARROW_TYPES[request.columns[c]]]
        detector = FormatDetector(declared, replace(request, row_word=file.row_word), as_declared)
        second_headers = SecondHeaders(file, self._names, request)
        self._repeated_headers: dict[int, CellError] = {}
        self.count = 0
        self._kept: list[Chunk] | None = []
        size, filled = 0, {i for i, header in enumerate(file.headers) if header or self._types[i]}
        for chunk in file.chunks():
            self.count += chunk.records
            self._repeated_headers |= second_headers.find(chunk)
            detector.add(chunk)
            filled |= {i for i, cells in enumerate(chunk.columns) if cells.null_count < len(cells)}
            size += sum(column.get_total_buffer_size() for column in chunk.columns)
            if size > KEPT_BYTES:
                self._kept = None
            if self._kept is not None:
                self._kept.append(chunk)
        if file.stated_rows is not None:
            self.count = file.stated_rows
        self._readers = detector.readers()
        self.unread = (*file.unread(), *second_headers.unread())
        # A column with no heading and no values is only a margin, and is left out.
        self._positions = sorted(filled)
        self.schema: pa.Schema = pa.schema(
            [(self._names[position], sent[position]) for position in self._positions]
            + [
                (audit_columns.typed_column_of(c), ARROW_TYPES[r.type])
                for c, r in self._readers.items()
            ]
            + [
                (audit_columns.ROW, pa.int64()),
                (audit_columns.ANOMALY, pa.string()),
                (audit_columns.ANOMALY_VALUE, pa.string()),
            ]
        )

    def batches(self) -> Iterator[pa.RecordBatch]:
        for chunk in self._file.chunks() if self._kept is None else self._kept:
            if len(chunk.lines):
                yield self._batch(chunk)

    def _batch(self, chunk: Chunk) -> pa.RecordBatch:
        faults = {
            **formula_errors(chunk, self._types),
            **chunk.faults,
            **report_rows(chunk, self._file, self._types),
            **self._repeated_headers,
        }
        reasons, offending = _row_faults(chunk, faults)
        typed = []
        for column, values, type in zip(self._names, chunk.columns, self._types, strict=True):
            if column in self._readers:
                typed.append(self._readers[column].read(chunk))
                failed = unreadable(values, typed[-1])
            elif type == "STRING":
                # Codes that lost their last digits would collide, and pass for duplicates.
                failed = has_lost_digits(values)
            else:
                continue
            if failed.true_count and (first := pc.and_(failed, reasons.is_null())).true_count:
                reason = pa.repeat(f"{column.upper()}_ILEGIVEL", first.true_count)
                reasons = pc.replace_with_mask(reasons, first, reason)
                offending = pc.replace_with_mask(offending, first, as_text(values.filter(first)))
        sent = [chunk.columns[position] for position in self._positions]
        return pa.record_batch([*sent, *typed, chunk.lines, reasons, offending], self.schema)


def _row_faults(chunk: Chunk, faults: Mapping[int, CellError]) -> tuple[pa.Array, pa.Array]:
    if not faults:
        nothing = pa.nulls(len(chunk.lines), pa.string())
        return nothing, nothing
    which = pc.index_in(chunk.lines, pa.array(list(faults), pa.int64()))
    reasons = pa.array([fault.reason for fault in faults.values()])
    return reasons.take(which), pa.array([fault.text for fault in faults.values()]).take(which)
