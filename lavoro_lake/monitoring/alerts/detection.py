"""Reads as little of the records as it takes to know what is wrong now."""

from collections.abc import Callable, Sequence
from datetime import datetime

from lavoro_lake.catalog.dashboards import dashboards_downstream
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import day_of, span
from lavoro_lake.model.incident import Incident
from lavoro_lake.model.kinds import Frozen
from lavoro_lake.monitoring.alerts import portuguese as pt
from lavoro_lake.monitoring.alerts.differences import difference_incidents
from lavoro_lake.monitoring.alerts.incidents import first_recent_day, open_incidents
from lavoro_lake.monitoring.alerts.messages import discreet
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.switch import read_switch
from lavoro_lake.records import differences
from lavoro_lake.records.attempt import States
from lavoro_lake.records.table_rows import table_of

# Each finds the incidents of records other than the days' own.
FINDERS: list[Callable[[Lake, datetime], Sequence[Incident]]] = [difference_incidents]


def survey(lake: Lake, now: datetime) -> list[Incident]:
    states = watched_states(lake, now)
    found = open_incidents(lake.catalog, states, now, read_switch(lake).off)
    found += [incident for finder in FINDERS for incident in finder(lake, now)]
    return [discreet(_with_dashboards(lake.catalog, incident)) for incident in found]


def _with_dashboards(catalog: Catalog, incident: Incident) -> Incident:
    if not catalog.home.settings.dashboards:
        return incident
    # The others add no dashboard, since they read these.
    tables = [catalog.tables[name] for name in incident.tables]
    roots = [t for t in tables if not any(read.table.id in incident.tables for read in t.inputs)]
    names = sorted({board.name for t in roots for board in dashboards_downstream(catalog, t)})
    line = [f"Painéis afetados: {pt.listing(names)}."] if names else []
    return incident.model_copy(update={"details": (*line, *incident.details)})


def watched_states(lake: Lake, now: datetime) -> States:
    """Read the recent days and, of the older ones, those in trouble and each table's newest."""
    control, tables = lake.control, lake.catalog.tables.values()
    first_day = first_recent_day(lake.settings, now)
    with lake.warehouse.reader() as session:
        if not control.exists(session):
            return {}
        query = control.sql(
            "alerts_old_days",
            before=first_day,
            frozen=[table.id for table in tables if isinstance(table.declaration, Frozen)],
            snapshots=[table.id for table in tables if table.is_snapshot],
        )
        old = session.rows(query)
        recent_days = span(first_day, day_of(now, lake.settings.timezone))
        recent = control.states(session, days=recent_days)
        older = control.states(
            session,
            set(map(table_of, old)),
            {row["data_particao"] for row in old},
        )
    return {t.id: {**older.get(t.id, {}), **recent.get(t.id, {})} for t in tables}


def mark_of(lake: Lake) -> tuple[int, ...]:
    """Give figures that cost next to nothing, and change whenever the records do."""
    with lake.warehouse.reader() as session:
        return lake.control.count(session), differences.count(lake.control, session)
