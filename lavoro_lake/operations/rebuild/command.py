"""Restores a warehouse from the bronze folder. No source is read.

A table's records go back after its rows, so one that an interruption left half done still counts
as lost. A day that differs from what was published is never shown as that version.
"""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, partial

from lavoro_lake.catalog.warehouses import duckdb_path
from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.days import describe, now
from lavoro_lake.model.errors import LakeError, UsageError, WarehouseError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.rebuild.differences import restore_differences
from lavoro_lake.operations.rebuild.history import LostVersions
from lavoro_lake.operations.rebuild.inventory import (
    Inventory,
    differences,
    take_inventory,
    versions_of,
)
from lavoro_lake.operations.rebuild.restore import restore
from lavoro_lake.operations.release.command import behind
from lavoro_lake.pipeline.batches import Batches, chunks, fitting_in_memory
from lavoro_lake.pipeline.bronze.build import publish_loads
from lavoro_lake.pipeline.bronze.load_result import LoadResult
from lavoro_lake.pipeline.commit import table_storage
from lavoro_lake.pipeline.commit.history import keep_whole_table
from lavoro_lake.pipeline.commit.journal import mark_format
from lavoro_lake.pipeline.commit.migration import refusal, require_closes_fit
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.pipeline.guards.check import require_accepted_settings
from lavoro_lake.pipeline.kinds import builder_of
from lavoro_lake.pipeline.publish import open_transaction
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.pipeline.summary import summarise
from lavoro_lake.pipeline.transform.source_columns import SOURCE_COLUMNS, unread_inputs
from lavoro_lake.pipeline.transform.staging import require_buildable
from lavoro_lake.pipeline.upgrade import upgrade_warehouse
from lavoro_lake.records.attempt import Attempt, State
from lavoro_lake.records.ctl import tie_outs
from lavoro_lake.records.ctl.checkpoint import drop_checkpoint
from lavoro_lake.records.ctl.shapes import CONTRACT, shape_of
from lavoro_lake.records.files.releases import missing_from_ctl, read_releases
from lavoro_lake.records.ledger import Tally
from lavoro_lake.status.logic import is_other_logic
from lavoro_lake.warehouse.interface import BadValueError

log = logging.getLogger(__name__)

_NOT_LOST = (
    "The warehouse is not lost: each table adds up to what was published, and nothing was "
    "changed. To build days under an edited template, use `lavoro plan` and `lavoro apply`."
)
_NOT_RESTORED = (
    "Not restored, as bronze does not hold them: past alerts (whatever is still wrong will alert "
    "again), the comparisons that found nothing, and the rule failures of attempts that "
    "are not published."
)


def rebuild(run: Run, *, accept_changes: bool = False) -> Iterator[list[Attempt]]:
    """Yield each restored table's days, then whatever had to be judged again.

    With `accept_changes`, a table that cannot follow its contract is dropped and restored.
    """
    lake = run.lake
    changed = tables_to_discard(lake, accepted=accept_changes)
    _require_bronze(lake)
    mark_format(lake)
    require_accepted_settings(run, lake.catalog.tables.values())
    upgrade_warehouse(lake)
    unsettled = set(changed)
    unchecked: dict[AnyTable, LoadResult] = {}
    of_other_logic: dict[AnyTable, set[date]] = {}
    # Before the tables' own records, so that a day that differs is never seen as trusted.
    with lake.warehouse.writer(tie_outs.WRITER) as session:
        was_whole = not tie_outs.restore_tie_outs(lake.control, lake.bronze, session)
    lacked_records = False
    lost_versions = LostVersions(lake)
    for table in lake.catalog.tables.values():
        if table in changed:
            _discard(run, table)
        if restore_differences(lake, table.id):
            was_whole = False
        with lake.warehouse.reader() as session:
            inventory = take_inventory(lake, session, table)
        if not inventory.is_whole:
            was_whole, lacked_records = False, lacked_records or bool(inventory.commits)
            lost_versions.note(table, inventory)
            if difference := _restore(run, table, inventory):
                # Other figures are what a new contract is for.
                (log.warning if accept_changes else run.faults.append)(difference)
        with lake.warehouse.reader() as session:
            states = lake.control.states(session, [table.id], checks=not inventory.is_whole)
        last = {day: state.last for day, state in sorted(states.get(table.id, {}).items())}
        if restored := last if inventory.commits or inventory.is_gone else inventory.days:
            yield [last[day] for day in restored]
        # Today's template made these rows, so their days must not go on naming another.
        shown = inventory.published
        if days := {day for day in inventory.days if is_other_logic(table, shown[day].logic)}:
            log.warning(
                "%s %s: built with today's logic, which has changed.", table.id, describe(days)
            )
            of_other_logic[table] = days
        if days := _lacking_columns(run, table, inventory):
            log.warning("%s %s: loaded before a column had its type.", table.id, describe(days))
            of_other_logic.setdefault(table, set()).update(days)
        if table in of_other_logic or any(map(_is_withdrawal, last.values())):
            unsettled.add(table)
        if result := _unchecked_loads(lake, table, last.values()):
            unchecked[table] = result
    for attempts in _build_again(run, unsettled, unchecked, of_other_logic):
        was_whole = False
        run.faults += [
            str(line)
            for line in summarise(run.lake.catalog, attempts)
            if line.state is State.FAILED
        ]
        yield attempts
    if was_whole or lacked_records:
        log.info(_NOT_LOST if was_whole else _NOT_RESTORED)


