"""Turns the values that a driver gives into Arrow arrays."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from lavoro_lake.warehouse.arrow_types import type_of_arrow


def _in_utc(cells: Sequence[Any]) -> Sequence[Any]:
    """Convert datetimes to UTC. pandera sets PYARROW_IGNORE_TIMEZONE, so Arrow drops offsets."""
    first = next((cell for cell in cells if cell is not None), None)
    if not isinstance(first, datetime) or first.tzinfo is None:
        return cells
    return [cell and cell.astimezone(UTC) for cell in cells]


def as_array(cells: Sequence[Any]) -> pa.Array:
    try:
        array = pa.array(_in_utc(cells))
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        array = None
    if array is not None and (pa.types.is_null(array.type) or type_of_arrow(array.type)):
        return array
    # Mixed types, which SQLite allows, and types that a warehouse lacks are kept as text.
    return pa.array([None if cell is None else _text(cell) for cell in cells], pa.string())


def _text(cell: object) -> str:
    if isinstance(cell, dict | list):
        return json.dumps(cell, default=str, ensure_ascii=False)
    return f"{cell:f}" if isinstance(cell, Decimal) else str(cell)
