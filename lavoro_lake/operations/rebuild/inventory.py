"""Compares what the warehouse holds of a table with what is on record as published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lavoro_lake.lake import Lake
from lavoro_lake.model.audit_columns import EXTRACTED_AT
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.rebuild.versions import Versions
from lavoro_lake.pipeline.kinds import builder_of
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.ctl.states import attempt_of
from lavoro_lake.records.files.journal import Commit, Journal
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.interface import Session


@dataclass(frozen=True)
class Inventory:
    sequence: int  # Of the table's last commit in ctl.
    commits: Sequence[Commit]  # Those that the journal has and ctl lacks.
    published: Mapping[date, Attempt]
    unrecorded: Mapping[date, Attempt]  # The publications that are among those commits.
    is_gone: bool
    days: Sequence[date]  # Those whose rows are to be built again.

    @property
    def is_whole(self) -> bool:
        return not (self.commits or self.is_gone or self.days)


def take_inventory(lake: Lake, session: Session, table: AnyTable) -> Inventory:
    recorded = _recorded(lake, session, table)
    last = max((attempt.sequence for attempt in recorded), default=0)
    commits = list(Journal(lake.bronze, table.id).read(after=last))
    # Only the journal knows what a held day was built from, once another day has restated it.
    restated = any(attempt.version and not attempt.state.is_good for attempt in recorded)
    known = versions_of(lake, session, table) if restated else _versions(recorded, commits)
    published = known.current
    unrecorded = {day: attempt for day, attempt in published.items() if attempt.sequence > last}
    companions = builder_of(table).required_companions(lake, table)
    relations = [lake.relation(table), *(schema.relation for schema in companions)]
    is_gone = bool(published) and not all(map(session.columns, relations))
    if table.declaration.is_built_whole:
        newest = sorted(published, key=lambda day: published[day].sequence)[-1:]
        lost = is_gone or unrecorded or (published and _is_empty(lake, session, table))
        return Inventory(last, commits, published, {}, is_gone, newest if lost else [])
    had_rows = {day for day, a in published.items() if a.ledger.source.rows or a.ledger.valid.rows}
    if is_gone:
        days = had_rows or set(list(published)[-1:])
    else:
        days = {*differences(lake, session, table, published), *had_rows.intersection(unrecorded)}
    return Inventory(last, commits, published, unrecorded, is_gone, sorted(days))


def differences(
    lake: Lake, session: Session, table: AnyTable, published: Mapping[date, Attempt]
) -> dict[date, Tally]:
    """Return the stored totals of the days whose rows do not add up to what was published."""
    if not published or table.declaration.is_built_whole:
        return {}
    relation = builder_of(table).daily_rows(lake, table)
    # Bronze's amounts are checked against its files, and a new column is not filled yet.
    amount = None if table.id.layer is Layer.BRONZE else table.declaration.amount
    amount = amount if amount in (session.columns(relation) or ()) else None
    query = lake.control.sql(
        "operations/rebuild/stored_totals",
        relation=relation,
        day=table.day_column,
        amount=amount,
    )
    stored = {r["_day"]: Tally(r["total"], Decimal(r["amount"])) for r in session.rows(query)}
    return {
        day: found
        for day, attempt in published.items()
        if (found := stored.get(day, Tally())).rows != attempt.ledger.valid.rows
        or (amount and found.amount != attempt.ledger.valid.amount)
    }


def versions_of(lake: Lake, session: Session, table: AnyTable) -> Versions:
    """Read all of a table's history: retention deletes from ctl, but never from the journal."""
    return _versions(_recorded(lake, session, table), list(Journal(lake.bronze, table.id).read()))


def _versions(recorded: Sequence[Attempt], commits: Sequence[Commit]) -> Versions:
    # The checks are bulky, and say nothing of which rows a version had.
    rows = ({**row, "verificacoes": None} for commit in commits for row in commit.rows("execucao"))
    return Versions([*recorded, *map(attempt_of, rows)])


def _recorded(lake: Lake, session: Session, table: AnyTable) -> list[Attempt]:
    states = lake.control.states(session, [table.id]).get(table.id, {}).values()
    return [attempt for state in states for attempt in (state.published, state.last) if attempt]


def _is_empty(lake: Lake, session: Session, table: AnyTable) -> bool:
    if not table.declaration.stores_rows:
        return False
    query = lake.control.sql(
        "operations/rebuild/stored_totals",
        relation=lake.relation(table),
        day=EXTRACTED_AT,
        amount=None,
    )
    return not session.rows(query)
