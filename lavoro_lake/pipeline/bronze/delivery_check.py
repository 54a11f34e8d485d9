"""Gives a bronze day its `delivery` check, which doubts it while a file is unreadable."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

from lavoro_lake.lake import Lake
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.bronze.load_result import LoadResult, UnreadableFile
from lavoro_lake.quality.days.checks import DELIVERY, check_delivery
from lavoro_lake.records.attempt import Attempt, Check, DayState, State
from lavoro_lake.records.ctl.states import DaySummary
from lavoro_lake.records.files.manifest import Load


def delivery_check(
    unreadable: Sequence[UnreadableFile], loads: Sequence[Load], lacks_rows: bool
) -> Check:
    names = [load.source for load in loads if load.delivery]
    check = check_delivery([file.error.message for file in unreadable], names, lacks_rows)
    return replace(check, findings=tuple(file.finding for file in unreadable))


def recorded_delivery(state: DayState) -> Check | None:
    """Give the check that the last reading of the folder made, if it found an unreadable file."""
    for attempt in filter(None, (state.last, state.published)):
        for check in attempt.checks:
            if check.name == DELIVERY:
                return check if check.findings else None
    return None


def partial_if_unreadable(attempt: Attempt) -> Attempt:
    """Call it once releases have been applied."""
    for check in attempt.checks:
        if check.name == DELIVERY and check.findings and not check.passed and attempt.version:
            message = f"A file that could not be read may have rows of this day. {check.summary}"
            return replace(attempt, state=State.PARTIAL, message=message)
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
        check = recorded_delivery(state)
        recorded = {finding.key for finding in check.findings} if check else set()
        expected = {file.finding.key for file in result.unreadable if day in file.days}
        is_new = state.last.state is not State.FAILED and not expected <= recorded
        if is_new or (day in waiting and waits_for_other_files(state.last, present)):
            found.add(day)
    return found


def waits_for_other_files(last: Attempt, present: Collection[str]) -> bool:
    """Tell whether a file that the attempt could not read has since been changed or taken away."""
    checks = (check for check in last.checks if check.name == DELIVERY and not check.passed)
    return any(finding.key not in present for check in checks for finding in check.findings)
