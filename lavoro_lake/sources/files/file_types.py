"""Tells data files from system and temporary files, and picks the reader for each."""

import re
from pathlib import PurePosixPath

from lavoro_lake.sources.files import limits
from lavoro_lake.sources.files.cells import Cells
from lavoro_lake.sources.files.delimited import open_delimited
from lavoro_lake.sources.files.json_records import open_json
from lavoro_lake.sources.files.parquet import open_parquet
from lavoro_lake.sources.files.request import ReadRequest
from lavoro_lake.sources.files.workbook import open_workbook

_SYSTEM_FILES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "_success", "__macosx"}
_UNFINISHED = (
    *(".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload"),
    *(".tmp", ".temp", ".swp", ".lock", ".lck", "~", ":zone.identifier"),
)
_ARCHIVES = (".zip", ".gz", ".bz2", ".xz", ".7z", ".rar", ".tar", ".tgz", ".zst")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".png", ".jpg", ".jpeg", ".msg", ".eml")
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|meta|style)", re.IGNORECASE)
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
    with request.path.open("rb") as file:
        start = file.read(512)
    suffix = PurePosixPath(request.name.lower()).suffix
    # Content comes before the suffix: ERPs save tab-separated text, and web pages, as .xls.
    if start.startswith(b"PAR1") or suffix == ".parquet":
        return open_parquet(request)
    if suffix in _ARCHIVES:
        raise request.refusal("it is an archive", "Unpack it and drop the files that it holds")
    if suffix in _DOCUMENTS or start.startswith(b"%PDF") or _MARKUP.match(start):
        raise request.refusal(
            "it is a document or a web page, not a data file",
            "Save the table as CSV, xlsx, JSON or Parquet, or take the file out of the folder",
        )
    if start.startswith(_WORKBOOK_MARKS):
        return open_workbook(request)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(start):
        return open_json(request)
    return open_delimited(request)
