"""The settings that say how to read a dropped file where the file itself is ambiguous."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lavoro_lake.model.errors import UsageError


@dataclass(frozen=True)
class FileFormat:
    """How a table's files are written. A setting that is left out is detected from each file."""

    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    # A strptime format for every date column, or one for each column named.
    date_format: str | Mapping[str, str] | None = field(default=None, hash=False)
    sheet: str | None = None
    # Declared column -> the header that the file gives it.
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)
    # The key of a JSON document that holds the list of rows, dotted when nested.
    records: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and not _is_separator(self.separator):
            raise UsageError(
                f"The file setting `separator` is {self.separator!r}. "
                'Give one punctuation mark, such as ";", or "\\t" for a tab.'
            )
        if self.decimal not in (None, ",", "."):
            raise UsageError(f'The file setting `decimal` is {self.decimal!r}. Give "," or ".".')
        if self.encoding is not None and not _is_encoding(self.encoding):
            raise UsageError(
                f"The file setting `encoding` is {self.encoding!r}, which is not a text encoding. "
                'Give one such as "utf-8", "cp1252" or "utf-16-le".'
            )
        if not isinstance(self.headers, Mapping):
            raise UsageError(
                "The file setting `headers` maps each declared column to its header in the file, "
                'as in {pedido_id: "Nº do pedido"}.'
            )
        given = self.date_format
        for spelling in given.values() if isinstance(given, Mapping) else [given]:
            if spelling is not None and not _is_date_format(spelling):
                raise UsageError(
                    f"The file setting `date_format` is {spelling!r}. "
                    'Give a strptime format with a year, such as "%d/%m/%Y" or "%Y%m".'
                )

    def date_format_of(self, column: str) -> str | None:
        if isinstance(self.date_format, Mapping):
            return self.date_format.get(column)
        return self.date_format


def _is_separator(text: object) -> bool:
    if not isinstance(text, str) or len(text) != 1:
        return False
    return text.isascii() and not text.isalnum() and text not in '"\r\n'


def _is_encoding(name: object) -> bool:
    try:
        "".encode(codecs.lookup(str(name)).name)
    except LookupError:
        return False
    return True


def _is_date_format(spelling: object) -> bool:
    moment = datetime(2026, 1, 3, tzinfo=UTC)
    try:
        written = moment.strftime(str(spelling))
        return datetime.strptime(written, str(spelling)).replace(tzinfo=UTC).year == moment.year
    except ValueError:
        return False
