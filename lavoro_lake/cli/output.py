"""Rows on standard output, as a table, CSV or JSON."""

import base64
import csv
import io
import json
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Any

from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.phrases import counted, printable


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tolerate_any_text() -> None:
    """Spell out what the terminal's encoding lacks, as standard error does, rather than fail."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def write_rows(names: Sequence[str], rows: Iterable[Sequence[Any]], format: Format) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and format is not Format.TABLE:
        sys.stdout.reconfigure(encoding="utf-8")  # For programs, whatever the terminal's is.
    {Format.TABLE: _table, Format.CSV: _csv, Format.JSON: _json}[format](names, rows)


def _table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from tabulate import tabulate

    found = list(rows)
    numeric = [
        any(isinstance(r[n], int | float | Decimal) for r in found) for n in range(len(names))
    ]
    cells = [
        ["NULL" if value is None else printable(_text(value)) for value in row] for row in found
    ]
    align = ["right" if is_number else "left" for is_number in numeric] if found else None
    print(tabulate(cells, names, disable_numparse=True, colalign=align))
    print(counted(len(found), "row"), file=sys.stderr)


def _csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(names)
    writer.writerows([None if value is None else _text(value) for value in row] for row in rows)


def _json(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if len(set(names)) < len(names):
        raise UsageError("Two columns share a name, and JSON would keep one. Rename it with AS.")
    found = [dict(zip(names, row, strict=True)) for row in rows]
    # NUMERIC goes out as text, as BigQuery writes it: a JSON number would be read as a float.
    print(json.dumps(found, default=_text, ensure_ascii=False, indent=2))


def _text(value: Any) -> str:
    if isinstance(value, Decimal):
        whole, point, decimals = f"{value:f}".partition(".")
        return whole + point + decimals[:2] + decimals[2:].rstrip("0")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, default=_text, ensure_ascii=False)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
