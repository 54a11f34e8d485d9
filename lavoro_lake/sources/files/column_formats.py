"""Detects each declared column's number or date format over the whole file, and reads it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files import dates
from lavoro_lake.sources.files.cells import Chunk
from lavoro_lake.sources.files.dates import DateFormatDetector, DatePattern
from lavoro_lake.sources.files.midnights import read_stored_midnights, without_midnights
from lavoro_lake.sources.files.numbers import (
    DecimalMarkDetector,
    has_lost_digits,
    normalize_numbers,
)
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.typed_values import is_null_word, on_distinct, only, read_as, trimmed

NUMBER_TYPES = ("INT64", "NUMERIC", "FLOAT64")
DATE_TYPES = ("DATE", "TIMESTAMP")


@dataclass(frozen=True)
class ColumnReader:
    position: int
    type: str
    timezone: str
    decimal: str = "."
    dates: DatePattern | str = dates.ISO  # Found in the file, or the user's strptime format.
    midnights_are_dates: bool = False

    def read(self, chunk: Chunk) -> pa.Array:
        values = _values(chunk, self.position, self.type)
        if values.type != pa.string():
            read = read_stored_midnights if self.midnights_are_dates else read_as
            return read(values, self.type, self.timezone)
        text, typed = trimmed(values), chunk.typed.get(self.position)
        if self.type == "STRING":
            return only(values, pc.invert(pc.or_(is_null_word(text), has_lost_digits(values))))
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
            iso = dates.formatted_to_iso(text, self.dates)
        else:
            iso = self.dates.to_iso(text)
        iso = without_midnights(iso) if self.midnights_are_dates else iso
        return read_as(iso, self.type, self.timezone)


class FormatDetector:
    """Detects formats from every chunk, since the deciding value may be a column's last."""

    def __init__(
        self, positions: Mapping[str, int], request: ReadRequest, as_declared: Collection[str] = ()
    ) -> None:
        self._positions, self._request = positions, request
        types = {column: request.columns[column] for column in positions}
        self._numbers = {
            column: DecimalMarkDetector()
            for column, type in types.items()
            if type in NUMBER_TYPES and not request.format.decimal
        }
        self._dates = {c: DateFormatDetector() for c, type in types.items() if type in DATE_TYPES}
        # Columns that come in their declared type need no reader, unless a value must change.
        self._as_declared = set(as_declared)

    def add(self, chunk: Chunk) -> None:
        for column in list(self._as_declared):
            values = chunk.columns[self._positions[column]]
            if values.type == pa.string() and is_null_word(trimmed(values)).true_count:
                self._as_declared.remove(column)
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
                if column in self._dates:
                    self._dates[column].midnights.add_stored(values)
                continue
            if chunk.faults:
                values = only(values, whole)
            if column in self._numbers and position in chunk.typed:
                values = only(values, pc.invert(chunk.typed[position]))
            detector.add(trimmed(values), chunk.lines)

    def readers(self) -> dict[str, ColumnReader]:
        request = self._request
        day_first = any(
            detector.is_day_first
            for column, detector in self._dates.items()
            if not request.format.date_format_of(column)
        )
        shown = [(d, d.votes.most_common(1)[0][0]) for d in self._numbers.values() if d.is_settled]
        readers = {}
        for column, position in self._positions.items():
            decimal = request.format.decimal or "."
            reader = ColumnReader(position, request.columns[column], request.timezone, decimal)
            if numbers := self._numbers.get(column):
                mark = numbers.decimal_mark(column, self._marks_for(numbers, shown), request)
                reader = replace(reader, decimal=mark)
            if days := self._dates.get(column):
                days.check_not_half_converted(column, request)
                given = request.format.date_format_of(column)
                # Any other timestamp is wanted as the instant that it is.
                gives_days = reader.type == "DATE" or column == request.day
                reader = replace(
                    reader,
                    dates=given or days.choose(column, day_first, request),
                    midnights_are_dates=gives_days and days.midnights.are_dates,
                )
            if column not in self._as_declared or reader.midnights_are_dates:
                readers[column] = reader
        return readers

    def _marks_for(
        self, column: DecimalMarkDetector, shown: list[tuple[DecimalMarkDetector, str]]
    ) -> set[str]:
        """Give the decimal marks that the file shows often enough to settle this column."""
        marks = {mark for _, mark in shown}
        is_enough = any(other.is_enough_for(column, mark) for other, mark in shown)
        return marks if is_enough else set()


def _values(chunk: Chunk, position: int, type: str) -> pa.Array:
    values = chunk.columns[position]
    # Parquet may hold 201011 or 20260103 as an integer, which is read like the same text.
    is_integer_date = type in DATE_TYPES and pa.types.is_integer(values.type)
    return values.cast(pa.string()) if is_integer_date else values
