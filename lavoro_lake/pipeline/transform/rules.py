"""The `rules` check: what the rows that broke a rule mean for their day."""

from collections.abc import Mapping
from datetime import date
from functools import partial

from lavoro_lake.pipeline.transform.day_check import Attempts, DayCheck, StagedRows
from lavoro_lake.quality.days.checks import total
from lavoro_lake.quality.days.rules_check import StagedDay, check_rules
from lavoro_lake.quality.rows.examples import RuleExamples, listing
from lavoro_lake.records.attempt import Check


class RulesCheck(DayCheck):
    def __init__(self, staged: StagedRows) -> None:
        super().__init__(staged)
        session, lake = self.transaction.session, self.transaction.lake
        self._examples = RuleExamples(
            session, lake.control, self.table, staged.judged, staged.days, lake.home.environment
        )

    def results(self, attempts: Attempts) -> Mapping[date, Check]:
        transaction, staged, lake = self.transaction, self.staged, self.transaction.lake
        examples = self._examples.by_day()
        # A day with nothing extracted had no delivery or no snapshot, which bronze has judged.
        unusual = transaction.unusually_empty(
            {
                day: total(group for group in staged.groups(day) if group.is_valid).rows
                for day, attempt in attempts.items()
                if attempt.extracted_at
            }
        )
        return {
            day: check_rules(
                self.table,
                staged.judged,
                staged.rules.days,
                StagedDay(
                    day,
                    lake.settings.timezone,
                    has_ended=day < lake.today(),
                    expects_rows=day in unusual,
                    examples=examples.get(day, {}),
                    listing=partial(listing, lake.control, transaction.id, day),
                ),
            )
            for day in attempts
        }
