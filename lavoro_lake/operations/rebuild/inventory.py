"""Sets what the warehouse holds of a table against what is on record as published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lavoro_lake.model.audit_columns import EXTRACTED_AT
from lavoro_lake.model.kinds import Dimension, Generated, View
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline import dimensions, storage
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.versions import Versions
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.journal import Commit, Journal
from lavoro_lake.records.ledger import Tally
from lavoro_lake.records.states import attempt_of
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
    relations = [lake.relation(table), *(s.relation for s in storage.companions(lake, table))]
    is_gone = bool(published) and not all(map(session.columns, relations))
    if isinstance(table.declaration, View | Generated):
        # Each of its commits made all of it.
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
    """Give the stored totals of the days whose rows do not add up to what was published."""
    if not published or isinstance(table.declaration, View | Generated):
        return {}
    schema = storage.schema_of(lake, table)
    if isinstance(table.declaration, Dimension):
        schema, _ = dimensions.companions(table, schema)
    # Bronze's amounts are vouched for by its files, and a new column is not filled yet.
    amount = None if table.id.layer is Layer.BRONZE else table.declaration.amount
    amount = amount if amount in (session.columns(schema.relation) or ()) else None
    query = lake.control.sql(
        "stored_totals", relation=schema.relation, day=table.day_column, amount=amount
    )
    stored = {r["_day"]: Tally(r["total"], Decimal(r["amount"])) for r in session.rows(query)}
    return {
        day: found
        for day, attempt in published.items()
        if (found := stored.get(day, Tally())).rows != attempt.ledger.valid.rows
        or (amount and found.amount != attempt.ledger.valid.amount)
    }


def versions_of(lake: Lake, session: Session, table: AnyTable) -> Versions:
    """Read all of a table's history: ctl may have been thinned, and the journal never is."""
    return _versions(_recorded(lake, session, table), list(Journal(lake.bronze, table.id).read()))


def _versions(recorded: Sequence[Attempt], commits: Sequence[Commit]) -> Versions:
    # The checks are bulky, and say nothing of which rows a version had.
    rows = ({**row, "verificacoes": None} for commit in commits for row in commit.rows("execucao"))
    return Versions([*recorded, *map(attempt_of, rows)])


def _recorded(lake: Lake, session: Session, table: AnyTable) -> list[Attempt]:
    states = lake.control.states(session, [table.id]).get(table.id, {}).values()
    return [attempt for state in states for attempt in (state.published, state.last) if attempt]


def _is_empty(lake: Lake, session: Session, table: AnyTable) -> bool:
    if isinstance(table.declaration, View):
        return False
    query = lake.control.sql(
        "stored_totals", relation=lake.relation(table), day=EXTRACTED_AT, amount=None
    )
    return not session.rows(query)
