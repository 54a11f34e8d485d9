"""What a load records about its source's columns, and about changes to them."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict


class Severity(StrEnum):
    INFO = "INFO"
    WARN = "WARN"
    FAIL = "FAIL"


class Issue(StrEnum):
    NEW_COLUMN = "new_column"
    MISSING_COLUMN = "missing_column"
    MISSING_TABLE = "missing_table"
    TYPE_CHANGED = "type_changed"
    NULLABILITY_CHANGED = "nullability_changed"
    FAILED_CAST = "failed_cast"


class SentColumn(BaseModel):
    model_config = ConfigDict(frozen=True)

    type: str | None = None  # None where the source does not say: in a text file, or with no value.
    # As a database declares them.
    source_type: str | None = None
    nullable: bool | None = None
    filled: int = 0
    empty: int = 0
    unreadable: int = 0  # Filled, but not with the declared type.


class Drift(BaseModel):
    model_config = ConfigDict(frozen=True)

    issue: Issue
    severity: Severity
    column: str | None = None
    detail: str
    rows: int = 0  # The values affected.
    # The source was always like this. It is recorded once, with no warning.
    from_the_start: bool = False
