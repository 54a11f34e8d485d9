"""The sensor whose ticks show each table's volume against its reference."""

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.monitoring.volume_report import volume_report
from lavoro_lake.orchestration.automation.ticks import with_lake


def volume_sensor(catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name="anomalias_de_volume",
        description="Shows each table's latest day against the same weekday of earlier weeks, as "
        "the check `volume` judged it, and each day that is due and has not arrived. The sensor "
        "`alertas` sends the alerts.",
        minimum_interval_seconds=600,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"warehouse"},
    )
    @with_lake(catalog)
    def sensor(context: dg.SensorEvaluationContext, lake: Lake) -> dg.SkipReason:
        lines = volume_report(lake)
        for line in reversed(lines):  # The UI opens a tick's log at its end.
            context.log.debug(line)  # Any higher level would also fill the daemon's own output.
        return dg.SkipReason(" ▪ ".join(lines))

    return sensor
