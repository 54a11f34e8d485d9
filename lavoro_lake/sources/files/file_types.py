"""Tells data files from system and temporary files, and picks the reader for each."""

import re
import weakref
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from zipfile import is_zipfile

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.cells import Cells, Chunk
from lavoro_lake.sources.files.delimited import open_delimited
from lavoro_lake.sources.files.json_records import open_json
from lavoro_lake.sources.files.packed import is_packed, unpack
from lavoro_lake.sources.files.parquet import open_parquet
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.sheets.formats import ZIP_MARK, sheets_of
from lavoro_lake.sources.files.workbook import open_workbook

_SYSTEM_FILES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "_success", "__macosx"}
_UNFINISHED = (
    *(".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload"),
    *(".tmp", ".temp", ".swp", ".lock", ".lck", "~", ":zone.identifier"),
)
_ARCHIVES = (".zip", ".gz", ".bz2", ".xz", ".7z", ".rar", ".tar", ".tgz", ".zst")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".png", ".jpg", ".jpeg", ".msg", ".eml")
_ARCHIVE_MARKS = (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd", b"PK\x05\x06")
_TAR = re.compile(rb"(?s).{257}ustar(\0|  \0)")
_DOCUMENT_MARKS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


def is_delivery(name: str) -> bool:
    """Tell whether to read this path: not a lock file, a hidden file or an unfinished download."""
    return not any(
        part.startswith((".", "~")) or part.endswith(_UNFINISHED) or part in _SYSTEM_FILES
        for part in PurePosixPath(name.lower().replace("\\", "/")).parts
        if part != ".."
    )


def open_cells(request: ReadRequest) -> Cells:
    if request.path.stat().st_size > limits.FILE_BYTES:
        raise request.too_large("its size", f"{limits.FILE_BYTES // limits.MIB // 1024} GiB")
    name, start = PurePosixPath(request.name.lower()), _start_of(request)
    if not is_packed(request, start):
        return _open_by_content(request, start, name.suffix)
    copy = NamedTemporaryFile(prefix="lavoro_")  # noqa: SIM115
    inner = replace(request, path=Path(copy.name))
    weakref.finalize(inner, copy.close)
    unpack(request, start, copy, is_delivery)
    if is_packed(inner, start := _start_of(inner)):
        raise request.archive()
    name = PurePosixPath(name.stem) if name.suffix in _ARCHIVES else name
    file = _open_by_content(inner, start, name.suffix)
    # The copy lasts for as long as anything can ask for its rows.
    return replace(file, chunks=partial(_chunks_of, file, inner))


def _chunks_of(file: Cells, _copy: ReadRequest) -> Iterator[Chunk]:
    yield from file.chunks()


def _start_of(request: ReadRequest) -> bytes:
    with request.path.open("rb") as file:
        return file.read(4096)


def _open_by_content(request: ReadRequest, start: bytes, suffix: str) -> Cells:
    """Content comes before the suffix: ERPs save tab-separated text, and web pages, as .xls."""
    if start.startswith(b"PAR1"):
        return open_parquet(request)
    is_zip = start.startswith(ZIP_MARK)
    if (
        start.startswith(_ARCHIVE_MARKS)
        or _TAR.match(start)
        or (is_zip and suffix == ".zip" and not is_zipfile(request.path))
    ):
        raise request.archive()
    if suffix in _DOCUMENTS or start.startswith(_DOCUMENT_MARKS):
        raise request.not_data()
    if sheets := sheets_of(request, start):
        return open_workbook(sheets, request)
    if suffix == ".parquet":
        return open_parquet(request)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(start):
        return open_json(request)
    return open_delimited(request)
