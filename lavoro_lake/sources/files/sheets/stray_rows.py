"""Counts the rows outside a workbook's table that look like data, and not like titles or notes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache

from lavoro_lake.sources.files.column_formats import DATE_TYPES, NUMBER_TYPES
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.sheet import Cell, SheetRow, Uncalculated, is_blank

_VALUE = re.compile(r"\s*[-+(]?(R\$)?[-+(\s]*\d[\d\s.,:/TZ+)%-]*")
_AMOUNT = re.compile(r"[-(R$\s]*(?!0\d)\d{1,9}([.,]\d{3})*([.,]\d+)?[-)\s]*")
_DATE = re.compile(r"(20\d\d)-(\d\d)-(\d\d)(?!\d)|(\d\d?)[-/.](\d\d?)[-/.]((?:20)?\d\d)(?!\d)")
_MOST_DAYS = 3660
_ALIKE_ABOVE_THE_HEADER = 3


@dataclass
class StrayRows:
    """Rows that may be of the table, and the days that they seem to have."""

    request: ReadRequest
    days: set[date] = field(default_factory=set)
    records: int = 0  # About as wide as the table's required columns.
    _short_rows: int = 0  # Narrower, with an amount.

    def __post_init__(self) -> None:
        types = [t for c, t in self.request.columns.items() if c not in self.request.optional]
        self._is_all_text = bool(types) and set(types) == {"STRING"}
        self._has_numbers = not set(types).isdisjoint(NUMBER_TYPES)
        self._width = len(types) - 1 if len(types) > 4 else max(2, len(types) or 3)

    @property
    def count(self) -> int:
        """One short row, such as a total or a version, is a note. Several are a table."""
        return self.records + (self._short_rows if self._short_rows > 1 else 0)

    def add(self, cells: Iterable[Cell]) -> None:
        filled = [cell for cell in cells if not is_blank(cell)]
        if len(filled) < 2 or _is_label(filled[0]):
            return
        if len(filled) < self._width:
            self._short_rows += any(map(_is_amount, filled[1:]))
        elif self._is_all_text or any(map(self._is_its_value, filled)):
            self.records += 1
            day = next(filter(None, map(_day_of, filled)), None)
            if day and len(self.days) < _MOST_DAYS:
                self.days.add(day)

    def _is_its_value(self, cell: Cell) -> bool:
        return _is_value(cell) and not (self._has_numbers and _day_of(cell))

    def counting(self, rows: Iterable[SheetRow]) -> Iterator[SheetRow]:
        for row in rows:
            self.add(row.cells.values())
            yield row


def records_among_titles(
    rows: Sequence[SheetRow], columns: Mapping[int, str], request: ReadRequest
) -> StrayRows:
    """Titles also hold dates and numbers, so a record must fit the columns or be one of several."""
    required = {i: request.columns[c] for i, c in columns.items() if c not in request.optional}
    typed = [i for i, type in required.items() if type in (*NUMBER_TYPES, *DATE_TYPES)]
    shapes = [{(i, _is_value(c)) for i, c in row.cells.items() if not is_blank(c)} for row in rows]
    alike = Counter(map(frozenset, shapes))
    found = StrayRows(request)
    for row, shape in zip(rows, shapes, strict=True):
        fits = len(typed) > 1 and all((position, True) in shape for position in typed)
        is_wide = len(shape) >= max(3, len(required) - 1) and any(flag for _, flag in shape)
        if fits or (is_wide and alike[frozenset(shape)] >= _ALIKE_ABOVE_THE_HEADER):
            found.add(row.cells.values())
    return found


def _is_label(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.rstrip().endswith(":")


def _is_value(cell: Cell) -> bool:
    return (
        not isinstance(cell, str) or isinstance(cell, Uncalculated) or bool(_VALUE.fullmatch(cell))
    )


def _is_amount(cell: Cell) -> bool:
    return bool(_AMOUNT.fullmatch(cell)) if type(cell) is str else isinstance(cell, float | str)


def _day_of(cell: Cell) -> date | None:
    if isinstance(cell, datetime):
        return cell.date()
    return _written_day(cell[:11]) if isinstance(cell, str) else None


@lru_cache(maxsize=4096)
def _written_day(text: str) -> date | None:
    if found := _DATE.match(text):
        year, month, day = map(int, found.group(1, 2, 3) if found[1] else found.group(6, 5, 4))
        with suppress(ValueError):
            return date(2000 + year % 100, month, day)
    return None
