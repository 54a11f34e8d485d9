"""The tables-by-days map and the day's ledger, arranged to stay short in a large lake. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.health.marks import Mark, Marks, worst
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.quality.audit import LEDGER
from lavoro_lake.quality.drift import SCHEMA
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.ledger import Ledger, Tally


@dataclass(frozen=True)
class Row:
    name: str
    layer: str
    marks: Sequence[Mark | None]

    @property
    def gravity(self) -> int:
        return (worst(self.marks) or Mark.PUBLISHED).gravity


@dataclass(frozen=True)
class Group:
    """A company's tables, or a project's gold ones."""

    summary: Row  # Each day's worst mark.
    rows: Sequence[Row]

    @property
    def troubled(self) -> int:
        return sum(row.gravity > 0 for row in self.rows)


@dataclass(frozen=True)
class Entry:
    """One table's ledger of one day."""

    table: AnyTable
    mark: Mark | None
    ledger: Ledger | None = None  # None if nothing was counted.
    balances: bool = False
    schema_matches: bool | None = None


@dataclass(frozen=True)
class Journey:
    """One silver table's rows, from the source to gold."""

    silver: Entry
    source: Tally | None
    bronze: Tally | None
    gold: Sequence[Entry]
    checks_passed: bool

    @property
    def balances(self) -> bool | None:
        """Each layer may balance on a load of its own, so the rows shown are added up too."""
        ledger = self.silver.ledger
        if not (self.source and self.bronze and ledger):
            return None
        placed = ledger.valid + ledger.rejected + ledger.filtered
        return self.checks_passed and self.source.rows == self.bronze.rows == placed.rows


def groups_of(marks: Marks, days: Sequence[date]) -> list[Group]:
    rows: dict[tuple[bool, str], list[Row]] = {}
    for table, own in marks.items():
        name = table.company.name.upper() if table.company else f"Gold · {table.id.project}"
        row = Row(table.id.name, table.id.layer.value, [own.get(day) for day in days])
        rows.setdefault((table.company is not None, name), []).append(row)
    return [
        Group(
            Row(name, "", [worst(day) for day in zip(*(row.marks for row in own), strict=True)]),
            sorted(own, key=lambda row: -row.gravity),
        )
        for (_, name), own in sorted(rows.items())
    ]


def entries_of(marks: Marks, planner: Planner, day: date) -> list[Entry]:
    """List the doubtful first, then the largest."""
    found = []
    for table, own in marks.items():
        if not table.is_active(day):
            continue
        state = planner.state(table, day)
        last = state.last if state else None
        counted = last if last and (last.version or last.ledger.source.rows) else None
        ledger = counted.ledger if counted else None
        balances = counted is not None and _passed(counted, LEDGER) is not False
        matches = _passed(last, SCHEMA) if last else None
        found.append(Entry(table, own.get(day), ledger, balances, matches))
    return sorted(found, key=_attention, reverse=True)


def journeys_of(entries: Sequence[Entry]) -> list[Journey]:
    by_table = {entry.table: entry for entry in entries}
    gold = [entry for entry in entries if entry.table.id.layer is Layer.GOLD]
    found = []
    for silver in (entry for entry in entries if entry.table.id.layer is Layer.SILVER):
        drivers = [by_table[table] for table in silver.table.driving if table in by_table]
        ledgers = [driver.ledger for driver in drivers if driver.ledger]
        whole = len(ledgers) == len(drivers)
        found.append(
            Journey(
                silver,
                sum((ledger.source for ledger in ledgers), Tally()) if whole else None,
                sum((ledger.valid for ledger in ledgers), Tally()) if whole else None,
                [entry for entry in gold if silver.table in entry.table.driving],
                all(entry.balances for entry in [silver, *drivers]),
            )
        )
    return found


def _attention(entry: Entry) -> tuple[int, bool, int]:
    rows = entry.ledger.source.rows if entry.ledger else 0
    return (entry.mark or Mark.PUBLISHED).gravity, bool(entry.table.declaration.amount), rows


def _passed(attempt: Attempt, name: str) -> bool | None:
    """The records bring a day's checks only when one did not pass."""
    if check := next((check for check in attempt.checks if check.name == name), None):
        return check.passed
    return True if attempt.version else None
