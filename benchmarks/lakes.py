"""A lake in the scratch folder, driven by real processes."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import yaml

from benchmarks.figures import BenchmarkError, Cost
from lavoro_lake.model.days import day_of, now, span

TIMEZONE = "America/Sao_Paulo"
_STOPWATCH = Path(__file__).with_name("stopwatch.py")
_NEVER_REWRITTEN = {".csv", ".parquet"}


@dataclass(frozen=True)
class BenchmarkRun:
    """One run of the benchmarks, with its options."""

    scratch: Path
    runs: int
    rows: int  # Orders a day.
    delay: float = 2  # Seconds for each statement, on the stub of BigQuery.
    tables: tuple[int, ...] = ()  # The sizes of the lakes on that stub.

    def days(self, count: int) -> list[date]:
        """Return days that end yesterday, the only day whose snapshots a run would take."""
        today = day_of(now(), TIMEZONE)
        return span(today - timedelta(count), today - timedelta(1))

    def lake(self, name: str) -> "ScratchLake":
        """Return an empty lake, in place of any that had this name."""
        path = self.scratch / "lakes" / name
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True)
        return ScratchLake(path)

    def prepared(self, name: str, prepare: Callable[["ScratchLake"], object]) -> "ScratchLake":
        """Prepare a lake, unless an earlier run has done so today. Time only its copies."""
        path = self.scratch / "kept" / f"{name}_{self.rows}_{self.days(1)[0]}"
        if not path.exists():
            print(f"Preparing {name}, which is kept in {path}.", file=sys.stderr)
            prepare(lake := self.lake(name))
            path.parent.mkdir(exist_ok=True)
            lake.path.rename(path)
        return ScratchLake(path)


@dataclass(frozen=True)
class ScratchLake:
    path: Path

    def configure(self, **settings: object) -> None:
        (self.path / "lake.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")

    def drop(self, table: str, files: Iterable[Path]) -> None:
        folder = self.path / "entrada" / table
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            (folder / file.name).unlink(missing_ok=True)
            (folder / file.name).hardlink_to(file)

    def copy_to(self, other: "ScratchLake") -> "ScratchLake":
        shutil.copytree(self.path, other.path, copy_function=_link_or_copy, dirs_exist_ok=True)
        return other

    def remove(self) -> None:
        shutil.rmtree(self.path)

    def python(self, *arguments: object, statuses: Sequence[int] = (0,)) -> tuple[Cost, str]:
        """Time a process on this lake, and give its output."""
        command = [sys.executable, *map(str, arguments)]
        lake = {"LAVORO_HOME": str(self.path), "LAVORO_ENV": "dev"}
        os.sync()  # Or it would wait for the disk to take what was written to prepare it.
        timed = [sys.executable, str(_STOPWATCH), *command]
        done = json.loads(subprocess.check_output(timed, env=os.environ | lake))
        if done["status"] not in statuses:
            raise BenchmarkError(
                f"`{' '.join(command)}` ended with status {done['status']} in {self.path}.\n"
                f"{done['out'][-2000:]}{done['err'][-4000:]}"
            )
        return Cost(done["wall"], done["cpu"], done["memory"]), done["out"]

    def lavoro(self, *arguments: object) -> tuple[Cost, str]:
        return self.python("-m", "lavoro_lake", *arguments)

    def load(self, days: Sequence[date], *names: str) -> Cost:
        return self.lavoro("run", *names, "--from", days[0], "--to", days[-1])[0]

    def require(self, query: str, *expected: int | Decimal) -> Cost:
        """Require a query's one row to hold the figures that the data's generator worked out."""
        cost, out = self.lavoro("sql", query, "--format", "csv")
        found = out.splitlines()[1].split(",")
        if [Decimal(cell or "NaN") for cell in found] != list(expected):
            wanted = ", ".join(map(str, expected))
            raise BenchmarkError(f"`{query}` gives {', '.join(found)}, and should give {wanted}.")
        return cost


def _link_or_copy(source: str, target: str) -> None:
    if Path(source).suffix in _NEVER_REWRITTEN:
        os.link(source, target)
    else:
        shutil.copy2(source, target)
