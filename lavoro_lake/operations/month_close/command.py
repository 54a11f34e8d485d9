"""Closes a month: checks that every day of it is whole, then freezes its rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import chain

import pyarrow.parquet as pq

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import ONE_DAY, describe, now, span
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.model.kinds import Frozen
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.freezing import totals_of
from lavoro_lake.pipeline.inputs import resolve
from lavoro_lake.pipeline.journaling import require_writable
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.records.attempt import State
from lavoro_lake.records.closes import Close, closes_in_force, digest_of, month_of, record_close
from lavoro_lake.records.differences import open_differences
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.quoting import Sql


def frozen_tables(catalog: Catalog) -> list[AnyTable]:
    return [table for table in catalog.tables.values() if isinstance(table.declaration, Frozen)]


def days_of(lake: Lake, month: str) -> list[date]:
    """List the days of a month that the lake has, if the month has ended."""
    if not re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", month):
        raise UsageError(f"{month!r} is not a month. Write it as YYYY-MM.")
    first = date.fromisoformat(f"{month}-01")
    last = (first + timedelta(31)).replace(day=1) - ONE_DAY
    if last >= lake.today():
        raise UsageError(f"{month} has not ended. Close it from {last + ONE_DAY} on.")
    if last < lake.settings.start_date:
        raise UsageError(f"{month} is before the lake's start_date. Choose a later month.")
    return span(max(first, lake.settings.start_date), last)


def close_month(run: Run, month: str, company: str | None) -> list[str]:
    """Record the close, and say what it froze. A company already closed is left as it was."""
    lake = run.lake
    days = days_of(lake, month)
    feeding = {
        table: sorted({t.company.name for t in table.daily_lineage if t.company})
        for table in frozen_tables(lake.catalog)
    }
    known = sorted(set(chain(*feeding.values())))
    if not known:
        raise UsageError("This lake has nothing to close: none of its companies has billing.")
    if company and company.lower() not in known:
        raise UsageError(f"{company} has nothing to close. Choose one of {', '.join(known)}.")
    require_writable(lake, lake.catalog.with_upstream(feeding))
    said = []
    for table, names in feeding.items():
        chosen = [name for name in names if not company or name == company.lower()]
        before = closes_in_force(lake.bronze, table.id).get(month, {})
        if still_open := [name for name in chosen if name not in before]:
            _freeze(run, table, days, still_open)
        closes = closes_in_force(lake.bronze, table.id).get(month, {})
        for name in chosen:
            close, verb = closes[name], "was already closed" if name in before else "closed"
            total = close.total(name)
            said.append(
                f"{table.id.name} {month}, {name}: {verb} on {close.closed_at:%Y-%m-%d %H:%M} UTC, "
                f"with {total.rows:,} rows worth {total.amount:.2f}."
            )
    return said


def _freeze(run: Run, table: AnyTable, days: Sequence[date], companies: Sequence[str]) -> None:
    lake, month = run.lake, month_of(days[0])
    lineage = lake.catalog.ordered(table.daily_lineage - {table})
    upstream = [t for t in lineage if not t.company or t.company.name in companies]
    with lake.warehouse.writer(table.id) as session:
        transaction = Transaction(run, session, table, now())
        related = {t.id for own in upstream for t in (own, *(r.table for r in own.inputs))}
        states = lake.control.states(session, related)
        planner = Planner(lake.settings, states)
        if faults := [
            *_faults(lake, planner, upstream, days),
            *_unrepaired(transaction, upstream, days),
        ]:
            remedy = "`lavoro status` gives the next steps."
            raise LakeError("\n".join([f"{month} cannot be closed:", *faults, remedy]))
        query = lake.catalog.render(table, days, partial(resolve, transaction, planner, days))
        columns = list(table.columns)
        staged = session.stage(
            lake.control.sql("company_rows", query=query, columns=columns, companies=companies)
        )
        altered = _altered_days(table, planner, totals_of(transaction, query), days)
        if lake.control.states(session, related) != states:
            raise LakeError(f"A run published while {month} was being read. Close it again.")
        if altered:
            names = " ".join(driver.id.name for driver in table.driving)
            raise LakeError(
                f"{month} cannot be closed: on {describe(altered)}, its rows do not add up to what "
                f"{names} published. If that table was edited, build it again: "
                f"lavoro run {names} --from {altered[0]} --to {altered[-1]} --only"
            )
        rows = lake.control.sql("copy", source=staged, columns=columns)
        record_close(lake.bronze, table.id, _write(transaction, rows, days, companies))


def _write(
    transaction: Transaction, rows: Sql, days: Sequence[date], companies: Sequence[str]
) -> Close:
    """Write the rows beside bronze, and draft their manifest."""
    store, table, month = transaction.lake.bronze, transaction.table, month_of(days[0])
    totals = totals_of(transaction, rows)
    file = f"month={month}/{transaction.id}.parquet"
    batches = transaction.session.stream(rows)
    first = next(batches)
    with store.create(table.id, file) as out, pq.ParquetWriter(out, first.schema) as pages:
        for batch in chain([first], batches):
            pages.write_batch(batch)
    return Close(
        month=month,
        closed_at=now(),
        file=file,
        sha256=digest_of(store, table.id, file),
        columns={name: column.type for name, column in table.columns.items()},
        totals={c: {d: totals[c, d] for d in days if (c, d) in totals} for c in companies},
    )


def _faults(
    lake: Lake, planner: Planner, tables: Sequence[AnyTable], days: Sequence[date]
) -> Iterator[str]:
    unloaded = span(days[0].replace(day=1), days[0] - ONE_DAY)
    if any(table.company and table.is_active(day) for table in tables for day in unloaded):
        yield f"  {describe(unloaded)}: missing, as it precedes the lake's start_date"
    missed = planner.missed(tables, lake.today())
    for table in tables:
        found: dict[str, list[date]] = {}
        for day in filter(table.is_active, days):
            state = planner.state(table, day)
            # Gold is also partial for want of a company that is not being closed.
            allowed = [State.PUBLISHED] if table.company else [State.PUBLISHED, State.PARTIAL]
            if state is None:
                found.setdefault("missing", []).append(day)
            elif state.last.state not in allowed:
                found.setdefault(state.last.state.name.lower(), []).append(day)
            elif day in missed.get(table, ()):
                found.setdefault("loaded before it ended", []).append(day)
            elif _is_behind(planner, table, day, tables):
                found.setdefault("stale", []).append(day)
        yield from (f"  {table.id} {describe(when)}: {what}" for what, when in found.items())


def _unrepaired(
    transaction: Transaction, tables: Sequence[AnyTable], days: Sequence[date]
) -> Iterator[str]:
    """A close is for good, so it waits for the reload of a day known to differ from its source."""
    ids = [table.id for table in tables]
    found = open_differences(transaction.control, transaction.session, ids)
    for table in ids:
        if when := {d.day for d in found if d.table == table and d.day in days}:
            yield f"  {table} {describe(when)}: differs from its source; load it again"


def _altered_days(
    table: AnyTable,
    planner: Planner,
    totals: Mapping[tuple[str, date], Tally],
    days: Sequence[date],
) -> list[date]:
    """List the days whose rows, of every company, are not those that the ledger vouches for."""
    drivers = table.driving
    with_amount = table.declaration.amount and all(d.declaration.amount for d in drivers)

    def is_altered(day: date) -> bool:
        read = (planner.published(driver, day) for driver in drivers)
        published = sum((attempt.ledger.valid for attempt in read if attempt), Tally())
        found = sum((tally for (_, own), tally in totals.items() if own == day), Tally())
        rows_differ = not table.declaration.row_count and found.rows != published.rows
        return rows_differ or bool(with_amount and found.amount != published.amount)

    return list(filter(is_altered, days)) if drivers else []


def _is_behind(planner: Planner, table: AnyTable, day: date, closing: Sequence[AnyTable]) -> bool:
    """Gold may be behind a dimension or another company without changing what is frozen."""
    state = planner.state(table, day)
    if table.company or state is None:
        return planner.is_stale(table, day)
    current = planner.versions(table, day)
    return any(state.last.inputs.get(str(t.id)) != current.get(str(t.id)) for t in closing)
