"""Notices the files in a drop folder that are new or changed, once they have stopped changing."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import ONE_DAY, now, span
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.sources import SourceFiles
from lavoro_lake.model.table import Table
from lavoro_lake.operations.reconcile.source_check import Outcome, SourceCheck
from lavoro_lake.operations.reconcile.sources import record
from lavoro_lake.pipeline.bronze.delivery_check import waits_for_other_files
from lavoro_lake.pipeline.bronze.file_days import snapshot_day
from lavoro_lake.pipeline.bronze.file_loads import file_key, is_known, is_untouched
from lavoro_lake.records.attempt import State
from lavoro_lake.records.files.manifest import latest_deliveries
from lavoro_lake.sources.files.drop_folder import DroppedFile
from lavoro_lake.status.planner_reads import read_planner


class Sighting(NamedTuple):
    size: int
    modified: str
    since: float  # When it was first seen as it is, by this machine's clock.
    handled: bool = False


def unreceived(
    lake: Lake, table: Table[SourceFiles], files: Sequence[DroppedFile]
) -> list[DroppedFile]:
    known = latest_deliveries(lake.bronze.loads(table.id))
    return [
        file
        for file in files
        if file.name not in known or not is_untouched(lake, table, file, known[file.name])
    ]


def days_freed(lake: Lake, table: Table[SourceFiles], files: Sequence[DroppedFile]) -> set[date]:
    """Find the days stopped by an unreadable file that is no longer among the folder's files."""
    waiting = (State.FAILED, State.PARTIAL)
    planner, present = read_planner(lake, [table], days_in=waiting), set(map(file_key, files))
    states = (planner.state(table, day) for each in waiting for day in planner.days_in(table, each))
    return {s.last.day for s in states if s and waits_for_other_files(s.last, present)}


def sight(
    files: Sequence[DroppedFile], before: Mapping[str, Sighting], at: datetime, settle: float
) -> tuple[dict[str, Sighting], list[DroppedFile]]:
    """Give what to remember, and the files to act on now.

    A file's own date proves nothing, since a copy may keep the original's. And a load reads the
    whole folder, so one file that is still growing makes the others wait.
    """
    seen = {}
    for file in files:
        earlier = before.get(file.name)
        is_same = earlier and (earlier.size, earlier.modified) == (file.size, file.modified)
        fresh = Sighting(file.size, file.modified, at.timestamp())
        seen[file.name] = earlier if earlier and is_same else fresh
    if any(each.since > at.timestamp() - settle for each in seen.values()):
        return seen, []
    return seen, [file for file in files if not seen[file.name].handled]


def days_started_by(
    lake: Lake, table: Table[SourceFiles], files: Sequence[DroppedFile]
) -> tuple[set[date], set[date]]:
    """Give the days that these files change, and those on which to report one that is unreadable.

    What they change in days that were already published goes on record.
    """
    today = lake.today()
    days = [day for day in span(lake.settings.start_date, today) if table.is_active(day)]
    if not days:
        return set(), set()
    if table.is_snapshot:
        changed = (f for f in files if not _is_resent(lake, table, f))
        return {snapshot_day(file.name, today) for file in changed}.intersection(days), set()
    outcome = Outcome(table, days, now())
    with lake.warehouse.reader() as session:
        states = lake.control.states(session, [table.id])
    check = SourceCheck(lake, outcome, states.get(table.id, {}))
    check.against_files(check.arrivals({file.name for file in files}))
    if late := [found for found in outcome.differences if found.extracted_at]:
        record(lake, [Outcome(table, sorted(outcome.reload) or days, outcome.checked_at, late)])
    broken: set[date] = set()
    for file in outcome.unreadable:
        meant = set(file.days).intersection(days)
        broken |= meant or {max(days[0], min(days[-1], today - ONE_DAY))}
    return set(outcome.reload), broken


def _is_resent(lake: Lake, table: Table[SourceFiles], file: DroppedFile) -> bool:
    earlier = latest_deliveries(lake.bronze.loads(table.id)).get(file.name)
    try:
        with file.opened() as (_, digest):
            return is_known(lake, table, earlier, digest)
    except LakeError:
        return False  # Its load will say why.
