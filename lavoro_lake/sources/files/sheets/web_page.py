"""Streams the tables of a web page as one sheet, one below the other, as Excel opens them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser

from lavoro_lake.sources.files import limits, text
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.sheet import Cell, Sheet, SheetRow, Uncalculated

_BLOCK = 2**16
_SPACES = re.compile(r"[ \t\r\n\f]+")
_AS_TEXT = re.compile(r'="([^"]*)"')  # How an export keeps Excel from dropping leading zeros.
_AMOUNT = re.compile(r"[-(R$\s]*(?!0\d)\d[\d.,\s]*[-)%]?")


def web_page_sheets(request: ReadRequest) -> Iterator[Sheet]:
    # Nobody could choose among the sheets of a page, so it is whichever one the settings name.
    yield Sheet(str(request.format.sheet or "HTML"), _rows(request))


def _rows(request: ReadRequest) -> Iterator[SheetRow]:
    parser, encoding, held = _TableParser(), text.encoding_of(request), 0
    try:
        with request.path.open(encoding=encoding) as file:
            while block := file.read(_BLOCK):
                parser.feed(block)
                held = 0 if parser.rows else held + len(block)
                if held > limits.LINE_BYTES:
                    raise request.row_too_large() if parser.has_cells else request.not_data()
                yield from parser.rows
                parser.rows.clear()
    except UnicodeError as error:
        raise text.undecodable(request, encoding) from error
    if not parser.has_cells:
        raise request.not_data()
    if parser.open_tables:
        raise request.damaged("its table does not end")


class _TableParser(HTMLParser):
    """HTML lets a page leave out </td> and </tr>, so the next tag also ends a cell or a row."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[SheetRow] = []
        self.open_tables, self.has_cells = 0, False
        self._number, self._column = 0, 0
        self._cells: dict[int, Cell] = {}
        self._formulas: dict[int, str] = {}
        self._merged: dict[int, int] = {}
        self._taken_until: dict[int, int] = {}  # By column, the last row of a cell from above.
        self._attributes: dict[str, str | None] = {}
        self._pieces: list[str] | None = None  # Of the open cell.
        self._is_in_row = self._is_in_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("td", "th"):
            self._end_cell()
            self._attributes, self._pieces = dict(attrs), []
            self._is_in_row = self.has_cells = True
        elif tag == "tr":
            self._end_row()
            self._is_in_row = True
        elif tag == "table":
            self._end_row()
            self._taken_until.clear()
            self.open_tables += 1
        elif tag in ("script", "style"):
            self._is_in_code = True
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._is_in_code = False
        if tag in ("td", "th"):
            self._end_cell()
        elif tag in ("tr", "table", "body", "html"):
            self._end_row()
            if tag != "tr":
                self.open_tables = max(self.open_tables - 1, 0) if tag == "table" else 0

    def handle_data(self, data: str) -> None:
        if self._pieces is not None and not self._is_in_code:
            self._pieces.append(data)

    def _end_cell(self) -> None:
        if self._pieces is None:
            return
        while self._taken_until.get(self._column, -1) >= self._number:
            self._column += 1
        column, width, height = self._column, self._span("colspan"), self._span("rowspan")
        shown = _SPACES.sub(" ", "".join(self._pieces)).strip()
        if formula := self._attributes.get("x:fmla"):
            self._formulas[column] = formula.removeprefix("=")
        if shown:
            self._cells[column] = self._value(shown)
        if isinstance(self._cells.get(column), Uncalculated):
            self._formulas[column] = shown[1:]
        if height > 1 and column < limits.SHEET_COLUMNS:
            self._merged[column] = last = self._number + height - 1
            self._taken_until |= dict.fromkeys(range(column, column + width), last)
        self._column, self._pieces = column + width, None

    def _value(self, shown: str) -> Cell:
        # Excel and LibreOffice show an amount rounded, and keep all of it in an attribute.
        exact = self._attributes.get("x:num") or self._attributes.get("sdval")
        if exact and _AMOUNT.fullmatch(shown):
            with suppress(ValueError):
                return float(exact)
        if quoted := _AS_TEXT.fullmatch(shown):
            return quoted[1]
        return Uncalculated(shown) if re.match(r"=[A-Z(]", shown) else shown

    def _span(self, attribute: str) -> int:
        given = re.match(r"\s*(\d{1,7})", self._attributes.get(attribute) or "")
        most = limits.SHEET_CELLS if attribute == "rowspan" else 1000
        return min(max(int(given[1]), 1), most) if given else 1

    def _end_row(self) -> None:
        self._end_cell()
        if self._is_in_row:
            self.rows.append(SheetRow(self._number, self._cells, self._formulas, self._merged))
            self._cells, self._formulas, self._merged = {}, {}, {}
            self._number, self._column, self._is_in_row = self._number + 1, 0, False
