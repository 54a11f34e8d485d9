"""Caches traces, since every run loads the definitions and the SQL seldom changes."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lavoro_lake.catalog.lineage.tracing import Origins, Trace, UntraceableError, trace
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.folder_cache import FolderCache

_FILES = FolderCache(["catalog/lineage/tracing.py"], ["sqlglot"])

Inputs = tuple[tuple[str, tuple[str, ...]], ...]


def traced(sql: str, inputs: Inputs, folder: Path | None) -> Trace | str:
    """Return a query's trace, or why it has none."""
    key = digest_of((sql, inputs), 64)
    with suppress(ValueError, TypeError):
        columns, rows = json.loads(_FILES.read(folder, key) or b"")
        return Trace([(name, _origins(origins)) for name, origins in columns], _origins(rows))
    found = _traced(sql, inputs)
    if isinstance(found, Trace):
        _FILES.write(folder, key, json.dumps([found.columns, found.rows], default=sorted).encode())
    return found


@lru_cache(maxsize=512)
def _traced(sql: str, inputs: Inputs) -> Trace | str:
    try:
        return trace(sql, dict(inputs))
    except UntraceableError as error:
        return str(error)


def _origins(pairs: list[list[str]]) -> Origins:
    return frozenset((table, column) for table, column in pairs)
