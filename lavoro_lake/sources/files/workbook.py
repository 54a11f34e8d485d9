"""Reads the one sheet of a workbook that holds the table, and counts the data on its others."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from threading import Lock
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.unread import Unread
from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.cells import Cells
from lavoro_lake.sources.files.headers import find_header
from lavoro_lake.sources.files.request import ReadRequest, setting
from lavoro_lake.sources.files.sheets.sheet import Sheet, SheetRow, is_blank
from lavoro_lake.sources.files.sheets.table import SheetTable, texts_of
from lavoro_lake.sources.files.stray_rows import StrayRows

# What the parsers raise on bytes that are not what the format says.
_DAMAGE = (
    *(BadZipFile, zlib.error, ParseError, struct.error),
    *(EOFError, LookupError, OverflowError, RuntimeError, ValueError),
)
_SHEETS_NAMED = 3
# The parsers hold Python's own lock, so a second thread would only double the memory.
_ONE_AT_A_TIME = Lock()


@dataclass
class _Seen:
    name: str
    stray: StrayRows  # What is lost if another sheet is chosen.
    score: int = -1  # How well its header fits. A hidden or empty sheet has none.
    holds_the_table: bool = False
    table: SheetTable | SourceError | None = None  # Only if the sheet may yet be chosen.


def open_workbook(sheets: Iterable[Sheet], request: ReadRequest) -> Cells:
    request.check_fits_in_memory()
    try:
        with _ONE_AT_A_TIME:
            seen = _read_all(sheets, request)
    except _DAMAGE as error:
        raise request.damaged("it is not a complete workbook") from error
    chosen = _choose(seen, request)
    if not isinstance(chosen.table, SheetTable):
        raise chosen.table or request.damaged("it is empty, without even a header")
    others = [sheet for sheet in seen if sheet is not chosen and sheet.stray.count]
    unread = [_unread(others, chosen)] if others else []
    file = chosen.table.cells(unread)
    if not file.stated_rows and any(sheet.stray.records for sheet in others):
        # A header alone would say that the day was empty, or withdraw the file's earlier rows.
        cause = f"sheet {chosen.name!r} has only the header, and there are rows {unread[0].what}"
        raise request.refusal(cause, unread[0].remedy)
    return file


def _read_all(sheets: Iterable[Sheet], request: ReadRequest) -> list[_Seen]:
    wanted = request.format.sheet
    seen: list[_Seen] = []
    for sheet in sheets:
        if len(seen) == limits.SHEETS:
            raise request.too_large("the number of its sheets", f"{limits.SHEETS:,}")
        if wanted is None:
            seen.append(_read(sheet, seen, request))
        elif sheet.name.strip().casefold() == str(wanted).strip().casefold():
            return [_read(sheet, [], request)]
        else:
            seen.append(_Seen(sheet.name, StrayRows(request)))
    if wanted is not None:
        names = ", ".join(repr(sheet.name) for sheet in seen)
        cause = f"it has no sheet {wanted!r}, only {names}"
        raise request.refusal(cause, setting('sheet: "one of these"'))
    if not seen:
        raise ValueError("No sheet was found.")
    return seen


def _read(sheet: Sheet, earlier: list[_Seen], request: ReadRequest) -> _Seen:
    seen = _Seen(sheet.name, StrayRows(request))
    rows = _within_limits(sheet, request)
    if not sheet.is_visible and request.format.sheet is None:
        for row in rows:
            seen.stray.add(row.cells.values())
        return seen
    head, rows = _split_head(rows)
    by_number = {row.number: texts_of(row) for row in head}
    texts = [by_number.get(number, []) for number in range(max(by_number, default=0) + 1)]
    width = max(map(len, texts))
    header, score = find_header([row + [""] * (width - len(row)) for row in texts], request)
    titles = [row for row in head if row.number < header]
    body: Iterator[SheetRow] = chain((row for row in head if row.number > header), rows)
    first = next(body, None)
    if not head and not first:
        return seen
    body = chain([first] if first else [], body)
    required = sum(column not in request.optional for column in request.columns)
    # One mistyped heading must not be enough for a sheet to be passed over.
    has_header = bool(request.columns) and score >= (
        required - 1 if required > 3 else required or 1
    )
    for row in head:
        if row.number < header or (row.number == header and not has_header):
            seen.stray.add(row.cells.values())
    seen.score, seen.holds_the_table = score, has_header and first is not None
    if not seen.holds_the_table:
        body = seen.stray.counting(body)
    is_best = all(score > other.score for other in earlier)
    if (is_best or seen.holds_the_table) and not any(other.holds_the_table for other in earlier):
        for other in earlier:
            other.table = None
        headers = [text.strip() for text in texts[header]]
        while headers and not headers[-1]:
            headers.pop()
        try:
            seen.table = table = SheetTable(sheet, headers, request)
        except SourceError as error:
            seen.table = error.with_traceback(None)
        else:
            table.read(titles, body)
    for _ in body:
        pass
    return seen


def _split_head(rows: Iterator[SheetRow]) -> tuple[list[SheetRow], Iterator[SheetRow]]:
    """Take the rows among which the header must be."""
    head: list[SheetRow] = []
    size = 0
    for row in rows:
        if row.number >= limits.HEAD_ROWS or size > 8 * limits.LINE_BYTES:
            return head, chain([row], rows)
        head.append(row)
        size += sum(map(len, texts_of(row)))
    return head, rows


def _within_limits(sheet: Sheet, request: ReadRequest) -> Iterator[SheetRow]:
    """Yield the rows that hold anything, in order."""
    width, last = 0, -1
    for row in sheet.rows:
        if not row.formulas and all(map(is_blank, row.cells.values())):
            continue
        if row.number <= last or min(row.cells, default=0) < 0:
            raise ValueError("Its cells are out of order.")
        width, last = max(width, max(row.cells, default=0) + 1), row.number
        if (last + 1) * width > limits.SHEET_CELLS:
            limit = f"{limits.SHEET_CELLS:,} cells"
            raise request.too_large(f"the area of sheet {sheet.name!r}", limit)
        if width > limits.SHEET_COLUMNS:
            raise request.row_too_large()
        yield row


def _choose(sheets: list[_Seen], request: ReadRequest) -> _Seen:
    fitting = [sheet for sheet in sheets if sheet.holds_the_table]
    if len(fitting) > 1:
        # Reading only the first sheet would silently leave out other months or branches.
        raise request.refusal(
            f"sheets {' and '.join(repr(sheet.name) for sheet in fitting)} all hold the table",
            "Send one file for each, or name the one to read. "
            + setting(f'sheet: "{fitting[0].name}"'),
        )
    return fitting[0] if fitting else max(sheets, key=lambda sheet: sheet.score)


def _unread(others: list[_Seen], chosen: _Seen) -> Unread:
    names = ", ".join(repr(sheet.name) for sheet in others[:_SHEETS_NAMED])
    names += ", …" * (len(others) > _SHEETS_NAMED)
    return Unread(
        f"in {'sheets' if others[1:] else 'sheet'} {names}",
        f"{'das abas' if others[1:] else 'da aba'} {names}",
        sum(sheet.stray.count for sheet in others),
        f"If they are rows of the table, move them to sheet {chosen.name!r}. If not, name the "
        "sheet to read. " + setting(f'sheet: "{chosen.name}"'),
        days=tuple(sorted({day for sheet in others for day in sheet.stray.days})),
    )
