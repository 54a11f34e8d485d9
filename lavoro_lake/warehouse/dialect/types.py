"""BigQuery's types, and how DuckDB stores each."""

from dataclasses import dataclass
from functools import cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lavoro_lake.warehouse.dialect.errors import DialectError

MAX_PRECISION = 38
MAX_SCALE = 9
MAX_WHOLE_DIGITS = 29


@dataclass(frozen=True)
class SqlType:
    """`precision` and `scale` are those of the DECIMAL that DuckDB holds the value in.

    A NUMERIC known to have two decimals is kept at two, so most products need no rounding.
    """

    kind: str
    precision: int = 0
    scale: int = 0
    members: tuple[tuple[str, "SqlType"], ...] = ()

    @property
    def element(self) -> "SqlType":
        return self.members[0][1]

    @property
    def duckdb(self) -> str:
        if self.kind in ("NUMERIC", "BIGNUMERIC"):
            return f"DECIMAL({self.precision},{self.scale})"
        if self.kind == "ARRAY":
            return f"{self.element.duckdb}[]"
        if self.kind == "STRUCT":
            fields = (f"{self.field(at)} {of.duckdb}" for at, (_, of) in enumerate(self.members))
            return f"STRUCT({', '.join(fields)})"
        return _STORED_AS[self.kind]

    def field(self, position: int) -> str:
        return quote(self.members[position][0] or f"_field_{position + 1}")

    def __str__(self) -> str:
        if self.kind in ("ARRAY", "STRUCT"):
            members = (f"{spelled(name)} {of}".strip() for name, of in self.members)
            return f"{self.kind}<{', '.join(members)}>"
        if self.kind == "NUMERIC" and self.precision - self.scale <= MAX_WHOLE_DIGITS:
            return "NUMERIC" if self == NUMERIC else f"NUMERIC({self.precision}, {self.scale})"
        if self.kind == "BIGNUMERIC" and self != BIGNUMERIC:
            return f"BIGNUMERIC({self.precision}, {self.scale})"
        return self.kind


def numeric(scale: int) -> SqlType:
    return SqlType("NUMERIC", MAX_PRECISION, scale)


def array_of(element: SqlType) -> SqlType:
    return SqlType("ARRAY", members=(("", element),))


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def spelled(name: str) -> str:
    """A field's name as BigQuery writes it in a type."""
    return name if name.isidentifier() or not name else f"`{name}`"


BIGNUMERIC = SqlType("BIGNUMERIC", MAX_PRECISION, 18)
BOOL = SqlType("BOOL")
BYTES = SqlType("BYTES")
DATE = SqlType("DATE")
DATETIME = SqlType("DATETIME")
FLOAT64 = SqlType("FLOAT64")
GEOGRAPHY = SqlType("GEOGRAPHY")
INT64 = SqlType("INT64")
JSON = SqlType("JSON")
NUMERIC = numeric(MAX_SCALE)
STRING = SqlType("STRING")
TIME = SqlType("TIME")
TIMESTAMP = SqlType("TIMESTAMP")
# A bare NULL takes the type that its place calls for.
NULL = SqlType("NULL")
# A query parameter, or the result of a function that has no rule here.
UNKNOWN = SqlType("UNKNOWN")

_STORED_AS = {
    "BOOL": "BOOLEAN",
    "BYTES": "BLOB",
    "DATE": "DATE",
    "DATETIME": "TIMESTAMP",
    "FLOAT64": "DOUBLE",
    "GEOGRAPHY": "VARCHAR",
    "INT64": "BIGINT",
    "JSON": "JSON",
    "NULL": "BIGINT",
    "STRING": "VARCHAR",
    "TIME": "TIME",
    "TIMESTAMP": "TIMESTAMPTZ",
    "UNKNOWN": "VARCHAR",
}
_PARSED_AS = {
    name: scalar
    for scalar, names in {
        BOOL: "BOOLEAN",
        BYTES: "BINARY VARBINARY BLOB",
        DATE: "DATE",
        DATETIME: "DATETIME TIMESTAMP TIMESTAMPNTZ TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS",
        FLOAT64: "DOUBLE FLOAT",
        GEOGRAPHY: "GEOGRAPHY",
        INT64: "TINYINT SMALLINT INT BIGINT INT128 UTINYINT USMALLINT UINT UBIGINT NULL",
        JSON: "JSON",
        STRING: "TEXT VARCHAR UUID ENUM",
        TIME: "TIME",
        TIMESTAMP: "TIMESTAMPTZ",
    }.items()
    for name in names.split()
}


def from_node(node: exp.Expr) -> SqlType:
    """The type that sqlglot parsed, from either dialect."""
    name = node.this.name if isinstance(node.this, exp.DType) else ""
    if name == "ARRAY" and node.expressions:
        return array_of(from_node(node.expressions[0]))
    if name == "STRUCT" and node.expressions:
        members = tuple(
            (field.name, from_node(field.args["kind"]))
            if isinstance(field, exp.ColumnDef)
            else ("", from_node(field))
            for field in node.expressions
        )
        return SqlType("STRUCT", members=members)
    if name in ("DECIMAL", "BIGDECIMAL"):
        if not node.expressions:
            return NUMERIC if name == "DECIMAL" else BIGNUMERIC
        precision, scale, *_ = [int(size.name) for size in node.expressions] + [0]
        if scale <= precision <= MAX_PRECISION:
            fits = name == "DECIMAL" and scale <= MAX_SCALE
            return SqlType("NUMERIC" if fits else "BIGNUMERIC", precision, scale)
    if name in _PARSED_AS:
        return _PARSED_AS[name]
    raise _no_such_type(node.sql("bigquery"))


@cache
def parse_type(text: str, dialect: str = "bigquery") -> SqlType:
    try:
        return from_node(exp.DataType.build(text, dialect=dialect))
    except (SqlglotError, ValueError) as error:
        raise _no_such_type(text) from error


def _no_such_type(text: str) -> DialectError:
    return DialectError(
        f"The type {text} is not one that both engines have. Use STRING, INT64, FLOAT64, NUMERIC, "
        "DATE, TIMESTAMP, DATETIME, TIME, BOOL, BYTES, JSON, GEOGRAPHY, ARRAY<T> or STRUCT<...>."
    )


def duckdb_type(bigquery_type: str) -> str:
    """The DuckDB type that stores a column declared with this BigQuery type."""
    declared = parse_type(bigquery_type)
    if declared.kind == "NUMERIC" and declared.precision - declared.scale > MAX_WHOLE_DIGITS:
        raise DialectError(
            f"{bigquery_type} is illegal in BigQuery, where NUMERIC has {MAX_WHOLE_DIGITS} whole "
            f"digits at most. Use NUMERIC({MAX_WHOLE_DIGITS + declared.scale}, {declared.scale})."
        )
    return declared.duckdb


@cache
def bigquery_type(duckdb_type: str) -> str:
    """The BigQuery type of a column, from the type that DuckDB's information_schema prints."""
    return str(parse_type(duckdb_type, "duckdb"))


@cache
def held_type(duckdb_type: str) -> str:
    """As `bigquery_type`, for `translate`: a staged decimal keeps its scale, and needs no cast."""
    held = parse_type(duckdb_type, "duckdb")
    return f"NUMERIC({held.precision}, {held.scale})" if held.kind == "NUMERIC" else str(held)
