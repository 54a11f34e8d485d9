"""Builds again the rows of versions that were published before. Nothing is judged anew.

A held day shows a version whose inputs have since been replaced. Those are built again too, as far
back as bronze, in scratch tables that stand in for the stored ones.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.days import now
from lavoro_lake.model.kinds import Frozen, View
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable, Input, Reading
from lavoro_lake.pipeline import storage
from lavoro_lake.pipeline.bronze_staging import stage_loads
from lavoro_lake.pipeline.election import Election, elect
from lavoro_lake.pipeline.freezing import frozen_rows
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.pipeline.staging import offences_of, stage_days
from lavoro_lake.pipeline.versions import Shown, Versions, read_earlier
from lavoro_lake.quality import audit as ledgers
from lavoro_lake.quality.rule_pass import Judged
from lavoro_lake.quality.rules import rules_of
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.warehouse.interface import Append, Replace
from lavoro_lake.warehouse.quoting import Sql

Published = Mapping[date, Attempt]
VersionsOf = Callable[[AnyTable], Versions]


def restore(
    transaction: Transaction, published: Published, versions_of: VersionsOf, unrecorded: Published
) -> None:
    """Put some days' rows back, with the offences of those that ctl has no record of."""
    table, days = transaction.table, list(published)

    def commit(changes: Sequence[Append | Replace]) -> None:
        if changes:
            transaction.session.commit(changes, transaction.guard)

    if table.id.layer is Layer.BRONZE:
        columns, rows = _bronze_rows(transaction, published)
        commit([Replace(transaction.lake.relation(table), columns, rows, audit.DAY, days)])
    elif isinstance(table.declaration, View):
        storage.prepare(transaction)
        storage.define_view(transaction, days)
    elif isinstance(table.declaration, Frozen):
        if frozen := frozen_rows(transaction, published):
            commit(storage.replacements(transaction, frozen, days))
    else:
        for alike, judged in _staged(transaction, published, versions_of):
            election = _elected(transaction, judged, alike)
            changed = sorted({*alike, *election.lost})
            rows = _valid(transaction, election, changed)
            changes = [*election.changes, *storage.replacements(transaction, rows, changed)]
            offended = election.lost or any(g.tags for own in judged.groups.values() for g in own)
            commits = {day: unrecorded[day].execution_id for day in changed if day in unrecorded}
            found = [_offences(transaction, election, commits)] if offended and commits else []
            commit([*changes, *found])


def _bronze_rows(transaction: Transaction, published: Published) -> tuple[list[str], Sql]:
    """Leave empty a day that lacks a file. It will be found not to match its record."""
    store, table = transaction.lake.bronze, transaction.table
    wanted = {load for attempt in published.values() for load in attempt.inputs}
    intact = {
        load.load_id: load
        for load in store.loads(table.id)
        if load.load_id in wanted and store.is_intact(table.id, load)
    }
    loads = {
        day: [intact[load] for load in attempt.inputs]
        if attempt.inputs.keys() <= intact.keys()
        else []
        for day, attempt in published.items()
    }
    return stage_loads(transaction, loads)


def _staged(
    transaction: Transaction, published: Published, versions_of: VersionsOf
) -> Iterator[tuple[list[date], Judged]]:
    """Stage together the days that saw the same history and the same lookups."""
    table = transaction.table
    planner = transaction.planner(list(published))
    rules = rules_of(table, transaction.lake.home.environment)
    earlier = {day: read_earlier(table, a, planner, versions_of) for day, a in published.items()}
    groups: dict[object, list[date]] = {}
    for day, reads in earlier.items():
        groups.setdefault(_beyond_its_day(reads), []).append(day)
    for days in groups.values():
        by_input: dict[AnyTable, dict[date, Attempt | None]] = {}
        for read, shown in (pair for day in days for pair in earlier[day].items()):
            by_input.setdefault(read.table, {}).update(shown)
        transaction.stand_ins = {
            source: _stand_in(transaction, source, shown, versions_of)
            for source, shown in by_input.items()
        }
        stamps = {day: published[day].extracted_at or published[day].started_at for day in days}
        yield days, stage_days(transaction, planner, rules, stamps)


def _beyond_its_day(reads: Mapping[Input, Shown]) -> frozenset[object]:
    return frozenset(
        (read.table, day, then and then.version)
        for read, shown in reads.items()
        if read.reading is not Reading.SAME_DAY
        for day, then in shown.items()
    )


def _stand_in(reader: Transaction, table: AnyTable, shown: Shown, versions_of: VersionsOf) -> Sql:
    transaction = Transaction(reader.run, reader.session, table, now())
    published = {day: then for day, then in shown.items() if then and then.ledger.valid.rows}
    return transaction.control.sql(
        "stand_in",
        relation=transaction.lake.relation(table),
        columns=list(table.columns),
        day=table.day_column,
        days=list(shown),
        earlier=list(_earlier_rows(transaction, published, versions_of)) if published else [],
    )


def _earlier_rows(
    transaction: Transaction, published: Published, versions_of: VersionsOf
) -> Iterator[Sql]:
    if transaction.table.id.layer is Layer.BRONZE:
        yield _bronze_rows(transaction, published)[1]
        return
    for days, judged in _staged(transaction, published, versions_of):
        for day in days:
            valid = ledgers.total(group for group in judged.groups.get(day, ()) if group.is_valid)
            # Only a day that had lost keys to others then is set against them now.
            had_lost = valid.rows > published[day].ledger.valid.rows
            election = _elected(transaction, judged, [day] * had_lost)
            yield _valid(transaction, election, [day])


def _elected(transaction: Transaction, judged: Judged, days: Sequence[date]) -> Election:
    if days and transaction.table.id.layer is Layer.SILVER:
        return elect(transaction, judged, days)
    return Election(judged.relation)


def _valid(transaction: Transaction, election: Election, days: Sequence[date]) -> Sql:
    columns = list(transaction.table.columns)
    return transaction.control.sql("valid", judged=election.rows, columns=columns, days=days)


def _offences(transaction: Transaction, election: Election, commits: Mapping[date, str]) -> Append:
    found = offences_of(transaction, Election(election.rows), list(commits))
    select = transaction.control.sql(
        "restored_offences",
        offences=Sql(found.select),
        commits=commits,
        columns=found.columns,
        table=transaction.table.id,
    )
    return Append(found.target, found.columns, select)
