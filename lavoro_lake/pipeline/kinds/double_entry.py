"""An accounting table: a gold table whose declared balances must hold on every day."""

from collections.abc import Mapping
from datetime import date

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.kinds import Balance
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.kinds.gold import GoldBuilder
from lavoro_lake.pipeline.transform.day_check import Attempts, DayCheck, StagedRows
from lavoro_lake.records.attempt import Check
from lavoro_lake.records.check_details import DetailsByCompany


class DoubleEntryBuilder(GoldBuilder):
    @classmethod
    def check_descriptions(cls, catalog: Catalog, table: AnyTable) -> dict[str, str]:
        balances = {balance.name: balance.description for balance in table.declaration.balances}
        return super().check_descriptions(catalog, table) | balances

    def day_checks(self, staged: StagedRows) -> list[DayCheck]:
        balances = (BalanceCheck(staged, balance) for balance in self.table.declaration.balances)
        return [*super().day_checks(staged), *balances]


class BalanceDetails(DetailsByCompany[str]):
    """The two sums and their difference, in words, for each company where they differ."""


class BalanceCheck(DayCheck):
    def __init__(self, staged: StagedRows, balance: Balance) -> None:
        super().__init__(staged)
        self._balance = balance
        query = self.transaction.control.sql(
            "pipeline/kinds/imbalances", judged=staged.judged.relation, balance=balance
        )
        self._imbalances = self.transaction.session.defer(query, ["empresa"])

    def results(self, attempts: Attempts) -> Mapping[date, Check]:
        return {day: self._result(day) for day in attempts}

    def _result(self, day: date) -> Check:
        balance = self._balance
        gaps = {
            str(row["empresa"]): f"{row['one']:.2f} against {row['other']:.2f}, "
            f"a difference of {row['one'] - row['other']:.2f}"
            for row in self._imbalances.rows
            if row["_day"] == day
        }
        found = "; ".join(f"{company} has {gap}" for company, gap in gaps.items())
        fault = (
            f"{balance.name} fails: {found}. Look for a rejected line in ctl.rejeitados, or "
            "for a one-sided entry in the ERP."
        )
        summary = fault if gaps else balance.description
        return Check(balance.name, not gaps, summary, details=BalanceDetails(companies=gaps))
