"""Lists the manifests in a table's folder, which gains a subfolder every day."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from lavoro_lake.model.errors import StorageError
from lavoro_lake.storage.places import Place

Stamps = dict[str, str]  # By path from the table's folder: a text that changes if the file does.

# The coarsest file system clock. Two changes closer than this may give a folder the same time.
_TICK_NS = 2 * 10**9


class _Subfolder(NamedTuple):
    changed_at: int | None  # None if it could still change without its time changing.
    stamps: Stamps


class ManifestListing:
    def __init__(self, folder: Place) -> None:
        self._folder = folder
        self._subfolders: dict[str, _Subfolder] = {}

    def stamps(self) -> Stamps:
        """List the folder as it is now. On disk, a subfolder is read again only if it changed."""
        if not self._folder.is_local:
            files = self._folder.files().items()
            return {
                path.removeprefix(self._folder.root).lstrip("/"): _stamp_of_object(info)
                for path, info in files
                if path.endswith(".json")
            }
        try:
            return self._on_disk()
        except OSError as error:
            raise StorageError(
                f"{error.filename} could not be listed ({error.strerror}). Check that it is a "
                "folder, and its permissions."
            ) from None

    def _on_disk(self) -> Stamps:
        times = {e.name: _changed_at(e) for e in _entries(self._folder.root) if e.is_dir()}
        # Take the time from the newest subfolder, since the disk's clock may not be this machine's.
        settled = max(times.values(), default=0) - _TICK_NS
        found: Stamps = {}
        for name, changed_at in times.items():
            known = self._subfolders.get(name)
            if known is None or known.changed_at != changed_at:
                stamps = self._read(name, known.stamps if known else {})
                known = _Subfolder(changed_at if changed_at < settled else None, stamps)
                self._subfolders[name] = known
            found |= known.stamps
        return found

    def _read(self, subfolder: str, known: Stamps) -> Stamps:
        entries = _entries(f"{self._folder.root}/{subfolder}")
        manifests = {f"{subfolder}/{e.name}": e for e in entries if e.name.endswith(".json")}
        return {path: known.get(path) or _stamp_of_file(e) for path, e in manifests.items()}


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _changed_at(entry: os.DirEntry[str]) -> int:
    status = entry.stat()
    # A restore from backup can set mtime back, but not ctime.
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _stamp_of_file(entry: os.DirEntry[str]) -> str:
    status = entry.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _stamp_of_object(info: Mapping[str, Any]) -> str:
    return f"{info['size']} {info.get('generation') or info.get('mtime') or info.get('created')}"
