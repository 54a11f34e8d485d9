"""Measures a silver table's staged days, and gives each its `volume` check."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal

from lavoro_lake.model.days import ONE_DAY, day_of, start_of
from lavoro_lake.model.naming import Layer, Relation
from lavoro_lake.pipeline.holds import Holds
from lavoro_lake.pipeline.opening import opening_day
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.quality.volume import Mark, Rule, Status, panel
from lavoro_lake.quality.volume.check import VOLUME, check_volume
from lavoro_lake.quality.volume.limits import limits_of
from lavoro_lake.records.attempt import Attempt, Check
from lavoro_lake.records.ledger import Tally
from lavoro_lake.records.volumes import DayVolume, PastVolume, read_volumes, volume_row
from lavoro_lake.warehouse.interface import Append

_NO_BRANCH = "SEM FILIAL"


class Measuring:
    """Gold is not measured: it adds up to its companies, and would repeat their alerts."""

    def __init__(self, transaction: Transaction, planner: Planner, holds: Holds) -> None:
        self._transaction = transaction
        self._lake = transaction.lake
        self._table = transaction.table
        self._planner = planner
        self._holds = holds
        self._days: dict[date, panel.NewDay] = {}
        self._judgements: dict[date, panel.Judgement] = {}

    def checks(self, staged: Relation, attempts: Sequence[Attempt]) -> dict[date, Check]:
        """Judge the days that are whole. The attempts carry their ledgers and other checks."""
        table, transaction = self._table, self._transaction
        if table.id.layer is not Layer.SILVER:
            return {}
        if not (whole := [attempt for attempt in attempts if self._is_whole(attempt)]):
            return {}
        branches = self._branches(staged)
        days = self._days = {a.day: self._new_day(a, branches.get(a.day, {})) for a in whole}
        past = read_volumes(
            transaction.control,
            transaction.session,
            table.id,
            (min(days) - panel.TABLE_MEMORY, max(days)),
            min(days) - panel.BRANCH_MEMORY,
        )
        limits = limits_of(self._lake.catalog, table)
        rule = Rule(limits, table.owner.calendar.open())
        amounts = bool(table.declaration.amount)
        self._judgements = panel.judge_table(days, past, rule, amounts=amounts)
        if not limits.enabled:
            # Its figures are still kept, for a backtest and for the day that it is turned on.
            self._judgements = dict.fromkeys(days, panel.Judgement({}, {}))
            return {}
        return {
            day: check_volume(
                judgement.verdicts,
                may_hold=judgement.verdicts[panel.TABLE_ROWS].status is Status.DROP
                and _is_unproven(past.get(day))
                and self._came_within(day, timedelta(limits.hold_days)),
            )
            for day, judgement in self._judgements.items()
        }

    def changes(self, attempts: Mapping[date, Attempt]) -> list[Append]:
        """Stage the figures, to be committed with the days that they describe."""
        transaction, rows = self._transaction, []
        for day, judgement in self._judgements.items():
            verdict = judgement.verdicts.get(panel.TABLE_ROWS)
            past = PastVolume(
                self._days[day].volume,
                judgement.marks,
                published=bool(attempts[day].version),
                status=(verdict.status if verdict else Status.NO_REFERENCE).value,
                accepted=bool(self._days[day].accepted_as),
            )
            row = volume_row(self._table.id, day, past)
            row |= {"execucao_id": transaction.id, "sequencia": transaction.sequence}
            if verdict:
                row |= {"referencia": verdict.reference, "desvio_percentual": verdict.deviation}
                row |= zip(("limite_inferior", "limite_superior"), verdict.band, strict=True)
            rows.append(row)
        return [transaction.control.append(transaction.session, "medicoes", rows)] if rows else []

    def _is_whole(self, attempt: Attempt) -> bool:
        """Leave out a day read before its end, one with no load, and one that holds all history."""
        day, drivers = attempt.day, self._table.driving
        if not attempt.extracted_at or day >= self._lake.today():
            return False
        end = start_of(day + ONE_DAY, self._lake.settings.timezone)
        read = (self._planner.published(driver, day) for driver in drivers)
        if any(each and each.started_at and each.started_at < end for each in read):
            return False
        sources = (driver for driver in drivers if driver.id.layer is Layer.BRONZE)
        return all(day != opening_day(self._lake, source) for source in sources)

    def _new_day(self, attempt: Attempt, branches: Mapping[str, Tally]) -> panel.NewDay:
        release = self._holds.release_of(attempt, VOLUME)
        return panel.NewDay(
            DayVolume(attempt.ledger.valid, branches),
            (Mark.NEW_NORMAL if release.new_normal else Mark.ACCEPTED) if release else None,
            any(c.holds and not self._holds.release_of(attempt, c.name) for c in attempt.checks),
        )

    def _branches(self, staged: Relation) -> Mapping[date, Mapping[str, Tally]]:
        declaration, privacy = self._table.declaration, privacy_of(self._table)
        branch = declaration.branch
        found: dict[date, dict[str, Tally]] = defaultdict(dict)
        if not branch or privacy.masks(branch) or privacy.hides(branch):
            return found
        query = self._transaction.control.sql(
            "branch_volumes", judged=staged, branch=branch, amount=declaration.amount
        )
        for row in self._transaction.session.rows(query):
            name, day = row["branch"] or _NO_BRANCH, found[row["_day"]]
            day[name] = day.get(name, Tally()) + Tally(row["total"], Decimal(row["amount"] or 0))
        return found

    def _came_within(self, day: date, delay: timedelta) -> bool:
        """Go by the day's first load and not by the clock, so that a hold never expires."""
        return any(
            day_of(load.extracted_at, self._lake.settings.timezone) - day <= delay
            and day in load.covered
            for driver in self._table.driving
            for load in self._lake.bronze.loads(driver.id)
        )


def _is_unproven(past: PastVolume | None) -> bool:
    """Tell whether the day has yet to be published on its own merit.

    After that, bronze holds a reload that loses rows, and any other drop is a cancellation.
    """
    return past is None or not past.published or (past.accepted and past.status == Status.DROP)
