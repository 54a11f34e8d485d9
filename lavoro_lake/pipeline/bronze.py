"""Publishes each day's current loads in the bronze table."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.sources import Source, SourceFiles
from lavoro_lake.model.table import Table
from lavoro_lake.pipeline.bronze_staging import stage_loads, staged_tallies
from lavoro_lake.pipeline.holds import Holds
from lavoro_lake.pipeline.intake import Fault, Intake
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.opening import left_behind
from lavoro_lake.pipeline.publishing import Transaction, publish
from lavoro_lake.pipeline.reloading import vanishing_checks
from lavoro_lake.pipeline.schema_audits import schema_audits
from lavoro_lake.quality.audit import check_bronze_ledger, check_delivery
from lavoro_lake.quality.drift import check_schema
from lavoro_lake.records.attempt import Attempt, State
from lavoro_lake.records.ledger import Ledger, Tally
from lavoro_lake.records.manifest import Load, current_loads
from lavoro_lake.records.states import outlines_of
from lavoro_lake.warehouse.interface import Replace


def publish_intake(run: Run, table: Table[Source], intake: Intake) -> list[Attempt]:
    days = sorted({*intake.days, *_outdated(run.lake, table, intake)})
    size = max(run.lake.settings.chunk_days, 366 * table.is_snapshot)
    return [
        attempt
        for start in range(0, len(days), size)
        for attempt in publish(
            run, table, days[start : start + size], partial(_build, intake), intake.started_at
        )
    ]


def _outdated(lake: Lake, table: Table[Source], intake: Intake) -> Iterator[date]:
    """Yield the other days that a file or a snapshot has changed, so that none lags unseen."""
    if not table.is_snapshot and not isinstance(table.declaration, SourceFiles):
        return
    current = current_loads(table.declaration, lake.bronze.loads(table.id))
    with lake.warehouse.reader() as session:
        states = lake.control.states(session, [table.id]).get(table.id, {})
    today, outlines = lake.today(), outlines_of(states)
    all_read = not (intake.unplaced or intake.of_other_days or intake.failures)
    for day in current.keys() | states.keys():
        if lake.settings.start_date <= day <= today and table.is_active(day):
            shown = _shown(current.get(day, []), day)
            last = outlines.get(day)
            if last and last.state is State.PARTIAL and all_read:
                yield day  # The file that cast doubt on it has been mended or taken away.
            elif last and last.state is not State.FAILED:
                # Also if it is held: the same loads would only be held again, and fail a run
                # about other days.
                yield from [day] * (last.inputs != shown)
            elif last and (published := states[day].published):
                yield from [day] * (published.inputs != shown)
            elif shown and (last or table.is_snapshot):
                yield day


def _shown(loads: Sequence[Load], day: date) -> dict[str, str]:
    return {load.load_id: str(load.days.get(day, Tally()).rows) for load in loads}


def _build(intake: Intake, transaction: Transaction, days: Sequence[date]) -> list[Attempt]:
    lake, table, session = transaction.lake, transaction.table, transaction.session
    # Read now, and not before the transaction began, so that a newer load is never undone.
    every = lake.bronze.loads(table.id)
    if refusal := left_behind(lake, table, every):
        raise UsageError(refusal)
    current = current_loads(table.declaration, every)
    attempts = {}
    loads: dict[date, list[Load]] = {}
    for day in days:
        shown = current.get(day, []) if table.is_active(day) else []
        if fault := intake.failures.get(day) or _fault(lake, table, day, shown, intake):
            checks = (check_schema(fault.drift, blocking=True),) if fault.drift else ()
            attempts[day] = Attempt(table.id, day, State.FAILED, fault.message, checks=checks)
        else:
            loads[day] = shown
    # One intake may take several transactions, and what it lacked goes in just one of them.
    lacked = intake.lacked if min(intake.days, default=None) in days else []
    audits = schema_audits(transaction, every, lacked)
    if not loads:
        return transaction.commit(list(attempts.values()), audits)
    columns, rows = stage_loads(transaction, loads)
    stored = staged_tallies(transaction, rows)
    counts = {day: stored.get(day, Tally()).rows for day, shown in loads.items() if shown}
    unusual = transaction.unusually_empty(counts)
    vanished, holds = vanishing_checks(transaction, loads, counts), Holds(transaction, days)
    for day, shown in loads.items():
        attempt = _judge(table, day, shown, stored.get(day, Tally()), intake, day in unusual)
        if day in vanished:
            attempt = replace(attempt, checks=(*attempt.checks, vanished[day]))
        attempts[day] = holds.settle(attempt)
    good = [day for day, attempt in attempts.items() if attempt.version]
    select = transaction.control.sql("bronze_days", rows=rows, columns=columns, days=good)
    change = Replace(lake.relation(table), columns, select, audit.DAY, good)
    session.bytes_processed = session.bytes_processed or sum(
        {load.load_id: load.size for shown in loads.values() for load in shown}.values()
    )
    return transaction.commit(list(attempts.values()), [change, *audits] if good else audits)


def _fault(
    lake: Lake, table: Table[Source], day: date, loads: Sequence[Load], intake: Intake
) -> Fault | None:
    source = table.declaration
    for load in loads:
        if not lake.bronze.is_intact(table.id, load):
            # A database's snapshot is of a moment that has passed.
            gone = table.is_snapshot and not load.delivery
            again = "" if gone else ", or load the day from its source again"
            file = lake.bronze.path(table.id, load.file)
            return Fault(f"{file} is missing or damaged. Restore it from a backup{again}.")
    if loads or not isinstance(source, SourceFiles) or table.is_snapshot:
        return None
    due = source.delivery == "daily" or (source.delivery == "weekdays" and day.weekday() < 5)
    if due and table.is_active(day) and day < lake.today():
        folder = (lake.drop_folder / table.id.name).root
        missing = (
            f"No file covers this day. Drop one in {folder}; a header alone says it was empty."
        )
        # A file that could not be read may be the one that was meant to.
        unread = [*intake.unplaced, *intake.of_other_days]
        lacking = [found for fault in unread for found in fault.drift]
        return Fault(" ".join([missing, *(fault.message for fault in unread)]), lacking)
    return None


def _judge(
    table: Table[Source],
    day: date,
    loads: Sequence[Load],
    stored: Tally,
    intake: Intake,
    lacks_rows: bool,
) -> Attempt:
    sent = sum((load.days.get(day, Tally()) for load in loads), Tally())
    files = [load.source for load in loads if load.delivery]
    # With no file, the day passes for empty, though one that could not be read may have its rows.
    unread = [*intake.unplaced, *([] if loads else intake.of_other_days)]
    drift = [*(fault.drift for fault in intake.unplaced), *(load.drift for load in loads)]
    checks = [
        check_bronze_ledger(sent, stored),
        check_schema([found for each in drift for found in each]),
        check_delivery([fault.message for fault in unread], files, lacks_rows),
    ]
    shown = _shown(loads, day)
    causes = " ".join(fault.message for fault in unread if table.is_active(day))
    doubt = causes and f"A file that could not be read may have rows of this day. {causes}"
    return Attempt(
        table.id,
        day,
        State.PARTIAL if doubt else State.PUBLISHED,
        doubt or ("" if loads else _why_empty(table, day)),
        Ledger(source=sent, valid=stored),
        tuple(checks),
        inputs=shown,
        extracted_at=max((load.extracted_at for load in loads), default=None),
        undated=sum(load.undated for load in loads),
        version=hashlib.sha256(" ".join(sorted(shown)).encode()).hexdigest()[:16],
    )


def _why_empty(table: Table[Source], day: date) -> str:
    if not table.is_active(day):
        return "Outside the company's first_day and last_day."
    return "No snapshot of this day." if table.is_snapshot else "No delivery is due."
