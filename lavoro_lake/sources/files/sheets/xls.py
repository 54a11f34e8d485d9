"""Reads the sheets of an xls workbook with xlrd, which holds one sheet at a time in memory."""

from collections.abc import Iterator, Mapping
from io import StringIO
from struct import unpack_from
from typing import Any

import xlrd
from xlrd.compdoc import SIGNATURE, CompDoc

from lavoro_lake.model.errors import SourceError
from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.number_formats import NumberReader, style_readers
from lavoro_lake.sources.files.sheets.package import Merges
from lavoro_lake.sources.files.sheets.sheet import Cell, Sheet, SheetRow

# The second group is Excel 2 to 4, which older ERPs still write.
MARKS = (SIGNATURE[:4], b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00", b"\x09\x08")
_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
_FORMULA, _END, _BOUND_SHEET, _RECALC_ID = 0x06, 0x0A, 0x85, 0x1C1  # As in Microsoft's MS-XLS.


def xls_sheets(request: ReadRequest) -> Iterator[Sheet]:
    if request.path.stat().st_size > limits.XLS_BYTES:
        raise request.too_large("its size", f"{limits.XLS_BYTES // limits.MIB} MiB for an xls file")
    content = request.path.read_bytes()
    try:
        yield from _sheets(content, request)
    except SourceError:
        raise
    except Exception as error:  # xlrd fails on damage with whatever it happens to hit.
        if "encrypted" in str(error) or _ENCRYPTED_XLSX in content:
            raise request.protected() from error
        raise ValueError("xlrd could not read it.") from error


def _sheets(content: bytes, request: ReadRequest) -> Iterator[Sheet]:
    if is_compound := content.startswith(SIGNATURE):
        document = CompDoc(content, logfile=StringIO())
        content = document.get_named_stream("Workbook") or document.get_named_stream("Book")
    book = xlrd.open_workbook(
        file_contents=content or b"?",
        logfile=StringIO(),
        formatting_info=is_compound,
        on_demand=True,
        ragged_rows=True,
    )
    formats = {key: each.format_str or "" for key, each in book.format_map.items()}
    ids = [style.format_key for style in book.xf_list]
    styles = style_readers(ids, formats, from_1904=book.datemode == 1)
    # xlrd does not tell a formula from its stored value, so the records are searched for that.
    records = list(_records(content, 0, (_BOUND_SHEET, _RECALC_ID)))
    is_calculated = any(kind == _RECALC_ID and any(data[4:8]) for kind, data in records)
    starts = [unpack_from("<I", d)[0] for kind, d in records if kind == _BOUND_SHEET and not d[5]]
    for index in range(book.nsheets):
        formulas: dict[int, list[int]] = {}
        for _, data in _records(content, starts[index], (_FORMULA,)) if starts else ():
            row, column = unpack_from("<HH", data)
            formulas.setdefault(row, []).append(column)
        sheet = book.sheet_by_index(index)
        rows = _rows(sheet, styles, formulas, request)
        yield Sheet(sheet.name, rows, sheet.visibility == 0, is_calculated)
        book.unload_sheet(index)
        del sheet, rows


def _rows(
    sheet: Any,
    styles: Mapping[int, NumberReader],
    formulas: Mapping[int, list[int]],
    request: ReadRequest,
) -> Iterator[SheetRow]:
    merges = Merges(((top, end - 1, left) for top, end, left, _ in sheet.merged_cells), request)
    for number in range(sheet.nrows):
        cells: dict[int, Cell] = {}
        for column, cell in enumerate(sheet.row(number)):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                read = styles.get(cell.xf_index)
                cells[column] = read(cell.value) if read else float(cell.value)
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                cells[column] = xlrd.error_text_from_code.get(cell.value, "#N/A")
            elif cell.value != "":
                cells[column] = cell.value if cell.ctype == xlrd.XL_CELL_TEXT else bool(cell.value)
        own = dict.fromkeys(formulas.get(number, ()), "")
        yield SheetRow(number, cells, own, merges.starting_on(number))


def _records(content: bytes, start: int, kinds: tuple[int, ...]) -> Iterator[tuple[int, bytes]]:
    """Yield the records of these kinds, up to the end of one sheet or of the book's own part."""
    kind = None
    while kind != _END:
        kind, size = unpack_from("<HH", content, start)
        start += 4 + size
        if kind in kinds:
            yield kind, content[start - size : start]
