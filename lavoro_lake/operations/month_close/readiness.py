"""Decides from the status of its days whether a month may be closed."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from lavoro_lake.model.days import ONE_DAY, describe, span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.phrases import command, counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.tie_out.report import TieOutResult
from lavoro_lake.records.attempt import State
from lavoro_lake.status.day_status import Doubt
from lavoro_lake.status.lake_status import LakeStatus

_WORDS = {
    DoubtCode.DIFFERS: "differs from its source; load it again",
    DoubtCode.STALE: "stale",
    DoubtCode.UNFINISHED: "loaded before it ended",
    DoubtCode.OTHER_LOGIC: "built with other logic; see `lavoro plan`",
}

_Found = dict[tuple[TableId, str], set[date]]


def review_month(
    status: LakeStatus, tables: Sequence[AnyTable], days: Sequence[date]
) -> tuple[list[str], list[str]]:
    """Return what stops the close, and the other doubts. `tables` are all that the close reads."""
    closing = {table.id for table in tables}
    companies = {table.company.name for table in tables if table.company}
    faults: _Found = {}
    others: _Found = {}
    for table in tables:
        # Gold is also partial for want of a company that is not being closed. But one that reads
        # other days may be partial for a day outside the month, which nothing here would show.
        is_strict = table.company or table.reads_other_days
        allowed = [State.PUBLISHED] if is_strict else [State.PUBLISHED, State.PARTIAL]
        for day in filter(table.is_active, days):
            own = status.of(table.id, day)
            if own.state not in allowed:
                word = own.state.name.lower() if own.state else "missing"
                faults.setdefault((table.id, word), set()).add(day)
            # Only gold knows that a company's files do not reach a day that is empty in silver.
            absent = ", ".join(sorted(companies.intersection(own.missing_companies)))
            if absent and not any(day in known for known in faults.values()):
                faults.setdefault((table.id, f"lacks {absent}"), set()).add(day)
            for doubt in (doubt for doubt in own.doubts if _concerns(doubt, closing)):
                kind = doubt.code.kind
                words = _WORDS.get(doubt.code, f"{doubt.code}. {kind.meaning}")
                found = faults if kind.is_serious or kind.stops_close else others
                found.setdefault((doubt.table, words), set()).add(doubt.day)
    return [*_before_the_lake(tables, days[0]), *_lines(faults)], _lines(others)


def review_tie_outs(results: Sequence[TieOutResult], tables: Sequence[AnyTable]) -> list[str]:
    """Return the differences from a witness, and the days of `tables` that await a comparison."""
    waiting = [
        f"  {result.tie_out.table.id} {describe(result.pending)}: not compared by the tie-out "
        f"{result.tie_out}, as a table that it reads is not loaded, is held or is behind"
        for result in results
        if result.pending and result.tie_out.table in tables
    ]
    return waiting + [
        f"  {result.tie_out.table.id} {describe(result.open_days)}: {DoubtCode.TIE_OUT}, with "
        f"{counted(len(result.open), 'difference')} in the tie-out {result.tie_out}; see "
        + command("tie-out", [result.tie_out.company.name], result.asked)
        for result in results
        if result.open
    ]


def _concerns(doubt: Doubt, closing: Collection[TableId]) -> bool:
    """Gold may be behind a dimension or another company without changing what is frozen."""
    if doubt.code is DoubtCode.TIE_OUT:
        return False  # `review_tie_outs` has them all, and only those of the closing companies.
    is_stale_gold = doubt.code is DoubtCode.STALE and doubt.table.layer is Layer.GOLD
    return (doubt.changed_input if is_stale_gold else doubt.table) in closing


def _before_the_lake(tables: Sequence[AnyTable], first: date) -> Iterator[str]:
    unloaded = span(first.replace(day=1), first - ONE_DAY)
    if any(table.company and table.is_active(day) for table in tables for day in unloaded):
        yield f"  {describe(unloaded)}: missing, as it precedes the lake's start_date"


def _lines(found: _Found) -> list[str]:
    return [f"  {table} {describe(days)}: {words}" for (table, words), days in found.items()]
