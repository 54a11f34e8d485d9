"""A reconciliation that somebody asked for: compare, repair if told to, and account for it all."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from lavoro_lake.model.days import describe
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.reconciling import is_reconciled, reconcile, record
from lavoro_lake.pipeline.repairing import Trouble, Unsettled, repair_runs, unsettled
from lavoro_lake.pipeline.source_check import Outcome
from lavoro_lake.records.differences import Difference, read_differences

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
    if load and _repair(lake, tables, days, outcomes, load):
        tables = lake.catalog.ordered([*tables, *_followers(lake, outcomes)])
        outcomes = [_compared_again(lake, each) if each.reload else each for each in outcomes]
    troubles = unsettled(lake, tables, days)
    with lake.warehouse.reader() as session:
        known = read_differences(lake.control, session, [table.id for table in sources], days)
    seen = {difference.place for outcome in outcomes for difference in outcome.differences}
    waiting = {
        (source.id, day)
        for each in troubles
        for source in lake.catalog.with_upstream([each.table])
        for day in each.days
    }

    def progress(each: Difference) -> Progress:
        if each.place in seen:
            return Progress.OPEN
        if each.undone_at:
            return Progress.UNDONE
        if not each.reloaded_at:
            return Progress.UNCONFIRMED
        return Progress.RELOADED if (each.table, each.day) in waiting else Progress.REPAIRED

    return Review(outcomes, troubles, [(each, progress(each)) for each in known])


def _compare(lake: Lake, sources: Sequence[AnyTable], days: Sequence[date]) -> list[Outcome]:
    log.info("Comparing %s on %s.", ", ".join(table.id.name for table in sources), describe(days))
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
    planner, differing = Planner(lake.settings, lake.states()), set().union(*work.values())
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
