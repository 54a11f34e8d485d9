"""A source's reference schema, kept as JSON in the lake's `schemas/` folder."""

import re
from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from lavoro_lake.catalog.user_files import read_limited
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import TableId

_MOST_BYTES = 4 * 2**20
_SPELLINGS = {
    "STRING": "TEXT VARCHAR NVARCHAR CHAR NCHAR CHARACTER VARCHAR2 UUID",
    "INT64": "INTEGER INT BIGINT SMALLINT TINYINT LONG",
    "NUMERIC": "DECIMAL NUMBER MONEY BIGNUMERIC",
    "FLOAT64": "FLOAT DOUBLE REAL",
    "BOOL": "BOOLEAN BIT",
    "DATE": "",
    "TIMESTAMP": "DATETIME DATETIME2 TIMESTAMPTZ TIMESTAMP_NTZ TIMESTAMP_TZ",
    "TIME": "",
    "BYTES": "BINARY VARBINARY BLOB",
}
_TYPES = {word: kind for kind, words in _SPELLINGS.items() for word in (kind, *words.split())}


class ReferenceColumn(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    type: str | None = None
    nullable: bool | None = None
    required: bool | None = None  # By default, a column that cannot be empty cannot be missing.
    source_type: str | None = None  # In the database's own words, compared to the letter.
    description: str | None = None

    @field_validator("type")
    @classmethod
    def _known_type(cls, written: str | None) -> str | None:
        if written is None:
            return None
        word = re.split(r"[\s(]", written.strip().upper())[0]
        if word not in _TYPES:
            raise ValueError(f"{written!r} is not a type; use one of {', '.join(_SPELLINGS)}")
        return _TYPES[word]

    @property
    def is_required(self) -> bool:
        return self.nullable is False if self.required is None else self.required


class ReferenceSchema(BaseModel):
    model_config = ConfigDict(frozen=True)

    table: str
    columns: tuple[ReferenceColumn, ...]  # Empty once it is accepted that the table is gone.

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = Counter(column.name.lower() for column in self.columns)
        if repeated := sorted(name for name, times in names.items() if times > 1):
            raise ValueError(f"{', '.join(repeated)} is listed twice")
        return self

    def as_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"


def path_of(home: Path, table: TableId) -> Path:
    return home / "schemas" / table.project / f"{table.name}.json"


def read_reference(path: Path) -> ReferenceSchema:
    try:
        content = read_limited(path, _MOST_BYTES)
        return ReferenceSchema.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise UsageError(f"{path} could not be read ({error.strerror}). Check its path.") from None
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or 'top'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()[:5]
        )
        raise UsageError(
            f"{path} is not a reference schema ({faults}). Write it as "
            '{"table": "...", "columns": [{"name": "...", "type": "...", "nullable": true}]}.'
        ) from None


def reference_of(home: Path, table: TableId) -> ReferenceSchema | None:
    path = path_of(home, table)
    return read_reference(path) if path.exists() else None
