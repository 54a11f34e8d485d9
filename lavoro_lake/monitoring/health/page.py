"""Lays the facts out as HTML, and writes the file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from lavoro_lake.lake import Lake
from lavoro_lake.model import portuguese as pt
from lavoro_lake.model.days import day_of, now, span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.folder_cache import write_whole
from lavoro_lake.model.naming import TableId
from lavoro_lake.monitoring.health import charts, overview
from lavoro_lake.monitoring.health.facts import Facts, Record, gather
from lavoro_lake.monitoring.health.status_icons import ICONS, NOT_JUDGED
from lavoro_lake.monitoring.objectives.wording import title_of, wording_of
from lavoro_lake.pipeline.upgrade import upgrade_warehouse
from lavoro_lake.quality.privacy import scrub

DEFAULT_DAYS = 30
_FEWEST_CHARTS, _MOST_CHARTS = 6, 12
_REASONS_CHARTED = 8
_FLAGS = {"QUEDA", "ALTA"}


@dataclass(frozen=True)
class VolumeChart:
    table: TableId
    rows: Sequence[Record]
    anomalies: Sequence[Record]
    in_branches: Sequence[date]  # Normal as a whole, but not in every branch.
    chart: Markup | None = None
    amount_chart: Markup | None = None


@dataclass(frozen=True)
class Bill:
    project: str
    publications: int
    seconds: Decimal
    bytes: int
    money: Decimal | None


def write_page(
    lake: Lake, file: Path, length: int = DEFAULT_DAYS, day: date | None = None
) -> Facts:
    """Write the page whole or not at all: somebody may be serving the last one."""
    if file.is_dir():
        raise UsageError(f"{file} is a folder. Name a file, such as {file / 'saude.html'}.")
    upgrade_warehouse(lake)
    facts = gather(lake, now(), length, day)
    write_whole(file, render(lake, facts, length).encode())
    return facts


def render(lake: Lake, facts: Facts, length: int) -> str:
    entries = overview.entries_of(facts.statuses, facts.states, facts.days[-1])
    reasons: Counter[str] = Counter()
    for row in facts.rejections:
        reasons[scrub(row["motivo"])] += row["total"]
    priced = any(spent.money is not None for spent in facts.spending)
    cost_unit, daily = _daily_cost(facts, lake.settings.telemetry.currency if priced else None)
    today = day_of(facts.now, lake.settings.timezone)
    run_days = span(today - timedelta(length - 1), today)
    return (
        _environment(lake.settings.timezone)
        .get_template("page.html")
        .render(
            facts=facts,
            home=lake.home,
            tables=lake.catalog.tables,
            length=length,
            legend=[*ICONS.values(), NOT_JUDGED],
            groups=overview.groups_of(facts.statuses, facts.unjudged, facts.days),
            unjudged=[table for table, days in facts.unjudged.items() if facts.day in days],
            entries=entries,
            journeys=overview.journeys_of(entries),
            volume=_volume(facts),
            reasons=reasons,
            reasons_chart=reasons and charts.ranked_bars(reasons.most_common(_REASONS_CHARTED)),
            priced=priced,
            cost_unit=cost_unit,
            control=lake.control.relation("rejeitados").dataset,
            bills=_bills(facts, priced),
            cost_chart=daily and charts.daily_bars(daily, run_days),
            title_of=title_of,
            wording_of=partial(wording_of, settings=lake.settings),
        )
    )


def _volume(facts: Facts) -> list[VolumeChart]:
    """Chart the tables with anomalies, latest first, then the liveliest. The rest are listed."""
    found = []
    for table, statuses in facts.statuses.items():
        if rows := facts.volume.get(table.id):
            anomalies = [row for row in rows if {row["situacao"], row["valor_situacao"]} & _FLAGS]
            flagged = {row["data_particao"] for row in anomalies}
            shown = (statuses[day] for day in facts.days if day in statuses)
            unusual = [each.day for each in shown if DoubtCode.UNUSUAL_VOLUME in each.codes]
            found.append(
                VolumeChart(table.id, rows, anomalies, [d for d in unusual if d not in flagged])
            )

    def interest(series: VolumeChart) -> tuple[date, bool, bool, int]:
        unexplained = [row["data_particao"] for row in series.anomalies if not row["aceito_flag"]]
        counts = [row["linhas"] for row in series.rows]
        latest = max([*unexplained, *series.in_branches], default=date.min)
        return latest, bool(series.anomalies), len(counts) > 1, max(counts) - min(counts)

    found.sort(key=interest, reverse=True)
    troubled = sum(bool(series.anomalies or series.in_branches) for series in found)
    lines = sum(len(series.rows) > 1 for series in found)  # One day alone draws no line.
    charted = min(_MOST_CHARTS, max(min(_FEWEST_CHARTS, lines), troubled))
    return [_with_charts(series, facts.days) for series in found[:charted]] + found[charted:]


def _with_charts(series: VolumeChart, days: Sequence[date]) -> VolumeChart:
    series = replace(series, chart=charts.volume_chart(series.rows, days, series.in_branches))
    if not any(row["valor"] for row in series.rows):
        return series
    return replace(series, amount_chart=charts.volume_chart(series.rows, days, of_amount=True))


def _daily_cost(facts: Facts, currency: str | None) -> tuple[str, dict[date, float]]:
    """Give the unit, and each day's total: money where there is a price, and otherwise time."""
    daily: dict[date, float] = {}
    for spent in facts.spending:
        amount = (spent.money or 0) if currency else spent.seconds
        daily[spent.day] = daily.get(spent.day, 0) + float(amount)
    if currency or max(daily.values(), default=0) < 120:
        return currency or "Segundos", daily
    return "Minutos", {day: seconds / 60 for day, seconds in daily.items()}


def _bills(facts: Facts, priced: bool) -> list[Bill]:
    bills = []
    for project in sorted({spent.project for spent in facts.spending}):
        own = [spent for spent in facts.spending if spent.project == project]
        bills.append(
            Bill(
                project,
                sum(spent.publications for spent in own),
                sum((spent.seconds for spent in own), Decimal(0)),
                sum(spent.bytes for spent in own),
                sum((spent.money for spent in own if spent.money), Decimal(0)) if priced else None,
            )
        )
    return bills


def _environment(timezone: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_scrub_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": lambda value, *how: "—" if value is None else pt.number(value, *how),
        "money": lambda value: "—" if value is None else pt.money(value),
        "percent": lambda value, sign="": "—" if value is None else f"{pt.number(value, 1, sign)}%",
        "scrub": scrub,
        "counted": pt.count,
        "day": pt.day,
        "days": pt.days,
        "instant": partial(pt.instant, timezone=timezone),
        "listing": pt.listing,
        "size": _size,
        "duration": _duration,
    }
    return environment


def _scrub_text(value: Any) -> Any:
    """Every text passes here on its way to being escaped, wherever it came from."""
    return scrub(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _size(count: int) -> str:
    units = {"TB": 10**12, "GB": 10**9, "MB": 10**6}
    unit, size = next(((u, s) for u, s in units.items() if count >= s), ("kB", 10**3))
    return f"{pt.number(count / size, 1)} {unit}"


def _duration(seconds: float | Decimal) -> str:
    unit, size = ("h", 3600) if seconds >= 3600 else ("min", 60) if seconds >= 60 else ("s", 1)
    return f"{pt.number(seconds / size, 1 if seconds >= 1 else 2)} {unit}"
