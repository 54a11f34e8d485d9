"""Detects the open incidents, reading as few records as possible."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from lavoro_lake.catalog.dashboards import dashboards_downstream
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.days import day_of, span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.incident import Incident
from lavoro_lake.monitoring.alerts.differences import defer_difference_incidents
from lavoro_lake.monitoring.alerts.incidents import first_recent_day, open_incidents
from lavoro_lake.monitoring.alerts.messages import redact_incident
from lavoro_lake.monitoring.alerts.tie_outs import tie_out_incidents
from lavoro_lake.records.attempt import States
from lavoro_lake.records.ctl import differences, tie_outs
from lavoro_lake.records.ctl.table_rows import table_of
from lavoro_lake.status.lake_status import LakeStatus, read_status
from lavoro_lake.warehouse.interface import Session


def detect_incidents(lake: Lake, now: datetime, status: LakeStatus | None = None) -> list[Incident]:
    """Find the open incidents. Pass the `status` if it has just been read."""
    with lake.warehouse.reader() as session:
        return read_incidents(lake, session, now, status)


def read_incidents(
    lake: Lake, session: Session, now: datetime, status: LakeStatus | None = None
) -> list[Incident]:
    """On BigQuery it takes three statements. The first also runs what the caller has deferred."""
    control, catalog = lake.control, lake.catalog
    old = _old_days(lake, session, now)
    if status is None:
        # The missed load may be of the day before the first recent one.
        since = first_recent_day(lake.settings, now) - timedelta(2)
        # No alert tells of a change of logic, which may doubt every day of the lake.
        status = read_status(lake, session, trusted_since=since, ignoring=[DoubtCode.OTHER_LOGIC])
    states = _defer_states(lake, session, now, old)
    of_differences = defer_difference_incidents(lake, session, status, now)
    witnessed = tie_outs.defer_witness_differences(control, session, open_only=True)
    found = open_incidents(catalog, status, states(), now, read_switch(lake).off)
    found += [*of_differences(), *tie_out_incidents(catalog, witnessed())]
    return [redact_incident(_with_dashboards(catalog, incident)) for incident in found]


def _with_dashboards(catalog: Catalog, incident: Incident) -> Incident:
    if not catalog.home.settings.dashboards:
        return incident
    # The root tables are enough: the other tables are downstream of them.
    tables = [catalog.tables[name] for name in incident.tables]
    roots = [t for t in tables if not any(read.table.id in incident.tables for read in t.inputs)]
    names = sorted({board.name for t in roots for board in dashboards_downstream(catalog, t)})
    line = [f"Painéis afetados: {pt.listing(names)}."] if names else []
    return incident.model_copy(update={"details": (*line, *incident.details)})


def watched_states(lake: Lake, now: datetime) -> States:
    """Read the recent days, the older days that have a problem, and each table's newest day."""
    with lake.warehouse.reader() as session:
        return _defer_states(lake, session, now, _old_days(lake, session, now))()


def _old_days(lake: Lake, session: Session, now: datetime) -> Sequence[Mapping[str, Any]]:
    control, tables = lake.control, lake.catalog.tables.values()
    if not control.exists(session):
        return []
    query = control.sql(
        "monitoring/alerts/alerts_old_days",
        before=first_recent_day(lake.settings, now),
        today=day_of(now, lake.settings.timezone),
        frozen=[table.id for table in tables if table.declaration.keeps_closed_months],
        snapshots=[table.id for table in tables if table.is_snapshot],
    )
    old = session.defer(query)
    control.is_current(session)  # Reading the status asks this too, and here it shares a statement.
    return old.rows


def _defer_states(
    lake: Lake, session: Session, now: datetime, old: Sequence[Mapping[str, Any]]
) -> Callable[[], States]:
    days = span(first_recent_day(lake.settings, now), day_of(now, lake.settings.timezone))
    recent = lake.control.defer_states(session, days=days)
    tables = sorted(set(map(table_of, old)))
    older = lake.control.defer_states(session, tables, {row["data_particao"] for row in old})

    def merged() -> States:
        first, second = older(), recent()
        return {t: {**first.get(t, {}), **second.get(t, {})} for t in lake.catalog.tables}

    return merged


def records_version(lake: Lake) -> tuple[object, ...]:
    """Return what changes whenever the records do. On BigQuery it starts no job."""
    control = lake.control
    with lake.warehouse.reader() as session:
        names = ("execucao", "comparacoes", tie_outs.MONTHS, tie_outs.LOG)
        return control.version(session, *names) or (
            control.count(session),
            differences.count(control, session),
            tie_outs.last_sequence(control, session),
        )
