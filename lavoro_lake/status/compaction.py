"""Writes the checkpoint, and tells whether one that was written still fits the lake."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from itertools import groupby

from lavoro_lake.lake import Lake
from lavoro_lake.model.day_ranges import DayRanges
from lavoro_lake.model.days import now
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.ctl.checkpoint import DayGroup, TableCheckpoint, write_checkpoint
from lavoro_lake.records.ctl.shapes import shape_of
from lavoro_lake.records.files.closes import month_of
from lavoro_lake.status.planner import Planner
from lavoro_lake.warehouse.interface import ConflictError

log = logging.getLogger(__name__)

LONGEST_TAIL = 31  # A run that leaves more days than this outside the checkpoint writes a new one.
# Add one whenever the planner comes to a different answer from the same records and settings.
_RULES_VERSION = 3
# The session is opened for this made-up table, whose lock lets one writer commit at a time.
_WRITER = TableId(Layer.GOLD, "ctl", "consolidacao")


def compact(lake: Lake) -> None:
    """Write a new checkpoint from all the records, so that no error in the last one carries on."""
    at = now()
    if not (states := lake.states()):
        return
    planner = Planner(lake.settings, states, at)
    tables = lake.catalog.tables.values()
    checkpoint = {table.id: _sum_up(lake.settings, planner, table, at) for table in tables}
    # A conflict means that another writer has just written one, which serves as well.
    with suppress(ConflictError), lake.warehouse.writer(_WRITER) as session:
        write_checkpoint(lake.control, session, checkpoint)


def try_to_compact(lake: Lake) -> None:
    """Compact, and never fail the caller: without a new checkpoint, planning is only slower."""
    try:
        compact(lake)
    except (LakeError, OSError) as error:
        log.warning("The checkpoint was not written. `lavoro retain` tries again. %s", error)


def signature_of(settings: Settings, table: AnyTable) -> str:
    """Hash everything besides the records and the clock that the planner's answers depend on."""

    def traits(each: AnyTable) -> tuple[object, ...]:
        company = each.company
        terms = company and (company.name, company.required, company.first_day, company.last_day)
        ahead = ["ahead"] if each.days_ahead else []
        return str(each.id), terms, each.is_snapshot, each.shows_only_the_present, *ahead

    return digest_of(
        (
            _RULES_VERSION,
            (settings.start_date, settings.timezone, str(settings.publish_by)),
            traits(table),
            None if table.id.layer is Layer.BRONZE else shape_of(table).digest,
            table.logic and table.logic.fingerprint,
            [(traits(r.table), r.name, r.table in table.driving) for r in table.inputs],
        )
    )


def digests_by_month(
    days: Iterable[date], loads: Mapping[date, Mapping[str, str]]
) -> dict[str, str]:
    """Hash the loads that some bronze days show, month by month. The days come in order."""
    return {
        month: digest_of([sorted(loads.get(day, {}).items()) for day in its_days])
        for month, its_days in groupby(days, month_of)
    }


def _sum_up(settings: Settings, planner: Planner, table: AnyTable, at: datetime) -> TableCheckpoint:
    days = planner.days_of(table)
    stale = DayRanges.of(planner.stale_days(table))
    groups = {each: stale if each is DayGroup.STALE else days.group(each) for each in DayGroup}
    # Of several days with the same sequence, max gives the first.
    day = max(days.summaries, key=lambda day: days.summaries[day].sequence, default=None)
    last = days.states[day].last if day else None
    published = groups[DayGroup.PUBLISHED] if table.id.layer is Layer.BRONZE else DayRanges()
    loads = {day: days.summaries[day].inputs for day in published}
    return TableCheckpoint(
        signature=signature_of(settings, table),
        written_at=at,
        sequence=last.sequence if last else 0,
        execution_id=last.execution_id if last else None,
        sequence_day=day,
        days=groups,
        loads_by_month=digests_by_month(published, loads),
        tail=DayRanges(),
        commits=last.sequence if last else 0,
    )
