"""Reads CSV. Arrow splits the well-formed lines, and Python parses the few others one by one.

Arrow alone would number records instead of lines, and would let a quote that is never closed
swallow the rows after it.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lavoro_lake.model.unread import Unread
from lavoro_lake.sources.files import cells, limits, text
from lavoro_lake.sources.files.cells import CellError, Cells, Chunk
from lavoro_lake.sources.files.cut_line import cut_line
from lavoro_lake.sources.files.headers import find_header, name_columns
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.stray_rows import RowsAround

_SEPARATORS = ";,\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[;,\t|]*', re.IGNORECASE)
# A spreadsheet that did not split a line saves it as one cell, perhaps with empty cells after it.
_ONE_CELL = re.compile(r'"((?:[^"]++|"")*+)"[;,\t]*')
_LINES_IN_A_CELL = 1000


@dataclass(frozen=True)
class _Record:
    fields: list[str]
    height: int = 1  # Lines taken.
    broken: bool = False


@dataclass(frozen=True)
class _LineParser:
    separator: str

    @cached_property
    def _field(self) -> re.Pattern[str]:
        mark = re.escape(self.separator)
        # ="00123" is how an export keeps Excel from dropping leading zeros.
        return re.compile(rf' *=?"((?:[^"]++|"")*+)" *(?={mark}|\Z)|([^{mark}]*)')

    def split(self, line: str) -> tuple[list[str], bool]:
        """Return the fields, and whether one opens a quote that it does not close."""
        if '"' not in line:
            return line.split(self.separator), False
        fields, position, is_open = [], 0, False
        while position <= len(line) and (match := self._field.match(line, position)):
            quoted, bare = match.groups()
            if quoted is None:
                # `"Safra" 2026` closes its quote early, and is plain text.
                unclosed = bare.lstrip(" ").startswith('"') and bare.count('"') % 2 == 1
                is_open = is_open or unclosed or "\n" in bare
            fields.append(bare if quoted is None else quoted.replace('""', '"'))
            position = match.end() + 1
        return fields, is_open

    def record(self, lines: Sequence[str], start: int) -> _Record:
        """Read the record that starts on a line, and may go on over the next ones."""
        fields, is_open = self.split(lines[start])
        if is_open:
            for last in range(start + 1, min(len(lines), start + _LINES_IN_A_CELL)):
                if lines[last].count('"') % 2:
                    whole, still_open = self.split("\n".join(lines[start : last + 1]))
                    # Lines that are each as wide as the record are rows with stray quotes.
                    widths = {len(fields), len(self.split(lines[last])[0]), len(whole)}
                    if not still_open and (len(widths) > 1 or len(whole) == 1):
                        return _Record(whole, last + 1 - start)
                    break
        return _Record(fields, broken=is_open)

    def unwrapped(self, line: str) -> list[str]:
        """Return the fields inside a line that is one quoted cell, and none for another line."""
        match = _ONE_CELL.fullmatch(line)
        fields, is_open = self.split(match[1].replace('""', '"')) if match else ([], False)
        return [] if is_open or len(fields) < 2 else fields

    def line_pattern(self, width: int, padding: int) -> str:
        mark = f"\\x{ord(self.separator):02x}"
        field = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        # RE2 repeats at most 1,000 times.
        more = (f"(?:{mark}{field}){{{min(1000, n)}}}" for n in range(width - 1, 0, -1000))
        return f"^{field}{''.join(more)}{mark * padding}$"


@dataclass(frozen=True)
class _Layout:
    parser: _LineParser
    titles: list[list[str]]  # The rows above the header.
    headers: list[str]
    first_line: int  # The one after the header.
    width: int  # Fields on a usual line: more than the headers when lines end in a separator.


def open_delimited(request: ReadRequest) -> Cells:
    encoding = text.encoding_of(request)
    blocks = text.blocks(request, encoding)
    first = next(blocks, b"")
    is_all = next(blocks, None) is None
    layout = _find_layout(
        [line.decode() for line in first.split(b"\n", limits.HEAD_ROWS)[:-1]], request
    )
    names = name_columns(layout.headers, request)
    unread: list[Unread] = []

    def chunks() -> Iterator[Chunk]:
        around = RowsAround(layout.headers, names, request)
        around.add_titles([dict(enumerate(row)) for row in layout.titles])
        last: deque[Chunk] = deque(maxlen=2)
        for chunk in _chunks(iter([first]) if is_all else text.blocks(request, encoding), layout):
            around.beside.add_columns([chunk.columns[i] for i in around.unheaded])
            last.append(chunk)
            yield chunk
        unread[:] = [*around.unread(), *([] if text.has_last_line_end(request) else cut_line(last))]

    return Cells(layout.headers, chunks, separator=layout.parser.separator, unread=lambda: unread)


def _find_layout(lines: list[str], request: ReadRequest) -> _Layout:
    if not any(line.strip() for line in lines):
        raise request.damaged("it is empty, without even a header")
    separators = request.format.separator or _SEPARATORS
    if stated := _SEPARATOR_LINE.fullmatch(lines[0].strip(" ")):
        separators, lines = request.format.separator or stated[1], ["", *lines[1:]]
    best: tuple[int, _Layout] | None = None
    for separator in [s for s in separators if any(s in line for line in lines)] or separators[:1]:
        parser = _LineParser(separator)
        rows, inner, ends, position = [], [], [], 0
        while position < len(lines):
            record = parser.record(lines, position)
            inner.append(parser.unwrapped(lines[position]))
            position += record.height
            rows.append(record.fields)
            ends.append(position)
        index, score = find_header(rows, request)
        if any(inner):
            unwrapped = [fields or row for fields, row in zip(inner, rows, strict=True)]
            inner_index, inner_score = find_header(unwrapped, request)
            # With nothing declared, only the first line shows that this is no column of phrases.
            if inner_score > score and (request.columns or inner[0]):
                rows, index, score = unwrapped, inner_index, inner_score
        if best is None or score > best[0]:
            best = score, _layout(parser, rows, index, ends[index] + 1)
        if request.columns and score >= max(2, len(request.columns)):
            break
    assert best is not None
    return best[1]


def _layout(parser: _LineParser, rows: list[list[str]], index: int, line: int) -> _Layout:
    titles, header, rows = rows[:index], rows[index], rows[index + 1 :]
    headers = [name.strip() for name in header]
    while len(headers) > 1 and not headers[-1]:
        headers.pop()
    # An empty last field is harmless only if most rows have one. On a single row it suggests a
    # separator inside a value, which has pushed the other values one column along.
    rows = [row for row in rows if "".join(row).strip()]
    widths = [len(row) for row in rows if not "".join(row[len(headers) :]).strip()]
    usual = max(sorted(set(widths)), key=widths.count, default=0)
    is_usual = usual >= len(headers) and 2 * widths.count(usual) > len(rows)
    return _Layout(parser, titles, headers, line, usual if is_usual else len(header))


def _chunks(blocks: Iterator[bytes], layout: _Layout) -> Iterator[Chunk]:
    line = layout.first_line
    block: bytes | None = next(blocks).split(b"\n", line - 1)[-1]
    while block is not None:
        following = next(blocks, None)
        rest = b""
        if block:
            height = text.count_lines(block)
            chunk = None if b'"' in block else _read_regular(block, line, height, layout)
            if chunk is None:
                chunk, rest = _read_irregular(block, line, layout, is_last=following is None)
            yield chunk
            line += height - rest.count(b"\n")
        block = None if following is None else rest + following


def _parse(block: bytes, layout: _Layout) -> list[pa.Array]:
    names = [str(position) for position in range(layout.width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(delimiter=layout.parser.separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _read_regular(block: bytes, line: int, height: int, layout: _Layout) -> Chunk | None:
    """Read a block without quotes, unless a line has the wrong number of fields."""
    try:
        columns = _parse(block, layout)
    except pa.ArrowInvalid:
        return None
    named = len(layout.headers)
    if any(column.null_count < height for column in columns[named:]):
        return None
    return _without_blanks(columns[:named], pa.array(np.arange(line, line + height)), height, {})


def _read_irregular(block: bytes, line: int, layout: _Layout, is_last: bool) -> tuple[Chunk, bytes]:
    """Read any block. Also give back a last record that may go on in the next block."""
    parser, named = layout.parser, len(layout.headers)
    lines = pc.split_pattern(pa.array([block[:-1]]).cast(pa.string()), "\n").flatten()
    pattern = parser.line_pattern(named, padding=layout.width - named)
    regular = pc.match_substring_regex(lines, pattern).to_numpy(zero_copy_only=False)
    rows: dict[int, list[str]] = {}
    faults: dict[int, CellError] = {}
    taken, end = 0, len(lines)
    irregular = np.flatnonzero(~regular).tolist()
    written = block.decode().split("\n")[:-1] if irregular else []
    for index in irregular:
        if index < taken:
            continue
        record = parser.record(written, index)
        if record.broken and not is_last and len(written) - index < _LINES_IN_A_CELL:
            regular[index:], end = False, index
            break
        if record.height > 1 and _shape_fault(record, layout):
            # Two stray quotes are likelier than one record, so each line stays its own row.
            record = parser.record([written[index]], 0)
        if named > 1 and (fields := parser.unwrapped(written[index])):
            record = record if _shape_fault(_Record(fields), layout) else _Record(fields)
        taken = index + record.height
        regular[index:taken] = False
        if not "".join(record.fields).strip():
            continue
        rows[line + index] = record.fields
        if reason := _shape_fault(record, layout):
            faults[line + index] = CellError(reason, written[index])
    columns = [
        pa.array([row[i] or None if i < len(row) else None for row in rows.values()], pa.string())
        for i in range(named)
    ]
    numbers = np.concatenate([np.array(list(rows), np.int64), np.flatnonzero(regular) + line])
    if regular.any():
        parsed = _parse(_joined(lines.filter(regular)), layout)
        order = np.argsort(numbers, kind="stable")
        columns = [pa.concat_arrays(p).take(order) for p in zip(columns, parsed, strict=False)]
        numbers = numbers[order]
    chunk = _without_blanks(columns, pa.array(numbers), len(rows) + int(regular.sum()), faults)
    return chunk, _joined(lines.slice(end)) if end < len(lines) else b""


def _joined(lines: pa.Array) -> bytes:
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
    return bytes(whole[0].as_buffer()) + b"\n"


def _shape_fault(record: _Record, layout: _Layout) -> str | None:
    named = len(layout.headers)
    if record.broken:
        return cells.BROKEN_QUOTES
    if len(record.fields) > layout.width or "".join(record.fields[named:]).strip():
        return cells.TOO_MANY_FIELDS
    return cells.TOO_FEW_FIELDS if len(record.fields) < named else None


def _without_blanks(
    columns: list[pa.Array], lines: pa.Array, records: int, faults: dict[int, CellError]
) -> Chunk:
    blanks = []
    for column in columns:
        blanks.append(pc.utf8_is_space(column).fill_null(True))
        if not blanks[-1].true_count:
            return Chunk(columns, lines, records, faults)
    is_faulty = pc.is_in(lines, pa.array(list(faults), pa.int64()))
    kept = pc.or_(pc.invert(reduce(pc.and_, blanks)), is_faulty)
    columns = [column.filter(kept) for column in columns]
    return Chunk(columns, lines.filter(kept), records - kept.false_count, faults)
