"""The shape of a check on the staged days of a silver or gold table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.commit.holds import Holds
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.quality.rows.rule_pass import Judged, RowGroup
from lavoro_lake.quality.rows.rules import Rules
from lavoro_lake.records.attempt import Attempt, Check
from lavoro_lake.warehouse.interface import Change

Attempts = Mapping[date, Attempt]


@dataclass(frozen=True)
class StagedRows:
    """A template's rows for the days whose inputs are ready, each row judged by the rules."""

    transaction: Transaction
    attempts: Attempts  # As their inputs allow, before any check.
    judged: Judged
    rules: Rules
    holds: Holds

    @property
    def days(self) -> list[date]:
        return list(self.attempts)

    def groups(self, day: date) -> Sequence[RowGroup]:
        return self.judged.groups.get(day, ())

    def drivers(self, day: date) -> dict[AnyTable, Attempt]:
        """Return what each driving input published for the day."""
        planner, driving = self.transaction.planner, self.transaction.table.driving
        return {table: read for table in driving if (read := planner.published(table, day))}


class DayCheck(ABC):
    """A check defers its queries when it is made, so that all checks share one statement."""

    def __init__(self, staged: StagedRows) -> None:
        self.staged = staged
        self.transaction = staged.transaction
        self.table = staged.transaction.table

    @abstractmethod
    def results(self, attempts: Attempts) -> Mapping[date, Check]:
        """Check the days. Their attempts have their ledgers, and the earlier checks' results."""

    def records(self, attempts: Attempts) -> Sequence[Change]:
        """Return the ctl rows to commit with the days, now that each is published or held."""
        return ()
