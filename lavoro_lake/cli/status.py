"""`lavoro status`."""

from typing import Annotated

import typer

from lavoro_lake.cli.lake import open_lake
from lavoro_lake.cli.output import Format, write_rows


def status(
    format: Annotated[
        Format, typer.Option(help="csv and json give one row for each cause, and no alerts.")
    ] = Format.TABLE,
) -> None:
    """List why days are not trusted, what each cause reaches, its next step, and open alerts."""
    from lavoro_lake.lake import Lake
    from lavoro_lake.model.incident import IncidentKind
    from lavoro_lake.monitoring.alerts.listing import alerts
    from lavoro_lake.operations.status.command import report_status
    from lavoro_lake.operations.status.entry import COLUMNS, WARNING
    from lavoro_lake.pipeline.commit.journal import require_not_lost
    from lavoro_lake.warehouse.one_reading import OneReading

    lake = open_lake()
    with lake.warehouse.reader() as session:
        reading = Lake(lake.catalog, OneReading(lake.warehouse.kind, session))
        require_not_lost(reading, lake.catalog.tables.values())
        report = report_status(reading)
        open_alerts = alerts(reading, report.status) if format is Format.TABLE else []
    if format is Format.TABLE:
        for item in (*report.entries, *open_alerts):
            print(item, end="\n\n")
        causes = (entry for entry in report.entries if entry.code != WARNING)
        troubled = {table.id for entry in causes for table in (*entry.origins, *entry.reaches)}
        incidents = (alert.incident for alert in open_alerts)
        troubled.update(*(i.tables for i in incidents if i.kind is IncidentKind.STALE_TABLE))
        tables = len(lake.catalog.tables)
        print(f"{tables - len(troubled)} of {tables} tables are published and up to date.")
    else:
        write_rows(COLUMNS, (entry.row() for entry in report.entries), format)
    if report.needs_action:
        raise typer.Exit(1)
