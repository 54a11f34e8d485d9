"""`lavoro retain`."""

from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake


def retain(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what is due.")] = False,
) -> None:
    """Sum up old attempts by hour or day, and say how much room the lake's records take."""
    from lavoro_lake.monitoring import retention
    from lavoro_lake.monitoring.footprint import footprint

    lake = open_lake()
    ages = lake.settings.telemetry
    retired = retention.retain(lake, dry_run=dry_run)
    print("Due, and left as they are:" if dry_run else "Done:")
    print(
        f"  superseded attempts over {ages.detail_days} days old, to totals: {retired.attempts:,}"
    )
    print(f"  their rows in ctl.ocorrencias, dropped: {retired.offences:,}")
    print(f"  hourly totals over {ages.hourly_days} days old, to daily ones: {retired.hours:,}")
    room = footprint(lake)
    print(
        f"Telemetry takes {room.telemetry / 1e6:,.1f} of {room.total / 1e6:,.1f} MB: "
        f"{room.percent:.1f}%, {'over' if room.is_over else 'within'} the ceiling of "
        f"{room.ceiling_percent:g}%."
    )
