"""A tick of the lake's sensors, on its own Dagster instance, as the daemon would give it."""

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.runtime.instance import prepare_instance
from lavoro_lake_tests.faults.processes import apart


def tick(lake, only=None):
    """Give the reason that each sensor gave for starting no run, if it started none."""
    return apart(_tick, lake.path, only)


def _tick(path, only):
    home, said = open_home(path), {}
    definitions = assemble(Catalog(home))
    # Not by `open_instance`, which would itself do the work of one of them.
    prepare_instance(home)
    with dg.DagsterInstance.get() as instance:
        for sensor in definitions.sensors:
            if only in (None, sensor.name):
                with dg.build_sensor_context(
                    instance, definitions=definitions, resources=definitions.resources
                ) as context:
                    said[sensor.name] = sensor.evaluate_tick(context).skip_message
    return said
