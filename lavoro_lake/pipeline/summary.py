"""Many days' attempts, as a few lines for a person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import describe
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.phrases import counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.attempt import Attempt, State


@dataclass(frozen=True)
class Line:
    """The days of one table that ended the same way for the same reason."""

    table: AnyTable
    state: State
    message: str
    attempts: tuple[Attempt, ...]

    @property
    def rows(self) -> int:
        rows = [attempt.ledger.valid.rows for attempt in self.attempts]
        return max(rows) if self.table.declaration.repeats_rows_each_day else sum(rows)

    @property
    def rejected(self) -> int:
        return sum(attempt.ledger.rejected.rows for attempt in self.attempts)

    def __str__(self) -> str:
        outcome = self.state.name.lower()
        if self.state.is_good:
            outcome += f", {counted(self.rows, 'row')}"
            outcome += f", {self.rejected:,} rejected" if self.rejected else ""
        days = describe(attempt.day for attempt in self.attempts)
        return f"{self.table.id} {days}: {outcome}. {self.message}".strip()


def summarise(catalog: Catalog, attempts: Iterable[Attempt]) -> list[Line]:
    grouped: dict[tuple[TableId, State, str], list[Attempt]] = {}
    for attempt in attempts:
        grouped.setdefault((attempt.table, attempt.state, attempt.message), []).append(attempt)
    lines = (
        Line(catalog.tables[table], state, message, tuple(alike))
        for (table, state, message), alike in grouped.items()
    )
    # Tables that are built side by side end in any order.
    return sorted(
        lines, key=lambda line: (list(Layer).index(line.table.id.layer), str(line.table.id))
    )


def warnings_of(attempts: Sequence[Attempt]) -> list[str]:
    """Give a line for each check that warned on one table's published days."""
    warned: dict[str, dict[date, str]] = {}
    for attempt in attempts:
        for check in attempt.checks:
            if attempt.state.is_good and not check.passed:
                warned.setdefault(check.name, {})[attempt.day] = check.summary
    return [
        f"{attempts[0].table} {describe(days)}: the check `{name}` warns. "
        + (f"On {max(days)}: " if len(days) > 1 else "")
        + days[max(days)]
        for name, days in warned.items()
    ]
