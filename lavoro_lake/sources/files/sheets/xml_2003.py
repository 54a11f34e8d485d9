"""Streams the sheets of an "XML Spreadsheet 2003" file, which many ERPs export as .xls."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from itertools import groupby
from xml.etree.ElementTree import Element

from lavoro_lake.sources.files.sheets.number_formats import NumberReader, number_reader
from lavoro_lake.sources.files.sheets.sheet import Cell, Sheet, SheetRow, Uncalculated, from_iso
from lavoro_lake.sources.files.sheets.xml_stream import Found, attributes_of, name_of

ELEMENTS = ("NumberFormat", "Row")
_DAY_OF_TIMES = date(1899, 12, 31)
_SAME_ROW = re.compile(r"\bRC\[(-?\d+)\]")


def xml_2003_sheets(found: Iterable[Found]) -> Iterator[Sheet]:
    styles: dict[str | None, NumberReader] = {}
    for worksheet, group in groupby(found, _worksheet_of):
        if worksheet is not None:
            rows = _rows((row for row, _ in group), styles)
            yield Sheet(attributes_of(worksheet).get("Name", ""), rows)
            continue
        for element, ancestors in group:
            # Dates have their own type here, and formats have names such as "Standard".
            format = attributes_of(element).get("Format", "")
            if format.startswith("00") and (read := number_reader(format)):
                styles[attributes_of(ancestors[-1]).get("ID", "")] = read


def _worksheet_of(found: Found) -> Element | None:
    names = [name_of(element) for element in found[1][-2:]]
    return found[1][-2] if names == ["Worksheet", "Table"] else None


def _rows(
    elements: Iterable[Element], styles: Mapping[str | None, NumberReader]
) -> Iterator[SheetRow]:
    number = -1
    for element in elements:
        own = attributes_of(element)
        number = int(own.get("Index", number + 2)) - 1
        cells: dict[int, Cell] = {}
        formulas, merged, column = {}, {}, -1
        for cell in element:
            given = attributes_of(cell)
            column = int(given.get("Index", column + 2)) - 1
            data = next((child for child in cell if name_of(child) == "Data"), None)
            value = None if data is None else _value(data, styles.get(given.get("StyleID")))
            if formula := given.get("Formula"):
                formulas[column] = _in_a1_spelling(formula, number, column)
                value = Uncalculated(formula) if value is None else value
            if value is not None:
                cells[column] = value
            if below := int(given.get("MergeDown", 0)):
                merged[column] = number + below
            column += int(given.get("MergeAcross", 0))
        yield SheetRow(number, cells, formulas, merged)
        number += int(own.get("Span", 0))


def _value(data: Element, read: NumberReader | None) -> Cell | None:
    kind, text = attributes_of(data).get("Type", "String"), "".join(data.itertext())
    if kind != "String" and not text.strip():
        return None
    if kind == "Number":
        with suppress(ValueError):
            return read(float(text)) if read else float(text)
    if kind == "DateTime":
        moment = from_iso(text.strip())
        is_time = isinstance(moment, datetime) and moment.date() == _DAY_OF_TIMES
        return moment.time() if is_time and isinstance(moment, datetime) else moment
    return text.strip() == "1" if kind == "Boolean" else text


def _in_a1_spelling(formula: str, row: int, column: int) -> str:
    """Spell the references to the formula's own row. No others are ever followed."""

    def reference(found: re.Match[str]) -> str:
        first, second = divmod(min(max(column + int(found[1]), 0), 701), 26)
        return f"{chr(64 + first) if first else ''}{chr(65 + second)}{row + 1}"

    return _SAME_ROW.sub(reference, formula.removeprefix("="))
