"""`lavoro backtest`: shows the alerts that the volume rule would have raised on a series."""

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
    from lavoro_lake.quality.volume import VolumeVerdict

_HEADER = ("data", "linhas", "referencia", "desvio_percentual", "situacao")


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
    """Replay the volume rule on a daily series, and count the alerts that it would raise."""
    from lavoro_lake.model.calendar import Calendar
    from lavoro_lake.model.text_table import text_table
    from lavoro_lake.model.volume import VolumeLimits
    from lavoro_lake.quality.volume import VolumeRule, replay_without_releases
    from lavoro_lake.quality.volume.series_file import read_series

    if limit is not None and not 1 <= limit < 100:
        raise UsageError(f"--limit is {limit:g}. Give a percentage from 1 to 99, such as 15.")
    if _is_file(series):
        observations, rule = read_series(Path(series)), VolumeRule()
    else:
        from lavoro_lake.operations.backtest.measured_series import measured_series

        observations, rule = measured_series(open_lake(), series)
    if limit is not None:
        rule = replace(rule, limits=VolumeLimits(drop_percent=limit, spike_percent=limit))
    if country is not None:
        rule = replace(rule, calendar=Calendar(country, rule.calendar.declared))
    verdicts = replay_without_releases(observations, rule)
    rows = [_cells(verdict) for verdict in verdicts]
    if format is Format.TABLE:
        print(text_table(_HEADER, rows, (False, True, True, True, False)), end="\n\n")
    else:
        write_rows(_HEADER, ([cell or None for cell in row] for row in rows), format)
    print(_summary(verdicts), file=sys.stdout if format is Format.TABLE else sys.stderr)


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


def _summary(verdicts: Sequence["VolumeVerdict"]) -> str:
    from lavoro_lake.quality.volume import VolumeStatus

    counts = Counter(verdict.status for verdict in verdicts)
    alerts = counts[VolumeStatus.DROP] + counts[VolumeStatus.SPIKE]
    return (
        f"Alerts: {alerts} of {len(verdicts)} days ({alerts / len(verdicts):.1%}). "
        + ", ".join(f"{status} {counts[status]}" for status in VolumeStatus)
        + "."
    )
