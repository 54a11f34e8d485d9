"""Closes a month: checks that every day of it is whole, then freezes its rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import chain

import pyarrow.parquet as pq

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.tie_outs import tie_outs_of
from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.audit_columns import EXTRACTED_AT
from lavoro_lake.model.days import ONE_DAY, describe, month_around, now, span
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.month_close.audit_book import write_audit_book
from lavoro_lake.operations.month_close.readiness import review_month, review_tie_outs
from lavoro_lake.operations.tie_out.command import compare, load_witnesses, months_of
from lavoro_lake.operations.tie_out.report import TieOutResult, read_results
from lavoro_lake.pipeline.commit.journal import require_writable
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.pipeline.kinds.frozen import totals_of
from lavoro_lake.pipeline.transform.staging import template_rows
from lavoro_lake.quality.rows.conform import with_optional_columns
from lavoro_lake.records.files.closes import (
    Close,
    closes_in_force,
    digest_of,
    month_of,
    record_close,
)
from lavoro_lake.records.ledger import Tally
from lavoro_lake.status.lake_status import read_status
from lavoro_lake.status.planner import Planner
from lavoro_lake.warehouse.quoting import Sql


def frozen_tables(catalog: Catalog) -> list[AnyTable]:
    return [table for table in catalog.tables.values() if table.declaration.keeps_closed_months]


def days_of(lake: Lake, month: str) -> list[date]:
    """List the days of a month that the lake has, if the month has ended."""
    if not re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", month):
        raise UsageError(f"{month!r} is not a month. Write it as YYYY-MM.")
    first, last = month_around(date.fromisoformat(f"{month}-01"))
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
        still_open = [name for name in chosen if name not in before]
        remarks = _freeze(run, table, days, still_open) if still_open else []
        closes = closes_in_force(lake.bronze, table.id).get(month, {})
        for name in chosen:
            close, verb = closes[name], "was already closed" if name in before else "closed"
            total = close.total(name)
            said.append(
                f"{table.id.name} {month}, {name}: {verb} on {close.closed_at:%Y-%m-%d %H:%M} UTC, "
                f"with {total.rows:,} rows worth {total.amount:.2f}."
            )
        said += remarks
    return said


def _freeze(run: Run, table: AnyTable, days: Sequence[date], companies: Sequence[str]) -> list[str]:
    """Record the close, write its workbooks, and list the doubts that did not stop it."""
    lake, month = run.lake, month_of(days[0])
    lineage = lake.catalog.ordered(table.daily_lineage - {table})
    upstream = [t for t in lineage if not t.company or t.company.name in companies]
    results = _tie_out(run, days, companies)
    with lake.warehouse.writer(table.id) as session:
        transaction = Transaction(run, session, table, now())
        related = {t.id for own in upstream for t in (own, *(r.table for r in own.inputs))}
        states = lake.control.states(session, related)
        planner = Planner(lake.settings, states)
        status = read_status(lake, session, [each.id for each in upstream], days)
        faults, doubts = review_month(status, upstream, days)
        if faults := faults + review_tie_outs(results, upstream):
            remedy = "`lavoro status` gives the next steps."
            raise LakeError("\n".join([f"{month} cannot be closed:", *faults, remedy]))
        query = _rows_to_freeze(transaction, planner, days)
        columns = list(table.columns)
        staged = session.stage(
            lake.control.sql(
                "operations/month_close/company_rows",
                query=query,
                columns=columns,
                companies=companies,
            )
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
        rows = lake.control.sql("records/ctl/copy", source=staged, columns=columns)
        close = _write(transaction, rows, days, companies)
        # First, so that no close lacks its workbook. A close that is killed writes it again.
        books = [write_audit_book(transaction, close, name, days, results) for name in companies]
        _mark_stale(transaction, days)
        record_close(lake.bronze, table.id, close)
    return [
        *(f"The tie-out {result}" for result in results),
        *([f"{month} was closed with these doubts open:", *doubts] if doubts else []),
        *(f"The auditor's workbook is {book}." for book in books),
    ]


def _rows_to_freeze(transaction: Transaction, planner: Planner, days: Sequence[date]) -> Sql:
    """A template that leaves out the time of extraction gets the latest of its inputs."""
    table, written = transaction.table, template_rows(transaction, planner, days)
    query, returned = with_optional_columns(transaction.session, table, written)
    if EXTRACTED_AT in map(str.lower, returned):
        return query

    def latest(day: date) -> datetime | None:
        read = (planner.published(each, day) for each in table.daily_inputs)
        return max((a.extracted_at for a in read if a and a.extracted_at), default=None)

    return transaction.control.sql(
        "operations/month_close/with_extracted_at",
        query=query,
        column=table.day_column,
        instants={day: latest(day) for day in days},
        default=transaction.started_at,
    )


def _tie_out(run: Run, days: Sequence[date], companies: Sequence[str]) -> list[TieOutResult]:
    """Compare the month again, since it may have changed after the last night's tie-outs."""
    chosen = [each for each in tie_outs_of(run.lake.catalog) if each.company.name in companies]
    own = replace(run, faults=[])
    attempts = [attempt for commit in load_witnesses(own, chosen, days) for attempt in commit]
    compare(own, chosen, months_of(days), skip_unchanged=False)
    failed = (
        f"{a.table}: {a.message}"
        for a in attempts
        if not a.state.is_good and a.table.layer is Layer.BRONZE
    )
    if faults := dict.fromkeys([*own.faults, *failed]):
        heading = f"{month_of(days[0])} cannot be closed until its witnesses can be compared:"
        raise LakeError("\n  ".join([heading, *faults, "`lavoro status` gives the next steps."]))
    return read_results(run.lake, chosen, days)


def _mark_stale(transaction: Transaction, days: Sequence[date]) -> None:
    """Doubt the table's days until they show the close, in case the run that loads it is killed."""
    table = transaction.table
    known = transaction.control.states(transaction.session, [table.id], days, checks=True)
    shown = (state.last for state in known.get(table.id, {}).values() if state.last.version)
    if stale := [replace(attempt, inputs={}, started_at=None) for attempt in shown]:
        transaction.commit(stale)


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


def _altered_days(
    table: AnyTable,
    planner: Planner,
    totals: Mapping[tuple[str, date], Tally],
    days: Sequence[date],
) -> list[date]:
    """List the days whose rows, of every company, are not those that the ledger counted."""
    drivers = table.driving
    with_amount = table.declaration.amount and all(d.declaration.amount for d in drivers)

    def is_altered(day: date) -> bool:
        read = (planner.published(driver, day) for driver in drivers)
        published = sum((attempt.ledger.valid for attempt in read if attempt), Tally())
        found = sum((tally for (_, own), tally in totals.items() if own == day), Tally())
        rows_differ = not table.declaration.row_count and found.rows != published.rows
        return rows_differ or bool(with_amount and found.amount != published.amount)

    return list(filter(is_altered, days)) if drivers else []
