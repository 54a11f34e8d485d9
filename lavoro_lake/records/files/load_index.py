"""A cache of a table's loads, so that a run need not read years of manifests.

The folder is always listed, and decides which loads exist. The index only saves reading a manifest
that has not changed, so it is safe for it to be old, damaged or deleted.
"""

import hashlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock

from lavoro_lake.model.folder_cache import write_whole
from lavoro_lake.records.drift import SentColumn
from lavoro_lake.records.files.manifest import Load, Stored
from lavoro_lake.records.files.manifest_listing import ManifestListing, Stamps
from lavoro_lake.storage.places import Place

_REQUESTS = 16  # Parallel requests to a bucket.
_WORTH_SAVING = 16  # Reading fewer manifests than this is quicker than writing the index.
_COUNTS = {"filled", "empty", "unreadable"}


class _LoadColumns(Stored):
    """A load's columns. They are most of its manifest, and the same for years."""

    columns: dict[str, str | None]
    layout: dict[str, SentColumn]


class _Index(Stored):
    shapes: list[_LoadColumns]
    # By manifest path: its stamp, the position of its columns in `shapes`, and the rest of the
    # load.
    loads: dict[str, tuple[str, int, Load]]


class LoadIndex:
    def __init__(self, folder: Place, file: Path | None, read: Callable[[str], Load]) -> None:
        self._folder = folder
        self._file = file
        self._read = read
        self._listing = ManifestListing(folder)
        self._lock = Lock()
        self._shapes: dict[str, _LoadColumns] = {}
        self._stamps: Stamps = {}
        self._loads: dict[str, Load] = {}
        self._restore()

    def loads(self) -> list[Load]:
        """Return the loads that exist now. Their layouts leave out the counts of values."""
        with self._lock:
            stamps = self._listing.stamps()
            if stamps != self._stamps:
                unread = [path for path, stamp in stamps.items() if self._stamps.get(path) != stamp]
                known = self._loads | self._read_all(unread)
                self._stamps, self._loads = stamps, {path: known[path] for path in sorted(stamps)}
                if len(unread) >= _WORTH_SAVING:
                    self._save()
            return list(self._loads.values())

    def _read_all(self, paths: list[str]) -> dict[str, Load]:
        with ThreadPoolExecutor(_REQUESTS) as readers:
            each = map if self._folder.is_local else readers.map
            loads = each(self._read, [(self._folder / path).root for path in paths])
            return {p: _with(x, self._shape_of(x)) for p, x in zip(paths, loads, strict=True)}

    def _shape_of(self, load: Load | _LoadColumns) -> _LoadColumns:
        """Return one shared object for all the loads that have these columns."""
        shape = _LoadColumns(columns=load.columns, layout=load.layout)
        text = shape.model_dump_json(exclude={"layout": {"__all__": _COUNTS}})
        if text not in self._shapes:
            self._shapes[text] = _LoadColumns.model_validate_json(text)
        return self._shapes[text]

    def _restore(self) -> None:
        if self._file is None:
            return
        with suppress(OSError, ValueError):
            digest, text = self._file.read_bytes().split(b"\n", 1)
            if digest == _digest(text):
                index = _Index.model_validate_json(text)
                shapes = [self._shape_of(shape) for shape in index.shapes]
                for path, (stamp, shape, load) in index.loads.items():
                    self._stamps[path], self._loads[path] = stamp, _with(load, shapes[shape])

    def _save(self) -> None:
        if self._file is None:
            return
        # Loads with the same columns share the same dictionary objects.
        examples: Mapping[int, Load] = {id(load.layout): load for load in self._loads.values()}
        places = {layout: place for place, layout in enumerate(examples)}
        blank = _LoadColumns(columns={}, layout={})
        index = _Index(
            shapes=[self._shape_of(load) for load in examples.values()],
            loads={
                path: (self._stamps[path], places[id(load.layout)], _with(load, blank))
                for path, load in self._loads.items()
            },
        )
        text = index.model_dump_json().encode()
        with suppress(OSError):
            write_whole(self._file, b"%s\n%s" % (_digest(text), text))


def _with(load: Load, shape: _LoadColumns) -> Load:
    return load.model_copy(update={"columns": shape.columns, "layout": shape.layout})


def _digest(text: bytes) -> bytes:
    return hashlib.sha256(_fields() + text).hexdigest().encode()


@cache
def _fields() -> bytes:
    """Describe the index's fields, so that an index written with other fields is not used."""
    return repr(_Index.model_json_schema()).encode()
