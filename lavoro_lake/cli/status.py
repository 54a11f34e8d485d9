"""`lavoro status`."""

import typer

from lavoro_lake.cli.lake import open_lake


def status() -> None:
    """List held, failed, partial and stale tables with their next steps, and open alerts."""
    from lavoro_lake.model.incident import Kind
    from lavoro_lake.monitoring.alerts.listing import alerts
    from lavoro_lake.monitoring.standing import findings
    from lavoro_lake.pipeline.journaling import require_not_lost
    from lavoro_lake.pipeline.lake import Lake
    from lavoro_lake.warehouse.one_reading import OneReading

    lake = open_lake()
    with lake.warehouse.reader() as session:
        reading = Lake(lake.catalog, OneReading(lake.warehouse.kind, session))
        require_not_lost(reading, lake.catalog.tables.values())
        found, open_alerts = findings(reading), alerts(reading)
    for item in (*found, *open_alerts):
        print(item, end="\n\n")
    incidents = [alert.incident for alert in open_alerts]
    troubled = {finding.table for finding in found if finding.affects_numbers}
    troubled.update(*(each.tables for each in incidents if each.kind is Kind.STALE_TABLE))
    tables = len(lake.catalog.tables)
    print(f"{tables - len(troubled)} of {tables} tables are published and up to date.")
    if any(finding.is_fault for finding in found):
        raise typer.Exit(1)
