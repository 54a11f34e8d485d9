"""A reconciliation that somebody asked for: compare, repair if told to, and account for it all."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from itertools import chain

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import describe
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.reconcile.repair import Trouble, Unsettled, repair_runs, unsettled
from lavoro_lake.operations.reconcile.source_check import Outcome
from lavoro_lake.operations.reconcile.sources import is_reconciled, reconcile, record
from lavoro_lake.records.ctl.differences import Difference, defer_differences
from lavoro_lake.records.ledger import Tally
from lavoro_lake.status.lake_status import read_status
from lavoro_lake.status.planner import Planner
from lavoro_lake.status.repairs import tables_behind

log = logging.getLogger(__name__)

Loader = Callable[[Sequence[AnyTable], Sequence[date]], object]


class Progress(StrEnum):
    OPEN = "ABERTA"
    RELOADED = "RECARREGADA"  # In bronze, but a later table is held, failed or behind.
    REPAIRED = "REPARADA"
    UNDONE = "DESFEITA"
    UNCONFIRMED = "NAO_CONFIRMADA"  # The source could not be compared this time.


@dataclass(frozen=True)
class Review:
    outcomes: Sequence[Outcome]
    troubles: Sequence[Unsettled]
    differences: Sequence[tuple[Difference, Progress]]  # All on record, old and new.


def review(
    lake: Lake, named: Sequence[AnyTable], days: Sequence[date], load: Loader | None
) -> Review:
    """Compare every dated source behind the tables. With `load`, reload what differs."""
    tables = lake.catalog.with_upstream(named)
    if not (sources := list(filter(is_reconciled, tables))):
        raise UsageError(
            "These tables come from snapshots, which are final and have no source to be compared "
            "with. Name a table with dated rows, such as fato_faturamento."
        )
    outcomes = _compare(lake, sources, days)
    days = sorted(set(days).union(*(outcome.days for outcome in outcomes)))  # With those ahead.
    # A repair counts only once gold has it, whichever tables were named.
    behind = _on_record(lake, sources, days)
    tables = lake.catalog.ordered([*tables, *chain(*behind.values())])
    if load and _repair(lake, tables, days, outcomes, load):
        tables = lake.catalog.ordered([*tables, *_followers(lake, outcomes)])
        outcomes = [_compared_again(lake, each) if each.reload else each for each in outcomes]
        behind = _on_record(lake, sources, days)
    seen = {difference.place for outcome in outcomes for difference in outcome.differences}
    troubles = unsettled(lake, tables, days)
    altered = {
        (source.id, day)
        for each in troubles
        if each.trouble is Trouble.ALTERED
        for source in each.table.daily_lineage
        for day in each.days
    }

    def progress(each: Difference) -> Progress:
        if each.place in seen:
            return Progress.OPEN
        if each.undone_at:
            return Progress.UNDONE
        if not each.reloaded_at:
            return Progress.UNCONFIRMED
        is_waiting = behind[each] or (each.table, each.day) in altered
        return Progress.RELOADED if is_waiting else Progress.REPAIRED

    return Review(outcomes, troubles, [(each, progress(each)) for each in behind])


def _on_record(
    lake: Lake, sources: Sequence[AnyTable], days: Sequence[date]
) -> dict[Difference, list[AnyTable]]:
    """Read the differences, each with the tables that have not followed its reload yet."""
    with lake.warehouse.reader() as session:
        known = defer_differences(lake.control, session, [table.id for table in sources], days)()
        reloaded = {each.day for each in known if each.reloaded_at}
        status = read_status(lake, session, days=reloaded, trusted_since=date.max)
    return {each: tables_behind(lake.catalog, status, each) for each in known}


def describe_difference(table: AnyTable, found: Difference) -> str:
    def words(tally: Tally, sign: str = "") -> str:
        money = f" worth {tally.amount:{sign},.2f}" if table.declaration.has_money else ""
        return f"{tally.rows:{sign},} {'row' if abs(tally.rows) == 1 else 'rows'}{money}"

    branch = f", branch {found.branch}" if found.branch else ""
    return (
        f"{table.id} differs from its source on {found.day}{branch}: the source has "
        f"{words(found.source - found.lake, '+')}, and {words(found.changed)} changed."
    )


def _compare(lake: Lake, sources: Sequence[AnyTable], days: Sequence[date]) -> list[Outcome]:
    names = ", ".join(table.id.name for table in sources)
    log.info(
        "Comparing %s on %s.",
        names if len(sources) < 4 else f"{len(sources)} tables",
        describe(days),
    )
    outcomes = reconcile(lake, dict.fromkeys(sources, days))
    record(lake, outcomes)
    compared = {outcome.table: set(outcome.days) for outcome in outcomes}
    for table in sources:
        if purged := {d for d in days if table.is_active(d)} - compared.get(table, set()):
            log.info("%s: its source no longer keeps %s; not compared.", table.id, describe(purged))
    return outcomes


def _compared_again(lake: Lake, before: Outcome) -> Outcome:
    """A day counts as repaired only once its source has been seen to agree."""
    (again,) = _compare(lake, [before.table], sorted(before.reload))
    again.differences += [each for each in before.differences if each.day not in before.reload]
    again.faults += before.faults
    return again


def _followers(lake: Lake, outcomes: Sequence[Outcome]) -> list[AnyTable]:
    """List what was built from the reloaded tables, and so has to follow them."""
    states = lake.states()
    downstream = lake.catalog.with_downstream(each.table for each in outcomes if each.reload)
    return [table for table in downstream if states.get(table.id)]


def _repair(
    lake: Lake,
    tables: Sequence[AnyTable],
    days: Sequence[date],
    outcomes: Sequence[Outcome],
    load: Loader,
) -> bool:
    """Reload what differs. Returns whether anything was run."""
    work = {outcome.table: set(outcome.reload) for outcome in outcomes}
    planner = Planner(lake.settings, lake.states())
    differing = {d for t, own in work.items() for d in own if not t.is_ahead(d, planner.today)}
    # A table with no rows on a day that was never loaded does not differ, but is needed.
    for outcome in outcomes:
        if not outcome.faults:
            work[outcome.table] |= {d for d in differing if not planner.state(outcome.table, d)}
    unreachable = {outcome.table for outcome in outcomes if outcome.faults}
    for each in unsettled(lake, tables, days):
        if each.trouble is not Trouble.HELD and each.table not in unreachable:
            work.setdefault(each.table, set()).update(each.days)
    runs = repair_runs(lake, work)
    for run in runs:
        load(*run)
    # Later days may look up those that were reloaded, as a return does its invoice.
    if runs:
        behind = Planner(lake.settings, lake.states()).stale(_followers(lake, outcomes))
        for run in repair_runs(lake, behind):
            load(*run)
    return bool(runs)
