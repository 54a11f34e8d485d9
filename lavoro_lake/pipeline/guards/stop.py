"""A change of settings that a person must accept, and the published days that it puts at stake."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import describe
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.phrases import counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.attempt import Attempt, States
from lavoro_lake.records.ctl.states import attempt_of
from lavoro_lake.records.ctl.table_rows import table_of
from lavoro_lake.records.files.journal import Journal
from lavoro_lake.records.ledger import Tally

_MOST_LISTED = 5


@dataclass(frozen=True)
class Stop:
    subject: str  # The company, or else the table, that `lavoro accept` takes.
    cause: str
    at_stake: Sequence[str]  # A line for each table.
    remedy: str  # What to do if the change is a mistake, and what accepting it does.
    tables: Sequence[AnyTable]  # A run with one of these, or with a table that reads one, stops.
    values: dict[str, str]  # What accepting it writes in the baseline.
    # The days that accepting it builds again, though none of their inputs has changed.
    outdated: Mapping[AnyTable, Collection[date]] = field(default_factory=dict)

    @property
    def explanation(self) -> str:
        return "\n  ".join([f"{self.cause} At stake:", *self.at_stake])

    @property
    def next_step(self) -> str:
        return f'{self.remedy}: lavoro accept {self.subject} --reason "..."'


@dataclass
class GuardResult:
    """What one guard found: the changes that stop a run, and those that it found harmless."""

    stops: list[Stop] = field(default_factory=list)
    harmless: dict[str, str] = field(default_factory=dict)


class PublishedDays:
    """Reads the records on first use. While no setting has changed, no guard needs them."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._known: dict[TableId, dict[date, Attempt]] = {}

    def of(self, table: TableId) -> dict[date, Attempt]:
        """Give the version that each day shows, even if the warehouse has been lost."""
        if table not in self._known:
            # A new company's tables have no records, and are no reason to read all the others.
            states = self._states.get(table, {}).values() if table in self._inputs else ()
            last = max((state.last.sequence for state in states), default=0)
            attempts = [*(state.published for state in states), *self._lost(table, last)]
            start = self._lake.settings.start_date
            self._known[table] = {a.day: a for a in attempts if a and a.version and a.day >= start}
        return self._known[table]

    def ever_read(self, table: TableId) -> set[str]:
        """Name the inputs of all the table's attempts, which is far quicker than `of`."""
        recorded = self._inputs.get(table, {})
        lost = self._lost(table, max(recorded.values(), default=0))
        return {*filter(None, recorded), *(name for attempt in lost for name in attempt.inputs)}

    def with_rows(self, table: TableId) -> dict[date, Tally]:
        return {day: a.ledger.valid for day, a in self.of(table).items() if a.ledger.valid.rows}

    def at_stake(
        self, tables: Iterable[TableId], only: Callable[[date], bool] = lambda _: True
    ) -> list[str]:
        """Give each table its own line, largest first: sales and stock cannot be added up."""
        days = {t: {d: n for d, n in self.with_rows(t).items() if only(d)} for t in tables}
        totals = {table: sum(own.values(), Tally()) for table, own in days.items() if own}
        largest = sorted(totals, key=lambda t: (-abs(totals[t].amount), -totals[t].rows, t))
        lines = [
            f"{table}: {counted(len(days[table]), 'day')} ({describe(days[table], 2)}), "
            + counted(totals[table].rows, "row")
            + (f" worth R$ {totals[table].amount:.2f}" if totals[table].amount else "")
            for table in largest[:_MOST_LISTED]
        ]
        others = len(largest) - len(lines)
        return [*lines, f"and {counted(others, 'more table')}"] if others else lines

    def _lost(self, table: TableId, last_recorded: int) -> list[Attempt]:
        commits = Journal(self._lake.bronze, table).read(after=last_recorded)
        return [attempt_of(row) for commit in commits for row in commit.rows("execucao")]

    @cached_property
    def _inputs(self) -> Mapping[TableId, Mapping[str | None, int]]:
        """Give each table's inputs, with the last commit that read each."""
        control = self._lake.control
        found: dict[TableId, dict[str | None, int]] = {}
        with self._lake.warehouse.reader() as session:
            if control.exists(session):
                for row in session.rows(control.sql("pipeline/guards/inputs_read")):
                    found.setdefault(table_of(row), {})[row["input"]] = row["sequencia"]
        return found

    @cached_property
    def _states(self) -> States:
        return self._lake.states()
