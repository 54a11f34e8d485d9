"""The BigQuery type of an Arrow column."""

import pyarrow as pa


def type_of_arrow(kind: pa.DataType) -> str | None:
    """Name the type that holds every value of `kind`, or None for nested and unusual ones."""
    types = pa.types
    if types.is_dictionary(kind):
        return type_of_arrow(kind.value_type)
    if types.is_string(kind) or types.is_large_string(kind):
        return "STRING"
    if types.is_signed_integer(kind):
        return "INT64"
    if types.is_floating(kind):
        return "FLOAT64"
    if types.is_decimal(kind):
        return "NUMERIC" if kind.scale <= 9 and kind.precision - kind.scale <= 29 else None
    if types.is_boolean(kind):
        return "BOOL"
    if types.is_date(kind):
        return "DATE"
    if types.is_timestamp(kind):
        return "TIMESTAMP" if kind.tz else "DATETIME"
    if types.is_time(kind):
        return "TIME"
    return "BYTES" if types.is_binary(kind) else None
