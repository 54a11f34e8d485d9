"""Runs several queries as one statement, and gives each its own result."""

from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa

from lavoro_lake.warehouse.bigquery import statements
from lavoro_lake.warehouse.interface import Deferred


class DeferredQueries:
    def __init__(self, stream: Callable[[str], Iterable[pa.RecordBatch]]) -> None:
        self._stream = stream
        self._selects: list[str] = []
        self._results: list[pa.Table] = []  # Of the first queries. The others are waiting.

    def add(self, select: str, order: Sequence[str]) -> Deferred:
        place = len(self._selects)
        self._selects.append(select)
        return Deferred(lambda: self._result(place, order))

    def _result(self, place: int, order: Sequence[str]) -> pa.Table:
        if place >= len(self._results):
            self._results += self._run(self._selects[len(self._results) :])
        result = self._results[place]
        # A subquery's ORDER BY does not order the statement's rows.
        keys = [(name, "ascending") for name in order]
        return result.sort_by(keys) if keys else result

    def _run(self, selects: Sequence[str]) -> list[pa.Table]:
        if len(selects) == 1:
            return [pa.Table.from_batches(self._stream(selects[0]))]
        rows = pa.Table.from_batches(self._stream(statements.combined(selects)))
        own = (column.combine_chunks().drop_null() for column in rows.columns)
        return [pa.Table.from_batches([pa.RecordBatch.from_struct_array(each)]) for each in own]
