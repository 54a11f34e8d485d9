"""Gives a bronze day its `delivery` check, which doubts it while a file is not wholly read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

from lavoro_lake.lake import Lake
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.unread import is_unread_key
from lavoro_lake.pipeline.bronze.load_result import LoadResult, UnreadableFile
from lavoro_lake.pipeline.bronze.unread_parts import UnreadParts
from lavoro_lake.quality.days.checks import DELIVERY, check_delivery
from lavoro_lake.records.attempt import Attempt, Check, CheckRelease, DayState, Finding, State
from lavoro_lake.records.ctl.states import DaySummary
from lavoro_lake.records.files.manifest import Load


def delivery_check(
    unreadable: Sequence[UnreadableFile],
    loads: Sequence[Load],
    lacks_rows: bool,
    parts: Mapping[Finding, str] | None = None,
) -> Check:
    """`parts` has the findings of unread parts, with their summaries."""
    names = [load.source for load in loads if load.delivery]
    found = {file.finding: file.error.message for file in unreadable} | dict(parts or {})
    return replace(check_delivery(list(found.values()), names, lacks_rows), findings=tuple(found))


def with_recorded_files(check: Check, state: DayState) -> Check:
    """Keep the unreadable files of the last reading, for a day checked without its source."""
    recorded = _recorded_delivery(state)
    files = [f for f in recorded.findings if not is_unread_key(f.key)] if recorded else []
    if not recorded or not files:
        return check
    findings = (*files, *check.findings)
    if {finding.key for finding in findings} == {finding.key for finding in recorded.findings}:
        return recorded
    summary = f"{check.summary} {recorded.summary}" if check.findings else recorded.summary
    return replace(check, passed=False, summary=summary, findings=findings, release=CheckRelease())


def _recorded_delivery(state: DayState) -> Check | None:
    """Give the check that the last reading of the folder made, if it has findings."""
    for attempt in filter(None, (state.last, state.published)):
        for check in attempt.checks:
            if check.name == DELIVERY:
                return check if check.findings else None
    return None


def partial_if_unreadable(attempt: Attempt) -> Attempt:
    """Call it once releases have been applied."""
    for check in attempt.checks:
        if check.name == DELIVERY and check.findings and not check.passed and attempt.version:
            cause = "A file that could not be read may have rows of this day."
            if all(is_unread_key(finding.key) for finding in check.findings):
                cause = "A file that may have rows of this day was read only in part."
            return replace(attempt, state=State.PARTIAL, message=f"{cause} {check.summary}")
    return attempt


def days_to_recheck(
    lake: Lake, table: AnyTable, result: LoadResult, summaries: Mapping[date, DaySummary]
) -> set[date]:
    """Find the recorded days that have gained an unreadable file, or whose file is now gone."""
    present = {file.finding.key for file in result.unreadable}
    # One of the waiting files may be the fixed one, and its rows are still missing.
    troubled = () if result.files_are_waiting else summaries.items()
    waiting = {day for day, last in troubled if last.state in (State.PARTIAL, State.FAILED)}
    reached = {day for file in result.unreadable for day in file.days if day in summaries}
    if not waiting and not reached:
        return set()
    with lake.warehouse.reader() as session:
        states = lake.control.states(session, [table.id], waiting | reached, checks=True)
    found = set()
    for day, state in states.get(table.id, {}).items():
        check = _recorded_delivery(state)
        recorded = {finding.key for finding in check.findings} if check else set()
        expected = {file.finding.key for file in result.unreadable if day in file.days}
        is_new = state.last.state is not State.FAILED and not expected <= recorded
        if is_new or (day in waiting and waits_for_other_files(state.last, present)):
            found.add(day)
    return found


def days_with_other_parts(
    lake: Lake,
    table: AnyTable,
    parts: UnreadParts,
    loads: Mapping[date, Sequence[Load]],
    summaries: Mapping[date, DaySummary],
) -> set[date]:
    """Find the recorded days that have gained or lost an unread part of another day's file."""
    days = {
        day
        for day, last in summaries.items()
        if last.state is State.PARTIAL or (last.state.is_good and day in parts.other_days)
    }
    if not days:
        return set()
    with lake.warehouse.reader() as session:
        states = lake.control.states(session, [table.id], days, checks=True)
    found = set()
    for day, state in states.get(table.id, {}).items():
        check = _recorded_delivery(state)
        recorded = {f.key for f in check.findings if is_unread_key(f.key)} if check else set()
        if recorded != {finding.key for finding in parts.findings(day, loads.get(day, ()))}:
            found.add(day)
    return found


def waits_for_other_files(last: Attempt, present: Collection[str]) -> bool:
    """Tell whether a file that the attempt could not read has since been changed or taken away."""
    checks = (check for check in last.checks if check.name == DELIVERY and not check.passed)
    keys = (finding.key for check in checks for finding in check.findings)
    return any(key not in present and not is_unread_key(key) for key in keys)
