"""Streams the sheets of an xlsx or xlsm workbook."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters
from xml.etree.ElementTree import Element

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.sheets.number_formats import NumberReader, style_readers
from lavoro_lake.sources.files.sheets.package import Merges, Package, SharedTexts
from lavoro_lake.sources.files.sheets.sheet import (
    Cell,
    Sheet,
    SheetRow,
    Uncalculated,
    column_number,
    from_iso,
)
from lavoro_lake.sources.files.sheets.xml_stream import attributes_of, name_of

WORKBOOK = "xl/workbook.xml"
_MERGE = re.compile(rb"mergeCell\s+ref=.([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})")
_ESCAPE = re.compile(r"_x([0-9A-Ca-c][0-9A-Fa-f]{3})_")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_TRUE = ("1", "true")
_column = lru_cache(maxsize=2**14)(column_number)


def xlsx_sheets(package: Package) -> Iterator[Sheet]:
    sheets = []
    settings: dict[str, dict[str, str]] = {}
    for element, _ in package.elements(WORKBOOK, ["sheet", "workbookPr", "calcPr"]):
        if name_of(element) == "sheet":
            sheets.append(attributes_of(element))
        else:
            settings.setdefault(name_of(element), element.attrib)
    # A library cannot calculate, so it asks Excel to do that on opening. Excel removes the request.
    calculation = settings.get("calcPr", {"calcId": "0"})
    is_calculated = calculation.get("fullCalcOnLoad") not in _TRUE
    is_calculated &= calculation.get("calcId") != "0"
    texts = (_rich_text(item) for item, _ in package.elements("xl/sharedStrings.xml", ["si"]))
    reader = _RowReader(
        package,
        SharedTexts(texts, package.request),
        _styles(package, from_1904=settings.get("workbookPr", {}).get("date1904") in _TRUE),
    )
    parts = package.worksheets(WORKBOOK)
    for sheet in sheets:
        if part := parts.get(sheet["id"]):
            is_visible = sheet.get("state", "visible") == "visible"
            yield Sheet(sheet["name"], reader.rows(part), is_visible, is_calculated)


def _styles(package: Package, *, from_1904: bool) -> dict[str | None, NumberReader]:
    styles, formats = [], {}
    for element, ancestors in package.elements("xl/styles.xml", ["numFmt", "xf"]):
        if name_of(ancestors[-1]) == "numFmts":
            formats[int(element.get("numFmtId", 0))] = element.get("formatCode", "")
        elif name_of(ancestors[-1]) == "cellXfs":
            styles.append(int(element.get("numFmtId", 0)))
    return {str(s): read for s, read in style_readers(styles, formats, from_1904=from_1904).items()}


@dataclass(frozen=True)
class _RowReader:
    package: Package
    texts: SharedTexts
    styles: Mapping[str | None, NumberReader]

    def rows(self, part: str) -> Iterator[SheetRow]:
        merges = Merges(self._merged_ranges(part), self.package.request)
        number = -1
        for row, ancestors in self.package.elements(part, ["row"]):
            if ancestors[-1].tag.endswith("sheetData"):  # A drawing's anchor also has a row.
                place = (len(row) and row[0].get("r")) or row.get("r")
                number = int(place.lstrip(ascii_letters)) - 1 if place else number + 1
                yield SheetRow(number, *self._cells(row), merges.starting_on(number))

    def _cells(self, row: Element) -> tuple[dict[int, Cell], dict[int, str]]:
        namespace = row.tag.removesuffix("row")
        value_tag, formula_tag, inline_tag = f"{namespace}v", f"{namespace}f", f"{namespace}is"
        cells: dict[int, Cell] = {}
        formulas, column = {}, -1
        self.texts.start_row()
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            stored = cell.findtext(value_tag)
            if stored:
                cells[column] = self._value(stored, cell)
            elif (inline := cell.find(inline_tag)) is not None:
                cells[column] = _rich_text(inline)
            if (formula := cell.findtext(formula_tag)) is not None:
                formulas[column] = formula
                if column not in cells and (stored is None or cell.get("t") != "str"):
                    cells[column] = Uncalculated(f"={formula}")
        return cells, formulas

    def _value(self, stored: str, cell: Element) -> Cell:
        kind = cell.get("t", "n")
        if kind == "s":
            return self.texts.get(int(stored))
        if kind == "n":
            try:
                number = float(stored)
            except ValueError:
                return stored
            read = self.styles.get(cell.get("s"))
            return read(number) if read else number
        if kind == "b":
            return stored in _TRUE
        return from_iso(stored) if kind == "d" else _unescaped(stored)

    def _merged_ranges(self, part: str) -> Iterator[tuple[int, int, int]]:
        """Search the bytes, which is many times faster than parsing the sheet twice."""
        with self.package.archive.open(part) as file:
            rest = b""
            while block := file.read(limits.MIB):
                tags, _, rest = (rest[-200:] + block).rpartition(b">")
                for letters, top, bottom in _MERGE.findall(tags):
                    yield int(top) - 1, int(bottom) - 1, _column(letters.decode())


def _rich_text(item: Element) -> str:
    """Join a text's runs, without the hints for pronouncing it."""
    if len(item) == 1 and item[0].text and not len(item[0]):
        return _run_text(item[0])
    runs = (run for child in item for run in (child if name_of(child) == "r" else [child]))
    return "".join(_run_text(run) for run in runs if name_of(run) == "t")


def _run_text(run: Element) -> str:
    text = run.text or ""
    return _unescaped(text if run.get(_SPACE) == "preserve" else text.strip(" \t\r\n"))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