def _lacking_columns(run: Run, table: AnyTable, inventory: Inventory) -> set[date]:
    """Find the restored days with a column that is now NULL, and that no doubt reports."""
    sources = (read.table for read in table.inputs if read.table.id.layer is Layer.BRONZE)
    shown = {day: inventory.published[day].checks for day in inventory.days}
    days = [day for day, checks in shown.items() if all(c.name != SOURCE_COLUMNS for c in checks)]
    if not (days and any(sources)):
        return set()
    with open_transaction(run, table) as transaction:
        inputs = unread_inputs(transaction, transaction.planner_for(days), days)
        return {day for day in days for each in inputs if any(each.of(day))}


def tables_to_discard(lake: Lake, *, accepted: bool) -> list[AnyTable]:
    """List those that cannot follow their contracts. Raises UsageError unless that is accepted."""
    built = [table for table in lake.catalog.tables.values() if table.id.layer is not Layer.BRONZE]
    for table in built:
        require_closes_fit(lake, table)
    try:
        with lake.warehouse.reader() as session:
            refused = {table: why for table in built if (why := refusal(lake, session, table))}
    except WarehouseError as error:
        if lake.warehouse.kind != "duckdb":
            raise
        remedy = f"If {duckdb_path(lake.home).name} is damaged, move it away and rebuild again."
        raise WarehouseError(f"{error}\n{remedy}") from None
    if refused and not accepted:
        raise UsageError("\n".join(refused.values()))
    return list(refused)


def _discard(run: Run, table: AnyTable) -> None:
    with open_transaction(run, table) as transaction:
        require_buildable(transaction)
        keep_whole_table(transaction)
        table_storage.discard(transaction)
    log.info("%s: dropped, to be built under its new contract.", table.id)


def _restore(run: Run, table: AnyTable, inventory: Inventory) -> str | None:
    """Say which days could not be restored as they were, if any."""
    lake, size = run.lake, run.lake.settings.chunk_days
    if inventory.is_gone and table.id.layer is not Layer.BRONZE:
        with _writing(run, table, inventory) as transaction:
            table_storage.discard(transaction)
            builder_of(table)(transaction).create_tables()
    for chunk in chunks(inventory.days, size):
        rows = {day: inventory.published[day].ledger.source.rows for day in chunk}
        _restore_rows(run, table, inventory, Batches(*fitting_in_memory(lake, table, rows)))
    with _writing(run, table, inventory) as transaction:
        session = transaction.session
        if differing := differences(lake, session, table, inventory.published):
            removals = builder_of(table)(transaction).removals(list(differing))
            session.commit(removals, transaction.guard)
        _restore_records(transaction, inventory)
        if not differing:
            return None
        _withdraw(Transaction(run, session, table, now()), differing)
    then = sum((inventory.published[day].ledger.valid for day in differing), Tally())
    return (
        f"{table.id} {describe(differing)}: not restored as published. It had {then.text}, and "
        f"came out with {sum(differing.values(), Tally()).text}. {_cause(table)}"
    )


@contextmanager
def _writing(run: Run, table: AnyTable, inventory: Inventory) -> Iterator[Transaction]:
    """Open a transaction, unless the table was published after the inventory was taken."""
    with open_transaction(run, table) as transaction:
        if transaction.sequence != inventory.sequence + 1:
            raise LakeError(f"Another run has just published {table.id}. Wait for it to end.")
        yield transaction


def _restore_rows(run: Run, table: AnyTable, inventory: Inventory, batches: Batches) -> None:
    for days in batches:
        try:
            with _writing(run, table, inventory) as transaction:
                restore(
                    transaction,
                    {day: inventory.published[day] for day in days},
                    cache(partial(versions_of, run.lake, transaction.session)),
                    inventory.unrecorded,
                )
        except BadValueError:
            # The day with that value stays empty, and says why when it is judged again.
            batches.halve()
        except LakeError as error:
            raise LakeError(
                f"{table.id} could not be restored: {error}\nThen run `lavoro rebuild` again. It "
                "goes on from this table."
            ) from None


