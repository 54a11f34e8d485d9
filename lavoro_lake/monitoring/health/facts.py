"""Everything that the page shows, read from the lake."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.lake.ingestion_switch import read_switch
from lavoro_lake.model.days import ONE_DAY, day_of, span, start_of
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.health.answer import Statuses, Summary, Unjudged, summary_of
from lavoro_lake.monitoring.health.cards import Card, cards_of
from lavoro_lake.monitoring.objectives.budgets import Spending
from lavoro_lake.monitoring.objectives.measure import Measured, measure, read_spending
from lavoro_lake.operations.retention.storage_share import Footprint, footprint
from lavoro_lake.quality.volume.types import VolumeStatus
from lavoro_lake.records.attempt import State, States
from lavoro_lake.records.ctl import alerts
from lavoro_lake.records.ctl.differences import Difference, open_differences
from lavoro_lake.records.ctl.table_rows import table_of
from lavoro_lake.status.causes import causes_of
from lavoro_lake.status.day_status import DayStatus
from lavoro_lake.status.lake_status import LakeStatus, read_status

Record = Mapping[str, Any]


@dataclass(frozen=True)
class CheckWarning:
    """A check that warned, and held nothing."""

    table: TableId
    check: str
    days: Sequence[date]
    summary: str


@dataclass(frozen=True)
class AlertHistory:
    opened: alerts.AlertEvent
    latest: alerts.AlertEvent
    undelivered: bool


@dataclass(frozen=True)
class Facts:
    now: datetime
    day: date  # The one that the page's answer is about.
    days: Sequence[date]  # Those shown.
    states: States
    statuses: Statuses
    summary: Summary
    causes: Sequence[Card]
    switched_off: int
    remarks: Sequence[CheckWarning]
    indicators: Mapping[TableId, Record]  # Of the last day shown.
    volume: Mapping[TableId, Sequence[Record]]
    unjudged: Unjudged
    differences: Sequence[Difference]
    rejections: Sequence[Record]
    drift: Sequence[Record]
    objectives: Sequence[Measured]
    spending: Sequence[Spending]
    footprint: Footprint
    alerts: Sequence[AlertHistory]


def gather(lake: Lake, now: datetime, length: int, day: date | None = None) -> Facts:
    """Read the lake as it is now. `day` is by default the latest that is due."""
    control, settings, catalog = lake.control, lake.settings, lake.catalog
    first_run_day = day_of(now, settings.timezone) - timedelta(length - 1)
    since = start_of(first_run_day, settings.timezone)
    with lake.warehouse.reader() as session:

        def read(template: str, needs: str, **values: Any) -> list[dict[str, Any]]:
            if not control.exists(session, needs):
                return []
            return session.rows(control.sql(template, **values))

        status = read_status(lake, session)
        states = {t: days for t, days in control.states(session).items() if t in catalog.tables}
        day = day or _latest_due(lake, states, now)
        days = _shown(states, day, length, settings.start_date)
        window = {"first": days[0], "last": days[-1]}
        latest = read(
            "monitoring/health/health_days",
            "indicadores",
            first=days[-1],
            last=day,
        )
        volume = read("monitoring/health/health_volume", "medicoes", **window)
        rejections = read("monitoring/health/health_rejections", "rejeicoes", **window)
        drift = read("monitoring/health/health_drift", "schema_audits", since=since)
        differences = open_differences(control, session, catalog.tables)
        measured = measure(lake, session, now)
        spending = read_spending(lake, session, first_run_day)
        log = alerts.read_log(control, session, since)
    statuses = {
        t: _statuses(status, t, settings.start_date, days, day) for t in catalog.tables.values()
    }
    series: dict[TableId, list[Record]] = {}
    for row in volume:
        series.setdefault(table_of(row), []).append(row)
    return Facts(
        now=now,
        day=day,
        days=days,
        states=states,
        statuses=statuses,
        summary=summary_of(statuses, day),
        causes=cards_of(causes_of(catalog, status, states, day), day),
        switched_off=len(read_switch(lake).off),
        remarks=_remarks(catalog, states, days),
        indicators={table_of(row): row for row in latest},
        volume={table: rows for table, rows in series.items() if table in catalog.tables},
        unjudged=_unjudged(catalog, states, series, days),
        differences=sorted(differences, key=lambda difference: difference.day, reverse=True),
        rejections=rejections,
        drift=[{**row, "from_the_start": _never_had(lake, row)} for row in drift],
        objectives=measured,
        spending=spending,
        footprint=footprint(lake),
        alerts=_alerts(log.entries),
    )


def _statuses(
    status: LakeStatus, table: AnyTable, first: date, shown: Sequence[date], last: date
) -> dict[date, DayStatus]:
    days = {*status.days(table.id).intersection([*shown, last]), *status.untrusted(table.id)}
    days.update(status.not_loaded(table, first, last))
    found = {day: status.of(table.id, day) for day in days if day <= last and table.is_active(day)}
    # A shown day that is neither recorded nor missing was built with the rest of its table.
    built = (day for day in shown if day not in found and table.is_active(day))
    return found | {day: DayStatus(table.id, day, State.PUBLISHED) for day in built}


def _unjudged(
    catalog: Catalog,
    states: States,
    volume: Mapping[TableId, Sequence[Record]],
    days: Sequence[date],
) -> Unjudged:
    found = {}
    for table in (table for table in catalog.tables.values() if table.id.layer is Layer.SILVER):
        rows, own = volume.get(table.id, ()), states.get(table.id, {})
        judged = {r["data_particao"] for r in rows if r["situacao"] != VolumeStatus.NO_REFERENCE}
        shown = (own[day].published for day in days if day in own and day not in judged)
        if loaded := [attempt.day for attempt in shown if attempt and attempt.extracted_at]:
            found[table] = loaded
    # The tables with dated rows first: they make the day's figures.
    return dict(sorted(found.items(), key=lambda pair: pair[0].is_snapshot))


def _never_had(lake: Lake, change: Record) -> bool:
    """Tell whether the source has lacked this optional column or table since its first load."""
    table = TableId(Layer.BRONZE, change["projeto"], change["table_name"])
    wanted = (change["issue_type"], change["severity"], change["column_name"])
    drift = (found for load in lake.bronze.loads(table) for found in load.drift)
    same = [found for found in drift if (found.issue, found.severity, found.column) == wanted]
    return bool(same) and all(found.from_the_start for found in same)


def _latest_due(lake: Lake, states: States, now: datetime) -> date:
    """Before the load time, yesterday is not yet owed, unless somebody has loaded it already."""
    settings = lake.settings
    today = day_of(now, settings.timezone)
    yesterday, midnight = today - ONE_DAY, start_of(today, settings.timezone)
    attempts = (days[yesterday].last for days in states.values() if yesterday in days)
    begun = any(attempt.started_at and attempt.started_at >= midnight for attempt in attempts)
    due = yesterday if begun or now >= settings.due_at(yesterday) else yesterday - ONE_DAY
    return max(due, settings.start_date)


def _shown(states: States, day: date, length: int, start: date) -> list[date]:
    """A lake that stopped long ago shows its last days, which say more than an empty map."""
    last = max((d for days in states.values() for d in days if start <= d <= day), default=day)
    last = last if (day - last).days >= length else day
    return span(max(start, last - timedelta(length - 1)), last)


def _remarks(catalog: Catalog, states: States, days: Sequence[date]) -> list[CheckWarning]:
    found: dict[tuple[TableId, str], dict[date, str]] = {}
    for table, known in states.items():
        # A closed month that has changed matters, however long ago it was.
        frozen = catalog.tables[table].declaration.keeps_closed_months
        for day in sorted(known.keys() if frozen else known.keys() & days):
            for check in known[day].last.checks:
                if not (check.passed or check.blocking or check.findings):
                    found.setdefault((table, check.name), {})[day] = check.summary
    remarks = [CheckWarning(*key, list(said), said[max(said)]) for key, said in found.items()]
    return sorted(remarks, key=lambda remark: (-remark.days[-1].toordinal(), remark.table))


def _alerts(entries: Sequence[alerts.AlertEvent]) -> list[AlertHistory]:
    """List the open ones first, then the latest."""
    by_alert: dict[str, list[alerts.AlertEvent]] = {}
    for entry in entries:
        by_alert.setdefault(entry.alert_id, []).append(entry)
    found = []
    for log in by_alert.values():
        own = [entry for entry in log if entry.message is None]
        by_channel = {name: e.event for e in log if e.message is not None for name in e.channels}
        found.append(AlertHistory(own[0], own[-1], alerts.Event.UNDELIVERED in by_channel.values()))
    return sorted(found, key=lambda a: (not a.latest.event.closes, a.opened.at), reverse=True)
