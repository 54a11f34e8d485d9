"""Caches traces, since every run loads the definitions and the SQL seldom changes."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from lavoro_lake.catalog.lineage.tracing import Origins, Trace, UntraceableError, trace

Inputs = tuple[tuple[str, tuple[str, ...]], ...]


def traced(sql: str, inputs: Inputs, folder: Path | None) -> Trace | str:
    """Return a query's trace, or why it has none. The folder may be unwritable, or cleared."""
    if folder is None:
        return _traced(sql, inputs)
    file = folder / f"{hashlib.sha256(repr((_tracer(), sql, inputs)).encode()).hexdigest()}.json"
    with suppress(OSError, ValueError, TypeError):
        columns, rows = json.loads(file.read_bytes())
        return Trace([(name, _origins(origins)) for name, origins in columns], _origins(rows))
    found = _traced(sql, inputs)
    if isinstance(found, Trace):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps([found.columns, found.rows], default=sorted), "utf-8")
            draft.replace(file)
    return found


@lru_cache(maxsize=512)
def _traced(sql: str, inputs: Inputs) -> Trace | str:
    try:
        return trace(sql, dict(inputs))
    except UntraceableError as error:
        return str(error)


@cache
def _tracer() -> str:
    """Name the code that traces, so that an upgrade does not read what an older one wrote."""
    source = files(__package__).joinpath("tracing.py").read_bytes()
    return f"{version('sqlglot')} {hashlib.sha256(source).hexdigest()}"


def _origins(pairs: list[list[str]]) -> Origins:
    return frozenset((table, column) for table, column in pairs)
