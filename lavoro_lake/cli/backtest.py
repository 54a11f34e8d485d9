"""`lavoro backtest`: the alerts that the volume rule would have raised on a series."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.model.errors import UsageError

if TYPE_CHECKING:
    from lavoro_lake.quality.volume import Verdict

_HEADER = ("data", "linhas", "referencia", "desvio_percentual", "situacao")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"


def backtest(
    series: Annotated[
        str,
        typer.Argument(
            metavar="SERIES.csv|TABLE", help="One line a day, as data,linhas; or a table's name."
        ),
    ],
    country: Annotated[
        str | None,
        typer.Option(help="Whose holidays to expect, as in US or BR-PR. BR, or the company's."),
    ] = None,
    format: Annotated[Format, typer.Option(help="How to print the days.")] = Format.TABLE,
    limit: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="For drops and spikes. 15, or the table's own."),
    ] = None,
) -> None:
    """Replay the volume rule on a daily series, and count the alerts that it would raise."""
    from lavoro_lake.model.calendar import Calendar
    from lavoro_lake.model.volume import VolumeLimits
    from lavoro_lake.quality.series_file import read_series
    from lavoro_lake.quality.volume import Rule, replay_unattended

    if limit is not None and not 1 <= limit < 100:
        raise UsageError(f"--limit is {limit:g}. Give a percentage from 1 to 99, such as 15.")
    if _is_file(series):
        readings, rule = read_series(Path(series)), Rule()
    else:
        from lavoro_lake.pipeline.measured_series import measured_series

        readings, rule = measured_series(open_lake(), series)
    if limit is not None:
        rule = replace(rule, limits=VolumeLimits(drop_percent=limit, spike_percent=limit))
    if country is not None:
        rule = replace(rule, calendar=Calendar(country, rule.calendar.declared))
    verdicts = replay_unattended(readings, rule)
    lines = [_HEADER, *map(_cells, verdicts)]
    if format == Format.CSV:
        print("\n".join(",".join(line) for line in lines))
        print(_summary(verdicts), file=sys.stderr)
        return
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for day, *numbers, status in lines:
        print(day.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), status, sep="  ")
    print(f"\n{_summary(verdicts)}")


def _is_file(name: str) -> bool:
    path = Path(name)
    return path.exists() or path.is_absolute() or path.suffix.lower() in (".csv", ".txt", ".xlsx")


def _cells(verdict: "Verdict") -> tuple[str, ...]:
    return (
        verdict.day.isoformat(),
        f"{verdict.observed:.15g}",
        "" if verdict.reference is None else f"{verdict.reference:.2f}",
        "" if verdict.deviation is None else f"{verdict.deviation:z.2f}",
        verdict.status.value,
    )


def _summary(verdicts: Sequence["Verdict"]) -> str:
    from lavoro_lake.quality.volume import Status

    counts = Counter(verdict.status for verdict in verdicts)
    alerts = counts[Status.DROP] + counts[Status.SPIKE]
    return (
        f"Alerts: {alerts} of {len(verdicts)} days ({alerts / len(verdicts):.1%}). "
        + ", ".join(f"{status} {counts[status]}" for status in Status)
        + "."
    )
