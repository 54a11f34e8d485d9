"""Settles how each declared column is spelled, over the whole file, and reads it that way."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.sources.files import dates
from lavoro_lake.sources.files.cells import Chunk
from lavoro_lake.sources.files.dates import DateSurvey, Spelling
from lavoro_lake.sources.files.numbers import NumberSurvey, machine_numbers, shortened
from lavoro_lake.sources.files.request import Request
from lavoro_lake.sources.readings import on_distinct, only, read_as, trimmed

NUMBER_TYPES = ("INT64", "NUMERIC", "FLOAT64")
DATE_TYPES = ("DATE", "TIMESTAMP")


@dataclass(frozen=True)
class ColumnReader:
    position: int
    type: str
    timezone: str
    decimal: str = "."
    dates: Spelling | str = dates.ISO  # Found in the file, or the user's strptime format.

    def read(self, chunk: Chunk) -> pa.Array:
        values = _values(chunk, self.position, self.type)
        if values.type != pa.string():
            return read_as(values, self.type, self.timezone)
        text, typed = trimmed(values), chunk.typed.get(self.position)
        if self.type in NUMBER_TYPES:
            machine = machine_numbers(text, self.decimal)
            machine = machine if typed is None else pc.if_else(typed, text, machine)
            if self.type != "FLOAT64":
                machine = only(machine, pc.invert(shortened(text)))
            return read_as(machine, self.type, self.timezone)
        if self.type not in DATE_TYPES:
            machine = dates.plain_clocks(text) if self.type == "TIME" else text
            return read_as(machine, self.type, self.timezone)
        readings = on_distinct(text, self._read_dates)
        if typed is not None and isinstance(self.dates, str):
            # A format describes text. A cell stored as a date has no spelling to depart from.
            return pc.coalesce(readings, read_as(only(text, typed), self.type, self.timezone))
        return readings

    def _read_dates(self, text: pa.Array) -> pa.Array:
        if isinstance(self.dates, str):
            return read_as(dates.formatted_to_iso(text, self.dates), self.type, self.timezone)
        return read_as(self.dates.to_iso(text), self.type, self.timezone)


class Survey:
    """Gathers evidence from every chunk, since the value that settles a column may be its last."""

    def __init__(self, positions: Mapping[str, int], request: Request) -> None:
        self._positions, self._request = positions, request
        types = {column: request.columns[column] for column in positions}
        self._numbers = {
            column: NumberSurvey()
            for column, type in types.items()
            if type in NUMBER_TYPES and not request.format.decimal
        }
        self._dates = {
            column: DateSurvey()
            for column, type in types.items()
            if type in DATE_TYPES and not request.format.date_format_of(column)
        }

    def add(self, chunk: Chunk) -> None:
        # The cells of a ragged row may be in the wrong columns, so it has no say.
        whole = chunk.faults and pc.invert(pc.is_in(chunk.lines, pa.array(list(chunk.faults))))
        surveys: dict[str, NumberSurvey | DateSurvey] = {**self._numbers, **self._dates}
        for column, survey in surveys.items():
            position = self._positions[column]
            values = _values(chunk, position, self._request.columns[column])
            if values.type != pa.string():
                continue
            if chunk.faults:
                values = only(values, whole)
            if column in self._numbers and position in chunk.typed:
                values = only(values, pc.invert(chunk.typed[position]))
            survey.add(trimmed(values), chunk.lines)

    def readers(self) -> dict[str, ColumnReader]:
        request = self._request
        marks = {s.votes.most_common(1)[0][0] for s in self._numbers.values() if s.is_settled}
        day_first = any(survey.is_day_first for survey in self._dates.values())
        readers = {}
        for column, position in self._positions.items():
            decimal = request.format.decimal or "."
            spelling: Spelling | str = request.format.date_format_of(column) or dates.ISO
            if column in self._numbers:
                decimal = self._numbers[column].decimal_mark(column, marks, request)
            if column in self._dates:
                spelling = self._dates[column].spelling(column, day_first, request)
            type = request.columns[column]
            readers[column] = ColumnReader(position, type, request.timezone, decimal, spelling)
        return readers


def _values(chunk: Chunk, position: int, type: str) -> pa.Array:
    values = chunk.columns[position]
    # Parquet may hold 201011 or 20260103 as an integer, which is a spelling like any other.
    is_spelled = type in DATE_TYPES and pa.types.is_integer(values.type)
    return values.cast(pa.string()) if is_spelled else values
