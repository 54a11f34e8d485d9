"""Stages a template's rows, each tagged with the rules that it broke."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.anomalies import WHOLE_ROW
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Relation
from lavoro_lake.model.sources import SourceFiles
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.transforms import Silver
from lavoro_lake.quality import python_checks
from lavoro_lake.quality.conforming import Conformed, conform
from lavoro_lake.quality.privacy import EXAMPLE_LENGTH, MASK, privacy_of, scrubbed
from lavoro_lake.quality.rules import DISAGREEING, DUPLICATE, RowRule, is_empty
from lavoro_lake.records.control import Control
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.interface import Session
from lavoro_lake.warehouse.quoting import Sql, identifier, literal

_UNORDERED = {"ARRAY", "STRUCT", "JSON", "GEOGRAPHY"}


@dataclass(frozen=True)
class Group:
    """The rows of one day that had the same origin and met the same fate."""

    origin: str | None  # The bronze load in silver; the company, if it has one, in gold.
    filter: str | None
    reason: str | None
    broken: tuple[str, ...]
    defaulted: tuple[str, ...]
    tally: Tally
    counted: int  # The driving rows that they stand for.
    empty: Mapping[str, int] = field(default_factory=dict)  # By column that should be filled.
    newest: Mapping[str, date | None] = field(default_factory=dict)  # By column kept fresh.

    @property
    def tags(self) -> tuple[str, ...]:
        """List every rule that the rows broke, the key's included."""
        return tuple(dict.fromkeys(filter(None, (self.reason, *self.broken))))

    @property
    def is_valid(self) -> bool:
        return self.filter is None and self.reason is None


@dataclass(frozen=True)
class Judged:
    """Staged rows: the table's columns, with `_day`, `_filter`, `_reason`, `_broken`, `_values`."""

    relation: Relation
    rivals: Relation  # Those of them whose key is repeated.
    rules: Sequence[RowRule]
    groups: Mapping[date, Sequence[Group]]
    # In silver, how many different bronze rows each load gave to each day.
    distinct: Mapping[tuple[date, str], int]


def judge(
    session: Session,
    control: Control,
    table: AnyTable,
    query: Sql,
    rules: Sequence[RowRule],
    extracted_at: Sql,
) -> Judged:
    """Run the pass. A gold row's extraction time is given, since it may sum many rows."""
    declaration = table.declaration
    silver = isinstance(declaration, Silver)
    returned = session.describe(query)
    stored = {name: session.stored_type(c.type) for name, c in declaration.columns.items()}
    columns = conform(table, returned, stored)
    contract = {name.lower() for name in declaration.columns}
    conformed = control.sql(
        "conform",
        query=query,
        columns=columns,
        others=[name for name in returned if name.lower() not in contract],
        filter=audit.FILTER if silver and audit.FILTER in returned else None,
        not_records=WHOLE_ROW if silver else (),
        day=audit.DAY if silver else declaration.day,
    )
    idle = {identifier(column.lost_flag) for column in columns if column.lost is None}
    rules = [rule for rule in rules if rule.broken not in idle]
    if any(rule.python for rule in rules):
        conformed, rules = _with_python_flags(session, control, table, conformed, rules)
    relation = session.stage(
        control.sql(
            "judge",
            conformed=conformed,
            columns=[name for name in table.columns if name != audit.EXTRACTED_AT],
            extracted_at=identifier(audit.EXTRACTED_AT) if silver else extracted_at,
            rules=rules,
            shown=[_shown(table, rule, columns, returned) for rule in rules],
        )
    )
    rivals = session.stage(_rivals(control, table, relation))
    relation = session.amend(relation, rivals, [*declaration.key, "_day"])
    distinct = session.rows(control.sql("distinct_origins", judged=relation)) if silver else []
    return Judged(
        relation,
        rivals,
        rules,
        _groups(session, control, table, relation),
        {(row["_day"], row["origin"]): row["total"] for row in distinct},
    )


