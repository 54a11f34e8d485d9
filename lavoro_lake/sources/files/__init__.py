"""Reads one dropped file: CSV, Excel, JSON or Parquet, as people really save them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files.file_types import is_delivery, open_cells
from lavoro_lake.sources.files.inference import infer_types
from lavoro_lake.sources.files.request import MissingColumnsError, ReadRequest
from lavoro_lake.sources.files.rows import FileRows

__all__ = ["FileRows", "MissingColumnsError", "inspect_file", "is_delivery", "read_file"]

_NO_SETTINGS = FileFormat()


def read_file(
    path: Path,
    name: str,
    columns: Mapping[str, str],
    *,
    optional: Collection[str] = (),
    private: Collection[str] = (),
    format: FileFormat = _NO_SETTINGS,
    timezone: str,
    day: str | None = None,
) -> FileRows:
    """Scan the file at `path`, and raise SourceError now if it cannot be read.

    `columns` maps each declared name to its BigQuery type. `path` must exist until the batches have
    been read.
    """
    request = ReadRequest(path, name, columns, optional, private, format, timezone, day=day)
    with _refusing_unreadable(request):
        return FileRows(open_cells(request), request)


def inspect_file(path: Path, name: str, format: FileFormat, timezone: str) -> Mapping[str, str]:
    """Infer the columns of an undeclared file, in the form that `read_file` takes."""
    request = ReadRequest(path, name, {}, (), (), format, timezone)
    with _refusing_unreadable(request):
        return infer_types(open_cells(request), request)


@contextmanager
def _refusing_unreadable(request: ReadRequest) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise request.damaged(f"it could not be read ({error.strerror or 'bad data'})") from error
