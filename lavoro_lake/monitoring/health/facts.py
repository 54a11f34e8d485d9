"""Everything that the page shows, read from the lake."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import ONE_DAY, day_of, span, start_of
from lavoro_lake.model.kinds import Frozen
from lavoro_lake.model.naming import TableId
from lavoro_lake.monitoring import objectives
from lavoro_lake.monitoring.budgets import Spending, scheduled_at
from lavoro_lake.monitoring.footprint import Footprint, footprint
from lavoro_lake.monitoring.health.causes import Cause, causes_of
from lavoro_lake.monitoring.health.marks import Marks, marks_of
from lavoro_lake.monitoring.health.verdict import Verdict, verdict_of
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.switch import read_switch
from lavoro_lake.quality.volume.check import VOLUME
from lavoro_lake.records import alerts
from lavoro_lake.records.attempt import States
from lavoro_lake.records.differences import Difference, open_differences
from lavoro_lake.records.table_rows import table_of

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Remark:
    """A check that warned, and held nothing."""

    table: TableId
    check: str
    days: Sequence[date]
    summary: str


@dataclass(frozen=True)
class Alert:
    opened: alerts.Entry
    latest: alerts.Entry
    undelivered: bool


@dataclass(frozen=True)
class Facts:
    now: datetime
    day: date  # The one that the verdict is about.
    days: Sequence[date]  # Those shown.
    planner: Planner
    marks: Marks
    verdict: Verdict
    causes: Sequence[Cause]
    switched_off: int
    remarks: Sequence[Remark]
    indicators: Mapping[TableId, Record]  # Of the last day shown.
    volume: Mapping[TableId, Sequence[Record]]
    differences: Sequence[Difference]
    rejections: Sequence[Record]
    drift: Sequence[Record]
    objectives: Sequence[objectives.Measured]
    spending: Sequence[Spending]
    footprint: Footprint
    alerts: Sequence[Alert]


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

        states = {t: days for t, days in control.states(session).items() if t in catalog.tables}
        day = day or _latest_due(lake, states, now)
        days = _shown(states, day, length, settings.start_date)
        window = {"first": days[0], "last": days[-1]}
        latest = read("health_days", "indicadores", view="indicadores", first=days[-1], last=day)
        volume = read("health_days", "volume", view="volume", **window)
        rejections = read("health_rejections", "rejeicoes", **window)
        drift = read("health_drift", "execucao_diaria", since=since)
        differences = open_differences(control, session, catalog.tables)
        measured = objectives.measure(lake, session, now)
        spending = objectives.spending(lake, session, first_run_day)
        log = alerts.read_log(control, session, since)
    planner = Planner(settings, states)
    differing = {(difference.table, difference.day) for difference in differences}
    marks = marks_of(catalog.tables.values(), states, planner, day, differing)
    series: dict[TableId, list[Record]] = {}
    for row in volume:
        series.setdefault(table_of(row), []).append(row)
    return Facts(
        now=now,
        day=day,
        days=days,
        planner=planner,
        marks=marks,
        verdict=verdict_of(marks, day),
        causes=causes_of(catalog, marks, planner, day),
        switched_off=len(read_switch(lake).off),
        remarks=_remarks(catalog, states, days),
        indicators={table_of(row): row for row in latest},
        volume={table: rows for table, rows in series.items() if table in catalog.tables},
        differences=sorted(differences, key=lambda difference: difference.day, reverse=True),
        rejections=rejections,
        drift=drift,
        objectives=measured,
        spending=spending,
        footprint=footprint(lake),
        alerts=_alerts(log.entries),
    )


def _latest_due(lake: Lake, states: States, now: datetime) -> date:
    """Before the load time, yesterday is not yet owed, unless somebody has loaded it already."""
    settings = lake.settings
    today = day_of(now, settings.timezone)
    yesterday, midnight = today - ONE_DAY, start_of(today, settings.timezone)
    attempts = (days[yesterday].last for days in states.values() if yesterday in days)
    begun = any(attempt.started_at and attempt.started_at >= midnight for attempt in attempts)
    due = yesterday if begun or now >= scheduled_at(yesterday, settings) else yesterday - ONE_DAY
    return max(due, settings.start_date)


def _shown(states: States, day: date, length: int, start: date) -> list[date]:
    """A lake that stopped long ago shows its last days, which say more than an empty map."""
    last = max((d for days in states.values() for d in days if start <= d <= day), default=day)
    last = last if (day - last).days >= length else day
    return span(max(start, last - timedelta(length - 1)), last)


def _remarks(catalog: Catalog, states: States, days: Sequence[date]) -> list[Remark]:
    found: dict[tuple[TableId, str], dict[date, str]] = {}
    for table, known in states.items():
        # A closed month that has changed matters, however long ago it was.
        frozen = isinstance(catalog.tables[table].declaration, Frozen)
        for day in sorted(known.keys() if frozen else known.keys() & days):
            for check in known[day].last.checks:
                if not check.passed and not check.blocking and check.name != VOLUME:
                    found.setdefault((table, check.name), {})[day] = check.summary
    remarks = [Remark(*key, list(said), said[max(said)]) for key, said in found.items()]
    return sorted(remarks, key=lambda remark: (-remark.days[-1].toordinal(), remark.table))


def _alerts(entries: Sequence[alerts.Entry]) -> list[Alert]:
    """List the open ones first, then the latest."""
    by_alert: dict[str, list[alerts.Entry]] = {}
    for entry in entries:
        by_alert.setdefault(entry.alert_id, []).append(entry)
    found = []
    for log in by_alert.values():
        own = [entry for entry in log if entry.message is None]
        by_channel = {name: e.event for e in log if e.message is not None for name in e.channels}
        found.append(Alert(own[0], own[-1], alerts.Event.UNDELIVERED in by_channel.values()))
    return sorted(found, key=lambda a: (not a.latest.event.closes, a.opened.at), reverse=True)
