"""Converts between SQL types and the fields of BigQuery's API."""

from collections.abc import Mapping, Sequence
from typing import Any

from lavoro_lake.model.errors import UsageError
from lavoro_lake.warehouse.dialect import duckdb_type
from lavoro_lake.warehouse.dialect.types import BIGNUMERIC, NUMERIC, SqlType, parse_type, spelled
from lavoro_lake.warehouse.interface import Schema

Field = dict[str, Any]

_COLUMN_DESCRIPTION = 1024
_LEGACY_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}


def field_of(name: str, declared: str) -> Field:
    duckdb_type(declared)  # Refuses what either engine would, in the same words on both.
    return _field(name, parse_type(declared))


def _field(name: str, kind: SqlType) -> Field:
    if kind.kind == "ARRAY":
        if kind.element.kind == "ARRAY":
            raise UsageError(f"{name} is an array of arrays. Put the inner one in a STRUCT.")
        return _field(name, kind.element) | {"mode": "REPEATED"}
    field: Field = {"name": name, "type": kind.kind, "mode": "NULLABLE"}
    if kind.kind == "STRUCT":
        return field | {"type": "RECORD", "fields": [_field(*member) for member in kind.members]}
    if kind.precision and kind not in (NUMERIC, BIGNUMERIC):
        return field | {"precision": str(kind.precision), "scale": str(kind.scale)}
    return field


def type_of(field: Mapping[str, Any]) -> str:
    kind: str = _LEGACY_NAMES.get(field["type"], field["type"])
    if kind == "STRUCT":
        members = (f"{spelled(member['name'])} {type_of(member)}" for member in field["fields"])
        kind = f"STRUCT<{', '.join(members)}>"
    elif field.get("precision"):
        kind = f"{kind}({field['precision']}, {field.get('scale') or 0})"
    return f"ARRAY<{kind}>" if field.get("mode") == "REPEATED" else kind


def types_of(fields: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    return {field["name"]: type_of(field) for field in fields}


def extended(stored: Sequence[Field], schema: Schema) -> list[Field]:
    """Return the stored fields as they are, then those that the schema adds."""
    known = {field["name"].lower() for field in stored}
    added = [field_of(n, kind) for n, kind in schema.types.items() if n.lower() not in known]
    return [*stored, *added]


def described(fields: Sequence[Field], schema: Schema) -> list[Field]:
    texts = {name.lower(): text for name, text in schema.descriptions.items()}
    return [
        field | {"description": text[:_COLUMN_DESCRIPTION]}
        if (text := texts.get(field["name"].lower()))
        else field
        for field in fields
    ]
