"""A full disk, which reaches a message in the words of the system, of DuckDB or of SQLite."""

import re
import shutil
from pathlib import Path

NO_SPACE = "No space left on device"
_FULL = re.compile(f"{NO_SPACE}|Disk quota exceeded|File too large|database or disk is full")
_REMEDY = (
    "A disk is full. Free some space in the lake's folder or in the temporary folder (TMPDIR), "
    "then run the command again. What was already published is whole."
)
_NEARLY_NOTHING = 2**20


def is_full(folder: Path) -> bool:
    """For SQLite, which may call it only an I/O error."""
    return shutil.disk_usage(folder).free < _NEARLY_NOTHING


def with_remedy(message: str) -> str:
    """End a message that tells of a full disk with what to do about it."""
    return f"{message}\n{_REMEDY}" if _FULL.search(message) and _REMEDY not in message else message


def full_disk(trace: str) -> str | None:
    """Put a traceback in a user's words, if a full disk was its cause."""
    found = _FULL.search(trace)
    return with_remedy(f"A write failed: {found[0]}.") if found else None
