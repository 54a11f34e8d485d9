"""Remembers what was worked out for a query: in this process, and in a folder between runs."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lavoro_lake.model.folder_cache import FolderCache

_FILES = FolderCache(["warehouse/dialect/**/*.py"], ["sqlglot", "duckdb"])
_MOST_BYTES = 20_000_000
_KEPT_SECONDS = 8 * 24 * 60 * 60  # Since its last use.


class QueryCache:
    def __init__(self) -> None:
        self._known: dict[str, bytes] = {}
        self._size = 0

    def get(self, key: str, folder: Path | None) -> Any:
        if key not in self._known and (text := _FILES.read(folder, key)):
            self._remember(key, text)
        with suppress(ValueError):
            return json.loads(self._known.get(key, b""))
        return None

    def put(self, key: str, value: object, folder: Path | None) -> None:
        self._remember(key, text := json.dumps(value).encode())
        _FILES.write(folder, key, text)

    def _remember(self, key: str, text: bytes) -> None:
        if self._size > _MOST_BYTES:
            self._known, self._size = {}, 0
        self._known[key] = text
        self._size += len(text)


CACHE = QueryCache()


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def remove_unused(folder: Path) -> None:
    with suppress(OSError):
        for file in folder.iterdir():
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