def _shown(
    table: AnyTable, rule: RowRule, columns: Sequence[Conformed], returned: Mapping[str, str]
) -> Sql | None:
    """Spell the value that explains a broken rule, if it has one that may be shown."""
    name, privacy = rule.column, privacy_of(table)
    if name is None or rule.broken == is_empty(name) or privacy.hides(name):
        return None
    kinds = {column.lower(): re.split(r"[(<]", kind)[0] for column, kind in returned.items()}
    if name.lower() not in kinds:
        raise UsageError(
            f"The rule {rule.name} names the column {name}, which the template of {table.id} "
            "does not return. Correct its name."
        )
    if privacy.masks(name):
        return literal(MASK)
    declared = table.columns[name].base_type if name in table.columns else None
    if {kinds[name.lower()], declared} & {*_UNORDERED, "BYTES"}:
        return None
    lost = {identifier(column.lost_flag): column.original for column in columns}
    value = identifier(lost.get(rule.broken or Sql(), name))
    return Sql(f"LEFT({scrubbed(value)}, {EXAMPLE_LENGTH})")


def _with_python_flags(
    session: Session, control: Control, table: AnyTable, conformed: Sql, rules: Sequence[RowRule]
) -> tuple[Sql, list[RowRule]]:
    flags = {f"_python_{number}": rule for number, rule in enumerate(rules) if rule.python}
    numbered = session.stage(control.sql("number", rows=conformed))
    names = [*table.declaration.columns, python_checks.POSITION]
    batches = session.stream(control.sql("copy", source=numbered, columns=names))
    offenders = session.stage_rows(python_checks.offenders(batches, flags))
    flagged = control.sql("flag", numbered=numbered, offenders=offenders, flags=list(flags))
    return flagged, [
        replace(rule, broken=identifier(f"_python_{number}")) if rule.python else rule
        for number, rule in enumerate(rules)
    ]


def _rivals(control: Control, table: AnyTable, judged: Relation) -> Sql:
    declaration = table.declaration
    silver = isinstance(declaration, Silver)
    return control.sql(
        "rivals",
        judged=judged,
        key=declaration.key,
        scope=declaration.key if silver and not table.is_snapshot else [*declaration.key, "_day"],
        precedence=_precedence(table) if silver else identifier(declaration.key[0]),
        duplicate=DUPLICATE,
        disagreeing=DISAGREEING,
        amount=declaration.amount if silver else None,
    )


def _precedence(table: AnyTable) -> Sql:
    """Order one day's rows that share a key, the winner first."""
    declaration = table.declaration
    order = [f"{identifier(declaration.change_mark)} DESC"] if declaration.change_mark else []
    # A database returns rows in no fixed order, so their position must not decide.
    if not all(isinstance(driver.declaration, SourceFiles) for driver in table.driving):
        order += [
            identifier(name)
            for name, column in declaration.columns.items()
            if column.base_type not in _UNORDERED and name not in declaration.key
        ]
    return Sql(", ".join([*order, f"{audit.SOURCE_FILE} DESC", audit.ROW]))


def _groups(
    session: Session, control: Control, table: AnyTable, judged: Relation
) -> dict[date, list[Group]]:
    declaration = table.declaration
    company = "empresa" if "empresa" in declaration.columns else None
    columns = declaration.columns.values()
    filled = [c.name for c in columns if c.nullable and not c.sparse]
    dated = [c.name for c in columns if c.fresh_within is not None]
    query = control.sql(
        "groups",
        filled=filled,
        dated=dated,
        judged=judged,
        origin=audit.LOAD_ID if isinstance(declaration, Silver) else company,
        amount=declaration.amount,
        row_count=getattr(declaration, "row_count", None),
    )
    groups = defaultdict(list)
    for row in session.rows(query):
        # A totals row is not money lost, and a row with shifted cells has no amount to trust.
        amount = None if row["_reason"] in WHOLE_ROW else row["amount"]
        groups[row["_day"]].append(
            Group(
                origin=row["origin"],
                filter=row["_filter"],
                reason=row["_reason"],
                broken=tuple(dict.fromkeys((row["_broken"] or "").split())),
                defaulted=tuple((row["_defaulted"] or "").split()),
                tally=Tally(row["total"], Decimal(amount or 0)),
                counted=int(row["counted"] or 0),
                empty={name: row[f"_empty_{name}"] for name in filled},
                newest={name: row[f"_newest_{name}"] for name in dated},
            )
        )
    return groups
