"""Keeps what is slow to work out in a folder, for later processes."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lavoro_lake.model.digests import digest_of

_PACKAGE = Path(__file__).parents[1]


class FolderCache:
    """The folder may be None, unwritable, or cleared at any time. Threads may share a cache."""

    def __init__(self, code: Sequence[str], libraries: Sequence[str]) -> None:
        """Name what works the values out, so that an upgrade does not read an older one's files.

        `code` has glob patterns, from the package's folder.
        """
        self._code, self._libraries = code, libraries

    def read(self, folder: Path | None, key: str) -> bytes | None:
        content = None
        if folder:
            with suppress(OSError):
                file = folder / f"{self._version}_{key}"
                content = file.read_bytes()
                file.touch()  # Its date is that of its last use.
        return content

    def write(self, folder: Path | None, key: str, content: bytes) -> None:
        if folder:
            with suppress(OSError):
                write_whole(folder / f"{self._version}_{key}", content)

    @cached_property
    def _version(self) -> str:
        from importlib.metadata import version

        code = [[file.read_bytes() for file in sorted(_PACKAGE.glob(each))] for each in self._code]
        if not all(code):
            raise ValueError(f"One of {self._code} matches no file.")
        return digest_of((code, [version(name) for name in self._libraries]), 12)


def write_whole(file: Path, content: bytes) -> None:
    """Replace a file in one step, since another process may be reading it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