def _restore_records(transaction: Transaction, inventory: Inventory) -> None:
    if not (commits := inventory.commits):
        return
    names = sorted({name for commit in commits for name in commit.records})
    records = {name: [row for commit in commits for row in commit.rows(name)] for name in names}
    table, control, session = transaction.table, transaction.control, transaction.session
    releases = read_releases(transaction.lake.bronze, table.id)
    records["liberacoes"] = [*missing_from_ctl(control, session, table.id, releases)]
    drop_checkpoint(control, session)  # It may sum up commits that the journal lacks.
    changes = [control.append(session, name, rows) for name, rows in records.items() if rows]
    session.commit(changes, transaction.guard)


def _withdraw(transaction: Transaction, days: Collection[date]) -> None:
    """Record that these days now show nothing. One that was held stays so."""
    table, attempts = transaction.table, []
    states = transaction.control.states(transaction.session, [table.id], list(days), checks=True)
    message = f"Its published version could not be restored. {_cause(table)}"
    for day in days:
        attempt = Attempt(table.id, day, State.FAILED, message, version=transaction.id)
        if (last := states[table.id][day].last).state is State.HELD:
            attempt = replace(attempt, state=State.HELD, checks=last.checks)
        attempts.append(attempt)
    transaction.commit(attempts)


def _cause(table: AnyTable) -> str:
    if table.id.layer is Layer.BRONZE:
        return "One of its files is missing or damaged: restore it, and load the day again."
    return "Its inputs, its template or its rules are not what they were."


def _is_withdrawal(attempt: Attempt) -> bool:
    return bool(attempt.version) and not attempt.inputs and not attempt.state.is_good


def _unchecked_loads(
    lake: Lake, table: AnyTable, attempts: Collection[Attempt]
) -> LoadResult | None:
    """Find the loads made after the table's last commit: a run was killed, or its records lost."""
    if table.id.layer is not Layer.BRONZE:
        return None
    last = max((a.finished_at for a in attempts if a.finished_at), default=None)
    judged = {load for attempt in attempts for load in attempt.inputs}
    loads = [
        load
        for load in lake.bronze.loads(table.id)
        if load.load_id not in judged and (not last or load.extracted_at > last)
    ]
    first, until = lake.settings.start_date, date.max if table.days_ahead else lake.today()
    if days := {day for load in loads for day in load.covered if first <= day <= until}:
        # As of the extraction, so that a day read before it ended is still loaded again.
        return LoadResult(
            sorted(days), started_at=min(load.extracted_at for load in loads), source_was_read=False
        )
    return None


def _build_again(
    run: Run,
    unsettled: Collection[AnyTable],
    unchecked: Mapping[AnyTable, LoadResult],
    of_other_logic: Mapping[AnyTable, set[date]],
) -> Iterator[list[Attempt]]:
    """Build as any run would the days that have no version to restore, and what reads them."""
    new = {day for result in unchecked.values() for day in result.days}
    for table in run.lake.catalog.with_downstream([*unsettled, *unchecked]):
        if table in unchecked:
            log.warning("%s: its newest loads have no verdict on record.", table.id)
            yield publish_loads(run, table, unchecked[table])
            continue
        with run.lake.warehouse.reader() as session:
            known = run.lake.control.states(session, [table.id]).get(table.id, {})
        days = behind(run.lake, table, new) | of_other_logic.get(table, set())
        if table in unsettled and table.id.layer is not Layer.BRONZE:
            # These are not behind their inputs: they failed on the contract, or wait for `apply`.
            days |= {
                day
                for day, state in known.items()
                if state.last.state is State.FAILED
                or state.last.inputs.get(CONTRACT) != shape_of(table).digest
            }
        if not table.declaration.stores_rows:
            # What it selects from may have been dropped and made again.
            days |= set(sorted(known)[-1:])
        if days:
            yield from run_tables(run, [table], sorted(days))


def _require_bronze(lake: Lake) -> None:
    sources = (table for table in lake.catalog.tables.values() if table.id.layer is Layer.BRONZE)
    if not any(lake.bronze.loads(table.id) for table in sources):
        raise UsageError(
            f"There is nothing to rebuild from: {lake.place(lake.home.target.bronze)} holds no "
            f"load of the environment {lake.home.environment}. Check LAVORO_ENV and the `bronze` "
            "setting, or restore that folder from a backup."
        )
