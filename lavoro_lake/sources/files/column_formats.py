"""Detects each declared column's number or date format over the whole file, and reads it."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files import dates
from lavoro_lake.sources.files.cells import Chunk
from lavoro_lake.sources.files.dates import DateFormatDetector, DatePattern
from lavoro_lake.sources.files.numbers import (
    DecimalMarkDetector,
    has_lost_digits,
    normalize_numbers,
)
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.typed_values import on_distinct, only, read_as, trimmed

NUMBER_TYPES = ("INT64", "NUMERIC", "FLOAT64")
DATE_TYPES = ("DATE", "TIMESTAMP")


@dataclass(frozen=True)
class ColumnReader:
    position: int
    type: str
    timezone: str
    decimal: str = "."
    dates: DatePattern | str = dates.ISO  # Found in the file, or the user's strptime format.

    def read(self, chunk: Chunk) -> pa.Array:
        values = _values(chunk, self.position, self.type)
        if values.type != pa.string():
            return read_as(values, self.type, self.timezone)
        text, typed = trimmed(values), chunk.typed.get(self.position)
        if self.type in NUMBER_TYPES:
            normalized = normalize_numbers(text, self.decimal)
            normalized = normalized if typed is None else pc.if_else(typed, text, normalized)
            if self.type != "FLOAT64":
                normalized = only(normalized, pc.invert(has_lost_digits(text)))
            return read_as(normalized, self.type, self.timezone)
        if self.type not in DATE_TYPES:
            normalized = dates.normalize_times(text) if self.type == "TIME" else text
            return read_as(normalized, self.type, self.timezone)
        parsed = on_distinct(text, self._read_dates)
        if typed is not None and isinstance(self.dates, str):
            # A format applies only to text. A cell that is stored as a date is always accepted.
            return pc.coalesce(parsed, read_as(only(text, typed), self.type, self.timezone))
        return parsed

    def _read_dates(self, text: pa.Array) -> pa.Array:
        if isinstance(self.dates, str):
            return read_as(dates.formatted_to_iso(text, self.dates), self.type, self.timezone)
        return read_as(self.dates.to_iso(text), self.type, self.timezone)


class FormatDetector:
    """Detects formats from every chunk, since the deciding value may be a column's last."""

    def __init__(self, positions: Mapping[str, int], request: ReadRequest) -> None:
        self._positions, self._request = positions, request
        types = {column: request.columns[column] for column in positions}
        self._numbers = {
            column: DecimalMarkDetector()
            for column, type in types.items()
            if type in NUMBER_TYPES and not request.format.decimal
        }
        self._dates = {
            column: DateFormatDetector()
            for column, type in types.items()
            if type in DATE_TYPES and not request.format.date_format_of(column)
        }

    def add(self, chunk: Chunk) -> None:
        # Ignore rows with the wrong number of cells: their values may be in the wrong columns.
        whole = chunk.faults and pc.invert(pc.is_in(chunk.lines, pa.array(list(chunk.faults))))
        detectors: dict[str, DecimalMarkDetector | DateFormatDetector] = {
            **self._numbers,
            **self._dates,
        }
        for column, detector in detectors.items():
            position = self._positions[column]
            values = _values(chunk, position, self._request.columns[column])
            if values.type != pa.string():
                continue
            if chunk.faults:
                values = only(values, whole)
            if column in self._numbers and position in chunk.typed:
                values = only(values, pc.invert(chunk.typed[position]))
            detector.add(trimmed(values), chunk.lines)

    def readers(self) -> dict[str, ColumnReader]:
        request = self._request
        marks = {s.votes.most_common(1)[0][0] for s in self._numbers.values() if s.is_settled}
        day_first = any(detector.is_day_first for detector in self._dates.values())
        readers = {}
        for column, position in self._positions.items():
            decimal = request.format.decimal or "."
            date_format: DatePattern | str = request.format.date_format_of(column) or dates.ISO
            if column in self._numbers:
                decimal = self._numbers[column].decimal_mark(column, marks, request)
            if column in self._dates:
                date_format = self._dates[column].choose(column, day_first, request)
            type = request.columns[column]
            readers[column] = ColumnReader(position, type, request.timezone, decimal, date_format)
        return readers


def _values(chunk: Chunk, position: int, type: str) -> pa.Array:
    values = chunk.columns[position]
    # Parquet may hold 201011 or 20260103 as an integer, which is read like the same text.
    is_integer_date = type in DATE_TYPES and pa.types.is_integer(values.type)
    return values.cast(pa.string()) if is_integer_date else values
