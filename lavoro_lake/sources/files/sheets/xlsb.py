"""Streams the sheets of an xlsb workbook. Records are named as in Microsoft's MS-XLSB."""

from collections.abc import Iterator, Mapping
from io import BufferedReader
from struct import pack, unpack_from
from typing import IO

from xlrd import error_text_from_code

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.sheets.number_formats import NumberReader, style_readers
from lavoro_lake.sources.files.sheets.package import Merges, Package, SharedTexts
from lavoro_lake.sources.files.sheets.sheet import Cell, Sheet, SheetRow

WORKBOOK = "xl/workbook.bin"
_ROW_HDR, _CELL_RK, _CELL_ERROR, _CELL_BOOL, _CELL_REAL, _CELL_ST, _CELL_ISST = 0, *range(2, 8)
_FMLA_STRING, _FMLA_NUM, _FMLA_BOOL, _FMLA_ERROR = range(8, 12)
_SST_ITEM, _FMT, _XF, _CELL_RSTRING, _END_SHEET_DATA = 19, 44, 47, 62, 146
_WB_PROP, _BUNDLE_SH, _CALC_PROP, _MERGE_CELL, _BEGIN_CELL_XFS = 153, 156, 157, 176, 617
# Cells without a column number. Each follows the cell before it, and is otherwise the same.
_SHORT_CELLS, _SHORT_OFFSET = range(12, 19), 11


def xlsb_sheets(package: Package) -> Iterator[Sheet]:
    book = list(_records(package, package.find(WORKBOOK)))
    from_1904 = any(kind == _WB_PROP and data[0] & 1 for kind, data in book)
    is_calculated = any(kind == _CALC_PROP and not data[24] & 1 for kind, data in book)
    items = _records(package, package.find("xl/sharedStrings.bin"))
    texts = SharedTexts((_text(d, 1) for kind, d in items if kind == _SST_ITEM), package.request)
    styles, parts = _styles(package, from_1904=from_1904), package.worksheets(WORKBOOK)
    for data in (data for kind, data in book if kind == _BUNDLE_SH):
        link = _text(data, 8)
        if part := parts.get(link):
            rows = _rows(package, part, texts, styles)
            yield Sheet(_text(data, 12 + 2 * len(link)), rows, data[0] == 0, is_calculated)


def _styles(package: Package, *, from_1904: bool) -> dict[int, NumberReader]:
    styles: list[int] = []
    formats = {}
    for kind, data in _records(package, package.find("xl/styles.bin")):
        if kind == _FMT:
            formats[unpack_from("<H", data)[0]] = _text(data, 2)
        elif kind == _BEGIN_CELL_XFS:
            styles.clear()  # Those before it were the named styles.
        elif kind == _XF:
            styles.append(unpack_from("<H", data, 2)[0])
    return style_readers(styles, formats, from_1904=from_1904)


def _rows(
    package: Package, part: str, texts: SharedTexts, styles: Mapping[int, NumberReader]
) -> Iterator[SheetRow]:
    ranges = (unpack_from("<3I", d) for kind, d in _records(package, part) if kind == _MERGE_CELL)
    merges = Merges(ranges, package.request)
    cells: dict[int, Cell] = {}
    formulas: dict[int, str] = {}
    number, column = 0, -1
    for kind, data in _records(package, part):
        if kind in _SHORT_CELLS:
            kind, data = kind - _SHORT_OFFSET, pack("<I", column + 1) + data
        if kind in (_ROW_HDR, _END_SHEET_DATA):
            yield SheetRow(number, cells, formulas, merges.starting_on(number))
            if kind == _END_SHEET_DATA:
                return
            number, column, cells, formulas = unpack_from("<I", data)[0], -1, {}, {}
            texts.start_row()
        elif kind <= _FMLA_ERROR or kind == _CELL_RSTRING:
            column, style = unpack_from("<HxxH", data)
            value = _value(kind, data, texts)
            if value != "":
                read = styles.get(style)
                cells[column] = read(value) if read and isinstance(value, float) else value
            if _FMLA_STRING <= kind <= _FMLA_ERROR:
                formulas[column] = ""
    raise EOFError


def _value(kind: int, data: bytes, texts: SharedTexts) -> Cell:
    if kind == _CELL_RK:  # 30 bits of an integer or of a float, perhaps in hundredths.
        (bits,) = unpack_from("<i", data, 8)
        number = bits >> 2 if bits & 2 else unpack_from("<d", pack("<ii", 0, bits & ~3))[0]
        return float(number) / (100 if bits & 1 else 1)
    if kind in (_CELL_REAL, _FMLA_NUM):
        return float(unpack_from("<d", data, 8)[0])
    if kind == _CELL_ISST:
        return texts.get(unpack_from("<I", data, 8)[0])
    if kind in (_CELL_ST, _FMLA_STRING, _CELL_RSTRING):
        return _text(data, 9 if kind == _CELL_RSTRING else 8)
    if kind in (_CELL_ERROR, _FMLA_ERROR):
        return str(error_text_from_code.get(data[8], "#N/A"))
    return bool(data[8]) if kind in (_CELL_BOOL, _FMLA_BOOL) else ""


def _text(data: bytes, start: int) -> str:
    (length,) = unpack_from("<i", data, start)
    return data[start + 4 : start + 4 + 2 * max(length, 0)].decode("utf-16-le", "replace")


def _records(package: Package, part: str | None) -> Iterator[tuple[int, bytes]]:
    if part is None:
        return
    with BufferedReader(package.archive.open(part)) as file:  # type: ignore[type-var]
        while file.peek(1):
            kind, size = _number(file), _number(file)
            if size > limits.LINE_BYTES or len(data := file.read(size)) < size:
                raise EOFError
            yield kind, data


def _number(file: IO[bytes]) -> int:
    """Read seven bits from each byte, for as long as its eighth says that another follows."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = file.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number
