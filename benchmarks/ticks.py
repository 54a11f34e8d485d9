"""Ticks each sensor and the daily schedule on the lake in LAVORO_HOME, and prints their times.

No sensor has a cursor, so none can tell that nothing has changed and skip its work.
"""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import dagster as dg

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.definitions import defs
from lavoro_lake.model.days import now
from lavoro_lake.orchestration.resources.warehouse import warehouse_resource
from lavoro_lake.orchestration.runtime.launch import open_instance


def main() -> None:
    repository = defs.get_repository_def()
    repository.load_all_definitions()
    catalog, times = Catalog(open_home()), {}
    resources = {"warehouse": warehouse_resource(catalog.home)}
    given: dict[str, Any] = {"repository_def": repository, "resources": resources}
    with open_instance(catalog) as instance:
        for sensor in repository.sensor_defs:
            with dg.build_sensor_context(instance, **given) as tick:
                times[sensor.name] = _timed(partial(sensor.evaluate_tick, tick))
        schedule = repository.get_schedule_def("carga_diaria_agendada")
        with dg.build_schedule_context(instance, now(), **given) as morning:
            times[schedule.name] = _timed(partial(schedule.evaluate_tick, morning))
    print(json.dumps(times))


def _timed(tick: Callable[[], object]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    tick()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


if __name__ == "__main__":
    main()
