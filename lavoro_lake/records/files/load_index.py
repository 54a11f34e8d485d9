"""A table's loads, without reading years of manifests in every run.

The folder is always listed, and says which loads exist. The index only spares the reading of a
manifest that has not changed, so it may be old, damaged or deleted at any moment.
"""

import hashlib
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock, get_ident

from lavoro_lake.records.drift import SentColumn
from lavoro_lake.records.manifest import Load, Stored
from lavoro_lake.records.manifest_listing import ManifestListing, Stamps
from lavoro_lake.sources.places import Place

_REQUESTS = 16  # At once, to a bucket.
_WORTH_SAVING = 16  # Fewer manifests than this are read sooner than the index is written.
_COUNTS = {"filled", "empty", "unreadable"}


class _Shape(Stored):
    """A load's columns. They are most of its manifest, and the same for years."""

    columns: dict[str, str | None]
    layout: dict[str, SentColumn]


class _Index(Stored):
    shapes: list[_Shape]
    loads: dict[str, tuple[str, int, Load]]  # By path: its stamp, its shape's place, and the rest.


class LoadIndex:
    def __init__(self, folder: Place, file: Path | None, read: Callable[[str], Load]) -> None:
        self._folder = folder
        self._file = file
        self._read = read
        self._listing = ManifestListing(folder)
        self._lock = Lock()
        self._shapes: dict[str, _Shape] = {}
        self._stamps: Stamps = {}
        self._loads: dict[str, Load] = {}
        self._restore()

    def loads(self) -> list[Load]:
        """Give the loads that exist now. Their layouts leave out the counts of values."""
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

    def _shape_of(self, load: Load | _Shape) -> _Shape:
        """Give the one object that stands for every shape like this one."""
        shape = _Shape(columns=load.columns, layout=load.layout)
        text = shape.model_dump_json(exclude={"layout": {"__all__": _COUNTS}})
        if text not in self._shapes:
            self._shapes[text] = _Shape.model_validate_json(text)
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
        # Loads of one shape share its very dictionaries.
        examples: Mapping[int, Load] = {id(load.layout): load for load in self._loads.values()}
        places = {layout: place for place, layout in enumerate(examples)}
        blank = _Shape(columns={}, layout={})
        index = _Index(
            shapes=[self._shape_of(load) for load in examples.values()],
            loads={
                path: (self._stamps[path], places[id(load.layout)], _with(load, blank))
                for path, load in self._loads.items()
            },
        )
        text = index.model_dump_json().encode()
        draft = self._file.with_name(f"{self._file.name}.{os.getpid()}.{get_ident()}")
        with suppress(OSError):
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(b"%s\n%s" % (_digest(text), text))
                draft.replace(self._file)
            finally:
                draft.unlink(missing_ok=True)


def _with(load: Load, shape: _Shape) -> Load:
    return load.model_copy(update={"columns": shape.columns, "layout": shape.layout})


def _digest(text: bytes) -> bytes:
    return hashlib.sha256(_fields() + text).hexdigest().encode()


@cache
def _fields() -> bytes:
    """Another version may have left out of its index a field that the manifests have."""
    return repr(_Index.model_json_schema()).encode()
