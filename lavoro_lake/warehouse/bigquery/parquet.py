"""Parquet as BigQuery can load it, with a schema that is stated and never guessed.

Left to guess, BigQuery reads a timestamp without a zone as UTC, and fails on files whose decimals
differ in scale.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem

from lavoro_lake.model.errors import WarehouseError
from lavoro_lake.warehouse.arrow_types import type_of_arrow
from lavoro_lake.warehouse.bigquery.fields import Field

_URIS_PER_JOB = 10_000
_LOADED_AS = {
    "STRING": pa.string(),
    "INT64": pa.int64(),
    "FLOAT64": pa.float64(),
    "NUMERIC": pa.decimal128(38, 9),
    "BIGNUMERIC": pa.decimal256(76, 38),
    "BOOL": pa.bool_(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us", "UTC"),
    "DATETIME": pa.timestamp("us"),
    "TIME": pa.time64("us"),
    "BYTES": pa.binary(),
}


def column_types(schemas: Sequence[pa.Schema]) -> dict[str, str]:
    """Type each column. A nested or unusual one is left out, so a query that reads it fails."""
    types = {}
    for name in schemas[0].names:
        sent = [schema.field(name).type for schema in schemas]
        kinds = {_kind(kind) for kind in sent if not pa.types.is_null(kind)} or {"INT64"}
        if len(kinds) == 1 and (kind := kinds.pop()):
            types[name] = kind
    return types


def _kind(kind: pa.DataType) -> str | None:
    if pa.types.is_dictionary(kind):
        return _kind(kind.value_type)
    if pa.types.is_unsigned_integer(kind):
        return "INT64" if kind.bit_width < 64 else "NUMERIC"
    if pa.types.is_decimal(kind) and max(kind.scale, kind.precision - kind.scale) <= 38:
        return type_of_arrow(kind) or "BIGNUMERIC"
    return type_of_arrow(kind)


def fields_of(types: dict[str, str]) -> list[Field]:
    return [{"name": name, "type": kind, "mode": "NULLABLE"} for name, kind in types.items()]


def schemas_of(filesystem: AbstractFileSystem, paths: Sequence[str]) -> list[pa.Schema]:
    return [file.schema_arrow for file in _opened(filesystem, paths)]


def batches_of(filesystem: AbstractFileSystem, paths: Sequence[str]) -> Iterator[pa.RecordBatch]:
    for file in _opened(filesystem, paths):
        yield from file.iter_batches()


def _opened(filesystem: AbstractFileSystem, paths: Sequence[str]) -> Iterator[pq.ParquetFile]:
    for path in paths:
        with filesystem.open(path, "rb") as file:
            yield pq.ParquetFile(file)


def bucket_uris(
    filesystem: AbstractFileSystem, paths: Sequence[str], schemas: Sequence[pa.Schema]
) -> list[str] | None:
    """Return the files' addresses, if BigQuery can read them where they are and as they are."""
    protocols = filesystem.protocol
    if "gs" not in ([protocols] if isinstance(protocols, str) else protocols):
        return None
    plain = all(_is_plain(kind) for kind in schemas[0].types)
    alike = all(schema.equals(schemas[0]) for schema in schemas)
    # BigQuery would take a star for a wildcard.
    if not plain or not alike or len(paths) > _URIS_PER_JOB or any("*" in p for p in paths):
        return None
    return [f"gs://{path.split('://')[-1]}" for path in paths]


def _is_plain(kind: pa.DataType) -> bool:
    return kind in _LOADED_AS.values() or type_of_arrow(kind) in ("STRING", "INT64", "NUMERIC")


@contextmanager
def rewritten(batches: Iterable[pa.RecordBatch], types: dict[str, str]) -> Iterator[IO[bytes]]:
    """Gather rows in one temporary file, so that any number of files is one load job."""
    schema = pa.schema({name: _LOADED_AS[kind] for name, kind in types.items()})
    with TemporaryFile() as file:
        with pq.ParquetWriter(pa.PythonFile(file, "w"), schema, compression="snappy") as writer:
            for batch in batches:
                columns = [_cast(batch[field.name], field) for field in schema]
                writer.write_batch(pa.record_batch(columns, schema=schema))
        yield file


def _cast(values: pa.Array, field: pa.Field) -> pa.Array:
    # BigQuery's times stop at microseconds. Nothing else may be lost.
    timed = pa.types.is_temporal(field.type)
    try:
        return values.cast(options=pc.CastOptions(field.type, allow_time_truncate=timed))
    except pa.ArrowException:
        raise WarehouseError(
            f"The column {field.name} holds {values.type} values that BigQuery cannot store. "
            "Declare it as text in its source."
        ) from None
