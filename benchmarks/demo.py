"""The measures of the demo: until its UI answers, and one day of all its tables."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.figures import BenchmarkError, Figure
from benchmarks.lakes import BenchmarkRun

_ASSETS = "{ assetNodes { isPartitioned assetMaterializations(limit: 1) { runId } } }"


def until_the_ui(bench: BenchmarkRun) -> Iterator[Figure]:
    runs = []
    for _ in range(bench.runs):
        lake = bench.lake("demo")
        cost, out = lake.python("-m", __name__)
        seconds, tables, loaded = json.loads(out)
        if not tables or loaded != tables:
            raise BenchmarkError(f"The UI shows {loaded} of the demo's {tables} tables as loaded.")
        runs.append(replace(cost, wall=seconds))
        lake.remove()
    yield Figure(f"`lavoro demo`, until the UI shows its {tables} tables", runs, seconds=40)


def last_day_again(bench: BenchmarkRun) -> Iterator[Figure]:
    """The first time is shown apart, since it translates the queries of a single day."""
    lake, day = bench.lake("day"), bench.days(1)
    lake.lavoro("demo", "--no-ui")
    revenue = "SELECT SUM(valor_total) FROM gold_operacoes_dev.fato_faturamento"
    revenue += f" WHERE data_emissao = '{day[0]}'"
    before = Decimal(lake.lavoro("sql", revenue, "--format", "csv")[1].split()[1])
    first, *later = (lake.load(day) for _ in range(1 + bench.runs))
    lake.require(revenue, before)
    lake.remove()
    yield Figure("The demo's last day again, the first time", [first])
    yield Figure("The demo's last day again", later)


def _main() -> None:
    """Print the seconds, the tables and the loaded tables. Stopping the server is not timed."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "lavoro_lake", "demo", "--port", str(port)]
    no_browser = os.environ | {"BROWSER": "true"}
    started = time.perf_counter()
    with subprocess.Popen(command, env=no_browser, stdout=sys.stderr) as demo:
        try:
            while (assets := _assets(port)) is None:
                if demo.poll() is not None:
                    sys.exit("The demo ended before its UI answered.")
                time.sleep(0.1)
            seconds = time.perf_counter() - started
        finally:
            demo.terminate()
    loaded = [bool(asset["assetMaterializations"]) for asset in assets if asset["isPartitioned"]]
    print(json.dumps([seconds, len(loaded), sum(loaded)]))


def _assets(port: int) -> Any:
    query, kind = json.dumps({"query": _ASSETS}).encode(), {"Content-Type": "application/json"}
    request = Request(f"http://127.0.0.1:{port}/graphql", query, kind)
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)):
            return None
    with build_opener(ProxyHandler({})).open(request) as answer:
        return json.load(answer)["data"]["assetNodes"]


if __name__ == "__main__":
    _main()
