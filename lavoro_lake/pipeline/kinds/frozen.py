"""Publishes a frozen table from the closes on record, and reports what has changed since."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from itertools import groupby
from typing import Any

from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline import storage
from lavoro_lake.pipeline.inputs import resolve
from lavoro_lake.pipeline.lake import Run
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.publishing import Transaction, publish
from lavoro_lake.quality.audit import LEDGER
from lavoro_lake.records.attempt import Attempt, Check, State
from lavoro_lake.records.closes import Close, closes_in_force, is_intact, month_of
from lavoro_lake.records.ledger import Ledger, Tally
from lavoro_lake.warehouse.quoting import Sql

CLOSE = "close"
CHECKS = {
    LEDGER: "It holds exactly the rows and the amount that each close recorded.",
    CLOSE: "Nothing in a closed month has changed since the close.",
}
_OTHER_TOTALS = (
    "The closed rows do not add up to what the close recorded. Give the table the `day` and the "
    "`amount` that it was closed with."
)


@dataclass(frozen=True)
class _Part:
    """What is taken from one close's file."""

    close: Close
    companies: set[str] = field(default_factory=set)
    days: set[date] = field(default_factory=set)


def publish_frozen(run: Run, table: AnyTable, days: Sequence[date]) -> Iterator[list[Attempt]]:
    for _, month in groupby(days, month_of):
        yield publish(run, table, list(month), _build)


def totals_of(transaction: Transaction, rows: Sql) -> dict[tuple[str, date], Tally]:
    query = transaction.control.sql("frozen_totals", table=transaction.table.declaration, rows=rows)
    return {
        (row["company"].lower(), row["_day"]): Tally(row["total"], Tally().amount + row["amount"])
        for row in transaction.session.rows(query)
    }


def frozen_rows(transaction: Transaction, published: Mapping[date, Attempt]) -> Sql | None:
    """Give the rows of the closes that these versions showed, leaving out any damaged file."""
    store, table = transaction.lake.bronze, transaction.table
    in_force, shown = closes_in_force(store, table.id), []
    for day, attempt in published.items():
        for company, close in in_force.get(month_of(day), {}).items():
            if attempt.extracted_at and close.closed_at <= attempt.extracted_at:
                shown.append((company, close, day))
    parts = [part for part in _parts(shown) if is_intact(store, table.id, part.close)]
    return _stage(transaction, parts) if parts else None


def _build(transaction: Transaction, days: Sequence[date]) -> list[Attempt]:
    """Its inputs never hold it back: the rows come from the close, even with the ERP gone."""
    lake, table = transaction.lake, transaction.table
    storage.prepare(transaction)
    planner = transaction.planner(days)
    blank = [
        Attempt(table.id, d, State.PUBLISHED, inputs=planner.versions(table, d), version="open")
        for d in days
    ]
    closes = closes_in_force(lake.bronze, table.id).get(month_of(days[0]))
    if not closes:
        return transaction.commit(blank)
    parts = _parts((company, close, day) for company, close in closes.items() for day in days)
    for part in parts:
        if not is_intact(lake.bronze, table.id, part.close):
            raise LakeError(
                f"{lake.bronze.path(table.id, part.close.file)}, the close of {part.close.month}, "
                "is missing or damaged. Restore it from a backup."
            )
    frozen = _stage(transaction, parts)
    stored = totals_of(transaction, frozen)
    changes = _close_checks(transaction, planner, closes, frozen, days)
    attempts = []
    for attempt in blank:
        day = attempt.day
        recorded = sum((c.totals[name].get(day, Tally()) for name, c in closes.items()), Tally())
        found = sum((stored.get((name, day), Tally()) for name in closes), Tally())
        intact = found == recorded
        summary = CHECKS[LEDGER] if intact else _OTHER_TOTALS
        attempts.append(
            replace(
                attempt,
                state=State.PUBLISHED if intact else State.HELD,
                message=_later_columns(table, closes) if intact else summary,
                ledger=Ledger(source=recorded, valid=found),
                checks=(Check(LEDGER, intact, summary), *changes.get(day, ())),
                extracted_at=max(close.closed_at for close in closes.values()),
                version=transaction.id if intact else None,
            )
        )
    good = [attempt.day for attempt in attempts if attempt.version]
    select = lake.control.sql(
        "frozen_days", rows=frozen, columns=list(table.shown_columns), table=table, days=good
    )
    return transaction.commit(attempts, storage.replacements(transaction, select, good))


def _parts(wanted: Iterable[tuple[str, Close, date]]) -> list[_Part]:
    parts: dict[str, _Part] = {}
    for company, close, day in wanted:
        part = parts.setdefault(close.file, _Part(close))
        part.companies.add(company)
        part.days.add(day)
    return list(parts.values())


def _stage(transaction: Transaction, parts: Sequence[_Part]) -> Sql:
    store, table = transaction.lake.bronze, transaction.table
    files = {
        file: transaction.session.stage_parquet(store.filesystem, [store.path(table.id, file)])
        for file in (part.close.file for part in parts)
    }
    types = {name: column.type for name, column in table.columns.items()}
    return transaction.control.sql(
        "frozen_rows", parts=parts, files=files, types=types, day=table.day_column
    )


def _later_columns(table: AnyTable, closes: Mapping[str, Close]) -> str:
    later = [name for name in table.columns if any(name not in c.columns for c in closes.values())]
    return f"Declared after the close, and so empty in it: {', '.join(later)}." if later else ""


def _close_checks(
    transaction: Transaction,
    planner: Planner,
    closes: Mapping[str, Close],
    frozen: Sql,
    days: Sequence[date],
) -> dict[date, list[Check]]:
    table = transaction.table
    days = [day for day in days if all(planner.published(t, day) for t in table.driving)]
    if not days:
        return {}
    live = transaction.lake.catalog.render(
        table, days, partial(resolve, transaction, planner, days)
    )
    compared = [
        name
        for name in table.declaration.columns
        if all(name in close.columns for close in closes.values())
    ]
    query = transaction.control.sql(
        "frozen_differences", table=table.declaration, frozen=frozen, live=live, compared=compared
    )
    differing = [
        row
        for row in transaction.session.rows(query)
        if row["company"].lower() in closes and (row["added"] or row["removed"] or row["changed"])
    ]
    return {day: [_check([row for row in differing if row["_day"] == day])] for day in days}


def _check(rows: Sequence[Mapping[str, Any]]) -> Check:
    if not rows:
        return Check(CLOSE, True, CHECKS[CLOSE], blocking=False)
    facts = {
        row["company"]: {
            "difference": f"{row['live_amount'] - row['frozen_amount']:+.2f}",
            "frozen": f"{row['frozen_amount']:.2f}",
            "now": f"{row['live_amount']:.2f}",
            **{kind: row[kind] for kind in ("added", "removed", "changed")},
        }
        for row in sorted(rows, key=lambda row: row["company"])
    }
    summary = " ".join(
        "{0} was closed at {frozen} and is now {now}, a difference of {difference} (rows: {added} "
        "added, {removed} removed, {changed} changed).".format(company, **found)
        for company, found in facts.items()
    )
    return Check(CLOSE, False, summary, blocking=False, facts=facts)
