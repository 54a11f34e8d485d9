"""Keeps extracted rows in a temporary file until they are used."""

import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import feather


class Spool:
    """An unnamed temporary file, so that a killed run leaves no ERP rows on disk."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self._parts: list[tuple[int, int]] = []  # Where each starts, and its size.
        weakref.finalize(self, self._file.close)

    def add(self, part: pa.Table) -> None:
        """Append rows. Parts may have different column types."""
        packed = pa.BufferOutputStream()
        feather.write_feather(part, packed)
        left = memoryview(packed.getvalue())
        self._parts.append((self._file.seek(0, 2), len(left)))
        while left:  # A disk that fills up accepts part of a write, and raises on the next.
            left = left[self._file.write(left) :]

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[pa.Table]:
        for start, size in self._parts:
            self._file.seek(start)
            yield feather.read_table(pa.BufferReader(self._file.read(size)))
