"""What the sensors and schedules would cost on BigQuery, with DuckDB doing the work.

For the lake in LAVORO_HOME, `python -m lavoro_lake_tests.orchestration.automation.tick_costs`
prints the jobs of an `idle` day, or the time and memory of its `ticks`.
"""

import json
import math
import multiprocessing
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cache, partial
from unittest.mock import patch

import dagster as dg
import time_machine

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.catalog.warehouses import open_warehouse
from lavoro_lake.model.days import now
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.automation import alerts, ticks
from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake_tests.warehouse.bigquery_path import (
    DRY_RUN,
    PathSession,
    on_the_bigquery_path,
)

DAY = timedelta(days=1)
STATEMENT_SECONDS, DRY_RUN_SECONDS, METADATA_SECONDS = 2.0, 0.5, 0.2
_QUARTER = timedelta(minutes=15)
_OPEN = ExitStack()


class Ticker:
    """Ticks a lake's sensors, keeping their cursors, and its schedules. It starts no run."""

    def __init__(self, catalog, instance):
        definitions = assemble(catalog)
        self.repository = definitions.get_repository_def()
        self.repository.load_all_definitions()
        self.sensors = {each.name: each for each in self.repository.sensor_defs}
        self.schedules = {each.name: each for each in self.repository.schedule_defs}
        self.cursors = {}
        self._instance, self._warehouse = instance, definitions.resources["warehouse"]

    def tick(self, name):
        given = {"repository_def": self.repository, "resources": {"warehouse": self._warehouse}}
        if name in self.schedules:
            with dg.build_schedule_context(self._instance, now(), **given) as context:
                return self.schedules[name].evaluate_tick(context)
        with dg.build_sensor_context(self._instance, self.cursors.get(name), **given) as context:
            result = self.sensors[name].evaluate_tick(context)
        self.cursors[name] = result.cursor
        return result


def idle_day(ticker, start, rest):
    """Count each one's jobs in 24 hours, with every dry run and step of a script as a job.

    A sensor ticks as often as Dagster would have it. To save time, one that has just started no job
    is left alone until the next multiple of `rest`. Each schedule ticks once.
    """
    sent, jobs = [], Counter()

    def tick(name, after):
        with time_machine.travel(start + after):
            ticker.tick(name)
        jobs[name] += (started := len(sent))
        sent.clear()
        return started

    with on_the_bigquery_path(lambda *each: sent.append(each)):
        due = dict.fromkeys(ticker.sensors, timedelta())
        while due[name := min(due, key=due.get)] < DAY:
            interval = timedelta(seconds=ticker.sensors[name].minimum_interval_seconds)
            step = _QUARTER if name == "alertas" else rest  # It looks by the clock too.
            pause = timedelta() if tick(name, due[name]) else step - due[name] % step
            due[name] += max(interval, pause)
        for name in ticker.schedules:
            tick(name, DAY)
    return jobs


@cache
def _reader():
    return _OPEN.enter_context(open_warehouse(open_home()).reader())


def _answer(method, *arguments):
    answer = getattr(_reader(), method)(*arguments)
    return list(answer) if method == "stream" else answer


class _Elsewhere:
    """A reader in another process, whose time and memory are the warehouse's and not a tick's."""

    def __init__(self, process):
        self.warnings, self.waited, self.sent = set(), 0.0, Counter()
        self._process = process

    def __getattr__(self, method):
        return partial(self._ask, method)

    def _ask(self, method, *arguments):
        began = time.perf_counter()
        answer = self._process.submit(_answer, method, *arguments).result()
        self.waited += time.perf_counter() - began
        return answer


class _SlowSession(PathSession):
    def __init__(self, real):
        super().__init__(real, self._listen, True)
        self._seen, self.columns = set(), self._columns

    def _listen(self, real, kind, text):
        real.sent["dry runs" if kind == DRY_RUN else "statements"] += 1

    def look_up(self, relations):
        self._real.sent["metadata"] += math.ceil(len({*relations} - self._seen) / 10)
        self._seen.update(relations)

    def _columns(self, relation):
        self.look_up([relation])
        return self._real.columns(relation)


def timed_ticks(ticker):
    """Tick each one with no cursor, so that none skips its work. Memory is the peak so far."""
    costs = {}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:

        @contextmanager
        def session(warehouse, purpose, *, read_only):
            yield _SlowSession(real)

        process.submit(_answer, "rows", "SELECT 1").result()
        with (
            patch.object(DuckDBWarehouse, "_session", session),
            # DuckDB's time is left out, so it must not end a tick either.
            patch.object(ticks, "TICK_SECONDS", 3600),
            patch.multiple(alerts, _LOOK_SECONDS=3600, _LONGEST_LOOK_SECONDS=3600),
        ):
            for name in (*ticker.sensors, *ticker.schedules):
                real, wall, cpu = _Elsewhere(process), time.perf_counter(), time.process_time()
                ticker.tick(name)
                delays = (
                    STATEMENT_SECONDS * real.sent["statements"]
                    + DRY_RUN_SECONDS * real.sent["dry runs"]
                    + METADATA_SECONDS * real.sent["metadata"]
                )
                costs[name] = {
                    "wall": time.perf_counter() - wall - real.waited + delays,
                    "cpu": time.process_time() - cpu,
                    "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
                    "duckdb": real.waited,
                    **real.sent,
                }
    return costs


if __name__ == "__main__":
    catalog = Catalog(open_home())
    with open_instance(catalog) as instance:
        ticker = Ticker(catalog, instance)
        is_idle = sys.argv[1] == "idle"
        found = idle_day(ticker, now(), _QUARTER) if is_idle else timed_ticks(ticker)
    print(json.dumps(found))
