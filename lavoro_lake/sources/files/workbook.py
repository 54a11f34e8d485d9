"""Reads the one sheet of an Excel workbook that holds the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from lavoro_lake.sources.files import cells, limits
from lavoro_lake.sources.files.cells import CellError, Cells, Chunk
from lavoro_lake.sources.files.headers import find_header
from lavoro_lake.sources.files.request import ReadRequest, setting
from lavoro_lake.sources.files.sheet_details import SheetDetails, read_details


@dataclass(frozen=True)
class _Sheet:
    name: str
    grid: list[list[Any]]
    header: int
    score: int

    @property
    def has_rows(self) -> bool:
        return any(not _is_blank(row) for row in self.grid[self.header + 1 :])


def open_workbook(request: ReadRequest) -> Cells:
    request.check_fits_in_memory()
    try:
        details = read_details(request)
        # Given a path, the library goes by its suffix, which may be wrong or absent.
        with request.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose(
                [_load(book, n, details, request) for n in _names(book, request)], request
            )
    except CalamineError as error:
        raise request.damaged("it is not a complete Excel workbook") from error
    headers = [_text(cell).strip() for cell in sheet.grid[sheet.header]]
    while headers and not headers[-1]:
        headers.pop()
    numbers = [i for i in range(sheet.header + 1, len(sheet.grid)) if not _is_blank(sheet.grid[i])]

    def chunks() -> Iterator[Chunk]:
        size = cells.rows_in_a_chunk(len(headers))
        for start in range(0, len(numbers), size):
            yield _chunk(sheet.grid, numbers[start : start + size], len(headers))

    return Cells(headers, chunks, row_word="row", stated_rows=len(numbers))


def _names(book: CalamineWorkbook, request: ReadRequest) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if request.format.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    wanted = str(request.format.sheet).strip().casefold()
    if found := [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted]:
        return found[:1]
    raise request.refusal(
        f"it has no sheet {request.format.sheet!r}, only "
        + ", ".join(repr(sheet.name) for sheet in sheets),
        setting('sheet: "one of these"'),
    )


def _load(
    book: CalamineWorkbook, name: str, known: dict[str, SheetDetails], request: ReadRequest
) -> _Sheet:
    details = known.get(name, SheetDetails())
    if details.height * details.width > limits.SHEET_CELLS:
        raise request.too_large(f"the area of sheet {name!r}", f"{limits.SHEET_CELLS:,} cells")
    sheet = book.get_sheet_by_name(name)
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    details.restore(grid)
    head = [[_text(cell) for cell in row] for row in grid[: limits.TITLE_ROWS + 30]]
    header, score = find_header(head, request)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or []:
        # A label or a date merged down belongs to every row. An amount must be counted once.
        if header < top < len(grid) and column < len(grid[top]):
            value = grid[top][column]
            for row in grid[top + 1 : bottom + 1]:
                if not _is_amount(value) and not _is_blank(row):
                    row[column] = value
    return _Sheet(name, grid, header, score)


def _choose(sheets: Sequence[_Sheet], request: ReadRequest) -> _Sheet:
    sheets = [sheet for sheet in sheets if not all(map(_is_blank, sheet.grid))]
    if not sheets:
        raise request.damaged("it is empty, without even a header")
    best = max(sheets, key=lambda sheet: sheet.score)
    if not request.columns:
        return best
    required = sum(column not in request.optional for column in request.columns)
    # One mistyped heading must not be enough for a sheet to be passed over.
    enough = required - 1 if required > 3 else max(1, required)
    fitting = [sheet for sheet in sheets if sheet.score >= enough and sheet.has_rows]
    if len(fitting) > 1:
        # Reading only the first sheet would silently leave out other months or branches.
        raise request.refusal(
            f"sheets {' and '.join(repr(sheet.name) for sheet in fitting)} all hold the table",
            "Send one file for each, or name the one to read. "
            + setting(f'sheet: "{fitting[0].name}"'),
        )
    return fitting[0] if fitting else best


def _chunk(grid: list[list[Any]], numbers: list[int], width: int) -> Chunk:
    rows = [grid[number] for number in numbers]
    columns = [[row[position] for row in rows] for position in range(width)]
    return Chunk(
        [pa.array([_text(cell) or None for cell in column], pa.string()) for column in columns],
        pa.array(np.array(numbers, np.int64) + 1),
        len(rows),
        {
            number + 1: CellError(cells.TOO_MANY_FIELDS, ";".join(map(_text, row)).rstrip(";"))
            for number, row in zip(numbers, rows, strict=True)
            if not _is_blank(row[width:])
        },
        {
            position: pa.array([not isinstance(cell, str) for cell in column])
            for position, column in enumerate(columns)
        },
    )


def _is_blank(row: Sequence[object]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _is_amount(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell.strip("0123456789.,-R$() ")
    return isinstance(cell, int | float)


def _text(cell: object) -> str:
    match cell:
        case str():
            return cell
        case bool():
            return str(cell).lower()
        case float() if not abs(cell) < 1e15:
            return f"{cell:.14E}"  # Excel keeps 15 digits: zeros after them would be invented.
        case float():
            return f"{Decimal(repr(cell)):f}".removesuffix(".0")
        case datetime():
            return cell.isoformat(" ").removesuffix(" 00:00:00")
        case date() | time():
            return cell.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
