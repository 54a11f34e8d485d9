"""One departure from the conventions."""

from dataclasses import dataclass
from enum import StrEnum

from lavoro_lake.model.contract import Column
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.transforms import Transform


class Convention(StrEnum):
    DATASET_NAME = "dataset-name"
    TABLE_NAME = "table-name"
    COLUMN_NAME = "column-name"
    COLUMN_TYPE = "column-type"
    TEMPLATE_NAME = "template-name"
    TEMPLATE_SQL = "template-sql"
    ID_FORMAT = "id-format"
    LETTER_CASE = "letter-case"
    EXTRACTION_TIMESTAMP = "extraction-timestamp"
    TABLE_DESCRIPTION = "table-description"
    COLUMN_DESCRIPTION = "column-description"
    ERROR_BUDGET = "error-budget"
    OBJECTIVE_SCOPE = "objective-scope"


@dataclass(frozen=True)
class Finding:
    convention: Convention
    subject: str  # A table or a file.
    problem: str
    remedy: str
    column: str | None = None

    def __str__(self) -> str:
        where = f"{self.subject}.{self.column}" if self.column else self.subject
        return f"{where} [{self.convention}]: {self.problem}.\n  {self.remedy}."


def authored_columns(table: AnyTable) -> list[Column]:
    """List the columns that somebody named and filled: not the source's, nor the lake's own."""
    if not isinstance(table.declaration, Transform):
        return []
    return [c for c in table.declaration.columns.values() if c.name in table.shown_columns]


def is_id(column: Column) -> bool:
    return column.name.endswith("_id")


def is_email(column: Column) -> bool:
    return "_email_" in f"_{column.name}_".replace("_e_mail_", "_email_")
