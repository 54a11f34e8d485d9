"""Which days a person may release, and the command that does it."""

from collections.abc import Collection
from datetime import date

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.days.checks import LEDGER
from lavoro_lake.records.attempt import Attempt


def can_be_released(attempt: Attempt) -> bool:
    """Nobody may accept rows that the lake itself has lost or multiplied."""
    if any(check.holds and check.name == LEDGER for check in attempt.checks):
        return False
    # Gold would leave out its rejected rows, and no longer add up to silver.
    return not (attempt.table.layer is Layer.GOLD and attempt.ledger.rejected.rows)


def release_command(table: AnyTable, days: Collection[date]) -> str:
    until = f" --to {max(days)}" if len(days) > 1 else ""
    return f'lavoro release {table.id} {min(days)}{until} --reason "..."'
