"""The tables-by-days map and the day's ledger, arranged to stay short in a large lake. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.monitoring.health.answer import Statuses, Unjudged
from lavoro_lake.monitoring.health.status_icons import ICONS, NOT_JUDGED, StatusIcon
from lavoro_lake.quality.days.checks import LEDGER
from lavoro_lake.quality.schema.drift import SCHEMA
from lavoro_lake.records.attempt import Attempt, States
from lavoro_lake.records.ledger import Ledger, Tally
from lavoro_lake.status.day_status import DayStatus


@dataclass(frozen=True)
class Row:
    name: str
    layer: str
    icons: Sequence[StatusIcon | None]

    @property
    def severity(self) -> int:
        return max((icon.severity for icon in self.icons if icon), default=0)


@dataclass(frozen=True)
class TableGroup:
    """A company's tables, or a project's gold ones."""

    summary: Row  # Each day's worst icon.
    rows: Sequence[Row]

    @property
    def troubled(self) -> int:
        return sum(row.severity > 0 for row in self.rows)


@dataclass(frozen=True)
class LedgerLine:
    """One table's ledger of one day."""

    table: AnyTable
    status: DayStatus | None
    ledger: Ledger | None = None  # None if nothing was counted.
    balances: bool = False
    schema_matches: bool | None = None

    @property
    def icon(self) -> StatusIcon | None:
        return _icon(self.status)


@dataclass(frozen=True)
class Journey:
    """One silver table's rows, from the source to gold."""

    silver: LedgerLine
    source: Tally | None
    bronze: Tally | None
    gold: Sequence[LedgerLine]
    checks_passed: bool

    @property
    def balances(self) -> bool | None:
        """Each layer may balance on a load of its own, so the rows shown are added up too."""
        ledger = self.silver.ledger
        if not (self.source and self.bronze and ledger):
            return None
        placed = ledger.valid + ledger.rejected + ledger.filtered
        return self.checks_passed and self.source.rows == self.bronze.rows == placed.rows


def groups_of(statuses: Statuses, unjudged: Unjudged, days: Sequence[date]) -> list[TableGroup]:
    rows: dict[tuple[bool, str], list[Row]] = {}
    for table, own in statuses.items():
        name = table.company.name.upper() if table.company else f"Gold · {table.id.project}"
        icons = [_icon(own.get(day), day in unjudged.get(table, ())) for day in days]
        row = Row(table.id.name, table.id.layer.value, icons)
        rows.setdefault((table.company is not None, name), []).append(row)
    return [
        TableGroup(
            Row(name, "", [_worst(day) for day in zip(*(row.icons for row in own), strict=True)]),
            sorted(own, key=lambda row: -row.severity),
        )
        for (_, name), own in sorted(rows.items())
    ]


def entries_of(statuses: Statuses, states: States, day: date) -> list[LedgerLine]:
    """List the untrusted first, then the largest."""
    found = []
    for table, own in statuses.items():
        if not table.is_active(day):
            continue
        state = states.get(table.id, {}).get(day)
        last = state.last if state else None
        counted = last if last and (last.version or last.ledger.source.rows) else None
        ledger = counted.ledger if counted else None
        balances = counted is not None and _passed(counted, LEDGER) is not False
        matches = _passed(last, SCHEMA) if last else None
        found.append(LedgerLine(table, own.get(day), ledger, balances, matches))
    return sorted(found, key=_attention, reverse=True)


def journeys_of(entries: Sequence[LedgerLine]) -> list[Journey]:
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


def _icon(status: DayStatus | None, is_unjudged: bool = False) -> StatusIcon | None:
    if status and status.is_trusted and is_unjudged:
        return NOT_JUDGED
    return ICONS[status.worst] if status else None


def _worst(icons: Iterable[StatusIcon | None]) -> StatusIcon | None:
    return max(filter(None, icons), key=lambda s: (s.severity, s is NOT_JUDGED), default=None)


def _attention(entry: LedgerLine) -> tuple[int, bool, int]:
    rows = entry.ledger.source.rows if entry.ledger else 0
    return entry.icon.severity if entry.icon else 0, bool(entry.table.declaration.amount), rows


def _passed(attempt: Attempt, name: str) -> bool | None:
    """The records bring a day's checks only when one did not pass."""
    if check := next((check for check in attempt.checks if check.name == name), None):
        return check.passed
    return True if attempt.version else None
