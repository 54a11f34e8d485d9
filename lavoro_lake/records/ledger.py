"""The counts that account for one day's rows: valid, rejected and filtered."""

from dataclasses import dataclass
from decimal import Decimal

from lavoro_lake.model.phrases import counted


@dataclass(frozen=True)
class Tally:
    """A number of rows, and the sum of their amounts."""

    rows: int = 0
    amount: Decimal = Decimal(0)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.rows + other.rows, self.amount + other.amount)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.rows - other.rows, self.amount - other.amount)

    @property
    def text(self) -> str:
        return counted(self.rows, "row") + (f" worth {self.amount:.2f}" if self.amount else "")


@dataclass(frozen=True)
class Ledger:
    """A day's counts. `source` must be the sum of the others. In gold, `valid` may be grouped."""

    source: Tally = Tally()  # What the source, or the layer below, counted.
    valid: Tally = Tally()
    rejected: Tally = Tally()
    filtered: Tally = Tally()
