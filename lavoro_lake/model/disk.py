"""Recognises a full disk in an error from the operating system, DuckDB or SQLite."""

import re
import shutil
from pathlib import Path

NO_SPACE = "No space left on device"
_FULL = re.compile(f"{NO_SPACE}|Disk quota exceeded|File too large|database or disk is full")
_HINT = (
    "A disk is full. Free some space in the lake's folder or in the temporary folder (TMPDIR), "
    "then run the command again. The days already published are not damaged."
)
_MIN_FREE_BYTES = 2**20


def is_full(folder: Path) -> bool:
    """Tell whether the folder's disk is full. SQLite may report that only as an I/O error."""
    return shutil.disk_usage(folder).free < _MIN_FREE_BYTES


def add_full_disk_hint(message: str) -> str:
    """If the message reports a full disk, add what to do about it."""
    return f"{message}\n{_HINT}" if _FULL.search(message) and _HINT not in message else message


def full_disk(trace: str) -> str | None:
    """Return a short message in place of a traceback, if a full disk caused it."""
    found = _FULL.search(trace)
    return add_full_disk_hint(f"A write failed: {found[0]}.") if found else None
