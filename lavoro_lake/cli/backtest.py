"""`lavoro backtest`: shows the alerts that a series, or a table, would have raised."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, FormatOption, write_rows
from lavoro_lake.model.errors import UsageError

if TYPE_CHECKING:
    from lavoro_lake.operations.backtest.command import ReplayedDay
    from lavoro_lake.quality.volume import VolumeVerdict

_HEADER: tuple[str, ...] = ("data", "linhas", "referencia", "desvio_percentual", "situacao")


def backtest(
    series: Annotated[
        str,
        typer.Argument(
            metavar="SERIES.csv|TABLE", help="One line a day, as data,linhas; or a table's name."
        ),
    ],
    country: Annotated[
        str | None,
        typer.Option(
            help="Whose holidays apply, as in US or BR-PR. By default, the company's or BR."
        ),
    ] = None,
    format: FormatOption = Format.TABLE,
    limit: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT", help="For drops and spikes. By default, the table's or 15."
        ),
    ] = None,
) -> None:
    """Replay the checks on a table's history, or the volume rule on a series, and count alerts."""
    from lavoro_lake.model.calendar import Calendar
    from lavoro_lake.model.text_table import text_table
    from lavoro_lake.model.volume import VolumeLimits
    from lavoro_lake.quality.volume import VolumeRule, replay_without_releases
    from lavoro_lake.quality.volume.series_file import read_series

    if limit is not None and not 1 <= limit < 100:
        raise UsageError(f"--limit is {limit:g}. Give a percentage from 1 to 99, such as 15.")

    def as_asked(rule: VolumeRule) -> VolumeRule:
        if limit is not None:
            rule = replace(rule, limits=VolumeLimits(drop_percent=limit, spike_percent=limit))
        if country is not None:
            rule = replace(rule, calendar=Calendar(country, rule.calendar.declared))
        return rule

    if _is_file(series):
        verdicts = replay_without_releases(read_series(Path(series)), as_asked(VolumeRule()))
        header, rows = _HEADER, [_cells(verdict) for verdict in verdicts]
        summary = _summary(verdicts, sum(verdict.flagged for verdict in verdicts))
    else:
        from lavoro_lake.operations.backtest.command import replay_table, silver_table, volume_rule

        table = silver_table(lake := open_lake(), series)
        days = replay_table(lake, table, as_asked(volume_rule(lake, table)))
        header, rows = (*_HEADER, "ressalvas", "achados"), list(map(_cells_with_findings, days))
        codes = Counter(code for day in days for code in _codes(day))
        summary = _summary([day.rows for day in days], sum(bool(day.failed) for day in days))
        summary += "".join(f" {code} {count}." for code, count in codes.items())
    if format is Format.TABLE:
        print(text_table(header, rows, [name in _HEADER[1:4] for name in header]), end="\n\n")
    else:
        write_rows(header, ([cell or None for cell in row] for row in rows), format)
    print(summary, file=sys.stdout if format is Format.TABLE else sys.stderr)


def _is_file(name: str) -> bool:
    path = Path(name)
    return path.exists() or path.is_absolute() or path.suffix.lower() in (".csv", ".txt", ".xlsx")


def _cells(verdict: "VolumeVerdict") -> tuple[str, ...]:
    return (
        verdict.day.isoformat(),
        f"{verdict.observed:.15g}",
        "" if verdict.reference is None else f"{verdict.reference:.2f}",
        "" if verdict.deviation is None else f"{verdict.deviation:z.2f}",
        verdict.status.value,
    )


def _codes(day: "ReplayedDay") -> list[str]:
    return sorted({finding.code.value for check in day.failed for finding in check.findings})


def _cells_with_findings(day: "ReplayedDay") -> tuple[str, ...]:
    from lavoro_lake.quality.privacy import scrub

    return *_cells(day.rows), ",".join(_codes(day)), scrub(" ".join(c.summary for c in day.failed))


def _summary(verdicts: Sequence["VolumeVerdict"], alerts: int) -> str:
    from lavoro_lake.quality.volume import VolumeStatus

    counts = Counter(verdict.status for verdict in verdicts)
    return (
        f"Alerts: {alerts} of {len(verdicts)} days ({alerts / len(verdicts):.1%}). "
        + ", ".join(f"{status} {counts[status]}" for status in VolumeStatus)
        + "."
    )
