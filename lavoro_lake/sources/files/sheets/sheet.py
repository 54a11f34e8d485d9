"""The form in which every workbook format gives its sheets, and the text of a cell."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

Cell = str | float | bool | date | time | timedelta


class Uncalculated(str):
    """The text of a formula that has no stored value."""


class SheetRow(NamedTuple):
    """Each mapping is by column. Rows and columns count from 0."""

    number: int
    cells: dict[int, Cell]
    formulas: Mapping[int, str] = {}  # In Excel's A1 spelling. Empty where the text is not known.
    merged: Mapping[int, int] = {}  # The last row of each cell that is merged down from this row.


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Iterator[SheetRow]  # Read them before asking for the next sheet.
    is_visible: bool = True
    is_calculated: bool = False  # A spreadsheet program worked out the formulas' stored values.


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip()


def text_of(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        if not abs(cell) < 1e15:
            return f"{cell:.14E}"  # Excel keeps 15 digits: zeros after them would be invented.
        text = repr(cell)
        return (f"{Decimal(text):f}" if "e" in text else text).removesuffix(".0")
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell).lower()


def from_iso(text: str) -> Cell:
    """Read a stored date. One with an offset, or one that is not valid, stays as text."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return text if moment.tzinfo else moment
    return text


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
