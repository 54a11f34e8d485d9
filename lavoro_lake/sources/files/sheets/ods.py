"""Streams the sheets of an OpenDocument spreadsheet, zipped or as one XML file."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from itertools import groupby
from xml.etree.ElementTree import Element

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.sheet import Cell, Sheet, SheetRow, Uncalculated, from_iso
from lavoro_lake.sources.files.sheets.xml_stream import Found, attributes_of, name_of

CONTENT = "content.xml"
ELEMENTS = ("generator", "table-properties", "table-row")
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_DURATION = re.compile(r"PT(\d{1,7})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
_PADDED_CODE = re.compile(r"0[\d./-]{0,30}\d")


def ods_sheets(found: Iterable[Found], request: ReadRequest) -> Iterator[Sheet]:
    """`found` has the `ELEMENTS` of the document's metadata, and then those of its content."""
    hidden_styles, is_calculated = set(), False
    for table, group in groupby(found, _table_of):
        if table is not None:
            is_visible = table.get(f"{_TABLE}style-name", "") not in hidden_styles
            rows = _rows((row for row, _ in group), request)
            yield Sheet(table.get(f"{_TABLE}name", ""), rows, is_visible, is_calculated)
            continue
        for element, ancestors in group:
            is_calculated |= name_of(element) == "generator" and "Office" in (element.text or "")
            if element.get(f"{_TABLE}display") == "false":
                hidden_styles.add(attributes_of(ancestors[-1]).get("name"))


def _table_of(found: Found) -> Element | None:
    """A row may be inside groups of rows. Top, document, body and spreadsheet are above a sheet."""
    ancestors = found[1]
    return ancestors[4] if ancestors[4:] and ancestors[4].tag == f"{_TABLE}table" else None


def _rows(elements: Iterable[Element], request: ReadRequest) -> Iterator[SheetRow]:
    number = 0
    for element in elements:
        cells: dict[int, Cell] = {}
        formulas, merged, column, size = {}, {}, 0, 0
        for cell in element:
            copies = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            value, formula = _value(cell), cell.get(f"{_TABLE}formula")
            if value != "" or formula:
                size += copies * len(value) if isinstance(value, str) else 0
                if column + copies > limits.SHEET_COLUMNS or size > limits.LINE_BYTES:
                    raise request.row_too_large()
                height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
                for place in range(column, column + copies):
                    cells[place] = value
                    if formula:
                        formulas[place] = re.sub(r"^\w*:?=|\[\.|\]", "", formula)
                    if height > 1:
                        merged[place] = number + height - 1
            column += copies
        copies = int(element.get(f"{_TABLE}number-rows-repeated", 1))
        for copy in range(copies if cells else 0):
            yield SheetRow(number + copy, dict(cells), formulas, merged)
        number += copies


def _value(cell: Element) -> Cell:
    kind = cell.get(f"{_OFFICE}value-type")
    paragraphs = cell.findall(_PARAGRAPH)
    if (stored := cell.get(f"{_OFFICE}value")) and kind != "string":
        number, shown = float(stored), "".join(map(_text, paragraphs))
        digits = re.sub(r"\D", "", shown) if _PADDED_CODE.fullmatch(shown) else ""
        return digits if digits and 0 < int(digits) == number else number
    if stored := cell.get(f"{_OFFICE}date-value"):
        return from_iso(stored)
    if stored := cell.get(f"{_OFFICE}time-value"):
        return _time(stored)
    if stored := cell.get(f"{_OFFICE}boolean-value"):
        return stored.lower() == "true"
    stored = cell.get(f"{_OFFICE}string-value")
    if stored is None and not paragraphs and (formula := cell.get(f"{_TABLE}formula")):
        return Uncalculated("=" + formula.partition("=")[2])
    # An error's stored value is empty, and its text is in the paragraph.
    return stored or "\n".join(map(_text, paragraphs))


def _time(stored: str) -> Cell:
    if not (found := _DURATION.fullmatch(stored)):
        return stored
    elapsed = timedelta(hours=int(found[1]), minutes=int(found[2]), seconds=float(found[3]))
    return elapsed if elapsed.days else (datetime.combine(date.min, time()) + elapsed).time()


def _text(element: Element) -> str:
    if not len(element) and element.text:
        return element.text
    name = name_of(element)
    if name == "s":
        return " " * min(int(attributes_of(element).get("c", 1)), 255)
    inside = "".join(_text(child) + (child.tail or "") for child in element)
    return {"tab": "\t", "line-break": "\n"}.get(name, (element.text or "") + inside)
