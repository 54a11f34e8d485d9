"""The same orders, extracted from a throwaway PostgreSQL on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks import orders
from benchmarks.figures import Cost, Figure, Skipped
from benchmarks.files import DAYS
from benchmarks.lakes import BenchmarkRun, ScratchLake

_DECLARATIONS = ScratchLake(Path(__file__).with_name("postgresql_lake"))
_CREATE = """
DROP TABLE IF EXISTS pedidos;
CREATE UNLOGGED TABLE pedidos (
  pedido_id text, data_pedido date, uf text, categoria text,
  preco_unitario numeric(12, 2), quantidade integer, status text
)"""
_COPY = "COPY pedidos FROM STDIN (FORMAT csv, DELIMITER ';', HEADER)"
_FINISH = ["CREATE INDEX ON pedidos (data_pedido)", "VACUUM ANALYZE pedidos"]


@dataclass(frozen=True)
class _Server:
    programs: Path
    port: int

    def psql(self, statement: str, rows: bytes = b"") -> None:
        address = f"postgresql://lake@127.0.0.1:{self.port}/postgres?client_encoding=UTF8"
        command = [str(self.programs / "psql"), address, "-qX", "-c", statement]
        subprocess.run(command, input=rows, check=True, capture_output=True)


def from_postgresql(bench: BenchmarkRun) -> Iterator[Figure | Skipped]:
    measure = "The backfill, from PostgreSQL"
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb or not find_spec("psycopg2"):
        yield Skipped(measure, "needs PostgreSQL's initdb, and `pip install '.[postgres]'`")
        return
    with _started(Path(initdb).resolve().parent) as server:
        yield (usual := Figure(measure, _backfills(bench, server, bench.rows, bench.runs)))
        runs = _backfills(bench, server, 10 * bench.rows, 1)
        yield Figure("Ten times the rows, from PostgreSQL", runs, times=(11, usual), mebibytes=2048)


def _backfills(bench: BenchmarkRun, server: _Server, rows: int, count: int) -> list[Cost]:
    days = bench.days(DAYS)
    files = [orders.order_file(bench.scratch, day, rows) for day in days]
    _fill(server, files)
    url = f"postgresql+psycopg2://lake@127.0.0.1:{server.port}/postgres"
    runs = []
    for _ in range(count):
        lake = _DECLARATIONS.copy_to(bench.lake("postgresql"))
        lake.configure(start_date=days[0], companies={"exemplo": {"system": "loja", "url": url}})
        runs.append(lake.load(days, orders.GOLD))
        orders.require_gold(lake, files)
        lake.remove()
    return runs


def _fill(server: _Server, files: Sequence[orders.OrderFile]) -> None:
    server.psql(_CREATE)
    for file in files:
        # A typed column cannot hold the words that a file has in place of a price.
        typed = file.path.read_bytes().replace(orders.NO_PRICE.encode(), b"").replace(b",", b".")
        server.psql(_COPY, typed)
    for statement in _FINISH:
        server.psql(statement)


@contextmanager
def _started(programs: Path) -> Iterator[_Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="lavoro_bench_") as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments: str) -> None:
            command = [str(programs / "pg_ctl"), "-w", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        control("init", "-o", "-U lake -A trust -E UTF8 --locale=C --no-sync")
        control("start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield _Server(programs, port)
        finally:
            control("stop", "-m", "immediate")
