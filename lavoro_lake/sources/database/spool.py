"""Rows kept on disk between a database and bronze."""

import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import feather


class Spool:
    """A file with no name, so that a run that is killed leaves none of an ERP's rows behind."""

    def __init__(self, folder: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self._parts: list[tuple[int, int]] = []  # Where each starts, and its size.
        weakref.finalize(self, self._file.close)

    def add(self, part: pa.Table) -> None:
        """Parts need not agree on their columns' types."""
        packed = pa.BufferOutputStream()
        feather.write_feather(part, packed)
        left = memoryview(packed.getvalue())
        self._parts.append((self._file.seek(0, 2), len(left)))
        while left:  # A disk that fills up takes some of it first, and only then raises.
            left = left[self._file.write(left) :]

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[pa.Table]:
        for start, size in self._parts:
            self._file.seek(start)
            yield feather.read_table(pa.BufferReader(self._file.read(size)))
