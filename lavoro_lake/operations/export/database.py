"""A DuckDB file of its own, which a BI tool may hold open for as long as it likes."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
from sqlglot import exp

from lavoro_lake.model.errors import LakeError
from lavoro_lake.operations.export import publication
from lavoro_lake.operations.export.spool import Spooled
from lavoro_lake.warehouse.duckdb_file import CONFIG

# A BI tool's driver is often older than the lake's DuckDB.
_CONFIG = {**CONFIG, "storage_compatibility_version": "v1.0.0"}


def write_database(file: Path, tables: Sequence[Spooled]) -> None:
    statuses = [status for each in tables for status in each.statuses]
    try:
        with duckdb.connect(file, config=_CONFIG) as connection:
            for each in (each for each in tables if each.file):
                schema = _exact(each.schema)
                batches = (batch.cast(schema) for batch in each.batches())
                _create(connection, each.name, pa.RecordBatchReader.from_batches(schema, batches))
                _describe(connection, each)
            _create(connection, publication.NAME, publication.as_arrow(statuses))
            connection.execute("CHECKPOINT")
    except duckdb.Error as error:
        raise LakeError(f"The DuckDB file could not be written: {error}") from None


def _exact(schema: pa.Schema) -> pa.Schema:
    """DuckDB's decimals stop at 38 digits, so a BIGNUMERIC goes as text."""
    return pa.schema(
        {f.name: pa.string() if pa.types.is_decimal256(f.type) else f.type for f in schema}
    )


def _create(connection: duckdb.DuckDBPyConnection, name: str, rows: object) -> None:
    connection.register("_rows", rows)
    connection.execute(f"CREATE TABLE {_quote(name)} AS FROM _rows")
    connection.unregister("_rows")


def _describe(connection: duckdb.DuckDBPyConnection, spooled: Spooled) -> None:
    table, name = spooled.table, _quote(spooled.name)
    comments = {f"TABLE {name}": table.declaration.description} | {
        f"COLUMN {name}.{_quote(column)}": table.shown_columns[column].description
        for column in spooled.schema.names
    }
    statements = (
        f"COMMENT ON {subject} IS {exp.Literal.string(text).sql('duckdb')}"
        for subject, text in comments.items()
    )
    connection.execute("; ".join(["BEGIN", *statements, "COMMIT"]))


def _quote(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("duckdb")
