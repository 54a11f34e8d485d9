"""Records who accepted a change of settings, and builds again the days that it changes."""

from collections.abc import Iterator, Sequence

from lavoro_lake.lake import Run
from lavoro_lake.model.errors import UsageError
from lavoro_lake.pipeline.commit.journal import LostWarehouseError, mark_format, require_not_lost
from lavoro_lake.pipeline.guards.check import judge_settings
from lavoro_lake.pipeline.guards.id_suffix import while_changing
from lavoro_lake.pipeline.guards.stop import Stop
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.files.baseline import merged, update_baseline
from lavoro_lake.status.logic import days_of_other_logic
from lavoro_lake.status.planner_reads import read_planner, read_whole_table


def plan_acceptance(run: Run, names: Sequence[str], *, by: str, reason: str) -> list[Stop]:
    """Find the changes of these companies or tables. Raises UsageError if they cannot be taken."""
    if not reason.strip() or not by.strip():
        raise UsageError("Accepting a change records who and why. Give your name and a reason.")
    catalog, names = run.lake.catalog, [name.lower() for name in names]
    own = [t for t in catalog.tables.values() if t.company and t.company.name in names]
    result = judge_settings(run, own)
    stops = [stop for stop in result.stops if stop.subject in names]
    if outage := next(iter(run.outages.values()), None) if not stops else None:
        raise outage
    waiting = dict.fromkeys(stop.subject for stop in result.stops)
    if unknown := [name for name in names if name not in waiting]:
        others = f"These have: {', '.join(waiting)}." if waiting else "Runs need no acceptance."
        raise UsageError(f"{', '.join(unknown)} has no change that stops a run. {others}")
    # The days are built once, with every change that reaches them.
    reached = {*catalog.with_downstream(table for stop in stops for table in stop.tables)}
    for other in result.stops:
        if other not in stops and reached.intersection(catalog.with_downstream(other.tables)):
            raise UsageError(
                f"{other.explanation}\nThat reaches the same tables. Undo it, or accept both: "
                f'lavoro accept {" ".join([*names, other.subject])} --reason "..."'
            )
    if any(stop.outdated for stop in stops):
        try:
            require_not_lost(run.lake, reached)
        except LostWarehouseError:
            raise UsageError(
                "The warehouse is lost, and can be restored only with the ids that it had. Put "
                "the earlier id_suffix back, run `lavoro rebuild`, and then change it."
            ) from None
    return stops


def accept(run: Run, stops: Sequence[Stop], *, by: str, reason: str) -> Iterator[list[Attempt]]:
    """Build from bronze. No source is read, so a new database's days are loaded only if asked."""
    lake = run.lake
    mark_format(lake)
    decision = {"by": by.strip(), "reason": scrub(" ".join(reason.split()))}
    values = merged(stop.values for stop in stops)
    # Until the last day has its new ids, an interruption must leave the lake stopped.
    unfinished = {key: while_changing(run.id) for s in stops if s.outdated for key in s.values}
    update_baseline(lake.bronze, values | unfinished, run.id, **decision)
    reached = lake.catalog.with_downstream(table for stop in stops for table in stop.tables)
    try:
        require_not_lost(lake, reached)
    except LostWarehouseError:
        return  # `lavoro rebuild` may now go ahead, and builds these days.
    outdated = {table: days for stop in stops for table, days in stop.outdated.items()}
    for table in reached:
        planner = read_planner(lake, [table])
        days = {*planner.stale_days(table), *filter(table.is_active, outdated.get(table, ()))}
        if table in outdated:  # Its days without rows also record the logic of the old ids.
            days |= days_of_other_logic(table, read_whole_table(lake, table))
        planner = read_planner(lake, [table], days=days)
        # A day that waits for a company under its new name keeps its rows until that is loaded.
        ready = [
            d for d in days if planner.state(table, d) and planner.gate(table, d).state.is_good
        ]
        if ready:
            yield from run_tables(run, [table], sorted(ready))
    if unfinished:
        update_baseline(lake.bronze, values, run.id, **decision)
