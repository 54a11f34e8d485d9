"""Compares bronze tables with their sources, and records what differs."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial

from lavoro_lake.lake import Lake, Run
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model.deadline import DeadlineError, within
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.nfe import NfeFiles
from lavoro_lake.model.settings import Company
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.reconcile.new_notes import compare_notes
from lavoro_lake.operations.reconcile.source_check import Outcome, SourceCheck
from lavoro_lake.pipeline.bronze.database_loads import retrying
from lavoro_lake.pipeline.bronze.folder_check import record_unreadable
from lavoro_lake.pipeline.bronze.load_result import LoadResult, explain_error
from lavoro_lake.pipeline.guards.check import require_accepted_settings
from lavoro_lake.pipeline.upgrade import upgrade_warehouse
from lavoro_lake.records.ctl import differences
from lavoro_lake.records.ctl.differences import Comparison
from lavoro_lake.records.files.manifest import new_id
from lavoro_lake.sources.database.connection import UnreachableError

_COMPANIES_AT_ONCE = 8
NO_TIME = "There was no time to compare some tables. They come first the next time."


def is_reconciled(table: AnyTable) -> bool:
    """A snapshot is final: its source has moved on, and has nothing to compare it with."""
    return table.id.layer is Layer.BRONZE and not table.is_snapshot


def reconcile(
    lake: Lake, work: Mapping[AnyTable, Collection[date]], *, patience: float | None = None
) -> list[Outcome]:
    """Compare each table on its days: companies side by side, each on one connection at a time.

    With `patience`, a table gets that many seconds, and no query is tried again. A table whose turn
    has not come within as many seconds gets the notice NO_TIME.
    """
    settings, today = lake.settings.reconciliation, lake.today()
    if unknown := settings.source_keeps_days.keys() - lake.settings.companies.keys():
        raise UsageError(
            f"lake.yaml: reconciliation.source_keeps_days names {', '.join(sorted(unknown))}, "
            "which is not among the companies. Correct it."
        )
    switch = read_switch(lake)
    with lake.warehouse.reader() as session:
        ids = [table.id for table in work]
        states = lake.control.states(session, ids)
        still_open = differences.open_differences(lake.control, session, ids)
    outcomes = []
    for table in lake.catalog.ordered(work):
        is_files = table.declaration.reads_files
        oldest = date.min if is_files else settings.oldest_kept(table.owner.name, today)
        if days := sorted(day for day in work[table] if table.is_active(day) and day >= oldest):
            outcomes.append(Outcome(table, days, notice=switch.notice(table) or ""))

    # Another company's database would differ on every day, and put them all in doubt.
    run = Run(lake, "reconcile")
    read = [outcome.table for outcome in outcomes if not outcome.notice]
    require_accepted_settings(run, read, read)

    def compare(outcome: Outcome, company: Company) -> Outcome:
        table = outcome.table
        try:
            check = SourceCheck(lake, outcome, states.get(table.id, {}))
            if isinstance(table.declaration, NfeFiles):
                compare_notes(lake, outcome, states.get(table.id, {}))
            elif table.declaration.reads_files:
                check.against_files(check.arrivals())
            elif outage := run.outages.get(table.endpoint):
                raise outage
            else:
                doubted = {each.day for each in still_open if each.table == table.id}
                retrying(table, company.retries)(check.against_database, company, doubted)
            outcome.is_complete = not outcome.faults
        except (LakeError, OSError) as error:
            if isinstance(error, UnreachableError):
                run.outages[table.endpoint] = error
            outcome.faults.append(explain_error(lake, table, table.id.name, error).message)
        return outcome

    began = time.monotonic()

    def one_company(company: Company) -> None:
        for place, outcome in enumerate(outcomes):
            if outcome.table.owner.name != company.name or outcome.notice:
                continue
            if not patience:
                compare(outcome, company)
            elif time.monotonic() - began < patience:
                outcomes[place] = _in_time(compare, outcome, company, patience)
            else:
                outcome.notice = NO_TIME

    with ThreadPoolExecutor(_COMPANIES_AT_ONCE) as companies:
        list(companies.map(one_company, lake.settings.companies.values()))
    return outcomes


def _in_time(
    compare: Callable[[Outcome, Company], Outcome],
    asked: Outcome,
    company: Company,
    patience: float,
) -> Outcome:
    limit, began = min(patience, company.query_timeout), time.monotonic()
    limited = company.model_copy(update={"query_timeout": limit, "retries": 0})
    fault = f"{asked.table.id} could not be compared with its source within {limit:g} s."
    with suppress(DeadlineError):
        # Work that is left behind goes on filling in its outcome, so it gets one of its own.
        outcome = within(patience, partial(compare, Outcome(asked.table, asked.days), limited))
        if not outcome.faults or time.monotonic() - began < limit:
            return outcome
    return replace(asked, faults=[fault], is_too_slow=True)


def record(lake: Lake, outcomes: Iterable[Outcome], *, scheduled: bool = False) -> None:
    upgrade_warehouse(lake)
    for outcome in outcomes:
        if not outcome.notice:
            table, at, days = outcome.table.id, outcome.checked_at, outcome.days
            reload, fault = tuple(sorted(outcome.reload)), " ".join(outcome.faults)
            check = Comparison(new_id(at), table, at, days[0], days[-1], reload, scheduled, fault)
            in_full = set(days) if outcome.is_complete else ()
            with lake.warehouse.writer(table) as session:
                differences.record(
                    lake.control,
                    lake.bronze,
                    session,
                    check,
                    outcome.differences,
                    in_full,
                    outcome.outdated_loads,
                )
        if (waiting := outcome.files_are_waiting) is not None:
            result = LoadResult(
                [],
                unreadable=outcome.unreadable,
                files_are_waiting=waiting,
                started_at=outcome.checked_at,
            )
            last = min(outcome.days[-1], lake.today())
            record_unreadable(Run(lake, "reconcile"), outcome.table, result, last)
