"""Measures a silver table's staged days, and gives each its `volume` check."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from lavoro_lake.pipeline.transform.day_check import Attempts, DayCheck, StagedRows
from lavoro_lake.pipeline.transform.whole_days import came_in_time_to_hold, whole_days
from lavoro_lake.quality.limits import volume_limits
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.quality.volume import SeriesMark, VolumeRule, VolumeStatus, table_series
from lavoro_lake.quality.volume.check import VOLUME, check_volume
from lavoro_lake.records.attempt import Attempt, Check
from lavoro_lake.records.ctl.volumes import DayVolume, PastVolume, defer_volumes, volume_row
from lavoro_lake.records.ledger import Tally
from lavoro_lake.warehouse.interface import Change, Deferred

_NO_BRANCH = "SEM FILIAL"


class VolumeCheck(DayCheck):
    def __init__(self, staged: StagedRows, profile: Callable[[date], Mapping[str, Any]]) -> None:
        """`profile` gives more columns for a day's record, which spares them a statement."""
        super().__init__(staged)
        self._profile = profile
        self._lake = self.transaction.lake
        self._days: dict[date, table_series.NewDay] = {}
        self._judgements: dict[date, table_series.TableVerdicts] = {}
        self._whole = whole = whole_days(staged)
        if whole:
            self._by_branch = self._defer_branches()
            self._past = defer_volumes(
                self.transaction.control,
                self.transaction.session,
                self.table.id,
                (min(whole) - table_series.TABLE_MEMORY, max(whole)),
                min(whole) - table_series.BRANCH_MEMORY,
            )

    def results(self, attempts: Attempts) -> Mapping[date, Check]:
        if not self._whole:
            return {}
        table, branches, past = self.table, self._branches(), self._past()
        days = {day: self._new_day(attempts[day], branches.get(day, {})) for day in self._whole}
        self._days = days
        limits = volume_limits(self._lake.catalog, table)
        rule = VolumeRule(limits, table.owner.calendar.open())
        amounts = bool(table.declaration.amount)
        self._judgements = table_series.judge_table(days, past, rule, amounts=amounts)
        if not limits.enabled:
            # Its figures are still kept, for a backtest and for the day that it is turned on.
            self._judgements = dict.fromkeys(days, table_series.TableVerdicts({}, {}))
            return {}
        return {
            day: check_volume(
                judgement.verdicts,
                may_hold=judgement.verdicts[table_series.TABLE_ROWS].status is VolumeStatus.DROP
                and _never_passed(past.get(day))
                and came_in_time_to_hold(self.transaction, day),
            )
            for day, judgement in self._judgements.items()
        }

    def records(self, attempts: Attempts) -> Sequence[Change]:
        transaction, rows = self.transaction, []
        for day, judgement in self._judgements.items():
            verdict = judgement.verdicts.get(table_series.TABLE_ROWS)
            past = PastVolume(
                self._days[day].volume,
                judgement.marks,
                published=bool(attempts[day].version),
                status=(verdict.status if verdict else VolumeStatus.NO_REFERENCE).value,
                accepted=bool(self._days[day].accepted_as),
            )
            row = volume_row(self.table.id, day, past) | dict(self._profile(day))
            row |= {"execucao_id": transaction.id, "sequencia": transaction.sequence}
            if verdict:
                row |= {"referencia": verdict.reference, "desvio_percentual": verdict.deviation}
                row |= zip(("limite_inferior", "limite_superior"), verdict.band, strict=True)
            if amount := judgement.verdicts.get(table_series.TABLE_AMOUNT):
                limits = ("valor_limite_inferior", "valor_limite_superior")
                row |= [*zip(limits, amount.band, strict=True), ("valor_situacao", amount.status)]
            rows.append(row)
        return [transaction.control.append(transaction.session, "medicoes", rows)] if rows else []

    def _new_day(self, attempt: Attempt, branches: Mapping[str, Tally]) -> table_series.NewDay:
        holds = self.staged.holds
        release = holds.release_of(attempt, VOLUME)
        return table_series.NewDay(
            DayVolume(attempt.ledger.valid, branches),
            (SeriesMark.NEW_NORMAL if release.new_normal else SeriesMark.ACCEPTED)
            if release
            else None,
            any(c.holds and not holds.release_of(attempt, c.name) for c in attempt.checks),
        )

    def _defer_branches(self) -> Deferred | None:
        declaration, privacy = self.table.declaration, privacy_of(self.table)
        branch = declaration.branch
        if not branch or privacy.masks(branch) or privacy.hides(branch):
            return None
        query = self.transaction.control.sql(
            "pipeline/transform/branch_volumes",
            judged=self.staged.judged.relation,
            branch=branch,
            amount=declaration.amount,
        )
        return self.transaction.session.defer(query)

    def _branches(self) -> Mapping[date, Mapping[str, Tally]]:
        found: dict[date, dict[str, Tally]] = defaultdict(dict)
        for row in self._by_branch.rows if self._by_branch else ():
            name, day = row["branch"] or _NO_BRANCH, found[row["_day"]]
            day[name] = day.get(name, Tally()) + Tally(row["total"], Decimal(row["amount"] or 0))
        return found


def _never_passed(past: PastVolume | None) -> bool:
    """Tell whether the day has never been published without a release.

    After that, bronze holds a reload that loses rows, and any other drop is a cancellation.
    """
    return (
        past is None or not past.published or (past.accepted and past.status == VolumeStatus.DROP)
    )
