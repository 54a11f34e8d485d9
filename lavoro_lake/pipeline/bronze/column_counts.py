"""Counts each source column's empty and unreadable values as a load goes by."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.anomalies import WHOLE_ROW, unreadable_cell
from lavoro_lake.model.sources import Source
from lavoro_lake.quality.rows.rules import ignorable_columns
from lavoro_lake.records.drift import SentColumn
from lavoro_lake.sources.database.extraction import Extraction
from lavoro_lake.sources.files.numbers import has_lost_digits
from lavoro_lake.sources.typed_values import as_text, unreadable
from lavoro_lake.warehouse.arrow_types import type_of_arrow


class ColumnCounts:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._types = source.types
        self._sent: dict[str, pa.DataType] = {}
        self._rows = 0
        self._empty: Counter[str] = Counter()
        self._unreadable: Counter[str] = Counter()

    def add(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Count a batch, and return it with each row's most serious anomaly."""
        self._sent = {field.name: field.type for field in batch.schema if is_sent(field.name)}
        flawed = batch[audit.ANOMALY].null_count < len(batch)
        records = batch.filter(pc.invert(is_not_a_record(batch))) if flawed else batch
        self._rows += len(records)
        self._empty.update({name: records[name].null_count for name in self._sent})
        if not flawed:
            return batch
        suspects = records.filter(records[audit.ANOMALY].is_valid())
        for name in self._types.keys() & self._sent.keys():
            self._unreadable[name] += self._failed(suspects, name).true_count
        return self._required_first(batch)

    def layout(self, extraction: Extraction | None) -> dict[str, SentColumn]:
        """Describe the columns that were sent, with what a database declares of them."""
        if extraction and extraction.table_absent:
            return {}
        typed = extraction or any(kind != pa.string() for kind in self._sent.values())
        return {
            name: SentColumn(
                type=type_of_arrow(kind) if typed and self._empty[name] < self._rows else None,
                source_type=extraction.source_types.get(name) if extraction else None,
                nullable=extraction.nullable.get(name) if extraction else None,
                filled=self._rows - self._empty[name],
                empty=self._empty[name],
                unreadable=self._unreadable[name],
            )
            for name, kind in self._sent.items()
        }

    def _failed(self, batch: pa.RecordBatch, name: str) -> pa.Array:
        if (reading := audit.typed_column_of(name)) in batch.schema.names:
            return unreadable(batch[name], batch[reading])
        if self._source.reads_files and self._types[name] == "STRING":
            return has_lost_digits(batch[name])
        return pa.repeat(False, len(batch))

    def _required_first(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """A row names one anomaly, and a harmless one must not hide one that rejects it."""
        optional = ignorable_columns(self._source)
        harmless = pa.array([unreadable_cell(name) for name in optional], pa.string())
        anomaly, value = batch[audit.ANOMALY], batch[audit.ANOMALY_VALUE]
        for name in self._types:
            covered = pc.is_in(anomaly, harmless)
            if covered.true_count and name in self._sent and name not in optional:
                worse = pc.and_(covered, self._failed(batch, name))
                anomaly = pc.if_else(worse, unreadable_cell(name), anomaly)
                value = pc.if_else(worse, as_text(batch[name]), value)
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        return pa.record_batch(columns | {audit.ANOMALY: anomaly, audit.ANOMALY_VALUE: value})


def is_sent(column: str) -> bool:
    return column not in audit.BRONZE and not column.startswith(audit.TYPED_PREFIX)


def is_not_a_record(batch: pa.RecordBatch) -> pa.Array:
    return pc.is_in(batch[audit.ANOMALY], pa.array(WHOLE_ROW))
