"""`python -m benchmarks`: prints a Markdown table, a row as soon as it is measured."""

import argparse
import compileall
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import lavoro_lake
from benchmarks import bigquery, demo, ecd, files, group, history, notes, postgresql
from benchmarks.figures import HEADER, BenchmarkError, Figure, Skipped
from benchmarks.lakes import BenchmarkRun

BENCHMARKS: dict[str, Callable[[BenchmarkRun], Iterator[Figure | Skipped]]] = {
    "backfill": files.backfill,
    "again": files.one_day_again,
    "commands": files.commands,
    "tenfold": files.ten_times,
    "postgresql": postgresql.from_postgresql,
    "history": history.one_more_day,
    "group": group.thirty_companies,
    "bigquery": bigquery.one_day,
    "demo": demo.until_the_ui,
    "day": demo.last_day_again,
    "ecd": ecd.one_year,
    "nfe": notes.month_of_notes,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    parser.add_argument("--runs", type=int, default=3, help="to take the median of (3)")
    parser.add_argument("--rows", type=int, default=30_000, help="orders a day (30000)")
    parser.add_argument("--delay", type=float, default=2, help="seconds a BigQuery statement (2)")
    parser.add_argument(
        "--tables", type=int, nargs="+", default=[119], help="on BigQuery, at least (119)"
    )
    parser.add_argument("--scratch", type=Path, help="keeps what was prepared, for the next time")
    asked = parser.parse_args()
    if unknown := [name for name in asked.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if min(asked.runs, asked.rows) < 1:
        parser.error("--runs and --rows must be at least 1")
    if asked.delay <= 0:
        parser.error("--delay must be more than 0")
    # An installed package is compiled, and a checkout may not be.
    compileall.compile_dir(Path(lavoro_lake.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(prefix="lavoro_bench_") as temporary:
        scratch = Path(asked.scratch or temporary).resolve()
        bench = BenchmarkRun(scratch, asked.runs, asked.rows, asked.delay, tuple(asked.tables))
        print(HEADER, flush=True)
        succeeded = [_measure(name, bench) for name in asked.names or BENCHMARKS]
    sys.exit(0 if all(succeeded) else 1)


def _measure(name: str, bench: BenchmarkRun) -> bool:
    try:
        for figure in BENCHMARKS[name](bench):
            print(figure, flush=True)
    except (BenchmarkError, OSError) as error:
        print(f"{name} could not be measured. {error}", file=sys.stderr)
        return False
    return True


if __name__ == "__main__":
    main()
