"""Takes the fingerprint of what some bronze loads hold."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lavoro_lake.lake import Lake
from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.sources import Source
from lavoro_lake.model.table import Table
from lavoro_lake.records.files.manifest import Load, days_by_load
from lavoro_lake.sources.fingerprint import Fingerprint


def of_loads(
    lake: Lake,
    table: Table[Source],
    loads: Mapping[date, Iterable[Load]],
    into: Fingerprint,
    ignored: Collection[str] = (),
) -> Fingerprint:
    """Add up what these loads hold for each day. Only declared columns are read."""
    declared = table.declaration.types
    names = [*declared, *map(audit.typed_column_of, declared), audit.DAY, audit.ANOMALY]
    for load, wanted in days_by_load(loads):
        path = lake.bronze.path(table.id, load.file)
        if not lake.bronze.is_intact(table.id, load):
            raise SourceError(
                f"{path} is missing or damaged. Restore it, or load its days from the source again."
            )
        with lake.bronze.filesystem.open(path, "rb") as file:
            read = [name for name in names if name in load.columns]
            for batch in pq.ParquetFile(file).iter_batches(columns=read):
                days = pc.coalesce(batch[audit.DAY], pa.scalar(load.fallback_day, pa.date32()))
                shows = pc.is_in(days, pa.array(wanted))
                if shows.true_count:
                    into.add_rows(days.filter(shows), columns_of(batch.filter(shows), ignored))
    return into


def columns_of(batch: pa.RecordBatch, ignored: Collection[str] = ()) -> dict[str, pa.Array]:
    columns = zip(batch.schema.names, batch.columns, strict=True)
    return {n: v for n, v in columns if n.removeprefix(audit.TYPED_PREFIX) not in ignored}
