"""Reads Parquet, keeping its types. Nested values become JSON text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lavoro_lake.sources.files.cells import Cells, Chunk, rows_in_a_chunk
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.typed_values import as_text


def open_parquet(request: ReadRequest) -> Cells:
    try:
        metadata = pq.read_metadata(request.path)
        schema = metadata.schema.to_arrow_schema()
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise request.damaged("it is not a complete Parquet file") from error
    types = [_kept_type(field.type) for field in schema]

    def chunks() -> Iterator[Chunk]:
        row = 1
        try:
            with pq.ParquetFile(request.path, page_checksum_verification=True) as file:
                for batch in file.iter_batches(rows_in_a_chunk(len(types))):
                    batch.validate(full=True)
                    columns = [
                        as_text(column) if type == pa.string() else column.cast(type)
                        for column, type in zip(batch.columns, types, strict=True)
                    ]
                    yield Chunk(columns, pa.array(np.arange(row, row + len(batch))), len(batch))
                    row += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise request.damaged(f"its data cannot be read from row {row} on") from error

    return Cells(schema.names, chunks, types, row_word="row", stated_rows=metadata.num_rows)


def _kept_type(sent: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(sent):
        return _kept_type(sent.value_type)
    if pa.types.is_large_binary(sent) or pa.types.is_fixed_size_binary(sent):
        return pa.binary()
    is_kept = (
        pa.types.is_integer(sent)
        or pa.types.is_decimal(sent)
        or sent in (pa.float32(), pa.float64(), pa.bool_(), pa.binary())
        or (pa.types.is_temporal(sent) and not pa.types.is_duration(sent))
    )
    return sent if is_kept else pa.string()
