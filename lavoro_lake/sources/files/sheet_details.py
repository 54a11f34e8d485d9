"""Reads what the calamine library leaves out of a sheet, where that would change a value.

calamine returns `#REF!` and a formula that was never calculated as empty cells, and a code shown as
00123 as the number 123. It also allocates a sheet's whole area, so the area is measured first.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import xlrd  # type: ignore[import-untyped, unused-ignore]

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest

_Place = tuple[int, int]
_CELL = rb'<(?:\w+:)?c\s(?=[^>]*?\br="([A-Z]{1,3})(\d{1,7})")'
_FILLED = re.compile(_CELL + rb"[^>]*[^/>]>")
_ERROR = re.compile(_CELL + rb'[^>]*?\bt="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]*)')
_UNCALCULATED = re.compile(
    _CELL + rb'(?![^>]*\bt="str")[^>]*[^/>]><f[^>]*(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>)?</c>'
)
# Two zeros or more, with the punctuation of a CPF or a CEP, but no decimal places.
_CODE_FORMAT = re.compile(r'0(?:0|\\[-./]|"[-./]"|-)+')
_ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")


@dataclass
class SheetDetails:
    height: int = 0
    width: int = 0
    unreadable: dict[_Place, str] = field(default_factory=dict)
    digits: dict[_Place, int] = field(default_factory=dict)

    def restore(self, grid: list[list[Any]]) -> None:
        for (row, column), digits in self.digits.items():
            value = grid[row][column] if row < len(grid) and column < len(grid[row]) else None
            if isinstance(value, int | float) and value >= 0 and value % 1 == 0:
                grid[row][column] = f"{value:0{digits}.0f}"
        if self.unreadable:
            grid.extend([] for _ in range(self.height - len(grid)))
            for cells in grid:
                cells.extend([""] * (self.width - len(cells)))
        for (row, column), text in self.unreadable.items():
            grid[row][column] = text


def read_details(request: ReadRequest) -> dict[str, SheetDetails]:
    """Return the details of each sheet, by name."""
    with request.path.open("rb") as file:
        is_zipped = file.read(2) == b"PK"
    return _xlsx_details(request) if is_zipped else _xls_details(request)


def _xls_details(request: ReadRequest) -> dict[str, SheetDetails]:
    try:
        book = xlrd.open_workbook(request.path, logfile=StringIO(), formatting_info=True)
    except Exception as error:  # xlrd fails on damage with whatever it happens to hit.
        if "encrypted" in str(error) or _ENCRYPTED_XLSX in request.path.read_bytes():
            raise request.refusal("it is protected by a password", "Save it without one") from error
        raise request.damaged("it is not a complete Excel workbook") from error
    formats = {
        key: _digits_shown(format.format_str or "") for key, format in book.format_map.items()
    }
    codes = {style: formats.get(xf.format_key) for style, xf in enumerate(book.xf_list)}
    found = {}
    for sheet in book.sheets():
        details = found[sheet.name] = SheetDetails(sheet.nrows, sheet.ncols)
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    error_text = xlrd.error_text_from_code.get(cell.value, "#N/A")
                    details.unreadable[row, column] = error_text
                elif digits := codes.get(cell.xf_index):
                    details.digits[row, column] = digits
    return found


def _digits_shown(number_format: str) -> int:
    return number_format.count("0") if _CODE_FORMAT.fullmatch(number_format) else 0


def _xlsx_details(request: ReadRequest) -> dict[str, SheetDetails]:
    try:
        with ZipFile(request.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
                limit = f"{limits.UNPACKED_BYTES // limits.MIB} MiB"
                raise request.too_large("its unpacked size", limit)
            codes = _code_styles(archive)
            return {name: _scan(archive, part, codes) for name, part in _sheets(archive)}
    except (BadZipFile, ElementTree.ParseError, zlib.error, EOFError, RuntimeError) as error:
        raise request.damaged("it is not a complete Excel workbook") from error


def _elements(archive: ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    if part not in archive.namelist():
        return []
    return ElementTree.fromstring(archive.read(part)).findall(path)


def _sheets(archive: ZipFile) -> Iterator[tuple[str, str]]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "{*}Relationship")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in _elements(archive, "xl/workbook.xml", "{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        target = targets.get(link, "")
        part = target[1:] if target.startswith("/") else f"xl/{target}"
        if part in archive.namelist():
            yield sheet.get("name", ""), part


def _code_styles(archive: ZipFile) -> dict[int, int]:
    """Return the number of digits shown by each style that pads with zeros."""
    digits = {
        format.get("numFmtId"): shown
        for format in _elements(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt")
        if (shown := _digits_shown(format.get("formatCode", "")))
    }
    styles = [xf.get("numFmtId") for xf in _elements(archive, "xl/styles.xml", "{*}cellXfs/{*}xf")]
    return {style: digits[format] for style, format in enumerate(styles) if format in digits}


def _scan(archive: ZipFile, part: str, codes: dict[int, int]) -> SheetDetails:
    details = SheetDetails()
    padded = re.compile(_CELL + rb'[^>]*?\bs="(%b)"' % b"|".join(b"%d" % code for code in codes))
    with archive.open(part) as sheet:
        rest = b""
        while block := sheet.read(4 * limits.MIB):
            rows, _, rest = (rest + block).rpartition(b"row>")
            if filled := _FILLED.findall(rows):
                widest = max(_place(letters, b"1")[1] for letters in {f[0] for f in filled})
                details.width = max(details.width, widest + 1)
                details.height = max(details.height, *map(int, {f[1] for f in filled}))
            for letters, row, error in _ERROR.findall(rows) if b't="e"' in rows else []:
                details.unreadable[_place(letters, row)] = error.decode(errors="replace")
            for letters, row, formula in _UNCALCULATED.findall(rows) if b"<f" in rows else []:
                details.unreadable[_place(letters, row)] = "=" + formula.decode(errors="replace")
            for letters, row, style in padded.findall(rows) if codes else []:
                details.digits[_place(letters, row)] = codes[int(style)]
    return details


def _place(letters: bytes, row: bytes) -> _Place:
    column = 0
    for letter in letters:
        column = column * 26 + letter - ord("A") + 1
    return int(row) - 1, column - 1
