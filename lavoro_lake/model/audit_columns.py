"""The columns that the lake adds to what a source sends."""

EXTRACTED_AT = "extraction_timestamp"
LOADED_AT = "brz_load_at"
SOURCE_FILE = "brz_source_file"
INTEGRITY = "brz_integrity_flag"
LOAD_ID = "brz_load_id"
ROW = "brz_row"  # The line in a file, or the position in an extraction. Unique within a load.
DAY = "brz_day"
ANOMALY = "brz_anomaly"  # Why the row could not be read as declared; NULL when it could.
ANOMALY_VALUE = "brz_anomaly_value"  # The text that could not be read.
SNAPSHOT_DAY = "brz_snapshot_day"  # In a lookup, the day of the snapshot that is in force.
FILTER = "motivo_filtro"  # In a silver template, the business rule that leaves a row out.

BRONZE = {
    EXTRACTED_AT: "TIMESTAMP",
    LOADED_AT: "TIMESTAMP",
    SOURCE_FILE: "STRING",
    INTEGRITY: "STRING",
    LOAD_ID: "STRING",
    ROW: "INT64",
    DAY: "DATE",
    ANOMALY: "STRING",
    ANOMALY_VALUE: "STRING",
}

TYPED_PREFIX = "brz_value_"


def typed_column_of(column: str) -> str:
    """Name the bronze column that holds the typed value of a column sent in another type."""
    return TYPED_PREFIX + column
