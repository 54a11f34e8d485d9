"""What was measured, and the table that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

HEADER = "|Measure|Runs|Wall|CPU|Peak memory|Target|Result|\n|-|-|-|-|-|-|-|"
MIB = 2**20


class BenchmarkError(Exception):
    """A command failed or gave a wrong figure, so its time means nothing."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: float  # Bytes.


@dataclass(frozen=True)
class Figure:
    """The medians of a measure's runs, against its target."""

    measure: str
    runs: Sequence[Cost]
    seconds: float | None = None
    times: tuple[float, "Figure"] | None = None  # At most so many times as long as another.
    mebibytes: int | None = None

    @property
    def wall(self) -> float:
        return median(run.wall for run in self.runs)

    @property
    def memory(self) -> float:
        return median(run.memory for run in self.runs) / MIB

    def __str__(self) -> str:
        targets: dict[str, bool] = {}
        wall = f"{self.wall:.2f} s"
        if self.seconds:
            targets[f"{self.seconds:g} s"] = self.wall <= self.seconds
        if self.times:
            most, other = self.times
            targets[f"{most:g} times"] = self.wall <= most * other.wall
            wall += f", {self.wall / other.wall:.2f} times"
        if self.mebibytes:
            targets[f"{self.mebibytes} MiB"] = self.memory < self.mebibytes
        cells = [
            self.measure,
            str(len(self.runs)),
            wall,
            f"{median(run.cpu for run in self.runs):.2f} s",
            f"{self.memory:.0f} MiB",
            ", ".join(targets),
            ("met" if all(targets.values()) else "missed") if targets else "",
        ]
        return f"|{'|'.join(cells)}|"


@dataclass(frozen=True)
class Skipped:
    measure: str
    reason: str

    def __str__(self) -> str:
        return f"|{self.measure}|0|||||skipped: {self.reason}|"
