"""A request to read one file, and the errors that refuse the file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lavoro_lake.model.errors import SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.sources.files import limits


class MissingColumnsError(SourceError):
    """The file lacks required columns."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


@dataclass(frozen=True)
class ReadRequest:
    path: Path
    name: str
    columns: Mapping[str, str]  # Empty when the file is inspected with nothing declared.
    optional: Collection[str]
    private: Collection[str]
    format: FileFormat
    timezone: str
    row_word: str = "line"
    day: str | None = None  # The column that gives each row its day.

    def refusal(self, cause: str, remedy: str) -> SourceError:
        return SourceError(f"{self.name}: {cause}. {remedy}.")

    def damaged(self, cause: str) -> SourceError:
        return self.refusal(cause, "It may be damaged or half copied: send it again")

    def too_large(self, what: str, limit: str) -> SourceError:
        return self.refusal(f"{what} is over the limit of {limit}", "Split or export it again")

    def row_too_large(self) -> SourceError:
        limit = f"{limits.LINE_BYTES // limits.MIB} MiB and {limits.SHEET_COLUMNS:,} cells"
        return self.too_large("one of its rows", limit)

    def protected(self) -> SourceError:
        return self.refusal("it is protected by a password", "Save it without one")

    def archive(self) -> SourceError:
        return self.refusal("it is an archive", "Unpack it and drop the files that it holds")

    def not_data(self) -> SourceError:
        return self.refusal(
            "it is a document, or a web page without a table, and not a data file",
            "Save the table as CSV, xlsx, JSON or Parquet, or take the file out of the folder",
        )

    def check_unpacked_size(self, size: int) -> None:
        if size > limits.UNPACKED_BYTES:
            raise self.too_large("its unpacked size", f"{limits.UNPACKED_BYTES // limits.MIB} MiB")

    def check_fits_in_memory(self) -> None:
        if self.path.stat().st_size > limits.WHOLE_FILE_BYTES:
            limit = f"{limits.WHOLE_FILE_BYTES // limits.MIB} MiB for a workbook or a JSON document"
            raise self.too_large("its size", limit)

    def cell(self, column: str, line: int, value: str) -> str:
        """Describe a cell for a message, without showing a private value."""
        return f"{'•••' if column in self.private else repr(value[:60])} on {self.row_word} {line}"


def setting(*choices: str) -> str:
    """Write the advice to set a FileFormat setting."""
    return (
        f"Set {' or '.join(f'`{choice}`' for choice in choices)} for this table, "
        "under the company's `files:` in lake.yaml or in the declaration's FileFormat"
    )
