"""Measures what a table's columns hold, without showing any personal value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from lavoro_lake.model.anomalies import WHOLE_ROW, unreadable_cell
from lavoro_lake.model.naming import Relation
from lavoro_lake.quality import privacy
from lavoro_lake.quality.privacy import EXAMPLES, MASK, Privacy, example
from lavoro_lake.records.ctl.control import Control
from lavoro_lake.warehouse.interface import Session

COLUMNS = 50
PERSONAL = f"^ *({privacy.CPF_SHAPE}|{privacy.EMAIL_SHAPE}) *$"

_UNORDERED = ("ARRAY", "STRUCT", "JSON", "GEOGRAPHY", "BYTES")
_MOSTLY = 0.8
_WIDENINGS = {("INT64", "NUMERIC"), ("INT64", "FLOAT64"), ("NUMERIC", "FLOAT64")}
# The patterns that suggest a type for a text column. Digits with a leading zero are a code.
_TYPE_PATTERNS = {
    "INT64": r"^ *-?(0|[1-9]\d{0,17}) *$",
    "NUMERIC": r"^ *-?(0|[1-9][\d.,]{0,28}|0[.,]\d+) *$",
    "DATE": r"^ *(\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}) *$",
    "TIMESTAMP": r"^ *(\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4})[T ]\d\d:\d\d",
    "BOOL": r"(?i)^ *(true|false|sim|n[aã]o) *$",
}


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    declared: str | None
    inferred: str | None
    nulls: int
    unreadable: int = 0  # The nulls that come from a value that does not fit the type.
    pii: bool = False
    distinct: int | None = None
    minimum: str | None = None
    maximum: str | None = None
    examples: tuple[str, ...] = ()

    @property
    def differs(self) -> bool:
        """Tell whether the values are not of the declared type. Integers do fit NUMERIC."""
        if not self.declared or not self.inferred:
            return False
        declared = self.declared.split("(")[0]
        return self.inferred != declared and (self.inferred, declared) not in _WIDENINGS


@dataclass(frozen=True)
class Profile:
    name: str
    rows: int
    not_records: int  # Totals rows and rows with shifted cells, which are left out.
    columns: Sequence[ColumnProfile]
    columns_left_out: int = 0


@dataclass(frozen=True)
class _RequestedColumn:
    name: str
    type: str
    is_shown: bool

    @property
    def anomaly(self) -> str:
        return unreadable_cell(self.name)


def measure(
    session: Session,
    control: Control,
    source: Relation,
    types: Mapping[str, str],
    declared: Mapping[str, str],
    marks: Privacy,
    days: tuple[str, date, date] | None = None,
) -> Profile:
    """Profile the columns in `types`. The values of a private one never leave the warehouse."""
    asked = [
        _RequestedColumn(name, kind, not marks.masks(name) and not kind.startswith(_UNORDERED))
        for name, kind in types.items()
        if not marks.hides(name)
    ]
    query = control.sql(
        "operations/profile/profile",
        source=source,
        columns=asked,
        anomalies="brz_anomaly" in (session.columns(source) or ()),
        not_records=WHOLE_ROW,
        day=days and days[0],
        between=days and days[1:],
        spellings=_TYPE_PATTERNS,
        personal=PERSONAL,
        limit=EXAMPLES,
    )
    (row,) = session.rows(query)
    columns = []
    for number, column in enumerate(asked, start=1):
        suffix = f"_{number}"
        own = {key.removesuffix(suffix): v for key, v in row.items() if key.endswith(suffix)}
        columns.append(_column(column, own, row["total"], declared.get(column.name), marks))
    return Profile(str(source), row["total"], row["not_records"], columns)


def is_personal(name: str, marks: Privacy, filled: int, personal: int) -> bool:
    """A column of CPFs or e-mail addresses is personal, whatever its name."""
    return marks.masks(name) or 0 < filled <= 2 * personal


def _column(
    column: _RequestedColumn,
    found: Mapping[str, Any],
    rows: int,
    declared: str | None,
    marks: Privacy,
) -> ColumnProfile:
    filled, unreadable = found["filled"], found.get("unreadable", 0)
    pii = is_personal(column.name, marks, filled, found.get("personal", 0))
    profile = ColumnProfile(
        privacy.scrub(column.name),
        declared,
        _inferred(column.type, found),
        nulls=rows - filled,
        unreadable=unreadable,
    )
    if pii:
        return replace(profile, pii=True, examples=(MASK,))
    if not column.is_shown or not filled:
        return profile
    return replace(
        profile,
        distinct=found["distinct"],
        minimum=example(found["minimum"]),
        maximum=example(found["maximum"]),
        examples=tuple(dict.fromkeys(map(example, found["examples"]))),
    )


def _inferred(stored: str, found: Mapping[str, Any]) -> str | None:
    filled, unreadable = found["filled"], found.get("unreadable", 0)
    if filled < _MOSTLY * (filled + unreadable):
        return "STRING"
    if not filled:
        return None
    if stored != "STRING":
        return stored.split("(")[0]
    fitting = [kind for kind in _TYPE_PATTERNS if found[kind] >= _MOSTLY * filled]
    return max(fitting, key=lambda kind: found[kind], default="STRING")
