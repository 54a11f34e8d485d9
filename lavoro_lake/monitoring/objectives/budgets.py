"""Computes error budgets, counted in loads. A load is one day of one table. It does no I/O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache

from lavoro_lake.model.days import ONE_DAY, day_of, span
from lavoro_lake.model.objectives import (
    CostObjective,
    FreshnessObjective,
    LoadObjective,
    QualityObjective,
)
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable


@dataclass(frozen=True)
class DueLoad:
    delay: float | None = None  # Hours from the scheduled time; None until it is published.
    incomplete: bool = False
    in_scope: int | None = None  # Rows that were not filtered; None if they were never counted.
    rejected: int | None = None


@dataclass(frozen=True)
class History:
    first_attempt: datetime
    loads: Mapping[date, DueLoad]


@dataclass(frozen=True)
class Budget:
    table: AnyTable
    allowed: int
    judged: int
    bad_days: tuple[date, ...]

    @property
    def left(self) -> int:
        return max(0, self.allowed - len(self.bad_days))

    @property
    def is_spent(self) -> bool:
        return bool(self.bad_days) and not self.left


@dataclass(frozen=True)
class Spending:
    project: str
    day: date
    publications: int
    seconds: Decimal
    bytes: int
    money: Decimal | None


@dataclass(frozen=True)
class CostBudget:
    """What one project may spend this month, in money or in hours."""

    project: str
    in_money: bool
    limit: Decimal
    spent: Decimal
    loads: int  # The days of the month on which it ran.

    @property
    def left(self) -> int | None:
        """Count how many more daily loads fit in the limit, at this month's mean cost."""
        if not self.spent:
            return None
        return max(0, int((self.limit - self.spent) * self.loads // self.spent))

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.limit


def budgets_of(
    objective: LoadObjective,
    histories: Mapping[AnyTable, History],
    settings: Settings,
    now: datetime,
) -> list[Budget]:
    """Return a budget for each table, worst first. A healthy table must not hide a bad one."""
    today = day_of(now, settings.timezone)
    first = max(settings.start_date, today - timedelta(objective.window_days))
    window = span(first, today - ONE_DAY)
    due = cache(settings.due_at)

    def is_good(history: History, day: date) -> bool | None:
        """Return None if the load cannot be judged."""
        load = history.loads.get(day, DueLoad())
        if isinstance(objective, FreshnessObjective):
            if due(day) < history.first_attempt:  # A past day, backfilled when the table was new.
                return None
            hours = float(objective.within_hours)
            if load.delay is not None:
                return load.delay <= hours
            return False if (now - due(day)).total_seconds() > hours * 3600 else None
        if load.in_scope is None or load.rejected is None:
            return None
        if isinstance(objective, QualityObjective):
            return 100 * load.rejected <= objective.rejected_percent * load.in_scope
        return not load.incomplete

    budgets = []
    for table, history in histories.items():
        verdicts = {day: is_good(history, day) for day in window if table.is_active(day)}
        bad = tuple(day for day, good in verdicts.items() if good is False)
        judged = sum(good is not None for good in verdicts.values())
        budgets.append(Budget(table, objective.allowed, judged, bad))
    return sorted(budgets, key=lambda budget: (-len(budget.bad_days), -budget.judged))


def cost_budgets_of(
    objective: CostObjective, projects: Iterable[str], spending: Sequence[Spending], today: date
) -> list[CostBudget]:
    found = []
    for project in projects:
        month = [s for s in spending if s.project == project and s.day >= today.replace(day=1)]
        priced = [s.money for s in month if s.money is not None]
        if objective.monthly_budget and priced:
            money = sum(priced, Decimal(0))
            found.append(CostBudget(project, True, objective.monthly_budget, money, len(month)))
        if objective.monthly_hours:
            hours = sum((s.seconds for s in month), Decimal(0)) / 3600
            found.append(CostBudget(project, False, objective.monthly_hours, hours, len(month)))
    return sorted(found, key=lambda budget: -budget.spent / budget.limit)
